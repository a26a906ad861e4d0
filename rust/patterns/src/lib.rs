//! Gapped patterns: density, mining and rule classifiers.
//!
//! A *pattern* is a string of letters with one [`Gap`] allowed between each two. An *instance* is a
//! tuple of positions that spells it, and its *density* in a sequence is the share of all
//! gap-valid tuples that are instances (Hu, Duan, Li and Han, 2018).

pub mod alphabet;
pub mod blosum;
pub mod bsc;
pub mod cba;
pub mod density;
pub mod features;
pub mod gap;
pub mod miner;
pub mod ragged;
pub mod rules;
pub mod scanner;
pub mod scis;
pub mod sequences;
pub mod statistics;
pub mod strands;
pub mod subsequence;
pub mod trie;

pub use alphabet::Alphabet;
pub use gap::Gap;
pub use ragged::Ragged;
pub use sequences::{AlignedRow, Sequences};
