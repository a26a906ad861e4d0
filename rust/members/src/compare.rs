//! Compares each query with the nearest members of the groups that it could belong to.
//!
//! One member of each of the most voted groups is aligned. Only the groups that are then still in
//! the running have more aligned, so a query with one plain answer costs a few alignments.

use motifier_patterns::Ragged;
use motifier_runtime::{Job, Result};

pub use crate::contrast::Contrast;
use crate::contrast::{DEPTH, Pile};
use crate::pair::Pair;
use crate::screen::Effort;
use crate::search::{CHANCE_VOTES, Searcher, Target};
use crate::{Likeness, Members};

/// The most groups that the vote brings, and the most of them that stay in the running.
const GROUPS: usize = 8;
const RUNNING: usize = 4;

/// Once a leader is beyond chance, this many groups in a row that are far behind end the list.
const PATIENCE: usize = 2;

/// The members aligned of a group that has no rival, if they have this share of the first one's
/// votes. The vote seldom puts the nearest lower.
const UNRIVALLED_DEPTH: usize = 3;
const UNRIVALLED_VOTES: f32 = 0.75;

/// Where the profiles bring the remote rivals, the vote need bring only the close ones: those with
/// one in this many of the leader's votes.
const RIVAL_VOTE_RATIO: u32 = 3;

/// A member supports its group within this share of the slack that a rival has.
const SUPPORT_SLACK: f32 = 0.25;

/// A member with less than this share of its group's best bits matches elsewhere, or by chance.
const PILED_SHARE: f32 = 0.5;

/// An alignment of fewer bits may well be chance.
const CHANCE_BITS: f32 = 35.0;

/// A rival may trail the leader by this many bits, besides half of what the leader itself loses
/// against a perfect match, and must have `RIVAL_SHARE` of the leader's bits.
const RIVAL_BITS: f32 = 20.0;
const RIVAL_SHARE: f32 = 0.6;

/// A query, and what is known of it already.
#[derive(Debug, Clone, Copy)]
pub struct Query<'q> {
    pub residues: &'q [u8],
    /// Classes that are to be compared even if the vote passes them over.
    pub classes: &'q [u32],
    /// That of the screen, if it is to take the place of the vote.
    pub effort: Option<Effort>,
}

/// A group, as its nearest member and its pile show it.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub group: u32,
    pub member: u32,
    pub reverse: bool,
    /// Whether the query is that member, letter for letter.
    pub is_copy: bool,
    pub likeness: Likeness,
    /// The bits that the compositions of the two explain.
    pub null2: f32,
    /// Against the query's first candidate.
    pub contrast: Contrast,
    /// How many of the group's aligned members are about as near as the nearest.
    pub support: u32,
}

/// For each of `count` queries, its candidates, most bits first. A query sees only the members
/// that are `visible` to it.
pub fn compare<'q>(
    members: &Members,
    both_strands: bool,
    count: usize,
    query: impl Fn(usize) -> Query<'q> + Sync,
    visible: impl Fn(usize, u32) -> bool + Sync,
    job: &Job,
) -> Result<Ragged<Candidate>> {
    job.begin("Comparing with members", count);
    let searcher = || Searcher::new(members, both_strands);
    Ragged::build(count, job, searcher, |searcher, index, candidates| {
        let query = query(index);
        let groups = gather(searcher, query, |member| visible(index, member), job)?;
        let Some(leader) = groups.first() else { return Ok(()) };
        let leading_pile = (groups.len() > 1).then(|| leader.pile());
        for (place, group) in groups.iter().enumerate() {
            let (target, likeness) = (group.pairs[0].0, group.likeness());
            let rival = leading_pile.as_ref().filter(|_| place > 0);
            let near = group
                .pairs
                .iter()
                .filter(|(_, pair)| is_rival(pair.likeness, likeness, SUPPORT_SLACK));
            let mut contrast =
                rival.map(|rival| group.pile().against(rival, |_, _| ())).unwrap_or_default();
            if !is_rival(likeness, leader.likeness(), 1.0) && place > 0 {
                // Its pile is too shallow to show how plainly it has lost.
                contrast.purity = -1.0;
            }
            candidates.push(Candidate {
                group: group.number,
                member: target.member,
                reverse: searcher.is_reverse(target),
                is_copy: searcher.is_copy(query.residues, target),
                likeness,
                null2: searcher.null2(target, &group.pairs[0].1),
                contrast,
                support: near.count().max(1) as u32,
            });
        }
        Ok(())
    })
}

/// For each query, the positions that speak for the first of its two `groups` against the second,
/// with their log-odds.
pub fn deciding_columns<'q>(
    members: &Members,
    both_strands: bool,
    groups: &[[u32; 2]],
    query: impl Fn(usize) -> Query<'q> + Sync,
    job: &Job,
) -> Result<Ragged<(u32, f32)>> {
    let searcher = || Searcher::new(members, both_strands);
    Ragged::build(groups.len(), job, searcher, |searcher, index, columns| {
        let found = gather(searcher, query(index), |_| true, job)?;
        let pile = |number| found.iter().find(|group| group.number == number).map(Group::pile);
        if let [Some(own), Some(rival)] = groups[index].map(pile) {
            own.against(&rival, |position, log_odds| {
                columns.extend(
                    (log_odds > 0.0).then(|| (searcher.as_given(position) as u32, log_odds)),
                );
            });
        }
        Ok(())
    })
}

