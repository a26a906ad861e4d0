//! Class hierarchies, count tables and Bayes classifiers.
