//! Seeded properties of the reader and the writer.

use motifier_patterns::{Ragged, Sequences};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::cascade::{Criteria, Filters, search};
use crate::hmm::{Cache, generated};
use crate::report;

fn profile(random: &mut Xoshiro256PlusPlus) -> (Heading, HmmArrays, String) {
    let arrays = generated::model(random.random_range(1..40), random);
    let mut cutoff = || random.random::<bool>().then_some([21.25, -3.5]);
    let heading = Heading {
        cutoffs: [cutoff(), cutoff(), cutoff()],
        name: format!("family{}", random.random::<u16>()),
        accession: random.random::<bool>().then(|| "PF00001.2".into()),
        description: random.random::<bool>().then(|| "a // b  NAME é".into()),
    };
    let text = write(&heading, arrays.last(Alphabet::Protein), arrays.statistics[0]);
    (heading, arrays, text)
}

fn read_all(text: &[u8]) -> Result<(Vec<Heading>, HmmArrays)> {
    read(text, 0, true, &Job::default()).map(|(headings, arrays, _)| (headings, arrays))
}

fn seeds(count: u64) -> impl Iterator<Item = Xoshiro256PlusPlus> {
    (0..count).map(Xoshiro256PlusPlus::seed_from_u64)
}

#[test]
fn what_is_written_is_read_back() {
    for mut random in seeds(50) {
        let (heading, arrays, text) = profile(&mut random);
        let (headings, copy) = read_all(text.as_bytes()).unwrap();
        assert_eq!((headings, &copy.columns), (vec![heading], &arrays.columns));
        let numbers = |arrays: &HmmArrays| {
            let hmm = arrays.last(Alphabet::Protein);
            let mut numbers = bytemuck::cast_slice::<_, f32>(&arrays.statistics).to_vec();
            numbers.extend((0..hmm.columns()).flat_map(|column| hmm.probabilities(column)));
            numbers.extend((1..hmm.columns()).flat_map(|at| hmm.transitions(at).to_array()));
            numbers
        };
        for (before, after) in numbers(&arrays).into_iter().zip(numbers(&copy)) {
            assert!((before - after).abs() < 1e-3, "{before} became {after}");
        }
    }
}

#[test]
fn a_file_reads_the_same_wherever_its_blocks_end() {
    for mut random in seeds(50) {
        let text = [(); 3].map(|()| format!("# A comment\n{}", profile(&mut random).2)).concat();
        let (text, job) = (text.as_bytes(), Job::default());
        let block = &text[..random.random_range(0..text.len())];
        let (mut headings, mut arrays, taken) = read(block, 0, false, &job).unwrap();
        let later = read_all(&text[taken..]).unwrap();
        headings.extend(later.0);
        arrays.append(later.1);
        let whole = read_all(text).unwrap();
        assert_eq!((headings, arrays.scores, arrays.gaps), (whole.0, whole.1.scores, whole.1.gaps));
    }
}

#[test]
fn the_fast_number_reader_agrees_with_the_standard_one() {
    let agrees = |bytes: [u8; 8]| {
        let digits = [0, 2, 3, 4, 5, 6].iter().all(|&place| bytes[place].is_ascii_digit());
        let is_regular = digits && (bytes[1], bytes[7]) == (b'.', b' ');
        let expected = number::<f32>(&bytes[..7]).filter(|_| is_regular);
        match (five_decimals(bytes), expected) {
            (Some(fast), Some(plain)) => (fast - plain).abs() <= 2.0 * f32::EPSILON * plain,
            (fast, plain) => fast == plain,
        }
    };
    for mut random in seeds(100) {
        let text = format!("{:.5} ", random.random_range(0.0..9.99999));
        for (place, byte) in (0..8).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
            let mut bytes: [u8; 8] = text.as_bytes().try_into().unwrap();
            bytes[place] = byte;
            assert!(agrees(bytes), "{}", bytes.escape_ascii());
        }
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for mut random in seeds(200) {
        let text = profile(&mut random).2;
        let end = random.random_range(1..text.trim_end().len());
        assert!(read_all(&text.as_bytes()[..end]).is_err(), "{}", &text[..end]);
    }
}

/// Changes a byte, a word or a line. Half of the changes fall in the heading.
fn mutate(text: &mut Vec<u8>, random: &mut Xoshiro256PlusPlus) {
    const WORDS: &str = "* 0 -0 1 -1 0.00000 99.99999 1e-38 3e38 -3e38 1e39 nan inf 100000 \
                         4294967297 // HMM COMPO NAME é";
    let reach = if random.random() { text.len() } else { text.len().min(300) };
    let at = random.random_range(0..reach);
    let around = |is_end: fn(&u8) -> bool| {
        let start = text[..at].iter().rposition(is_end).map_or(0, |end| end + 1);
        start..text[at..].iter().position(is_end).map_or(text.len(), |end| at + end)
    };
    let word = around(u8::is_ascii_whitespace);
    let line = around(|&byte| byte == b'\n');
    let words: Vec<&str> = WORDS.split(' ').collect();
    let (range, new) = match random.random_range(0..6) {
        0 => (at..at + 1, vec![random.random()]),
        1 => (line, vec![]),
        2 => (line.start..line.start, [&text[line], b"\n"].concat()),
        // Transitions of which all but one from each state are impossible.
        3 => {
            let states =
                [["0 * *", "* 0 *", "* * 0"], ["0 *", "* 0", "* 0"], ["0 *", "* 0", "* 0"]];
            (line, states.map(|state| *state.choose(random).unwrap()).join(" ").into())
        }
        _ => (word, words.choose(random).unwrap().as_bytes().into()),
    };
    text.splice(range, new);
}

#[test]
fn a_mutated_file_is_refused_or_can_be_searched() {
    let (mut searched, job) = (0, Job::default());
    for mut random in seeds(1500) {
        let (_, original, text) = profile(&mut random);
        let mut text = text.into_bytes();
        (0..random.random_range(1..4)).for_each(|_| mutate(&mut text, &mut random));
        let Ok((_, arrays)) = read_all(&text) else { continue };

        let mut proteins = Ragged::default();
        let member = generated::member(original.last(Alphabet::Protein), &mut random);
        proteins.push(&[&member[..], &generated::noise(20, &mut random), &member].concat());
        let proteins = Sequences::from_codes(Alphabet::Protein, proteins);
        let cache = Cache::new(1);
        let hmms = arrays.view(Alphabet::Protein, &cache).unwrap();
        let criteria = Criteria { least_bits: &[-9.0], cutoffs: &[[-9.0; 2]], groups: Some(&[0]) };
        for filters in [Filters::Exhaustive, Filters::Off] {
            let hits = search(&hmms, filters, &proteins, criteria, &job).unwrap();
            for row in report::rows(&hits, &hmms, &proteins, &criteria) {
                let log_p = hmms.statistics[0].forward_log_p(row.bits);
                let numbers = [hits[row.hit].scored.bits, row.bits, row.null2, row.accuracy, log_p];
                assert!(numbers.iter().all(|x| x.is_finite()), "{}", text.escape_ascii());
                searched += 1;
            }
        }
    }
    assert!(searched > 300, "only {searched} domains");
}
