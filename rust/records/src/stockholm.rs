//! Stockholm alignments, as Pfam and Rfam publish them: each alignment is one class.

use std::borrow::Cow;
use std::mem::take;
use std::ops::Range;

use motifier_runtime::{Result, ensure};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::alignment::{Marks, Rows, columns_of};
use crate::{Parser, Records, first_word};

/// An alignment's label is its accession, else its name, else the file's name and its number.
#[derive(Debug)]
pub struct Stockholm {
    file_name: Vec<u8>,
    keeps_alignments: bool,
    /// The numbers of alignments and of rows so far.
    finished: usize,
    rows: usize,
    alignment: Draft,
}

#[derive(Debug, Default)]
struct Draft {
    is_begun: bool,
    accession: Option<Vec<u8>>,
    name: Option<Vec<u8>>,
    /// The names and residues of the rows' lines, end to end.
    text: Vec<u8>,
    lines: Vec<Line>,
    marks: Marks,
    /// Where Pfam's `#=GF NL` lines place nested domains, as `accession/start-end`.
    nested: Vec<Vec<u8>>,
    /// The accessions of the rows, by their names, if `nested` needs them.
    accessions: FxHashMap<Vec<u8>, Vec<u8>>,
}

#[derive(Debug)]
struct Line {
    number: usize,
    name: Range<usize>,
    residues: Range<usize>,
}

#[derive(Debug)]
struct Row<'a> {
    name: &'a [u8],
    first_line: usize,
    /// In how many blocks of the alignment it stands.
    blocks: usize,
    written: Cow<'a, [u8]>,
}

impl Stockholm {
    pub fn new(file_name: &[u8], keeps_alignments: bool) -> Self {
        let (file_name, alignment) = (file_name.into(), Draft::default());
        Self { file_name, keeps_alignments, finished: 0, rows: 0, alignment }
    }

    fn finish_alignment(&mut self, records: &mut Records) -> Result<()> {
        let mut draft = take(&mut self.alignment);
        let (accession, name, mut marks) =
            (draft.accession.take(), draft.name.take(), take(&mut draft.marks));
        self.finished += 1;
        let label = accession.or_else(|| name.clone()).unwrap_or_else(|| match self.finished {
            1 => self.file_name.clone(),
            number => [&self.file_name, format!("-{number}").as_bytes()].concat(),
        });
        let rows = draft.rows();
        let blocks = rows.iter().map(|row| row.blocks).min().unwrap_or(0);
        for row in &rows {
            // Two sequences of one name would otherwise be joined into one.
            ensure!(
                row.blocks == blocks,
                "line {}: '{}' names {} lines of its alignment, and another row {blocks}",
                row.first_line,
                row.name.escape_ascii(),
                row.blocks
            );
            records.push(row.name, &label, &row.written, row.first_line)?;
        }
        records.names.extend(name.map(|name| (label, name)));
        if self.keeps_alignments {
            let mut aligned = Rows::default();
            rows.iter().for_each(|row| aligned.push(&row.written));
            marks.nested = draft.nested_columns(&rows);
            records.alignments.extend(aligned.finish(&marks).map(|whole| (self.rows, whole)));
        }
        self.rows += rows.len();
        draft.text.clear();
        self.alignment.text = draft.text; // The next alignment need not grow a buffer of its own.
        Ok(())
    }
}

impl Parser for Stockholm {
    fn line(&mut self, number: usize, line: &[u8], records: &mut Records) -> Result<()> {
        let alignment = &mut self.alignment;
        match first_word(line) {
            (b"", _) => {}
            (b"#=GF", feature) => alignment.note(feature),
            (b"#=GC", annotation) => {
                if let (b"RF", reference) = first_word(annotation) {
                    extend_row(&mut alignment.marks.reference, reference);
                }
            }
            (b"#=GS", annotation) if !alignment.nested.is_empty() => {
                let (name, feature) = first_word(annotation);
                if let (b"AC", accession) = first_word(feature) {
                    alignment.accessions.insert(name.into(), accession.into());
                }
            }
            (b"#", [b'S', b'T', b'O', b'C', b'K', ..]) | (b"#STOCKHOLM", _) => ensure!(
                alignment.lines.is_empty(),
                "line {number}: the alignment before this lacks its '//'"
            ),
            ([b'#', ..], _) => {}
            ([b'/', b'/', ..], _) => self.finish_alignment(records)?,
            (id, residues) => {
                ensure!(!residues.is_empty(), "line {number}: expected a name and then residues");
                let Draft { text, lines, .. } = alignment;
                let name = text.len()..text.len() + id.len();
                text.extend_from_slice(id);
                extend_row(text, residues);
                lines.push(Line { number, residues: name.end..text.len(), name });
                alignment.is_begun = true;
            }
        }
        Ok(())
    }

    fn end(&mut self, number: usize, _: &mut Records) -> Result<()> {
        ensure!(
            !self.alignment.is_begun,
            "line {number}: the file is truncated: its last alignment does not end with '//'"
        );
        Ok(())
    }
}

impl Draft {
    /// Takes what follows `#=GF`.
    fn note(&mut self, feature: &[u8]) {
        self.is_begun = true;
        match first_word(feature) {
            (_, b"") => {}
            (b"AC", accession) => _ = self.accession.get_or_insert_with(|| accession.into()),
            (b"ID", name) => _ = self.name.get_or_insert_with(|| name.into()),
            (b"NE", _) => self.marks.has_nested = true,
            (b"NL", location) => self.nested.push(location.into()),
            _ => {}
        }
    }

    /// The rows in the order of their first lines, each joined from its blocks.
    fn rows(&self) -> Vec<Row<'_>> {
        let mut places = FxHashMap::with_capacity_and_hasher(self.lines.len(), FxBuildHasher);
        let mut rows: Vec<Row> = Vec::new();
        for line in &self.lines {
            let (name, part) = (&self.text[line.name.clone()], &self.text[line.residues.clone()]);
            let place = *places.entry(name).or_insert(rows.len());
            match rows.get_mut(place) {
                Some(row) => {
                    row.written.to_mut().extend_from_slice(part);
                    row.blocks += 1;
                }
                None => rows.push(Row {
                    name,
                    first_line: line.number,
                    blocks: 1,
                    written: part.into(),
                }),
            }
        }
        rows
    }

    /// The columns of each nested domain, found in the first row that holds its location.
    fn nested_columns(&self, rows: &[Row]) -> Vec<Range<usize>> {
        let columns = |location: &Vec<u8>| {
            let (protein, first, last) = stretch(location)?;
            rows.iter().find_map(|row| {
                let (id, start, _) = stretch(row.name)?;
                let accession = self.accessions.get(row.name).map(Vec::as_slice);
                (id == protein || accession == Some(protein)).then_some(())?;
                columns_of(&row.written, first.checked_sub(start)?, last.checked_sub(start)?)
            })
        };
        self.nested.iter().filter_map(columns).collect()
    }
}

/// Adds a block's part of a row. Stockholm alone has `_` for a gap.
fn extend_row(row: &mut Vec<u8>, part: &[u8]) {
    row.extend(part.iter().map(|&byte| if byte == b'_' { b'-' } else { byte }));
}

/// The parts of `name/start-end`.
fn stretch(text: &[u8]) -> Option<(&[u8], usize, usize)> {
    let (name, range) = str::from_utf8(text).ok()?.trim_end_matches(';').rsplit_once('/')?;
    let (start, end) = range.split_once('-')?;
    Some((name.as_bytes(), start.parse().ok()?, end.parse().ok()?))
}
