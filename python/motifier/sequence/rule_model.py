"""A ranked list of rules, each a pattern that speaks for one class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.explanation import Evidence
from motifier.model import Columns, Ranking
from motifier.sequence.model import SequenceModel
from motifier.sequence.patterns import PatternSet
from motifier.voting import first_per_class, rank_votes


@dataclass(eq=False, repr=False, kw_only=True)
class RuleModel(SequenceModel):
    """BSC's rules, best first. The first ``top_k`` that match add their confidence to their class.

    A rule matches where its pattern has a density of at least ``min_density``.
    """

    patterns: PatternSet
    rule_classes: NDArray[np.uint32]
    support: NDArray[np.float64]
    confidence: NDArray[np.float64]
    contrast: NDArray[np.float64]
    default_class: int
    min_density: float
    top_k: int

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        votes = self.patterns.matcher.vote(
            batch, self.rule_classes, self.confidence, self.min_density, self.top_k
        )
        ranking = rank_votes(*votes, self.default_class, top)
        unmatched = np.diff(votes[0]) == 0
        ranking.membership[unmatched] = 0
        if len(self.patterns):
            steps = int(self.patterns.lengths.min()) - 1
            ranking.note[batch.lengths <= steps * (self.patterns.gap[0] + 1)] = (
                "too short for any pattern"
            )
        return ranking

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> tuple[list[Evidence], str]:
        _, matches, _ = self.patterns.matcher.features(batch, "presence", self.min_density)
        evidence = [
            Evidence(
                self.patterns.names[rule],
                self.classes.item(self.rule_classes[rule]),
                float(self.confidence[rule]),
                self.patterns.instances(rule, batch, 0, 1)[0],
            )
            for rule in matches[: min(top, self.top_k)]
        ]
        return evidence, "" if len(matches) else "no rule matches: this is the default class"

    def contents(self, top: int | None = None) -> Columns:
        rules = first_per_class(self.rule_classes, top)
        return {
            "rank": rules + 1,
            "label": self.classes[self.rule_classes[rules]],
            "pattern": self.patterns.names[rules],
            "support": self.support[rules],
            "confidence": self.confidence[rules],
            "contrast": self.contrast[rules],
        }
