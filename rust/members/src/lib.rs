//! The training sequences of a model, and how a query compares with them.
//!
//! A profile says that a query is related to a class. Whether it is a member, and of which of two
//! close classes, shows only beside the [members](Members) themselves. The query's rarest
//! [words](index) [vote](vote) for members, the leaders are [aligned](pair) to it, and the columns
//! in which the classes differ give the [contrast](contrast). [`compare`] does all of that for a
//! batch of queries, and [`distances`] for the members among themselves. For the ORFs of reads, the
//! [`screen`] takes the place of the vote.

mod align;
pub mod compare;
mod composition;
mod contrast;
pub mod distances;
pub mod index;
mod members;
mod pair;
pub mod repeats;
pub mod scoring;
pub mod screen;
mod search;
pub mod stems;
mod vote;

pub use members::Members;
pub use pair::Likeness;
