//! Stockholm alignments, as Pfam and Rfam publish them: each alignment is one class.

use std::mem::take;

use motifier_runtime::{Result, ensure};
use rustc_hash::FxHashMap;

use crate::{Parser, Records, first_word};

/// An alignment's label is its accession, else its name, else the file's name and its number.
#[derive(Debug)]
pub struct Stockholm {
    file_name: Vec<u8>,
    finished: usize,
    alignment: Alignment,
}

#[derive(Debug, Default)]
struct Alignment {
    is_begun: bool,
    accession: Option<Vec<u8>>,
    name: Option<Vec<u8>>,
    /// Each row by its name.
    rows: FxHashMap<Vec<u8>, Row>,
}

#[derive(Debug)]
struct Row {
    first_line: usize,
    /// In how many blocks of the alignment it has stood.
    blocks: usize,
    written: Vec<u8>,
}

impl Stockholm {
    pub fn new(file_name: &[u8]) -> Self {
        Self { file_name: file_name.into(), finished: 0, alignment: Alignment::default() }
    }

    fn finish_alignment(&mut self, records: &mut Records) -> Result<()> {
        let Alignment { accession, name, rows, .. } = take(&mut self.alignment);
        self.finished += 1;
        let label = accession.or_else(|| name.clone()).unwrap_or_else(|| match self.finished {
            1 => self.file_name.clone(),
            number => [&self.file_name, format!("-{number}").as_bytes()].concat(),
        });
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_unstable_by_key(|(_, row)| row.first_line);
        let blocks = rows.iter().map(|(_, row)| row.blocks).min().unwrap_or(0);
        for (id, row) in rows {
            // Two sequences of one name would otherwise be joined into one.
            ensure!(
                row.blocks == blocks,
                "line {}: '{}' names {} lines of its alignment, and another row {blocks}",
                row.first_line,
                id.escape_ascii(),
                row.blocks
            );
            records.push(id, &label, &row.written, row.first_line)?;
        }
        records.names.extend(name.map(|name| (label, name)));
        Ok(())
    }
}

impl Parser for Stockholm {
    fn line(&mut self, number: usize, line: &[u8], records: &mut Records) -> Result<()> {
        let alignment = &mut self.alignment;
        match first_word(line) {
            (b"", _) => {}
            (b"#=GF", feature) => alignment.note(feature),
            (b"#", [b'S', b'T', b'O', b'C', b'K', ..]) | (b"#STOCKHOLM", _) => ensure!(
                alignment.rows.is_empty(),
                "line {number}: the alignment before this lacks its '//'"
            ),
            ([b'#', ..], _) => {}
            ([b'/', b'/', ..], _) => self.finish_alignment(records)?,
            (id, residues) => {
                ensure!(!residues.is_empty(), "line {number}: expected a name and then residues");
                let new = || Row { first_line: number, blocks: 0, written: Vec::new() };
                let row = alignment.rows.entry(id.into()).or_insert_with(new);
                row.written.extend_from_slice(residues);
                row.blocks += 1;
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

impl Alignment {
    /// Takes what follows `#=GF`.
    fn note(&mut self, feature: &[u8]) {
        self.is_begun = true;
        match first_word(feature) {
            (_, b"") => {}
            (b"AC", accession) => _ = self.accession.get_or_insert_with(|| accession.into()),
            (b"ID", name) => _ = self.name.get_or_insert_with(|| name.into()),
            _ => {}
        }
    }
}
