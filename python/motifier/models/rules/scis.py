"""SCIS: a ranked list of rules, each a subsequence with no limit on its gaps."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import SCISRules, Sequences, train_scis
from motifier.base.checks import check_choice, whole_number
from motifier.base.labels import Codes
from motifier.base.model import Columns, Ranking
from motifier.data.batch import Alphabet
from motifier.mining.limits import MAX_PATTERNS
from motifier.mining.miner import Miner
from motifier.mining.patterns import PatternSet
from motifier.models.rules.rule_list import UNMATCHED, RuleList, Votes
from motifier.models.sequence import Reason, SequenceTrainer
from motifier.models.strands import strand_weights

Scoring = Literal["har", "ma"]

UNLIMITED = 2**31 - 1
"""A gap that no sequence is long enough to exceed."""


@dataclass(eq=False, repr=False, kw_only=True)
class SCISModel(RuleList):
    """SCIS's rules, best first. A class scores the ``top_k`` highest values of its matching rules.

    A rule's value is its confidence times its interestingness and, if ``scoring`` is ``"ma"``,
    times the pattern's cohesion in the query.
    """

    cohesion: NDArray[np.float64]
    scoring: Scoring

    @cached_property
    def _rules(self) -> SCISRules:
        return SCISRules(
            self.patterns.packed,
            self.rule_classes,
            len(self.classes),
            self.confidence * (self.support * self.cohesion),
            self.scoring == "ma",
            self.top_k,
        )

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array([name.replace(str(UNLIMITED), "") for name in self.patterns.names], object)

    @property
    def _measures(self) -> Columns:
        return {"cohesion": self.cohesion, "interestingness": self.support * self.cohesion}

    def _votes(self, batch: Sequences, top: int) -> Votes:
        return self._rules.vote(batch, top)

    def _strand_evidence(self, batch: Sequences, ranking: Ranking, top: int) -> Reason:
        matches = self._rules.matches(batch)
        # Most classes get some vote, so the winner's would be lost among them.
        matches.sort(key=lambda found: self.rule_classes[found[0]] != ranking.classes[0, 0])
        evidence = [
            self._rule_evidence(rule, value, tuple(position + 1 for position in positions))
            for rule, value, positions in matches[:top]
        ]
        return evidence, "" if matches else UNMATCHED


log = logging.getLogger(__name__)

_MAX_LENGTH = {"protein": 3, "dna": 7}


@dataclass(eq=False, kw_only=True)
class SCISTrainer(SequenceTrainer[SCISModel]):
    """The parameters of `SCISClassifier`."""

    public_name = "SCISClassifier"

    scoring: Scoring = "ma"
    max_length: int | None = None
    min_support: float = 0.05
    min_interest: float = 0.02
    min_rule_confidence: float | None = None
    top_k: int = 10
    both_strands: bool | None = None
    max_patterns: int = MAX_PATTERNS
    alphabet: Alphabet | None = None
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> SCISModel:
        check_choice("scoring", self.scoring, get_args(Scoring))
        top_k = whole_number("top_k", self.top_k)
        length = _MAX_LENGTH[batch.alphabet] if self.max_length is None else self.max_length
        least = 1 / len(classes) if self.min_rule_confidence is None else self.min_rule_confidence
        miner = Miner((0, UNLIMITED), length, self.min_support, 0.0, self.max_patterns)
        rules, default_class = train_scis(batch, codes, miner, self.min_interest, least)
        if not len(rules["classes"]):
            log.warning("No rule was found: lower min_rule_confidence or min_interest")
        return SCISModel(
            classes=classes,
            alphabet=batch.alphabet,
            patterns=PatternSet(batch.alphabet, miner.gap, rules["codes"], rules["lengths"]),
            rule_classes=rules["classes"],
            support=rules["support"],
            confidence=rules["confidence"],
            cohesion=rules["cohesion"],
            default_class=default_class,
            scoring=self.scoring,
            top_k=top_k,
            strand_weights=strand_weights(batch, self.both_strands),
            training={
                "max_length": length,
                "min_rule_confidence": least,
                "rules": len(rules["classes"]),
                "default_class": classes.item(default_class),
            },
        )
