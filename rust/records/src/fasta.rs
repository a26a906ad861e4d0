//! FASTA, wrapped or not, and its relatives: aligned FASTA, A2M, A3M and PIR.

use std::mem::take;

use memchr::{memchr, memmem};
use motifier_runtime::{Result, ensure};

use crate::alignment::{Marks, Rows};
use crate::residues::is_bare_sequence;
use crate::{Draft, Parser, Records, Taken, first_word};

/// The rows in which HH-suite and alignment editors write structure, and not residues.
const ANNOTATIONS: [&[u8]; 12] = [
    b"ss_pred", b"ss_conf", b"ss_dssp", b"sa_dssp", b"sa_pred", b"sa_conf", b"aa_dssp", b"aa_pred",
    b"aa_conf", b"ss_cons", b"#=GC", b"#=GR",
];

/// How a PIR header starts, before its `;`.
const PIR_TYPES: [&[u8]; 10] =
    [b"P1", b"F1", b"D1", b"DL", b"DC", b"RL", b"RC", b"N1", b"N3", b"XX"];

/// So many letters at the end of a header, with no line under it, are its sequence. Fewer may be
/// a word about an empty one, and a word in lower case may be as long as an enzyme's name.
const HEADER_SEQUENCE_LENGTH: usize = 20;
const LOWER_HEADER_SEQUENCE_LENGTH: usize = 50;
/// Fewer capitals than this are a label, even if no record of the file has a sequence.
const SHORTEST_PEPTIDE: usize = 5;

#[derive(Debug, Default)]
pub struct Fasta {
    draft: Draft,
    /// Whether the draft holds a record that is still to be added.
    is_open: bool,
    /// The rows so far, if the file is to be kept as an alignment should it be one.
    rows: Option<Rows>,
    /// Whether the last record had its sequence on its header line.
    is_on_one_line: bool,
    /// The records so far whose header ends in what could be a short sequence, and the others.
    doubtful: usize,
    others: usize,
}

impl Fasta {
    pub fn new(keeps_alignment: bool) -> Self {
        Self { rows: keeps_alignment.then(Rows::default), ..Self::default() }
    }

    /// `text` starts after a `>`. The next header must be in it too, to show where the record ends.
    fn take_plain(&mut self, text: &[u8], records: &mut Records) -> Option<Taken> {
        let (header, rest) = text.split_at(memchr(b'\n', text)? + 1);
        let (header, body) = (&header[..header.len() - 1], &rest[..memchr(b'>', rest)?]);
        if is_annotation(header) || header.get(2) == Some(&b';') {
            return None;
        }
        let lines = 1 + records.push_plain(trimmed(header), body)?;
        self.rows.iter_mut().for_each(|rows| rows.push(body));
        (self.is_on_one_line, self.others) = (false, self.others + 1);
        Some(Taken { bytes: 1 + text.len() - rest.len() + body.len(), lines })
    }

    fn finish_record(&mut self, records: &mut Records) -> Result<()> {
        if !take(&mut self.is_open) {
            return Ok(());
        }
        let draft = &self.draft;
        let (mut header, mut written, mut line) = (&draft.header[..], draft.body(), draft.line + 1);
        if is_annotation(header) {
            return Ok(());
        }
        if let Some((id, title, written)) = as_pir(header, written) {
            self.others += 1;
            self.rows.iter_mut().for_each(|rows| rows.push(written));
            return records.push(id, title, written, line + 1);
        }
        let on_header = written.trim_ascii().is_empty().then(|| last_letters(header)).flatten();
        let (length, is_upper) =
            on_header.map_or((0, false), |(_, letters)| (letters.len(), is_bare_sequence(letters)));
        let least = if is_upper { HEADER_SEQUENCE_LENGTH } else { LOWER_HEADER_SEQUENCE_LENGTH };
        match on_header {
            Some(parts) if self.is_on_one_line || length >= least => {
                ((header, written), line) = (parts, draft.line);
                self.others += 1;
            }
            _ if is_upper && length >= SHORTEST_PEPTIDE => self.doubtful += 1,
            _ => self.others += 1,
        }
        self.is_on_one_line = line == draft.line;
        let is_long =
            |field: &[u8]| field.len() >= HEADER_SEQUENCE_LENGTH && is_bare_sequence(field);
        ensure!(
            !written.trim_ascii().is_empty() || !header.split(parts_fields).skip(1).any(is_long),
            "line {}: the sequence seems to stand on the header line: give it a line of its own",
            draft.line
        );
        self.rows.iter_mut().for_each(|rows| rows.push(written));
        let (id, description) = first_word(header);
        records.push(id, description, written, line)
    }
}

