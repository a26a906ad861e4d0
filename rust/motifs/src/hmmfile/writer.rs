//! Writes a protein profile in format 3/f.

use std::f32::consts::LN_2;
use std::fmt::{self, Display, Formatter};

use motifier_patterns::Alphabet;
use motifier_runtime::simd::each;

use super::{CUTOFF_TAGS, Heading};
use crate::bias::composition;
use crate::hmm::Hmm;
use crate::statistics::Statistics;
use crate::substitution::{PerLetter, Substitution, normalised};

/// The transitions out of the last column, which a local alignment never takes.
const LAST_TRANSITIONS: [f32; 7] = [0.99, 0.01, 0.0, 0.5, 0.5, 1.0, 0.0];

/// A consensus letter of this probability is written in upper case.
const CONSERVED: f32 = 0.5;

pub fn write(heading: &Heading, hmm: Hmm, statistics: Statistics) -> String {
    Record { heading, hmm, statistics }.to_string()
}

struct Record<'a> {
    heading: &'a Heading,
    hmm: Hmm<'a>,
    statistics: Statistics,
}

impl Record<'_> {
    fn header(&self, text: &mut Formatter) -> fmt::Result {
        let Heading { name, accession, description, cutoffs } = self.heading;
        writeln!(text, "HMMER3/f [motifier {}]\nNAME  {name}", env!("CARGO_PKG_VERSION"))?;
        if let Some(accession) = accession {
            writeln!(text, "ACC   {accession}")?;
        }
        if let Some(description) = description {
            writeln!(text, "DESC  {description}")?;
        }
        writeln!(text, "LENG  {}", self.hmm.columns())?;
        writeln!(text, "ALPH  amino\nRF    no\nMM    no\nCONS  yes\nCS    no\nMAP   no")?;
        for (tag, cutoff) in CUTOFF_TAGS.iter().zip(cutoffs) {
            if let Some([sequence, domain]) = cutoff {
                writeln!(text, "{tag}    {sequence:.2} {domain:.2}")?;
            }
        }
        let Statistics { msv, viterbi, forward, lambda } = self.statistics;
        for (kind, value) in [("MSV", msv), ("VITERBI", viterbi), ("FORWARD", forward)] {
            writeln!(text, "STATS LOCAL {kind:8} {value:8.4} {lambda:8.5}")?;
        }
        write!(text, "HMM     ")?;
        for &letter in Alphabet::Protein.letters() {
            write!(text, "     {}   ", char::from(letter))?;
        }
        writeln!(text, "\n            m->m     m->i     m->d     i->m     i->i     d->m     d->d")
    }
}

impl Display for Record<'_> {
    fn fmt(&self, text: &mut Formatter) -> fmt::Result {
        let hmm = self.hmm;
        let background = &Substitution::of(Alphabet::Protein).background;
        let odds = composition(hmm);
        let composition: PerLetter = normalised(each(|letter| odds[letter] * background[letter]));
        let inserts = Cells(background).to_string();
        self.header(text)?;
        writeln!(text, "  COMPO {}", Cells(&composition))?;
        for column in 0..hmm.columns() {
            let mut entry = hmm.transitions(column);
            if column == 0 {
                (entry.dm, entry.dd) = (1.0, 0.0);
            }
            let emissions = hmm.probabilities(column);
            let letter = consensus(&emissions);
            writeln!(text, "        {inserts}\n        {}", Cells(&entry.to_array()))?;
            writeln!(text, " {:6} {}      - {letter} - - -", column + 1, Cells(&emissions))?;
        }
        writeln!(text, "        {inserts}\n        {}\n//", Cells(&LAST_TRANSITIONS))
    }
}

fn consensus(emissions: &PerLetter) -> char {
    let letters = (0..).zip(emissions);
    let (best, &probability) = letters.max_by(|a, b| a.1.total_cmp(b.1)).unwrap_or((0, &0.0));
    let letter = Alphabet::Protein.letter(best);
    if probability >= CONSERVED { letter } else { letter.to_ascii_lowercase() }
}

/// Probabilities, as their negative natural logarithms with five decimals.
struct Cells<'a>(&'a [f32]);

impl Display for Cells<'_> {
    fn fmt(&self, text: &mut Formatter) -> fmt::Result {
        for &probability in self.0 {
            if probability > 0.0 {
                // Integers are written faster than floats.
                let units = (f64::from(probability.log2() * LN_2).abs() * 1e5).round() as u32;
                write!(text, " {:2}.{:05}", units / 100_000, units % 100_000)?;
            } else {
                text.write_str("        *")?;
            }
        }
        Ok(())
    }
}
