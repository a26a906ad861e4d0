"""Trains SCIS."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import Any, get_args

from numpy.typing import NDArray

from motifier._core.patterns import Sequences, train_scis
from motifier.checks import check_choice, whole_number
from motifier.sequence.batch import Alphabet
from motifier.sequence.limits import MAX_PATTERNS
from motifier.sequence.patterns import PatternSet
from motifier.sequence.scis_model import UNLIMITED, SCISModel, Scoring
from motifier.sequence.search import Codes, Search
from motifier.sequence.trainer import SequenceTrainer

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
    max_patterns: int = MAX_PATTERNS
    alphabet: Alphabet | None = None
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> SCISModel:
        check_choice("scoring", self.scoring, get_args(Scoring))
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
