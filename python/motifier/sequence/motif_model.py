"""The fitted motif classifier."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, groupby, pairwise
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier._core.patterns import Sequences
from motifier.cluster import spread
from motifier.explanation import Evidence
from motifier.model import Columns, Ranking, blank_unless, concatenate
from motifier.sequence.batch import pack_queries
from motifier.sequence.confidence import Calibration, Hits
from motifier.sequence.density_model import DensityModel
from motifier.sequence.model import SequenceModel
from motifier.sequence.pattern_index import PatternIndex
from motifier.sequence.profiles import MOTIF_WIDTH, Consensus, Profiles, prosite
from motifier.sequence.shards import in_order
from motifier.voting import rank_votes

# A missed domain costs as much as a false one, so a scan reports what is more likely than not.
_DOMAIN_CONFIDENCE = 0.5

_COMPLEMENT = str.maketrans("ACGT", "TGCA")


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
            "confidence": ranking.probability[:, 0] * ranking.membership,
            "score": ranking.score,
        }
        columns |= self.names_of(columns["label"]) | ranking.extra
        sure = columns["confidence"] >= threshold
        return {name: column[sure] for name, column in columns.items()}

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> tuple[list[Evidence], str]:
        hits, winner = self.search(batch), ranking.classes[0, 0]
        [text], reverse = batch.texts(), hits.best("reverse")[0]
        [consensus] = self.profiles.consensus(hits.best("profiles").tolist())
        strand = text[::-1].translate(_COMPLEMENT) if reverse else text
        label = self.classes.item(hits.best("classes")[0])

        evidence, matched = [], 0.0
        for pattern, bits, positions in _motifs(core.trace(self, batch), strand, consensus):
            matched += bits
            places = sorted(len(text) - p if reverse else p + 1 for p in positions)
            if pattern:
                evidence.append(Evidence(pattern, label, bits, tuple(places)))
        evidence.sort(key=lambda item: -item.weight)
        score, where = ranking.score[0], f"{hits.best('start')[0] + 1}-{hits.best('end')[0]}"
        note = (
            f"{score:.1f} bits at {where}{' on the reverse strand' * bool(reverse)}: "
            f"{matched:.1f} from residues, {score - matched:+.1f} from gaps and ends"
        )
        if self.composition is not None:
            bits = self.composition_weight * self.composition.bits(batch)[0]
            note += f"; composition adds {bits[winner] - bits.mean():+.1f}"
            if winner != hits.best("classes")[0]:
                return self.composition.evidence_for(batch, winner, top), "composition decided"
        return evidence[:top], note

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


def _motifs(
    path: list[tuple[int, int]], residues: str, consensus: Consensus
) -> list[tuple[str, float, list[int]]]:
    """Cut an alignment into short stretches without gaps: each one's pattern, bits and positions.

    The positions are those of the residues that the pattern names.
    """
    motifs = []
    # Positions and columns both keep step with the matches until there is a gap.
    for _, matches in groupby(enumerate(path), lambda m: (m[1][0] - m[0], m[1][1] - m[0])):
        run = [match for _, match in matches]
        parts = ceil(len(run) / MOTIF_WIDTH)
        for start, end in pairwise(len(run) * part // parts for part in range(parts + 1)):
            elements, bits, positions = [], 0.0, []
            for position, column in run[start:end]:
                residue, choices = residues[position], consensus.elements[column]
                if (letter := consensus.letters.find(residue)) >= 0:
                    bits += consensus.bits.item(column, letter)
                elements.append(choices if residue in choices else "")
                positions += [position] * (residue in choices)
            motifs.append((prosite(elements), bits, positions))
    return motifs
