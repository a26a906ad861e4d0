"""A linear model of how the densities of short patterns depart from the training mean."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from motifier._core import composition as core
from motifier._core.patterns import Sequences
from motifier.base.explanation import Evidence
from motifier.base.model import Columns, Ranking
from motifier.base.modelfile import Saved
from motifier.base.probability import Floats, softmax
from motifier.mining.patterns import PatternSet
from motifier.models.sequence import SequenceModel


@dataclass(eq=False, repr=False)
class Composition(Saved):
    """What turns a sequence into features; see the Rust core's ``composition`` module.

    There is a feature for each of the ``patterns``, which are all those of some `lengths`, and then
    one for each of the `pairs`.
    """

    patterns: PatternSet
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    usual_length: float

    def __post_init__(self) -> None:
        fits = self.mean.shape == self.deviation.shape == (len(self.patterns),)
        if not (fits and len(self.patterns) and 0 < self.lengths[0] <= 2 and self.lengths[1] < 16):
            raise ValueError("the composition does not fit its patterns")

    @property
    def lengths(self) -> tuple[int, int]:
        """The fewest and the most letters in a pattern."""
        return int(self.patterns.lengths[0]), int(self.patterns.lengths[-1])

    @cached_property
    def pairs(self) -> tuple[NDArray[np.intp], ...]:
        """The two patterns behind each product."""
        return np.triu_indices(int(np.sum(self.patterns.lengths == self.lengths[0])))

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.patterns) + len(self.pairs[0])

    def features(
        self, batch: Sequences, columns: NDArray[np.integer]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Some of each sequence's features, and how unusual its composition is."""
        table = core.features(self, batch, columns.astype(np.uint32)).reshape(-1, len(columns) + 1)
        return table[:, :-1], table[:, -1]


@dataclass(eq=False, repr=False, kw_only=True)
class DensityModel(SequenceModel):
    """Each class's score, in bits, is ``features @ weights + intercepts``.

    A sequence whose composition is as unusual as ``limit`` has an even chance of belonging.
    """

    composition: Composition
    weights: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    limit: float

    def __post_init__(self) -> None:
        shapes = (self.composition.width, len(self.classes)), self.classes.shape
        if (self.weights.shape, self.intercepts.shape) != shapes:
            raise ValueError("the weights do not fit the classes and patterns")

    @cached_property
    def _by_class(self) -> NDArray[np.float64]:
        return self.weights.T.ravel()

    def _scores(self, batch: Sequences) -> tuple[Floats, Floats]:
        table = core.scores(self.composition, batch, self._by_class)
        table = table.reshape(len(batch), len(self.classes) + 1)
        return table[:, :-1] + self.intercepts, table[:, -1]

    def bits(self, batch: Sequences) -> Floats:
        """Every class's score, shape (n, n_classes)."""
        return self._scores(batch)[0]

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        bits, oddness = self._scores(batch)
        ranking = Ranking.of(softmax(bits), top)
        ranking.score, ranking.membership = bits.max(axis=1), 1 / (1 + (oddness / self.limit) ** 8)
        ranking.note[batch.lengths < self.composition.lengths[1]] = "too short for any pattern"
        return ranking

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> tuple[list[Evidence], str]:
        return self.evidence_for(batch, ranking.classes[0, 0], top), ""

    def evidence_for(self, batch: Sequences, winner: int, top: int) -> list[Evidence]:
        """The patterns that add most to a class's score for a batch of one sequence."""
        patterns = self.composition.patterns
        features, _ = self.composition.features(batch, np.arange(self.composition.width))
        own, products = np.split(features[0] * self.weights[:, winner], [len(patterns)])
        for factor in self.composition.pairs:  # Each of two patterns gets half of their product.
            np.add.at(own, factor, products / 2)

        def describe(pattern: int) -> Evidence:
            name, weight = patterns.names[pattern], float(own[pattern])
            if features[0, pattern] < 0:
                return Evidence(f"scarce {name}", self.classes.item(winner), weight)
            instances = patterns.instances(pattern, batch, 0, int(batch.lengths[0]))
            positions = sorted({position for instance in instances for position in instance})
            return Evidence(name, self.classes.item(winner), weight, tuple(positions))

        return [describe(pattern) for pattern in np.argsort(-own, kind="stable")[:top].tolist()]

    def contents(self, top: int | None = None) -> Columns:
        weights = self.weights[: len(self.composition.patterns)].T
        best = np.argsort(-weights, axis=1, kind="stable")[:, : 10 if top is None else top]
        return {
            "label": np.repeat(self.classes, best.shape[1]),
            "pattern": self.composition.patterns.names[best.ravel()],
            "weight": np.take_along_axis(weights, best, axis=1).ravel(),
        }
