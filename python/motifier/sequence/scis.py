"""SCIS: rules from cohesive subsequences (Zhou, Cule and Goethals, 2016), reimplemented."""

from __future__ import annotations

import logging
from typing import Any, get_args

from numpy.typing import NDArray

from motifier._core.patterns import Sequences, train_scis
from motifier.checks import whole_number
from motifier.sequence.batch import Alphabet
from motifier.sequence.estimator import SequenceEstimator
from motifier.sequence.patterns import PatternSet
from motifier.sequence.scis_model import UNLIMITED, SCISModel, Scoring
from motifier.sequence.search import MAX_PATTERNS, Codes, Search

log = logging.getLogger(__name__)

_MAX_LENGTH = {"protein": 3, "dna": 7}


class SCISClassifier(SequenceEstimator[SCISModel]):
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

    def __init__(
        self,
        *,
        scoring: Scoring = "ma",
        max_length: int | None = None,
        min_support: float = 0.05,
        min_interest: float = 0.02,
        min_rule_confidence: float | None = None,
        top_k: int = 10,
        max_patterns: int = MAX_PATTERNS,
        alphabet: Alphabet | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.scoring = scoring
        self.max_length = max_length
        self.min_support = min_support
        self.min_interest = min_interest
        self.min_rule_confidence = min_rule_confidence
        self.top_k = top_k
        self.max_patterns = max_patterns
        self.alphabet = alphabet
        self.n_jobs = n_jobs

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> SCISModel:
        if self.scoring not in get_args(Scoring):
            raise ValueError(f"scoring must be 'har' or 'ma'; got {self.scoring!r}")
        top_k = whole_number("top_k", self.top_k)
        length = _MAX_LENGTH[batch.alphabet] if self.max_length is None else self.max_length
        least = 1 / len(classes) if self.min_rule_confidence is None else self.min_rule_confidence
        search = Search((0, UNLIMITED), length, self.min_support, 0.0, self.max_patterns)
        rules, default_class = train_scis(batch, codes, search, self.min_interest, least)
        if not len(rules["classes"]):
            log.warning("No rule was found: lower min_rule_confidence or min_interest")
        return SCISModel(
            classes=classes,
            alphabet=batch.alphabet,
            patterns=PatternSet(batch.alphabet, search.gap, rules["codes"], rules["lengths"]),
            rule_classes=rules["classes"],
            support=rules["support"],
            confidence=rules["confidence"],
            cohesion=rules["cohesion"],
            default_class=default_class,
            scoring=self.scoring,
            top_k=top_k,
            training={
                "max_length": length,
                "min_rule_confidence": least,
                "rules": len(rules["classes"]),
                "default_class": classes.item(default_class),
            },
        )
