"""A ranked list of rules, each a pattern that speaks for one class."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.explanation import Evidence
from motifier.base.model import Columns, Ranking
from motifier.base.voting import first_per_class, rank_votes
from motifier.mining.patterns import PatternSet
from motifier.models.sequence import Reason
from motifier.models.strands import StrandedModel

Votes = tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float64]]
"""The row offsets, classes and scores of a sparse matrix whose rows are sorted best first."""

UNMATCHED = "no rule matches: this is the default class"


@dataclass(eq=False, repr=False, kw_only=True)
class RuleList(StrandedModel):
    """Rules, best first, and a default class. Subclasses say how rules match and vote."""

    patterns: PatternSet
    rule_classes: NDArray[np.uint32]
    support: NDArray[np.float64]
    confidence: NDArray[np.float64]
    default_class: int
    top_k: int

    def __post_init__(self) -> None:
        inherited = {field.name for field in fields(StrandedModel)}
        columns = [value for name, value in self.__getstate__().items() if name not in inherited]
        shapes = {column.shape for column in columns if isinstance(column, np.ndarray)}
        if shapes != {(len(self.patterns),)} or self.classes.ndim != 1:
            raise ValueError("each rule needs one pattern, one class and one of each measure")
        if max(self.rule_classes.max(initial=0).item(), self.default_class) >= len(self.classes):
            raise ValueError("a rule names a class that the model lacks")

    @abstractmethod
    def _votes(self, batch: Sequences, top: int) -> Votes:
        """The score of each class that has a matching rule. Those past ``top`` may be joined."""

    @property
    @abstractmethod
    def _measures(self) -> Columns:
        """What orders the rules of equal confidence."""

    @property
    def _names(self) -> NDArray[np.object_]:
        return self.patterns.names

    def _rank_strand(self, batch: Sequences, top: int) -> Ranking:
        votes = self._votes(batch, top)
        ranking = rank_votes(*votes, self.default_class, top)
        unmatched = np.diff(votes[0]) == 0
        ranking.membership[unmatched] = 0
        if len(self.patterns):
            steps = int(self.patterns.lengths.min()) - 1
            is_short = batch.lengths <= steps * (self.patterns.gap[0] + 1)
            ranking.note[is_short] = "too short for any pattern"
        return ranking

    def _rule_evidence(self, rule: int, weight: float, positions: tuple[int, ...]) -> Evidence:
        label = self.classes.item(self.rule_classes[rule])
        return Evidence(self._names[rule], label, float(weight), positions)

    def contents(self, top: int | None = None) -> Columns:
        rules = first_per_class(self.rule_classes, top)
        measures = {"support": self.support, "confidence": self.confidence} | self._measures
        return {
            "rank": rules + 1,
            "label": self.classes[self.rule_classes[rules]],
            "pattern": self._names[rules],
        } | {name: column[rules] for name, column in measures.items()}


@dataclass(eq=False, repr=False, kw_only=True)
class RuleModel(RuleList):
    """BSC's rules, best first. The first ``top_k`` that match add their confidence to their class.

    A rule matches where its pattern has a density of at least ``min_density``.
    """

    contrast: NDArray[np.float64]
    min_density: float

    @property
    def _measures(self) -> Columns:
        return {"contrast": self.contrast}

    def _votes(self, batch: Sequences, top: int) -> Votes:
        return self.patterns.matcher.vote(
            batch, self.rule_classes, self.confidence, self.min_density, self.top_k
        )

    def _strand_evidence(self, batch: Sequences, ranking: Ranking, top: int) -> Reason:
        _, matches, _ = self.patterns.matcher.features(batch, "presence", self.min_density)
        evidence = [
            self._rule_evidence(
                rule, self.confidence[rule], self.patterns.instances(rule, batch, 0, 1)[0]
            )
            for rule in matches[: min(top, self.top_k)]
        ]
        return evidence, "" if len(matches) else UNMATCHED
