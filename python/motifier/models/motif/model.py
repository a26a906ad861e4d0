"""The fitted motif classifier."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier._core.patterns import Sequences
from motifier.base.cluster import spread
from motifier.base.model import Columns, Ranking, blank_unless, concatenate
from motifier.base.voting import rank_votes
from motifier.data.batch import pack_queries
from motifier.data.shards import in_order
from motifier.models.density.model import DensityModel
from motifier.models.motif.confidence import Calibration, Hits
from motifier.models.motif.explain import Alignments
from motifier.models.motif.index import PatternIndex
from motifier.models.motif.profiles import Profiles
from motifier.models.sequence import Reason, SequenceModel

# A missed domain costs as much as a false one, so a scan reports what is more likely than not.
_DOMAIN_CONFIDENCE = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class MotifModel(SequenceModel):
    """Profiles, the index through which patterns vote for them, and the calibration of the result.

    Where classes are mixtures whose new members often resemble no old one, ``composition`` adds
    its bits for each class, times ``composition_weight``.
    """

    profiles: Profiles
    indexes: list[PatternIndex]
    both_strands: bool
    calibration: Calibration = field(default_factory=Calibration)
    composition: DensityModel | None = None
    composition_weight: float = 0.0

    def __post_init__(self) -> None:
        if self.profiles.classes.max(initial=0) >= len(self.classes):
            raise ValueError("a profile names a class that the model lacks")

    def search(self, batch: Sequences, top: int = 1, hidden: list[int] | None = None) -> Hits:
        """The raw hits of each sequence, which is kept from seeing its ``hidden`` class."""
        return Hits(core.search(self, batch, top, hidden or []), len(self.classes))

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        hits = self.search(batch, top)
        ranking = self._rank_hits(hits, top)
        if self.composition is not None:
            bits = self.composition_weight * self.composition.bits(batch)
            blended = Ranking.of(self.calibration.blended(hits, bits), top)
            ranking.classes, ranking.probability = blended.classes, blended.probability
        shortest = min(len(index.mask) for index in self.indexes)
        ranking.note[batch.lengths < shortest] = "too short for any pattern"
        return ranking

    def _rank_hits(self, hits: Hits, top: int) -> Ranking:
        listed, rest = self.calibration.odds(hits)
        offsets, classes = hits.columns["offsets"], hits.columns["classes"]
        largest = int(np.bincount(self.profiles.classes, self.profiles.members).argmax())
        ranking = rank_votes(offsets, classes, listed, largest, top, rest, len(self.classes))
        ranking.membership, ranking.score = self.calibration.membership(hits), hits.best("bits")
        ranking.note[hits.counts == 0] = "holds no pattern of any class"
        if self.alphabet == "dna":
            strands = np.where(hits.best("reverse"), "-", "+")
            ranking.extra["strand"] = blank_unless(hits.counts > 0, strands)
        ranking.extra["fit"] = np.where(hits.counts > 0, hits.fit, np.nan)
        return ranking

    def domains(self, X: Any, min_confidence: float | None = None) -> Columns:
        parts = list(in_order(pack_queries(X, self.alphabet)))
        wanted = _DOMAIN_CONFIDENCE if min_confidence is None else min_confidence
        scan = partial(MotifModel._domains, threshold=self.threshold(wanted))
        found = list(spread(scan, self, parts))
        for columns, first in zip(found, accumulate(map(len, parts), initial=0), strict=False):
            columns["sequence"] += first
        return concatenate(found)

    def _domains(self, batch: Sequences, threshold: float) -> Columns:
        sequences, found = core.scan(self, batch)
        hits = Hits(found, len(self.classes))
        ranking = self._rank_hits(hits, 1)
        columns = {
            "sequence": sequences.astype(np.int64),
            "label": self.classes[ranking.classes[:, 0]],
            "start": hits.best("start").astype(np.int64) + 1,
            "end": hits.best("end").astype(np.int64),
            "confidence": ranking.confidence[:, 0],
            "score": ranking.score,
        }
        columns |= self.names_of(columns["label"]) | ranking.extra
        sure = columns["confidence"] >= threshold
        return {name: column[sure] for name, column in columns.items()}

    def _reasons(
        self, batch: Sequences, ranking: Ranking, rows: list[int], top: int
    ) -> Iterator[Reason]:
        alignments, composition = Alignments(self, batch), self.composition
        if composition is None:
            return (alignments.reason(row, top) for row in rows)
        bits = self.composition_weight * composition.bits(batch)

        def with_composition(row: int) -> Reason:
            if (winner := ranking.classes[row, 0]) != alignments.classes[row]:
                sequence = batch.take(np.array([row], np.uint32))
                return composition.evidence_for(sequence, winner, top), "composition decided"
            evidence, note = alignments.reason(row, top)
            return evidence, f"{note}; composition adds {bits[row, winner] - bits[row].mean():+.1f}"

        return map(with_composition, rows)

    def contents(self, top: int | None = None) -> Columns:
        chosen = self.profiles.largest()
        rows = [
            (self.classes.item(self.profiles.classes[profile]), *motif)
            for profile, consensus in zip(chosen, self.profiles.consensus(chosen), strict=True)
            for motif in consensus.motifs(5 if top is None else top)
        ]
        table: NDArray[np.object_] = np.array(rows, dtype=object).reshape(-1, 4)
        return {
            "label": table[:, 0],
            "pattern": table[:, 1],
            "column": table[:, 2].astype(int),
            "weight": table[:, 3].astype(float),
        } | self.names_of(table[:, 0])
