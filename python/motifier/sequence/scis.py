"""SCIS: rules from cohesive subsequences (Zhou, Cule and Goethals, 2016), reimplemented."""

from __future__ import annotations

from motifier.sequence.estimator import SequenceEstimator
from motifier.sequence.scis_model import SCISModel
from motifier.sequence.scis_trainer import SCISTrainer


class SCISClassifier(SequenceEstimator[SCISModel], SCISTrainer):
    """Rules from subsequences with no limit on their gaps: a baseline of the BSC paper.

    This is a reimplementation, and has not been checked against its authors' program. A pattern's
    cohesion is its length over the mean shortest window that holds it, and its interestingness is
    its support times its cohesion.

    Parameters
    ----------
    scoring : {"ma", "har"}, default "ma"
        Both value a matching rule at its confidence times its interestingness. MA also multiplies
        by the pattern's cohesion in the query.
    max_length : int, optional
        The most letters in a pattern. The default is 3 for protein and 7 for DNA.
    min_support : float, default 0.05
        The share of a class's sequences that must hold a rule's pattern.
    min_interest : float, default 0.02
        The interestingness that a rule needs.
    min_rule_confidence : float, optional
        The share of a pattern's holders that must be in the rule's class. The default is one over
        the number of classes.
    top_k : int, default 10
        How many of each class's matching rules, the most valuable, add to its score.
    max_patterns : int, default 20000000
        Fail on mining more patterns than this.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> model = SCISClassifier(max_length=2).fit(["WAC", "WLLC", "CAW", "CLW"], [1, 1, 2, 2])
    >>> model.inspect().pattern.tolist(), model.predict(["MWKKKKC"]).tolist()
    (['C-x(0,)-W', 'W-x(0,)-C'], [1])
    """
