//! Finds class association rules by intersecting sets of rows, depth first.
//!
//! An *item* is the number of a condition, and a rule names the commonest class of the rows that
//! meet its items. Rules that coverage could never keep are left out: the extensions of one that is
//! always right, and those with an item that excludes no row.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use motifier_runtime::vectorized;
use motifier_runtime::{Job, Result, ensure};
use rayon::prelude::*;

use super::Settings;
use super::rows::{Layout, Rows, majority};
use crate::ragged::Ragged;

/// The most rules that a search may find. Each takes about 100 bytes.
const MAX_RULES: usize = 20_000_000;
/// Left to itself, the search takes a further condition up to this many, unless that would try
/// more than so many rules or read more than so many words.
const USUAL_CONDITIONS: usize = 4;
const USUAL_RULES: usize = 5_000_000;
const USUAL_WORDS: usize = 1 << 32;

#[derive(Debug, Default)]
pub struct Rules {
    pub items: Ragged<u32>,
    pub classes: Vec<u32>,
    /// In rows.
    pub support: Vec<f64>,
    pub confidence: Vec<f64>,
    /// The rules that a search for one more condition would try.
    untried: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Miner<'a> {
    pub items: &'a [Rows],
    pub layout: &'a Layout,
    pub settings: Settings<'a>,
}

/// Some items, and the rows that meet them all.
struct Node {
    items: Vec<u32>,
    rows: Rows,
    counts: Vec<u32>,
}

impl Miner<'_> {
    /// The frequent and confident rules, and the most conditions that they were allowed.
    pub fn mine(&self, job: &Job) -> Result<(Rules, usize)> {
        let affordable = USUAL_RULES.min(USUAL_WORDS / self.layout.none().len().max(1));
        let mut depth = self.settings.max_conditions.unwrap_or(1);
        loop {
            let rules = self.search(depth, job)?;
            let is_last = self.settings.max_conditions.is_some() || depth == USUAL_CONDITIONS;
            if is_last || rules.untried > affordable {
                return Ok((rules, depth));
            }
            depth += 1;
        }
    }

    fn search(&self, depth: usize, job: &Job) -> Result<Rules> {
        let (rows, spent) = (self.layout.all(), AtomicUsize::new(0));
        let root = Node { items: Vec::new(), counts: self.layout.count(&rows), rows };
        let (mut rules, all) = (Rules::default(), Vec::from_iter(0..self.items.len() as u32));
        let open = self.try_items(&root, &all, depth, &mut rules);
        job.begin("Mining", open.len());
        let parts = (0..open.len()).into_par_iter().with_max_len(1).map(|first| {
            let mut part = Rules::default();
            self.descend(&root, &open[first..], depth, &mut part, (&spent, job))?;
            job.advance(1).map(|()| part)
        });
        let mut items = vec![std::mem::take(&mut rules.items)];
        for part in parts.collect::<Result<Vec<_>>>()? {
            items.push(part.items);
            rules.classes.extend(part.classes);
            rules.support.extend(part.support);
            rules.confidence.extend(part.confidence);
            rules.untried += part.untried;
        }
        Ok(Rules { items: Ragged::concat(items), ..rules })
    }

    /// Mines the rules that add to `parent` the first of the `open` items, and then later ones.
    fn descend(
        &self,
        parent: &Node,
        open: &[u32],
        depth: usize,
        rules: &mut Rules,
        (spent, job): (&AtomicUsize, &Job),
    ) -> Result<()> {
        if open.len() < 2 {
            return Ok(());
        }
        let rows = super::matching(parent.rows.clone(), &open[..1], self.items);
        let counts = self.layout.count(&rows);
        let node = Node { items: [&parent.items, &open[..1]].concat(), rows, counts };
        let before = rules.classes.len();
        let open = self.try_items(&node, &open[1..], depth, rules);
        ensure!(
            spent.fetch_add(rules.classes.len() - before, Relaxed) <= MAX_RULES,
            "these settings give over {MAX_RULES} rules: raise min_support or lower max_conditions"
        );
        job.check()?;
        (0..open.len())
            .try_for_each(|i| self.descend(&node, &open[i..], depth, rules, (spent, job)))
    }

    /// Records the rules that add one item to a node, and returns the items to build further on.
    fn try_items(&self, node: &Node, items: &[u32], depth: usize, rules: &mut Rules) -> Vec<u32> {
        let Settings { min_rows, min_rule_confidence, .. } = self.settings;
        let present = (0..node.counts.len()).filter(|&class| node.counts[class] > 0);
        let (frequent, rare): (Vec<_>, Vec<_>) =
            present.partition(|&c| node.counts[c] >= min_rows[c]);
        let (mut counts, mut open) = (vec![0; node.counts.len()], Vec::new());
        let mut rule = [&node.items[..], &[0]].concat();
        vectorized!(for &item in items {
            let count =
                |class| self.layout.count_both(&node.rows, &self.items[item as usize], class);
            let mut is_frequent = false;
            for &class in &frequent {
                counts[class] = count(class);
                is_frequent |= counts[class] >= min_rows[class];
            }
            if !is_frequent {
                continue;
            }
            for &class in &rare {
                counts[class] = count(class);
            }
            if counts == node.counts {
                continue;
            }
            let ((class, right), matched) = (majority(&counts), counts.iter().sum::<u32>());
            let confidence = right as f64 / matched as f64;
            if right >= min_rows[class] && confidence >= min_rule_confidence {
                rule[node.items.len()] = item;
                rules.items.push(&rule);
                rules.classes.push(class as u32);
                rules.support.push(right as f64);
                rules.confidence.push(confidence);
            }
            open.extend((right < matched).then_some(item));
        });
        if rule.len() >= depth {
            rules.untried += open.len() * open.len().saturating_sub(1) / 2;
            open.clear();
        }
        open
    }
}
