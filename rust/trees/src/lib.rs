//! Decision trees, their ensembles and ReliefF.
//!
//! [`fit`] grows one tree or many on a table, and returns them as the flat [`Arrays`] that a model
//! file stores. [`Forest`] checks such arrays and predicts with them.

mod ahead;
mod arrays;
mod choose;
mod columns;
mod examples;
mod fit;
mod grow;
mod impurity;
mod predict;
mod prune;
mod relieff;
mod rotation;
mod samples;
mod settings;
mod sort;
mod sparse;
mod split;
mod tree;

pub use arrays::Arrays;
pub use examples::Examples;
pub use fit::{Ensemble, Fitted, fit};
pub use predict::{Forest, Turn};
pub use relieff::relieff;
pub use rotation::{Input, Rotation};
pub use settings::{Criterion, Pruning, Settings};
