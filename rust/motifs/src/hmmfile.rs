//! HMMER3's text format for profile libraries, in all its versions from 3/a on.
//!
//! The file holds negative natural logarithms of probabilities, with `*` for a probability of zero.

mod writer;

use std::f32::consts::LOG2_E;

use memchr::memmem;
use motifier_patterns::Alphabet;
use motifier_runtime::{Error, Job, Result, vectorized};
use rayon::prelude::*;

pub use self::writer::write;
use crate::hmm::{HmmArrays, MAX_COLUMNS, Transitions};
use crate::statistics::Statistics;
use crate::substitution::{PerLetter, sum};

/// Starts the line that ends a profile.
const END: &[u8] = b"\n//";

/// So much of an unfinished record is enough to tell that it is no profile.
const SIGNATURE_BYTES: usize = 100;

/// What `*` is read as, in bits.
const NEVER: f32 = -100.0;

/// No cut-off or statistic is further from 0. Arithmetic on far greater ones would overflow.
const MAX_BITS: f32 = 1e6;

/// How far from 1 the probabilities of a state may sum.
const TOLERANCE: f32 = 0.02;

/// What a file says about a profile, besides its parameters.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Heading {
    pub name: String,
    pub accession: Option<String>,
    pub description: Option<String>,
    /// The gathering, trusted and noise cut-offs, each for a sequence and for a domain.
    pub cutoffs: [Option<[f32; 2]>; 3],
}

const CUTOFF_TAGS: [&str; 3] = ["GA", "TC", "NC"];

/// Reads the profiles that end within `text`, and says how many bytes they took. If the text is
/// the `last` of its file, nothing may follow them. `earlier` profiles came before it.
pub fn read(
    text: &[u8],
    earlier: usize,
    last: bool,
    job: &Job,
) -> Result<(Vec<Heading>, HmmArrays, usize)> {
    let (mut records, mut taken) = (Vec::new(), 0);
    for end in memmem::find_iter(text, END) {
        records.push(without_preamble(&text[taken..end + END.len()]));
        taken = end + END.len();
    }
    // A file of another kind may have no line that ends a profile, however long it is.
    let rest = without_preamble(&text[taken..]).trim_ascii_end();
    if !rest.is_empty()
        && (last || (rest.len() > SIGNATURE_BYTES && check_signature(rest).is_err()))
    {
        records.push(rest);
    }
    let parsed = records.par_iter().enumerate().map(|(index, record)| {
        job.check()?;
        let mut heading = Heading::default();
        match vectorized!(parse(record, &mut heading)) {
            Ok(arrays) => Ok((heading, arrays)),
            Err(problem) => {
                let name = name_in(record).map_or(String::new(), |name| format!(" ({name})"));
                Err(Error::Invalid(format!("profile {}{name} {problem}", earlier + index + 1)))
            }
        }
    });
    let (mut headings, mut all) = (Vec::new(), HmmArrays::default());
    for parsed in parsed.collect::<Vec<_>>() {
        let (heading, arrays) = parsed?;
        headings.push(heading);
        all.append(arrays);
    }
    Ok((headings, all, taken))
}

type Parsed<T> = std::result::Result<T, String>;

fn damaged(what: impl std::fmt::Display) -> String {
    format!("is damaged: {what}. Download the library again, or rebuild the profile with hmmbuild")
}

/// Skips the byte order mark, blank lines and comments that may come before a profile.
fn without_preamble(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text.trim_ascii_start() {
            [0xef, 0xbb, 0xbf, rest @ ..] => rest,
            [b'#', rest @ ..] => &rest[memchr::memchr(b'\n', rest).unwrap_or(rest.len())..],
            start => return start,
        };
    }
}

/// The name of a profile that could not be read.
fn name_in(record: &[u8]) -> Option<String> {
    const TAG: &[u8] = b"\nNAME ";
    let mut line = record[memmem::find(record, TAG)? + TAG.len()..].trim_ascii_start();
    Some(String::from_utf8_lossy(word(&mut line)).into_owned())
}

