"""BSC: a short list of density-aware rules (Hu, Duan, Li and Han, 2018)."""

from __future__ import annotations

from motifier.sequence.bsc_trainer import BSCTrainer
from motifier.sequence.estimator import SequenceEstimator
from motifier.sequence.rule_model import RuleModel


class BSCClassifier(SequenceEstimator[RuleModel], BSCTrainer):
    """A few readable rules, each a gapped pattern that is dense in one class.

    Whichever of ``gap``, ``max_length`` and ``min_density`` is not given is chosen on a slice of
    the training data, and recorded in ``model_.training``.

    Parameters
    ----------
    gap : (int, int), optional
        The fewest and the most residues between a pattern's neighbouring letters.
    max_length : int, optional
        The most letters in a pattern.
    min_density : float, optional
        The density at which a sequence supports a pattern.
    min_support : float, default 0.05
        The share of a class's sequences that must support a rule.
    min_rule_confidence : float, default 0.5
        The share of a rule's supporters that must be in its class.
    top_k : int, default 10
        How many of the best matching rules vote.
    match : {"density", "occurrence"}, default "density"
        Whether a rule matches a query as in training, or wherever its pattern occurs.
    max_patterns : int, default 20000000
        Fail on mining more patterns than this.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the slice on which settings are chosen.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> model = BSCClassifier(gap=(0, 0), max_length=2, min_density=0)
    >>> model.fit(["MKWW", "WWLE", "MKHH", "HHLE"], ["w", "w", "h", "h"]).predict(["AHHA"]).tolist()
    ['h']
    """
