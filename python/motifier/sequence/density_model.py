"""A linear model of how the densities of short patterns depart from the training mean."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.explanation import Evidence
from motifier.model import Columns, Ranking
from motifier.modelfile import Saved
from motifier.sequence.confidence import Floats, softmax
from motifier.sequence.model import SequenceModel
from motifier.sequence.patterns import PatternSet

_CHUNK_CELLS = 1 << 18

# A sequence of this many residues has its features halved, since they are mostly noise.
_HALF_TRUST_LENGTH = 20


def densities(patterns: PatternSet, batch: Sequences) -> Iterator[tuple[Floats, NDArray[np.int64]]]:
    """The dense sequences-by-patterns matrix in chunks, with their sequences' lengths.

    ``patterns`` is every pattern of some lengths, by length. Nucleotides count on both strands.
    """
    step, mirror = max(1, _CHUNK_CELLS // len(patterns)), _mirror(patterns)
    for start in range(0, max(len(batch), 1), step):
        part = batch.take(np.arange(start, min(start + step, len(batch)), dtype=np.uint32))
        offsets, columns, values = patterns.matcher.features(part, "density", 0.0)
        matrix = np.zeros((len(part), len(patterns)))
        matrix[np.repeat(np.arange(len(part)), np.diff(offsets)), columns] = values
        yield (matrix if mirror is None else (matrix + matrix[:, mirror]) / 2), part.lengths


def _mirror(patterns: PatternSet) -> NDArray[np.intp] | None:
    """The index of each nucleotide pattern's reverse complement."""
    if patterns.alphabet != "dna":
        return None
    lengths, starts = np.unique(patterns.lengths, return_index=True)
    tables = [
        start + np.arange(4**n).reshape((4,) * n)
        for n, start in zip(lengths.tolist(), starts, strict=True)
    ]
    return np.concatenate([np.flip(table).T.ravel() for table in tables], dtype=np.intp)


@dataclass(eq=False, repr=False)
class Composition(Saved):
    """Turns densities into features.

    Each density is standardised. The patterns of each length are then scaled together to a mean
    square of 1, so that an extreme sequence counts no more than a usual one. The products of the
    shortest patterns' features follow, which say how they go together anywhere in the sequence.
    """

    patterns: PatternSet
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    usual_length: float

    @cached_property
    def pairs(self) -> tuple[NDArray[np.intp], ...]:
        """The two patterns behind each product."""
        return np.triu_indices(int(np.sum(self.patterns.lengths == self.patterns.lengths[0])))

    def features(self, matrix: Floats, lengths: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """The features of a chunk of `densities`, and how unusual each composition is."""
        scores = (matrix - self.mean) / self.deviation
        blocks = np.split(scores, np.flatnonzero(np.diff(self.patterns.lengths)) + 1, axis=1)
        sizes = [np.sqrt(np.einsum("ij,ij->i", b, b) / b.shape[1]).clip(1e-9) for b in blocks]
        for block, size in zip(blocks, sizes, strict=True):
            block /= size[:, None]
        features = np.hstack([scores, scores[:, self.pairs[0]] * scores[:, self.pairs[1]]])
        features *= (lengths / (lengths + _HALF_TRUST_LENGTH))[:, None]
        return features, sizes[0] * np.sqrt(np.minimum(lengths / self.usual_length, 1))

    def chunks(self, batch: Sequences) -> Iterator[tuple[Floats, Floats]]:
        """`features` for a whole batch, in bounded memory."""
        return (self.features(*chunk) for chunk in densities(self.patterns, batch))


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
        if self.weights.shape[1:] != self.classes.shape or not len(self.composition.patterns):
            raise ValueError("the weights do not fit the classes and patterns")

    def _scores(self, batch: Sequences) -> tuple[Floats, Floats]:
        parts = [
            (x @ self.weights + self.intercepts, odd) for x, odd in self.composition.chunks(batch)
        ]
        return np.concatenate([part[0] for part in parts]), np.concatenate(
            [part[1] for part in parts]
        )

    def bits(self, batch: Sequences) -> Floats:
        """Every class's score, shape (n, n_classes)."""
        return self._scores(batch)[0]

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        bits, oddness = self._scores(batch)
        ranking = Ranking.of(softmax(bits), top)
        ranking.score, ranking.membership = bits.max(axis=1), 1 / (1 + (oddness / self.limit) ** 8)
        ranking.note[batch.lengths < self.composition.patterns.lengths[-1]] = (
            "too short for any pattern"
        )
        return ranking

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> tuple[list[Evidence], str]:
        return self.evidence_for(batch, ranking.classes[0, 0], top), ""

    def evidence_for(self, batch: Sequences, winner: int, top: int) -> list[Evidence]:
        """The patterns that add most to a class's score for a batch of one sequence."""
        patterns, [(features, _)] = self.composition.patterns, self.composition.chunks(batch)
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
