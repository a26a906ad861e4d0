//! FASTA, wrapped or not, with `;` and `#` comments.

use motifier_runtime::Result;

use crate::{Draft, Parser, Records};

#[derive(Debug, Default)]
pub struct Fasta {
    /// There is none above the first header.
    draft: Option<Draft>,
}

impl Parser for Fasta {
    fn line(&mut self, number: usize, line: &[u8], records: &mut Records) -> Result<()> {
        match (line.trim_ascii_start(), &mut self.draft) {
            ([b'>', header @ ..], _) => {
                self.end(number, records)?;
                self.draft.get_or_insert_default().start(number, header);
            }
            // A comment leaves an empty line, so that an error further on can count its way there.
            ([b';' | b'#', ..], Some(draft)) => draft.add(b""),
            (residues, Some(draft)) => draft.add(residues),
            (_, None) => {}
        }
        Ok(())
    }

    fn end(&mut self, _: usize, records: &mut Records) -> Result<()> {
        self.draft.as_ref().map_or(Ok(()), |draft| draft.finish(records))
    }
}
