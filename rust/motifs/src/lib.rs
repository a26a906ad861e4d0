//! The motif classifier: pattern index, consensus check and scanning.
//!
//! Training aligns each class to itself, into one [profile](profile) for each group of related
//! members, and [indexes](index) the gapped patterns that are dense in them. A query's patterns
//! [vote](vote) for places in those profiles, and a [search](search) aligns it to the most voted
//! until one wins. Nothing is proportional to queries times classes but a pass over the tallies.

mod align;
pub mod detail;
mod estimate;
pub mod family;
pub mod index;
mod lanes;
mod neighbours;
pub mod profile;
pub mod scan;
pub mod search;
pub mod shape;
mod standings;
pub mod stretch;
mod substitution;
mod vote;
