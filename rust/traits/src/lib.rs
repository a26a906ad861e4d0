//! The density model, which tells apart classes that are not families.
//!
//! A class's score is a sum over three kinds of evidence:
//!
//! - the sequence's [composition], and its [spaced words](words);
//! - the [contrast patterns](contrast) that the miner finds, and [sites], which refine the
//!   strongest of them into weight matrices;
//! - places: where sites lie, and which words stand where, counted from either end.
//!
//! [Training](train) fits them together, and keeps what held-out sequences support. Every sum is
//! taken in a fixed order, so results do not depend on threads or instructions.

mod calibration;
mod candidates;
pub mod composition;
mod consensus;
pub mod contrast;
mod descent;
pub mod evidence;
mod examples;
pub mod findings;
mod learner;
pub mod model;
mod pilot;
pub mod relatives;
mod seeds;
pub mod sites;
pub mod sparse;
mod spelling;
mod strands;
mod sums;
pub mod train;
mod tuning;
pub mod words;

pub use candidates::MAX_CLASSES;
