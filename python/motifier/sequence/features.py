"""Classifiers of tables, run on sequences through their mined patterns."""

from __future__ import annotations

from motifier.sequence.estimator import SequenceEstimator
from motifier.sequence.feature_model import FeatureModel
from motifier.sequence.feature_trainer import FeatureTrainer


class FeatureClassifier(SequenceEstimator[FeatureModel], FeatureTrainer):
    """Mines patterns, and fits a classifier of tables with a column for each.

    Unlike a ``Pipeline`` with `PatternVectorizer`, the result saves to a model file and explains
    its calls by patterns and positions.

    Parameters
    ----------
    estimator : one of motifier's classifiers of tables
    gap : (int, int), default (0, 0)
        For sequences: the fewest and the most residues between a pattern's neighbouring letters.
    max_length : int, optional
        For sequences: the most letters in a pattern. The default is 4 for protein and 8 for DNA.
    min_support : float, default 0.05
        For sequences: the share of a class's sequences that must support a pattern.
    min_density : float, default 0
        For sequences: the density at which a sequence supports a pattern.
    features : {"presence", "count", "density"}, default "presence"
        For sequences: what a pattern's column holds.
    n_patterns : int, default 10000
        For sequences: the most patterns to keep. Classes take turns to pick their best.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    n_jobs : int, optional
        Threads; by default all cores.
    """