impl Parser for Fasta {
    fn line(&mut self, number: usize, line: &[u8], records: &mut Records) -> Result<()> {
        match trimmed(line) {
            [b'>', header @ ..] => {
                self.finish_record(records)?;
                self.draft.start(number, header);
                self.is_open = true;
            }
            _ if !self.is_open => {}
            // A frameshift mark may fall at the start of a wrapped line.
            line @ [b'#', ..] if is_bare_sequence(line) && self.draft.is_begun() => {
                self.draft.add(line)
            }
            // A comment, or the end of a GenBank record, leaves an empty line, so that an error
            // further on can count its way there.
            [b';' | b'#', ..] | b"//" => self.draft.add(b""),
            residues => self.draft.add(residues),
        }
        Ok(())
    }

    fn plain_record(&mut self, text: &[u8], records: &mut Records) -> Result<Option<Taken>> {
        let Some(record) = text.strip_prefix(b">") else { return Ok(None) };
        self.finish_record(records)?;
        Ok(self.take_plain(record, records))
    }

    fn end(&mut self, number: usize, records: &mut Records) -> Result<()> {
        self.finish_record(records)?;
        ensure!(
            self.others > 0 || self.doubtful < 2,
            "line {number}: the sequences seem to stand on the header lines: give each a line of \
             its own"
        );
        let rows = take(&mut self.rows).filter(Rows::look_aligned);
        if let Some(alignment) = rows.and_then(|rows| rows.finish(&Marks::default())) {
            records.alignments.push((0, alignment));
        }
        Ok(())
    }
}

/// A line without the spaces around it, or the NUL and Ctrl-Z with which an entry of an ffindex
/// database and a DOS file end.
fn trimmed(mut line: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | 0 | 0x1a, rest @ ..] | [rest @ .., b' ' | b'\t' | 0 | 0x1a] = line {
        line = rest;
    }
    line
}

fn is_annotation(header: &[u8]) -> bool {
    let header = header.trim_ascii_start();
    // One look rules out nearly every id.
    matches!(header, [_, _, b'_', ..] | [b'#', ..])
        && ANNOTATIONS.iter().any(|name| {
            header.split_at_checked(name.len()).is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(name) && rest.first().is_none_or(u8::is_ascii_whitespace)
            })
        })
}

/// The id, title and sequence of a PIR record, whose title has the line after its header.
fn as_pir<'a>(header: &'a [u8], body: &'a [u8]) -> Option<(&'a [u8], &'a [u8], &'a [u8])> {
    let [first, second, b';', name @ ..] = header else { return None };
    // USEARCH writes "N1;size=2".
    if !PIR_TYPES.contains(&&[*first, *second][..]) || name.contains(&b'=') {
        return None;
    }
    let end = memchr(b'\n', body)?;
    let (title, written) = (&body[..end], &body[end + 1..]);
    // Lines of annotation may follow the `*` that ends the sequence.
    let stop = memmem::find(written, b"*\n").or(written.strip_suffix(b"*").map(<[u8]>::len));
    let is_pir = stop.is_some() || title.contains(&b' ');
    let written = &written[..stop.unwrap_or(written.len())];
    is_pir.then(|| (first_word(name).0, title, written))
}

fn parts_fields(byte: &u8) -> bool {
    b" \t,;|".contains(byte)
}

/// A header cut before its last field, if that is letters of one case, gaps and stops.
fn last_letters(header: &[u8]) -> Option<(&[u8], &[u8])> {
    let cut = header.iter().rposition(parts_fields)?;
    let letters = &header[cut + 1..];
    let is_lower = letters.iter().all(|byte| byte.is_ascii_lowercase() || b"*-.".contains(byte));
    (is_lower || is_bare_sequence(letters)).then_some((&header[..cut], letters))
}
