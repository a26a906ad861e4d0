//! CBA: a decision list of class association rules on a table (Liu, Hsu and Ma, 1998).

mod miner;
mod rows;

use miner::{Miner, Rules};
use motifier_bayes::{Coding, CountTable, Examples};
use motifier_runtime::{Job, Result, ensure};
use motifier_table::Table;
use rayon::prelude::*;
use rows::{Layout, Rows, majority};

use crate::ragged::Ragged;
use crate::rules::{check_share, rank};

/// A column, and the slot that its cell must have.
pub type Condition = [u32; 2];

#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    /// For each class, the fewest of its rows that one of its rules must match.
    pub min_rows: &'a [u32],
    pub min_rule_confidence: f64,
    /// The most conditions in a rule. Without it, the size of the search decides.
    pub max_conditions: Option<usize>,
}

/// Rules in order. The last has no conditions, and names the default class.
#[derive(Debug, Default)]
pub struct DecisionList {
    pub conditions: Ragged<Condition>,
    /// Rules by classes: the training rows that a rule matches or, for the last, that none does.
    pub counts: Vec<u32>,
    /// The most conditions that the search allowed.
    pub max_conditions: usize,
}

/// Mines, ranks and prunes the rules of some examples, whose counts by column are `margins`.
pub fn train(
    examples: Examples,
    margins: &CountTable,
    settings: Settings,
    job: &Job,
) -> Result<DecisionList> {
    check_share("min_rule_confidence", settings.min_rule_confidence)?;
    examples.check(margins)?;
    ensure!(settings.min_rows.len() == margins.totals.len(), "each class needs a least support");
    let layout = Layout::new(examples.classes, margins.totals.len());
    let (conditions, items) = frequent_items(examples.table, margins, &layout, settings, job)?;
    let (rules, max_conditions) = Miner { items: &items, layout: &layout, settings }.mine(job)?;

    let shortest_first = |rule: usize| (rules.items[rule].len(), &rules.items[rule]);
    let order = rank(&rules.confidence, 0.0, &rules.support, shortest_first, job)?;
    let (kept, rest) = select(&rules, order, &items, &layout, job)?;
    let mut list = DecisionList { max_conditions, ..DecisionList::default() };
    for rule in kept.iter().map(|&rule| &rules.items[rule]) {
        list.conditions.push(&Vec::from_iter(rule.iter().map(|&item| conditions[item as usize])));
        list.counts.extend(layout.count(&matching(layout.all(), rule, &items)));
    }
    list.conditions.push(&[]);
    list.counts.extend(rest);
    Ok(list)
}

/// The conditions that enough rows of some class meet, in order, and the rows that meet each.
fn frequent_items(
    table: Table,
    margins: &CountTable,
    layout: &Layout,
    settings: Settings,
    job: &Job,
) -> Result<(Vec<Condition>, Vec<Rows>)> {
    let columns = table.by_column();
    let each = margins.blocks.par_iter().enumerate().map(|(column, block)| {
        let enough = |counts: &[f64]| {
            counts.iter().zip(settings.min_rows).any(|(&count, &least)| count >= least as f64)
        };
        let empty = |counts| enough(counts).then(|| layout.none());
        let mut slots: Vec<Option<Rows>> = block.chunks(margins.totals.len()).map(empty).collect();
        let numbers = margins.codings[column].numbers(&columns, column, table.rows());
        for (row, slot) in numbers.into_iter().enumerate() {
            if let Some(Some(rows)) = slots.get_mut(slot as usize) {
                layout.insert(rows, row);
            }
        }
        let items =
            (0..).zip(slots).filter_map(|(slot, rows)| Some(([column as u32, slot], rows?)));
        job.check().map(|()| items.collect())
    });
    Ok(each.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().unzip())
}

/// Those of `rows` that meet every condition of a rule.
fn matching(mut rows: Rows, rule: &[u32], items: &[Rows]) -> Rows {
    for &item in rule {
        rows.iter_mut().zip(&items[item as usize]).for_each(|(row, item)| *row &= item);
    }
    rows
}

/// The paper's M1: the rules that stay, and how many rows of each class they leave.
///
/// A rule stays if it is right about an uncovered row. Unlike in [`crate::rules::cover`], it then
/// covers every row that it matches, because only the first match decides. The list ends where it
/// and the default class make the fewest errors.
fn select(
    rules: &Rules,
    order: impl Iterator<Item = usize>,
    items: &[Rows],
    layout: &Layout,
    job: &Job,
) -> Result<(Vec<usize>, Vec<u32>)> {
    let (mut uncovered, mut kept, mut right) = (layout.all(), Vec::new(), 0);
    let (mut most_right, mut length, mut rest) = (0, 0, layout.count(&uncovered));
    for rule in order {
        job.check()?;
        let (class, own) = (rules.classes[rule] as usize, &rules.items[rule]);
        let meets =
            |word| own.iter().fold(uncovered[word], |w, &item| w & items[item as usize][word]);
        if layout.words(class).all(|word| meets(word) == 0) {
            continue;
        }
        let covered = matching(uncovered.clone(), own, items);
        uncovered.iter_mut().zip(&covered).for_each(|(rows, covered)| *rows ^= covered);
        kept.push(rule);
        right += layout.count(&covered)[class];
        let left = layout.count(&uncovered);
        let default = majority(&left).1;
        if right + default > most_right {
            (most_right, length) = (right + default, kept.len());
            rest = if default > 0 { left } else { layout.count(&layout.all()) };
        }
        if default == 0 {
            break;
        }
    }
    kept.truncate(length);
    Ok((kept, rest))
}

/// The first rule that each row of a table matches.
pub fn first_matches(
    rules: &Ragged<Condition>,
    codings: &[Coding],
    table: Table,
    job: &Job,
) -> Result<Vec<u32>> {
    let mut used: Vec<usize> = rules.values().iter().map(|&[column, _]| column as usize).collect();
    used.sort_unstable();
    used.dedup();
    ensure!(codings.len() == table.columns(), "the table does not fit the model");
    ensure!(
        used.iter().all(|&column| column < codings.len()) && rules.iter().any(<[_]>::is_empty),
        "the rules are damaged"
    );
    job.begin("Classifying", table.rows());
    let scratch = || vec![0; codings.len()];
    let matches = Ragged::build(table.rows(), job, scratch, |slots, row, first| {
        used.iter().for_each(|&c| slots[c] = codings[c].number(table.get(row, c)));
        let meets = |&[column, slot]: &Condition| slots[column as usize] == slot;
        first.extend(rules.iter().position(|rule| rule.iter().all(meets)).map(|rule| rule as u32));
        Ok(())
    })?;
    Ok(matches.values().into())
}
