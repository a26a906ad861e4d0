"""A linear model of a sequence's composition, its contrast patterns, and where they lie."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from motifier._core import traits as core
from motifier._core.patterns import Sequences
from motifier.base.explanation import Evidence
from motifier.base.model import EVEN_ODDS, Columns, Ranking, blank_unless
from motifier.base.probability import Floats, softmax
from motifier.base.voting import places
from motifier.data.batch import pack
from motifier.models.density.parts import Composition, ContrastPatterns, Findings, Sites, WordTable
from motifier.models.sequence import Reason, SequenceModel

# The rows that `inspect` lists for each class by default.
_LISTED = 10

# How sharply membership falls at the limit. Less would cost the unusual members some confidence.
_STEEPNESS = 8


@dataclass(eq=False, repr=False, kw_only=True)
class DensityModel(SequenceModel):
    """Each class's score, in bits, is a weighted sum of features, plus the scores of its sites.

    Attributes
    ----------
    weights : ndarray, shape (features, outputs)
        Those of the composition. There is an output for each class and, if the model was trained
        with negatives, a last one for those.
    pattern_weights : ndarray
        Those of the ``tables`` and then the ``patterns``, output by output.
    limit : float
        A sequence whose composition is this far from the training mean, in standard deviations,
        has an even chance of belonging.
    window : int, optional
        The length of the training sequences, if they are windows anchored on a site.
    prefix : int, optional
        The residues that are read of a query, if the training sequences are the starts of proteins.
    findings : Findings, optional
        What `inspect` lists. A model of composition alone lists its weights instead.
    """

    composition: Composition
    weights: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    limit: float
    both_strands: bool = True
    tables: list[WordTable] = field(default_factory=list)
    patterns: list[ContrastPatterns] = field(default_factory=list)
    pattern_weights: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    sites: list[Sites] = field(default_factory=list)
    window: int | None = None
    findings: Findings | None = None
    prefix: int | None = None

    def __post_init__(self) -> None:
        shapes = (len(self.classes),), (len(self.classes) + 1,)
        if self.weights.shape[1:] != self.intercepts.shape or self.intercepts.shape not in shapes:
            raise ValueError("the weights do not fit the classes")
        if self.findings and self.findings.classes.max(initial=0) >= len(self.intercepts):
            raise ValueError("a pattern names a class that the model lacks")
        _ = self._scorer  # Parts that do not fit each other are refused now.

    @cached_property
    def _scorer(self) -> core.Scorer:
        return core.Scorer(self)

    def _read(self, batch: Sequences) -> Sequences:
        """The part of each sequence that the model reads."""
        if self.prefix is None or (batch.lengths <= self.prefix).all():
            return batch
        return pack([text[: self.prefix] for text in batch.texts()], self.alphabet)

    def _scores(self, batch: Sequences) -> tuple[Floats, Floats]:
        """Each output's bits, and each sequence's distance from the training composition."""
        table = self._scorer.scores(self._read(batch)).reshape(-1, len(self.intercepts) + 1)
        return table[:, :-1], table[:, -1]

    def bits(self, batch: Sequences) -> Floats:
        """Every class's score, shape (n, n_classes)."""
        return self._scores(batch)[0][:, : len(self.classes)]

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        bits, distances = self._scores(batch)
        own = bits[:, : len(self.classes)]
        ranking = Ranking.of(softmax(own), top)
        ranking.score = own.max(axis=1)
        ranking.membership = 1 / (1 + (distances / self.limit) ** _STEEPNESS)
        if len(self.intercepts) > len(self.classes):
            negative = softmax(bits)[:, -1]
            ranking.membership *= 1 - negative
            refusal = np.where(negative > EVEN_ODDS, "like the known non-members", "")
            ranking.details = {"refusal": refusal, "remark": np.full(len(batch), None)}
        if self.window and self.alphabet == "dna":
            # Nothing says where the site would lie in it, and a wrong guess gives a sure "no".
            ranking.note[batch.lengths != self.window] = f"not a window of {self.window} bases"
        ranking.note[batch.lengths < self.composition.lengths[1]] = "too short for any pattern"
        return ranking

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> Reason:
        return self.evidence_for(batch, ranking.classes[0, 0], top), ""

    def evidence_for(self, batch: Sequences, winner: int, top: int) -> list[Evidence]:
        """The patterns that add most to a class's score for a batch of one sequence."""
        found = self._scorer.evidence(self._read(batch), winner, top)
        return [
            Evidence(pattern, self.classes.item(winner), bits, tuple(at + 1 for at in positions))
            for pattern, bits, positions in found
        ]

    def contents(self, top: int | None = None) -> Columns:
        top = _LISTED if top is None else top
        if (found := self.findings) is None:
            return self._greatest_weights(top)
        is_placed = ~np.isnan(found.starts)
        columns = {
            "pattern": np.array(found.patterns, object),
            "weight": found.weights,
            "start": blank_unless(is_placed, np.nan_to_num(found.starts).astype(int)),
            "end": blank_unless(is_placed, np.nan_to_num(found.ends).astype(int)),
            "support": found.support,
            "others": found.others,
        }
        shown = (places(found.classes) < top) & (found.classes < len(self.classes))
        labels = {"label": self.classes[found.classes[shown]]}
        return labels | {name: column[shown] for name, column in columns.items()}

    def _greatest_weights(self, top: int) -> Columns:
        weights = self.weights[: len(self.composition.patterns), : len(self.classes)].T
        best = np.argsort(-weights, axis=1, kind="stable")[:, :top]
        return {
            "label": np.repeat(self.classes, best.shape[1]),
            "pattern": self.composition.patterns.names[best.ravel()],
            "weight": np.take_along_axis(weights, best, axis=1).ravel(),
        }
