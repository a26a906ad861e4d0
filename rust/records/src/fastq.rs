//! FASTQ, on four lines or wrapped.
//!
//! Qualities may start with `@` or `+`, so only their number tells where a record ends. Nothing
//! else about them is checked.

use memchr::memchr;
use motifier_runtime::{Result, ensure};

use crate::{Draft, Parser, Records, Taken, first_word};

/// What the next line should hold.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Expected {
    #[default]
    Header,
    Bases,
    Qualities,
}

#[derive(Debug, Default)]
pub struct Fastq {
    expected: Expected,
    draft: Draft,
    /// The bases so far, less the qualities.
    unmatched: isize,
}

impl Parser for Fastq {
    fn line(&mut self, number: usize, line: &[u8], records: &mut Records) -> Result<()> {
        match (self.expected, line.trim_ascii()) {
            (Expected::Header, []) => {}
            (Expected::Header, line) => {
                ensure!(line[0] == b'@', "line {number}: a FASTQ record must start with '@'");
                self.draft.start(number, &line[1..]);
                self.expected = Expected::Bases;
            }
            (Expected::Bases, [b'+', ..]) => self.expected = Expected::Qualities,
            (Expected::Bases, bases) => {
                self.draft.add(bases);
                self.unmatched += bases.len() as isize;
            }
            (Expected::Qualities, qualities) => self.unmatched -= qualities.len() as isize,
        }
        if self.expected == Expected::Qualities && self.unmatched <= 0 {
            self.expected = Expected::Header;
            self.end(number, records)?;
            let (id, description) = first_word(&self.draft.header);
            records.push(id, description, self.draft.body(), self.draft.line + 1)?;
        }
        Ok(())
    }

    fn plain_record(&mut self, text: &[u8], records: &mut Records) -> Result<Option<Taken>> {
        Ok((self.expected == Expected::Header).then(|| take_four_lines(text, records)).flatten())
    }

    fn end(&mut self, _: usize, _: &mut Records) -> Result<()> {
        let is_whole = self.expected == Expected::Header && self.unmatched == 0;
        ensure!(is_whole, "line {}: this record needs one quality per base", self.draft.line);
        Ok(())
    }
}

fn take_four_lines(text: &[u8], records: &mut Records) -> Option<Taken> {
    fn cut(text: &[u8]) -> Option<(&[u8], &[u8])> {
        Some(text.split_at(memchr(b'\n', text)? + 1))
    }
    let (header, rest) = cut(text.strip_prefix(b"@")?)?;
    let (bases, rest) = cut(rest)?;
    let (_, rest) = cut(rest.strip_prefix(b"+")?)?;
    let (qualities, rest) = cut(rest)?;
    if qualities.trim_ascii().len() + 1 != bases.len() {
        return None;
    }
    records.push_plain(header, bases)?;
    Some(Taken { bytes: text.len() - rest.len(), lines: 4 })
}
