"""The alignments behind a profile model's calls, read as patterns with weights and positions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from motifier._core.patterns import Sequences
from motifier.base.explanation import Evidence
from motifier.base.model import Columns
from motifier.data.batch import reverse_complement
from motifier.models.motif.profiles import MOTIF_WIDTH, prosite
from motifier.models.motif.search import ProfileModel
from motifier.models.sequence import Reason

_CACHED_PROFILES = 1024


class Alignments:
    """The hits that a search gave a batch, each of which can be cut into evidence."""

    def __init__(self, model: ProfileModel, batch: Sequences, hits: Columns) -> None:
        self._model, self._texts, self._hits = model, batch.texts(), hits
        self._columns = lru_cache(_CACHED_PROFILES)(self._read_columns)

    def _read_columns(self, profile: int) -> tuple[list[str], list[dict[str, float]]]:
        """For each column, the letters that it favours, and every letter's bits."""
        [consensus] = self._model.profiles.consensus([profile])
        rows = consensus.bits.tolist()
        return consensus.elements, [dict(zip(consensus.letters, r, strict=True)) for r in rows]

    def _stretches(self, hit: int) -> Iterator[tuple[slice, slice]]:
        """The positions and the columns of an alignment's short stretches without gaps."""
        first, last = self._hits["run_offsets"][hit : hit + 2]
        for position, column, length in self._hits["runs"].reshape(-1, 3)[first:last].tolist():
            parts = -(-length // MOTIF_WIDTH)
            for a, b in pairwise(length * part // parts for part in range(parts + 1)):
                yield slice(position + a, position + b), slice(column + a, column + b)

    def reason(self, row: int, hit: int, top: int) -> Reason:
        """The ``top`` stretches of a hit that match a pattern, and how its score adds up."""
        model, hits, text = self._model, self._hits, self._texts[row]
        profile, score, start, end = (
            hits[n].item(hit) for n in ("profiles", "bits", "start", "end")
        )
        reverse = "reverse" in hits and hits["reverse"].item(hit)
        label = model.classes.item(model.profiles.classes[profile])
        strand = reverse_complement(text) if reverse else text
        elements, bits = self._columns(profile)
        weighed = [
            (
                sum(map(dict.get, bits[columns], strand[places], [0.0] * MOTIF_WIDTH)),
                places,
                columns,
            )
            for places, columns in self._stretches(hit)
        ]
        evidence = list[Evidence]()
        for weight, places, columns in sorted(weighed, key=lambda stretch: -stretch[0]):
            if len(evidence) >= top:
                break
            pairs = zip(strand[places], elements[columns], strict=True)
            held = [choices if residue in choices else "" for residue, choices in pairs]
            if named := [place for place, choices in enumerate(held, places.start + 1) if choices]:
                positions = [len(text) + 1 - place for place in named[::-1]] if reverse else named
                evidence.append(Evidence(prosite(held), label, weight, (*positions,)))
        matched = sum(stretch[0] for stretch in weighed)
        return evidence, (
            f"{score:.1f} bits at {start + 1}-{end}{' on the reverse strand' * reverse}: "
            f"{matched:.1f} from residues, {score - matched:+.1f} from gaps and ends"
        )