/// A group's aligned members, most bits first.
#[derive(Debug)]
struct Group {
    number: u32,
    pairs: Vec<(Target, Pair)>,
}

impl Group {
    fn likeness(&self) -> Likeness {
        self.pairs[0].1.likeness
    }

    fn pile(&self) -> Pile<'_> {
        let pairs = self.pairs.iter().map(|(_, pair)| pair);
        let least = PILED_SHARE * self.likeness().bits;
        Pile::new(
            &self.pairs[0].1,
            pairs.filter(|pair| pair.likeness.bits >= least.min(self.likeness().bits)),
        )
    }
}

/// Whether `other` is near enough to the `leader` to overtake it, given a share of the usual slack.
fn is_rival(other: Likeness, leader: Likeness, slack: f32) -> bool {
    let behind = slack * (RIVAL_BITS + 0.5 * (leader.ideal_bits - leader.bits));
    other.bits >= (leader.bits - behind).max(RIVAL_SHARE * leader.bits)
}

/// The groups that a query could belong to, most bits first.
fn gather(
    searcher: &mut Searcher,
    query: Query,
    visible: impl Fn(u32) -> bool,
    job: &Job,
) -> Result<Vec<Group>> {
    let members = searcher.members;
    let voted = match query.effort {
        Some(effort) => searcher.screen(query.residues, effort, &visible),
        None => searcher.vote(query.residues, &visible),
    };
    let mut groups: Vec<Group> = Vec::new();
    let add = |groups: &mut Vec<Group>, target: Target, pair: Pair| {
        let number = members.group(target.member);
        let place = groups.iter().position(|group| group.number == number).unwrap_or_else(|| {
            groups.push(Group { number, pairs: Vec::new() });
            groups.len() - 1
        });
        groups[place].pairs.push((target, pair));
        groups[place].pairs.sort_by(|a, b| b.1.likeness.bits.total_cmp(&a.1.likeness.bits));
        groups.sort_by(|a, b| b.likeness().bits.total_cmp(&a.likeness().bits));
    };

    let most_votes = voted.first().map_or(0, |&target| searcher.votes(target));
    let rival_votes = if query.classes.is_empty() { 0 } else { most_votes / RIVAL_VOTE_RATIO };
    let (mut tried, mut misses) = (Vec::new(), 0);
    for &target in &voted {
        let number = members.group(target.member);
        let is_expected =
            || members.labels(target.member).iter().any(|c| query.classes.contains(c));
        let is_promising = |leader: &Group| {
            let votes = searcher.votes(target);
            votes > CHANCE_VOTES
                && (votes > rival_votes || searcher.is_elsewhere(target, leader.likeness()))
        };
        if tried.contains(&number) || !(groups.first().is_none_or(is_promising) || is_expected()) {
            continue;
        }
        job.check()?;
        tried.push(number);
        let Some(pair) = searcher.align(target) else { continue };
        let least = groups.first().map_or(0.0, |leader| RIVAL_SHARE * leader.likeness().bits);
        misses = if pair.likeness.bits < least.max(CHANCE_BITS) { misses + 1 } else { 0 };
        add(&mut groups, target, pair);
        if tried.len() == GROUPS || misses == PATIENCE {
            break;
        }
    }
    for &class in query.classes {
        let has_class = |target: &Target| members.labels(target.member).contains(&class);
        let is_aligned =
            |group: &Group| has_class(&group.pairs[0].0) && group.likeness().bits >= CHANCE_BITS;
        if !groups.iter().any(is_aligned) {
            let pairs = searcher.align_class(class, UNRIVALLED_DEPTH, &visible);
            pairs.into_iter().for_each(|(target, pair)| add(&mut groups, target, pair));
        }
    }

    let Some(leader) = groups.first().map(Group::likeness).filter(|l| l.bits >= CHANCE_BITS) else {
        return Ok(groups);
    };
    let rivals = groups.iter().take(RUNNING).take_while(|g| is_rival(g.likeness(), leader, 1.0));
    let running: Vec<(u32, Vec<u32>)> = rivals
        .map(|g| (g.number, g.pairs.iter().map(|(target, _)| target.member).collect()))
        .collect();
    let depth = if running.len() > 1 { DEPTH } else { UNRIVALLED_DEPTH };
    for (number, mut aligned) in running {
        let most_votes = groups.first().map_or(0, |leader| searcher.votes(leader.pairs[0].0));
        let least_votes =
            if depth == DEPTH { 0 } else { (most_votes as f32 * UNRIVALLED_VOTES) as u32 };
        for &target in voted.iter().filter(|target| members.group(target.member) == number) {
            if aligned.len() >= depth || searcher.votes(target) < least_votes {
                break;
            }
            if !aligned.contains(&target.member) {
                job.check()?;
                aligned.push(target.member);
                searcher.align(target).into_iter().for_each(|pair| add(&mut groups, target, pair));
            }
        }
    }
    Ok(groups)
}