fn check_signature(record: &[u8]) -> Parsed<()> {
    match record {
        [b'H', b'M', b'M', b'E', b'R', b'3', b'/', ..] => Ok(()),
        [b'H', b'M', b'M', b'E', b'R', b'2', ..] => {
            Err("is in HMMER2's format: convert the file with `hmmconvert old.hmm > new.hmm`".into())
        }
        // The magic numbers of .h3m in either byte order, of .h3f and .h3p, and of .h3i.
        [_, 0xed, 0xed, 0xe8, ..] | [0xe8, 0xed, 0xed, ..] | [_, 0xe6 | 0xf0, 0xe1..=0xe6, 0xb3, ..] | [0xd3, 0xd3, 0xc9, 0xb3, ..] => {
            Err("is in HMMER's binary format: give the .hmm text file, or write one with `hmmconvert -a`".into())
        }
        _ => Err("does not start with `HMMER3/`: this is not a motifier model file, nor a library of HMMER3 text profiles".into()),
    }
}

/// The lines of a record that are not blank.
struct Lines<'a>(&'a [u8]);

impl<'a> Lines<'a> {
    #[inline(always)]
    fn next(&mut self) -> Parsed<&'a [u8]> {
        while !self.0.is_empty() {
            let end = memchr::memchr(b'\n', self.0).map_or(self.0.len(), |end| end + 1);
            let line;
            (line, self.0) = self.0.split_at(end);
            if !line.trim_ascii_end().is_empty() {
                return Ok(line.trim_ascii());
            }
        }
        Err(damaged("it ends early"))
    }
}

/// Takes the first word off a line.
#[inline(always)]
fn word<'a>(line: &mut &'a [u8]) -> &'a [u8] {
    let (word, rest) =
        line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
    *line = rest.trim_ascii_start();
    word
}

fn number<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.trim_end_matches(';').parse().ok()
}

/// Takes `N` probabilities off a line, as binary logarithms.
#[inline(always)]
fn logarithms<const N: usize>(line: &mut &[u8]) -> Option<[f32; N]> {
    let mut values = [0.0; N];
    for value in &mut values {
        let nats = match line.first_chunk().and_then(|&bytes| five_decimals(bytes)) {
            Some(nats) => {
                *line = line[8..].trim_ascii_start();
                nats
            }
            None => match word(line) {
                b"*" => f32::INFINITY,
                word => number(word).filter(|nats| *nats >= -TOLERANCE)?,
            },
        };
        *value = (-nats * LOG2_E).max(NEVER);
    }
    Some(values)
}

/// Reads a digit, a point, five digits and a space, which is nearly every number, all at once.
#[inline(always)]
fn five_decimals(bytes: [u8; 8]) -> Option<f32> {
    let digits = u64::from_le_bytes(bytes) ^ u64::from_le_bytes(*b"0.00000 ");
    let beyond = digits | digits.wrapping_add(0x7f76_7676_7676_7f76);
    if beyond & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    // Join neighbours into pairs, then into fours. The point is a zero, as is the space.
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = digits & 0xff;
    let all = (fours & 0xffff) * 10_000 + (fours >> 32);
    Some((all - whole * 9_000_000) as f32 * 1e-6)
}

/// Whether probabilities, given as binary logarithms, sum to 1.
#[inline(always)]
fn is_distribution(logarithms: PerLetter) -> bool {
    let power = |bits: f32| {
        let whole = (bits + 127.0) as u32;
        let rest = bits + 127.0 - whole as f32;
        f32::from_bits(whole << 23) * (1.0 + rest * (0.6565 + rest * 0.3435))
    };
    (sum(motifier_runtime::simd::each(|letter| power(logarithms[letter]))) - 1.0).abs() <= TOLERANCE
}

