//! Records in and out: parsers of FASTA, FASTQ and Stockholm, and the cells of written tables.
//!
//! A parser is given a file line by line, and holds only the record or the alignment that it is
//! in. It may take a plain record at once, which is several times as fast. Ids and labels stay
//! bytes. Every error starts with the number of a line.

mod alignment;
mod fasta;
mod fastq;
pub mod printf;
mod residues;
mod stockholm;
pub mod tsv;

use memchr::memchr;
use motifier_runtime::Result;

use crate::residues::append_letters;

pub use alignment::Alignment;
pub use fasta::Fasta;
pub use fastq::Fastq;
pub use residues::append_residues;
pub use stockholm::Stockholm;

/// One format's reading of a file's lines.
pub trait Parser: Send + Sync {
    /// Takes the line with this number, and adds any records that it completes.
    fn line(&mut self, number: usize, line: &[u8], records: &mut Records) -> Result<()>;

    /// Adds the record with which `text` starts, if it is whole and so plain that [`Self::line`]
    /// would find only a header and letters in it.
    fn plain_record(&mut self, _text: &[u8], _records: &mut Records) -> Result<Option<Taken>> {
        Ok(None)
    }

    /// Takes the end of the file, which comes after the line with this number.
    fn end(&mut self, number: usize, records: &mut Records) -> Result<()>;
}

/// How much text a record took.
#[derive(Debug)]
pub struct Taken {
    bytes: usize,
    lines: usize,
}

/// Gives a file's text to a parser, a block at a time.
pub struct Reader {
    parser: Box<dyn Parser>,
    lines: usize,
}

impl Reader {
    pub fn new(parser: impl Parser + 'static) -> Self {
        Self { parser: Box::new(parser), lines: 0 }
    }

    /// The records that the next lines complete. Each line ends with `\n`.
    pub fn read(&mut self, text: &[u8]) -> Result<Records> {
        let mut records = Records { text: Vec::with_capacity(text.len()), ..Records::default() };
        let mut rest = text;
        loop {
            let Taken { bytes, lines } = match self.parser.plain_record(rest, &mut records)? {
                Some(taken) => taken,
                None => {
                    let Some(end) = memchr(b'\n', rest) else { break };
                    self.parser.line(self.lines + 1, &rest[..end], &mut records)?;
                    Taken { bytes: end + 1, lines: 1 }
                }
            };
            (rest, self.lines) = (&rest[bytes..], self.lines + lines);
        }
        Ok(records)
    }

    /// The records that the end of the file completes.
    pub fn finish(&mut self) -> Result<Records> {
        let mut records = Records::default();
        self.parser.end(self.lines, &mut records)?;
        Ok(records)
    }
}

/// The parts of a record. The label of FASTA and FASTQ is the header after the id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    Label,
    Sequence,
}

/// Ids, labels and cleaned sequences, end to end in one buffer.
#[derive(Debug, Default)]
pub struct Records {
    text: Vec<u8>,
    /// Where each record's id, label and sequence start, and where the last of these ends.
    bounds: Vec<[usize; 4]>,
    /// Labels, and the readable names that the file gives them.
    pub names: Vec<(Vec<u8>, Vec<u8>)>,
    /// The alignments that end here, if they are kept, each with the place of its first row among
    /// all the records of the file.
    pub alignments: Vec<(usize, Alignment)>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty()
    }

    /// A part of the record with this index.
    pub fn get(&self, index: usize, field: Field) -> &[u8] {
        let bounds = &self.bounds[index][field as usize..];
        &self.text[bounds[0]..bounds[1]]
    }

    /// Adds a record if its lines are all letters, and as long as the first but for the last.
    /// Gives their number.
    fn push_plain(&mut self, header: &[u8], lines: &[u8]) -> Option<usize> {
        let (start, (id, label)) = (self.text.len(), first_word(header));
        self.text.extend_from_slice(id);
        self.text.extend_from_slice(label);
        let residues = self.text.len();
        let count = append_letters(lines, &mut self.text);
        match count {
            Some(_) => self.bounds.push([start, start + id.len(), residues, self.text.len()]),
            None => self.text.truncate(start),
        }
        count
    }

    /// Adds a record whose sequence, as it was written, starts on `line`.
    fn push(&mut self, id: &[u8], label: &[u8], written: &[u8], line: usize) -> Result<()> {
        let start = self.text.len();
        self.text.extend_from_slice(id);
        self.text.extend_from_slice(label);
        let residues = self.text.len();
        append_residues(written, line, &mut self.text)?;
        self.bounds.push([start, start + id.len(), residues, self.text.len()]);
        Ok(())
    }
}

/// A record of FASTA or FASTQ, as far as it has been read.
#[derive(Debug, Default)]
struct Draft {
    /// The header's line.
    line: usize,
    header: Vec<u8>,
    /// The lines after the header, each after a `\n`.
    body: Vec<u8>,
}

impl Draft {
    fn start(&mut self, line: usize, header: &[u8]) {
        self.line = line;
        header.clone_into(&mut self.header);
        self.body.clear();
    }

    fn add(&mut self, line: &[u8]) {
        self.body.push(b'\n');
        self.body.extend_from_slice(line);
    }

    fn body(&self) -> &[u8] {
        self.body.get(1..).unwrap_or_default()
    }

    /// Whether the last line held residues.
    fn is_begun(&self) -> bool {
        self.body.last().is_some_and(|&last| last != b'\n')
    }
}

/// The first word of a line and the rest, both without the spaces around them.
fn first_word(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.trim_ascii();
    let end = memchr::memchr2(b' ', b'\t', line).unwrap_or(line.len());
    (&line[..end], line[end..].trim_ascii_start())
}
