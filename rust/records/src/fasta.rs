//! FASTA, wrapped or not, and its relatives: aligned FASTA, A2M, A3M and PIR.

use std::mem::take;

use memchr::{memchr, memmem};
use motifier_runtime::{Result, ensure};

use crate::alignment::{Marks, Rows};
use crate::residues::is_bare_sequence;
use crate::{Draft, Parser, Records, first_word};

/// The rows in which HH-suite and alignment editors write structure, and not residues.
const ANNOTATIONS: [&[u8]; 11] = [
    b"ss_pred", b"ss_conf", b"ss_dssp", b"sa_dssp", b"sa_pred", b"sa_conf", b"aa_dssp", b"aa_pred",
    b"ss_cons", b"#=GC", b"#=GR",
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
    /// There is none above the first header.
    draft: Option<Draft>,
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

    fn finish_record(&mut self, records: &mut Records) -> Result<()> {
        let Some(draft) = &self.draft else { return Ok(()) };
        let (mut header, mut written, mut line) = (&draft.header[..], draft.body(), draft.line + 1);
        if ANNOTATIONS.iter().any(|name| name.eq_ignore_ascii_case(first_word(header).0)) {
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
        self.rows.iter_mut().for_each(|rows| rows.push(written));
        let (id, description) = first_word(header);
        records.push(id, description, written, line)
    }
}

impl Parser for Fasta {
    fn line(&mut self, number: usize, line: &[u8], records: &mut Records) -> Result<()> {
        match (trimmed(line), &mut self.draft) {
            ([b'>', header @ ..], _) => {
                self.finish_record(records)?;
                self.draft.get_or_insert_default().start(number, header);
            }
            // A frameshift mark may fall at the start of a wrapped line.
            (line @ [b'#', ..], Some(draft)) if is_bare_sequence(line) && draft.is_begun() => {
                draft.add(line);
            }
            // A comment, or what frames a sequence in GenBank, leaves an empty line, so that an
            // error further on can count its way there.
            ([b';' | b'#', ..] | b"//" | b"ORIGIN", Some(draft)) => draft.add(b""),
            (residues, Some(draft)) => draft.add(residues),
            (_, None) => {}
        }
        Ok(())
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

/// A header cut before its last field, if that is letters of one case, gaps and stops.
fn last_letters(header: &[u8]) -> Option<(&[u8], &[u8])> {
    let cut = header.iter().rposition(|byte| b" \t,;|".contains(byte))?;
    let letters = &header[cut + 1..];
    let is_lower = letters.iter().all(|byte| byte.is_ascii_lowercase() || b"*-.".contains(byte));
    (is_lower || is_bare_sequence(letters)).then_some((&header[..cut], letters))
}
