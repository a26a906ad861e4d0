"""The alignments behind a motif model's calls, read as patterns with weights and positions."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from motifier._core import motifs as core
from motifier._core.patterns import Sequences
from motifier.base.explanation import Evidence
from motifier.data.batch import reverse_complement
from motifier.models.motif.profiles import MOTIF_WIDTH, prosite
from motifier.models.sequence import Reason

if TYPE_CHECKING:
    from motifier.models.motif.model import MotifModel

_CACHED_PROFILES = 4096


class Alignments:
    """Each sequence's best hit, cut into short stretches without gaps.

    Attributes
    ----------
    classes : ndarray of int, shape (n,)
        The class of each sequence's best hit.
    """

    def __init__(self, model: MotifModel, batch: Sequences) -> None:
        hits = model.search(batch)
        self.classes = hits.best("classes")
        self._labels, self._texts = model.classes[self.classes].tolist(), batch.texts()
        names = "profiles", "reverse", "bits", "start", "end"
        self._hits = list(zip(*(hits.best(name).tolist() for name in names), strict=True))
        self._offsets, places, self._bits = core.stretches(model, batch, MOTIF_WIDTH)
        self._places = places.reshape(-1, 3)
        self._elements = lru_cache(_CACHED_PROFILES)(
            lambda profile: model.profiles.consensus([profile])[0].elements
        )

    def reason(self, row: int, top: int) -> Reason:
        """A sequence's ``top`` stretches that match any pattern, and how its score adds up."""
        profile, reverse, score, start, end = self._hits[row]
        text, own = self._texts[row], slice(*self._offsets[row : row + 2])
        strand, elements = reverse_complement(text) if reverse else text, self._elements(profile)
        bits, evidence = self._bits[own], list[Evidence]()
        order = np.argsort(-bits, kind="stable")
        for weight, (first, column, length) in zip(
            bits[order].tolist(), self._places[own][order].tolist(), strict=True
        ):
            if len(evidence) >= top:
                break
            pairs = zip(
                strand[first : first + length], elements[column : column + length], strict=True
            )
            held = [choices if residue in choices else "" for residue, choices in pairs]
            if named := [place for place, choices in enumerate(held, first + 1) if choices]:
                positions = [len(text) + 1 - place for place in named[::-1]] if reverse else named
                evidence.append(Evidence(prosite(held), self._labels[row], weight, (*positions,)))
        matched = float(bits.sum())
        return evidence, (
            f"{score:.1f} bits at {start + 1}-{end}{' on the reverse strand' * reverse}: "
            f"{matched:.1f} from residues, {score - matched:+.1f} from gaps and ends"
        )
