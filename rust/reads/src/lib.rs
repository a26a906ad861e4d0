//! From nucleotides to what a model searches: open reading frames, and joined mates.

pub mod code;
mod coding;
pub mod mates;
pub mod orfs;
