//! Decision trees, their ensembles and ReliefF.
