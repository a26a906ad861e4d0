//! Class hierarchies, count tables and Bayes classifiers.
//!
//! A [`CountTable`] sums a table up by class. [`NaiveBayes`] rolls those counts up a [`Tree`] and
//! scores every node; a flat model is a tree of one level. [`decode`] picks nodes from the class
//! probabilities of any model. A [`network`] also counts columns together.

mod coding;
mod counts;
pub mod decode;
mod discrete;
mod examples;
mod model;
mod moments;
pub mod network;
mod ones;
mod terms;
mod tree;

pub use coding::{Coding, Plan};
pub use counts::CountTable;
pub use examples::Examples;
pub use model::{Decision, NaiveBayes};
pub use terms::Smoothing;
pub use tree::Tree;
