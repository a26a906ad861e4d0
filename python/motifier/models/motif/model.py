"""The fitted motif classifier."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from motifier._core import motifs as core
from motifier._core.patterns import Sequences
from motifier.base.model import Columns, Ranking, blank_unless
from motifier.base.voting import rank_votes
from motifier.models.density.model import DensityModel
from motifier.models.motif.confidence import Calibration, Hits
from motifier.models.motif.explain import Alignments
from motifier.models.motif.index import PatternIndex, window_for
from motifier.models.motif.options import ScanOptions
from motifier.models.motif.search import ProfileModel
from motifier.models.sequence import Reason

# A missed domain costs as much as a false one, so a scan reports what is more likely than not.
_DOMAIN_CONFIDENCE = 0.5

# The classes among which a domain's own is sought, when a scan lists rivals too.
_RIVALS = 4


@dataclass(eq=False, repr=False, kw_only=True)
class MotifModel(ProfileModel):
    """Profiles, the index through which patterns vote for them, and the calibration of the result.

    Where classes are mixtures whose new members often resemble no old one, ``composition`` adds
    its bits for each class, times ``composition_weight``.
    """

    index: PatternIndex
    both_strands: bool
    calibration: Calibration = field(default_factory=Calibration)
    composition: DensityModel | None = None
    composition_weight: float = 0.0

    default_evalue = 0.01

    @classmethod
    def from_format_1(cls, old: dict[str, Any]) -> dict[str, Any]:
        # The window and the layout were not stored, and followed from the profiles.
        index = PatternIndex(old.pop("indexes"), window_for(old["profiles"]), [16, 16, 4])
        return old | {"index": index}

    def search(self, batch: Sequences, top: int = 1, hidden: list[int] | None = None) -> Hits:
        """The raw hits of each sequence, which is kept from seeing its ``hidden`` class."""
        return Hits(core.rank(self, batch, top, hidden or []), len(self.classes))

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        hits = self.search(batch, top)
        ranking = self._rank_hits(hits, top)
        if self.composition is not None:
            bits = self.composition_weight * self.composition.bits(batch)
            blended = Ranking.of(self.calibration.blended(hits, bits), top)
            ranking.classes, ranking.probability = blended.classes, blended.probability
        ranking.note[batch.lengths < self.index.shortest_seed] = "too short for any pattern"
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
        ranking.extra["evalue"] = np.where(hits.counts > 0, hits.best("evalue"), np.nan)
        return ranking

    def _judge(self, found: Columns, pieces: Sequences, options: ScanOptions) -> Columns:
        ranking = self._rank(
            pieces, min(_RIVALS if options.keep_overlaps else 1, len(self.classes))
        )
        if options.keep_overlaps:
            classes = self.profiles.classes[found["profile"]]
            confidence = (ranking.confidence * (ranking.classes == classes[:, None])).sum(axis=1)
        else:
            classes, confidence = ranking.classes[:, 0], ranking.confidence[:, 0]
        own = {
            name: ranking.extra[name] for name in ranking.extra if name not in ("strand", "evalue")
        }
        return {"classes": classes, "confidence": confidence} | own

    def _least_confidence(self, options: ScanOptions) -> float:
        return 0.0 if options.keep_overlaps or options.evalue else _DOMAIN_CONFIDENCE

    def _reasons(
        self, batch: Sequences, ranking: Ranking, rows: list[int], top: int
    ) -> Iterator[Reason]:
        hits, composition = self.search(batch), self.composition
        best, alignments = hits.columns["offsets"], Alignments(self, batch, hits.columns)
        if composition is None:
            return (alignments.reason(row, best[row], top) for row in rows)
        bits = self.composition_weight * composition.bits(batch)

        def with_composition(row: int) -> Reason:
            if (winner := ranking.classes[row, 0]) != hits.columns["classes"][best[row]]:
                sequence = batch.take(np.array([row], np.uint32))
                return composition.evidence_for(sequence, winner, top), "composition decided"
            evidence, note = alignments.reason(row, best[row], top)
            return evidence, f"{note}; composition adds {bits[row, winner] - bits[row].mean():+.1f}"

        return map(with_composition, rows)
