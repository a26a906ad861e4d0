//! One pattern in one sequence: its density and its instances.

use motifier_runtime::{Job, Result};

use crate::gap::{Gap, Tuples};

/// The share of the sequence's gap-valid tuples that spell `pattern`, which is not empty.
pub fn density(pattern: &[u8], sequence: &[u8], gap: Gap, job: &Job) -> Result<f64> {
    let tuples = Tuples::new(gap, pattern.len(), sequence.len())?;
    let instances: f64 = completions(pattern, sequence, gap, job)?[0].iter().map(|s| s.1).sum();
    Ok(instances / tuples.count(sequence.len(), pattern.len()).max(1.0))
}

/// The first `limit` instances of `pattern` in lexicographic order, as positions end to end.
pub fn instances(
    pattern: &[u8],
    sequence: &[u8],
    gap: Gap,
    limit: usize,
    job: &Job,
) -> Result<Vec<usize>> {
    let starts = completions(pattern, sequence, gap, job)?;
    let (mut found, mut instance) = (Vec::new(), Vec::new());
    // Every choice leads to an instance, so the search never backs out of a dead end.
    let mut choices = vec![starts[0].iter()];
    while let Some(choice) = choices.last_mut()
        && found.len() / pattern.len() < limit
    {
        let Some(&(position, _)) = choice.next() else {
            choices.pop();
            continue;
        };
        instance.truncate(choices.len() - 1);
        instance.push(position);
        match starts.get(instance.len()) {
            Some(next) => choices.push(following(next, position, gap).iter()),
            None => found.extend_from_slice(&instance),
        }
    }
    Ok(found)
}

/// A position of one of a pattern's letters, and the ways to finish the pattern from there.
type Start = (usize, f64);

/// For each letter of `pattern`, the positions from which the rest can be spelt.
fn completions(pattern: &[u8], sequence: &[u8], gap: Gap, job: &Job) -> Result<Vec<Vec<Start>>> {
    let mut starts: Vec<Vec<Start>> = Vec::new();
    for &letter in pattern.iter().rev() {
        let mut here = Vec::new();
        for position in memchr::memchr_iter(letter, sequence) {
            job.check()?;
            let ways = match starts.last() {
                Some(next) => following(next, position, gap).iter().map(|start| start.1).sum(),
                None => 1.0,
            };
            here.extend((ways > 0.0).then_some((position, ways)));
        }
        starts.push(here);
    }
    starts.reverse();
    Ok(starts)
}

fn following(starts: &[Start], position: usize, gap: Gap) -> &[Start] {
    let window = gap.after(position, usize::MAX);
    let index = |bound| starts.partition_point(|start| start.0 < bound);
    &starts[index(window.start)..index(window.end)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_example_has_one_instance_in_sixteen() {
        let (gap, job) = (Gap::new(0, 1).unwrap(), &Job::default());
        assert_eq!(density(b"AGC", b"ACGCACT", gap, job), Ok(1.0 / 16.0));
        assert_eq!(instances(b"AGC", b"ACGCACT", gap, 9, job), Ok(vec![0, 2, 3]));
    }
}
