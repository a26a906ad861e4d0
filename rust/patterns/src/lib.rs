//! Gapped patterns: density, mining and rule classifiers.