#[inline(always)]
fn parse(record: &[u8], heading: &mut Heading) -> Parsed<HmmArrays> {
    check_signature(record)?;
    let mut lines = Lines(record);
    let (columns, statistics) = parse_header(&mut lines, heading)?;
    lines.next()?;
    let mut inserts = lines.next()?;
    if inserts.starts_with(b"COMPO") {
        inserts = lines.next()?;
    }

    let (mut arrays, mut checked) = (HmmArrays::default(), &[][..]);
    for column in 0..=columns {
        let bad = |what: &str| {
            damaged(format_args!(
                "the {what} of column {column} are not probabilities that sum to 1"
            ))
        };
        if inserts != checked && !logarithms(&mut { inserts }).is_some_and(is_distribution) {
            return Err(bad("insert emissions"));
        }
        let transitions: [f32; 7] =
            logarithms(&mut lines.next()?).ok_or_else(|| bad("transitions"))?;
        let mut line = lines.next()?;
        if column == columns {
            if line != b"//" {
                return Err(damaged(format_args!("it does not end after its {columns} columns")));
            }
            break;
        }
        // The delete state before the first column does not exist, whatever the file says of it.
        for state in [0..3, 3..5, 5..7].into_iter().take(if column == 0 { 2 } else { 3 }) {
            let mut padded = [NEVER; 20];
            padded[..state.len()].copy_from_slice(&transitions[state]);
            if !is_distribution(padded) {
                return Err(bad("transitions"));
            }
        }
        if number(word(&mut line)) != Some(column + 1) {
            return Err(damaged(format_args!("column {} of {columns} is missing", column + 1)));
        }
        let Some(emissions) = logarithms(&mut line).filter(|&values| is_distribution(values))
        else {
            return Err(damaged(format_args!(
                "column {} does not hold 20 probabilities that sum to 1",
                column + 1
            )));
        };
        arrays.push_column(Alphabet::Protein, &emissions, Transitions::from_array(transitions));
        (checked, inserts) = (inserts, lines.next()?);
    }
    arrays.finish(Alphabet::Protein, columns, statistics);
    Ok(arrays)
}

/// Reads the lines up to `HMM`. Returns the number of columns, and the statistics if all are there.
fn parse_header(lines: &mut Lines, heading: &mut Heading) -> Parsed<(usize, Option<Statistics>)> {
    let (mut columns, mut is_protein) = (None, None);
    let [mut msv, mut viterbi, mut forward, mut lambda] = [None; 4];
    lines.next()?;
    loop {
        let mut line = lines.next()?;
        let tag = String::from_utf8_lossy(word(&mut line));
        let text = String::from_utf8_lossy(line).into_owned();
        let real = |word: &[u8]| {
            number(word)
                .filter(|value: &f32| value.abs() <= MAX_BITS)
                .ok_or_else(|| damaged(format_args!("its {tag} line needs numbers")))
        };
        match &*tag {
            "HMM" => break,
            "NAME" => heading.name = String::from_utf8_lossy(word(&mut line)).into_owned(),
            "ACC" => heading.accession = text.split_whitespace().next().map(String::from),
            "DESC" => heading.description = Some(text).filter(|text| !text.is_empty()),
            "LENG" => columns = number(line),
            "ALPH" => is_protein = Some(text.eq_ignore_ascii_case("amino")),
            "STATS" => {
                let _ = word(&mut line);
                let kind = word(&mut line);
                let value = Some(real(word(&mut line))?);
                match kind {
                    b"MSV" => (msv, lambda) = (value, Some(real(line)?)),
                    b"VITERBI" => viterbi = value,
                    b"FORWARD" => (forward, lambda) = (value, Some(real(line)?)),
                    // Version 3/a has one line for both Gumbel distributions, and one for the slope.
                    b"VMU" => (msv, viterbi) = (value, value),
                    b"FTAU" => forward = value,
                    b"VLAMBDA" => lambda = value,
                    _ => {}
                }
            }
            tag => {
                if let Some(kind) = CUTOFF_TAGS.iter().position(|&known| known == tag) {
                    let sequence = real(word(&mut line))?;
                    let domain = if line.is_empty() { sequence } else { real(word(&mut line))? };
                    heading.cutoffs[kind] = Some([sequence, domain]);
                }
            }
        }
    }
    if is_protein == Some(false) {
        return Err("is of nucleotides, and only protein libraries are read: search with nhmmer, \
                    or train a model on the family's sequences"
            .into());
    }
    if heading.name.is_empty() || is_protein.is_none() || lambda.is_some_and(|slope| slope <= 0.0) {
        return Err(damaged("it needs a NAME, an ALPH, and a positive slope in any STATS"));
    }
    let columns = columns.filter(|columns| (1..=MAX_COLUMNS).contains(columns));
    let columns =
        columns.ok_or_else(|| damaged(format_args!("it needs a LENG from 1 to {MAX_COLUMNS}")))?;
    let statistics =
        || Some(Statistics { msv: msv?, viterbi: viterbi?, forward: forward?, lambda: lambda? });
    Ok((columns, statistics()))
}

#[cfg(test)]
mod tests;
