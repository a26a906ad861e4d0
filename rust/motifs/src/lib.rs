//! Profile HMMs: training them, reading and writing HMMER's, and searching with them.
//!
//! A [model](hmm) is [trained](family) on a class or [read](hmmfile) from a library, and the gapped
//! patterns that are dense in it are [indexed](index). A query's patterns [vote](vote) for bands of
//! diagonals, which an ungapped filter and banded Viterbi thin out before Forward and Backward
//! score the [domains](domains) that are left.
//!
//! The [cascade](cascade) gives every hit above a threshold, and [`rank`] only a query's best
//! classes. Neither does work proportional to queries times profiles but a pass over the tallies.

mod align;
mod bias;
mod candidates;
pub mod cascade;
pub mod detail;
pub mod domains;
mod estimate;
pub mod family;
mod filters;
mod forward;
pub mod genes;
pub mod hmm;
pub mod hmmfile;
pub mod index;
mod neighbours;
pub mod overlaps;
pub mod profile;
pub mod rank;
pub mod report;
mod rivals;
pub mod screen;
pub mod seed;
pub mod statistics;
mod substitution;
mod ungapped;
pub mod vote;
mod words;
