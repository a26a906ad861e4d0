//! What files write among a sequence's residues, beyond spaces and gaps.

use memchr::{memchr, memchr_iter};
use motifier_patterns::alphabet::clean;
use motifier_runtime::{Error, Result, ensure, vectorized};

/// Where a translation changes frame or reads through a stop, as GeneWise, exonerate, FASTX,
/// DIAMOND and MACSE mark it.
const FRAMESHIFTS: &[u8] = b"#$!/\\";
/// The line above the numbered lines of a GenBank record.
const GENBANK_START: &[u8] = b"ORIGIN\n";

/// Cleans a sequence that starts on `line`. Position numbers are dropped, and a frameshift mark
/// becomes X. Any other byte that is no residue is an error.
pub fn append_residues(written: &[u8], line: usize, residues: &mut Vec<u8>) -> Result<()> {
    let start = residues.len();
    if clean(written, residues).is_ok() {
        return Ok(());
    }
    residues.truncate(start);
    clean(&without_marks(written), residues).map_err(|offset| {
        let line = line + memchr_iter(b'\n', &written[..offset]).count();
        let stray = String::from_utf8_lossy(&written[offset..]).chars().next().unwrap_or_default();
        let hint =
            if ">@".contains(stray) { ": were files joined without a final newline?" } else { "" };
        Error::Invalid(format!("line {line}: {stray:?} is not a residue{hint}"))
    })?;
    ensure!(
        residues.len() > start,
        "line {line}: this record holds numbers and no residues: is it a file of qualities?"
    );
    Ok(())
}

/// [`append_residues`] for lines of letters, wrapped at one width, with perhaps a final stop. Gives
/// their number. Any other text gives none, and may leave some of it appended.
pub fn append_letters(lines: &[u8], residues: &mut Vec<u8>) -> Option<usize> {
    let (start, width) = (residues.len(), memchr(b'\n', lines)? + 1);
    // The width saves a search for each line's end. An end elsewhere is then no letter.
    for line in lines.chunks(width) {
        residues.extend_from_slice(line.strip_suffix(b"\n")?);
    }
    residues.pop_if(|last| lines.ends_with(b"*\n") && *last == b'*');
    let letters = &mut residues[start..];
    let are_letters = vectorized!(letters.iter_mut().fold(true, |all, letter| {
        *letter &= !0x20;
        all & letter.is_ascii_uppercase()
    }));
    (are_letters && !letters.is_empty()).then_some(lines.len().div_ceil(width))
}

/// Whether a line is upper-case residues, gaps and frameshift marks, and nothing else.
pub fn is_bare_sequence(line: &[u8]) -> bool {
    let belongs = |byte: &u8| b"*-.".contains(byte) || FRAMESHIFTS.contains(byte);
    line.iter().any(u8::is_ascii_uppercase)
        && line.iter().all(|byte| byte.is_ascii_uppercase() || belongs(byte))
}

/// The same number of bytes, with spaces for position numbers and X for frameshift marks.
fn without_marks(written: &[u8]) -> Vec<u8> {
    let mut text = written.to_vec();
    if text.starts_with(GENBANK_START) {
        text[..GENBANK_START.len() - 1].fill(b' ');
    }
    for line in text.split_mut(|&byte| byte == b'\n') {
        for (place, word) in line.split_mut(u8::is_ascii_whitespace).enumerate() {
            if word.iter().all(u8::is_ascii_digit) {
                word.fill(b' ');
            } else if place == 0 || !FRAMESHIFTS.contains(&word[0]) {
                // After a space, such a mark more likely starts a remark.
                word.iter_mut().filter(|byte| FRAMESHIFTS.contains(byte)).for_each(|b| *b = b'X');
            }
        }
    }
    text
}
