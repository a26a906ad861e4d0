"""The open reading frames (ORFs) of nucleotides, and the way back from their residues to bases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from sys import maxsize
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier._core.reads import MIN_CODONS, Translator
from motifier.base.model import Columns, Ranking, blank_unless
from motifier.models.sequence import Reason

FRAMES = 6

# Random DNA has an ORF worth searching for about every so many bases.
_BASES_PER_ORF = 25

# So many bases are translated and searched at once. More cost memory, and suit more threads.
_WINDOW = 2_000_000

# A domain is a shadow if a better one in another frame takes this share of its bases. The parts of
# a gene with a frameshift overlap by less.
_SHADOWED_SHARE = 0.5

_translator = cache(Translator)


@dataclass(frozen=True)
class Orfs:
    """Some ORFs, in the order of their sequences.

    Attributes
    ----------
    proteins : Sequences
    columns : dict of ndarray
        Those of the Rust core's ``Orf``; the ``frame``, which is negative on the reverse strand as
        in BLAST; and the ``searches`` that the ORF's whole sequence amounts to.
    """

    proteins: Sequences
    columns: Columns

    @classmethod
    def in_windows(cls, batch: Sequences, shadow_codons: int = maxsize) -> Iterator[Orfs]:
        """A batch's ORFs in parts of bounded size, of which there is at least one.

        An ORF within a far likelier gene is left out, unless it has ``shadow_codons``.
        """
        translator, lengths = _translator(batch.genetic_code), batch.lengths
        for first in range(0, max(lengths.sum(), 1), _WINDOW):
            columns, proteins = translator.translate(batch, (first, first + _WINDOW), shadow_codons)
            whole = lengths[columns["sequence"]]
            start = columns["start"]
            end = columns["end"]
            columns["frame"] = np.where(columns["reverse"], -1 - (whole - end) % 3, 1 + start % 3)
            columns["searches"] = np.maximum(whole / _BASES_PER_ORF, FRAMES)
            yield cls(proteins, columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def take(self, rows: NDArray[np.integer]) -> Orfs:
        return Orfs(self.proteins.take(rows.astype(np.uint32)), rows_of(self.columns, rows))

    def bases(self, start: NDArray[Any], end: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Where a stretch of each ORF lies on the given strand. All count from 0, without ends."""
        start = 3 * start.astype(np.int64)
        end = 3 * end.astype(np.int64)
        reverse = self["reverse"]
        return (
            np.where(reverse, self["end"] - end, self["start"] + start),
            np.where(reverse, self["end"] - start, self["start"] + end),
        )

    def matches(self, start: NDArray[Any], end: NDArray[Any]) -> Columns:
        """The table of a match in each ORF, with all that `locate` and `on_bases` need."""
        return {
            **{name: self[name] for name in ("sequence", "reverse", "frame", "searches")},
            **dict(zip(("start", "end"), self.bases(start, end), strict=True)),
            "orf": np.array(self.proteins.texts(), object),
            "orf_length": self.proteins.lengths,
            "orf_origin": np.where(self["reverse"], self["end"] - 1, self["start"]),
        }


def rows_of(columns: Columns, rows: NDArray[Any]) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def unshadowed(matches: Columns, bits: NDArray[np.floating]) -> NDArray[np.intp]:
    """The rows of the matches that are no shadow of a better one in another frame."""
    order = np.lexsort((matches["start"], matches["sequence"]))
    sequence, start, end, frame = (matches[n][order] for n in ("sequence", "start", "end", "frame"))
    bits, is_shadow = bits[order], np.zeros(len(order), bool)
    # Each is held against its next, its second next and so on, for as long as they overlap.
    earlier = later = np.arange(len(order))
    while len(earlier):
        earlier = earlier[later + 1 < len(order)]
        later = later[later + 1 < len(order)] + 1
        overlap = (sequence[earlier] == sequence[later]) & (start[later] < end[earlier])
        earlier, later = earlier[overlap], later[overlap]
        weaker = np.where(bits[later] > bits[earlier], earlier, later)
        shared = np.minimum(end[earlier], end[later]) - start[later]
        is_lost = shared >= _SHADOWED_SHARE * (end[weaker] - start[weaker])
        is_shadow[weaker[is_lost & (frame[earlier] != frame[later])]] = True
    return np.sort(order[~is_shadow])


def locate(ranking: Ranking, batch: Sequences, leading: Columns) -> Ranking:
    """Say in a batch's ranking where the ``leading`` match of each sequence that has one lies."""
    is_found = np.zeros(len(batch), bool)
    is_found[leading["sequence"]] = True

    def by_sequence(values: NDArray[Any]) -> NDArray[Any]:
        filled = np.zeros(len(batch), values.dtype)
        filled[leading["sequence"]] = values
        return filled

    shown = {
        "strand": np.where(leading["reverse"], "-", "+"),
        "frame": leading["frame"],
        "start": leading["start"] + 1,
        "end": leading["end"],
    }
    ranking.extra |= {name: blank_unless(is_found, by_sequence(v)) for name, v in shown.items()}
    kept = "orf", "orf_length", "orf_origin"
    ranking.details |= {name: by_sequence(leading[name]) for name in kept}
    ranking.note[batch.lengths < 3 * MIN_CODONS] = "too short to translate"
    return ranking


def leading_orfs(ranking: Ranking) -> Sequences:
    """The ORF that `locate` has noted for each sequence that is scored."""
    return Sequences(ranking.details["orf"][ranking.scored].tolist(), "protein")


def on_bases(ranking: Ranking, reasons: Iterator[Reason]) -> Iterator[Reason]:
    """The reasons for the `leading_orfs`, with the three bases of each residue as positions."""
    for row, (evidence, note) in zip(np.flatnonzero(ranking.scored), reasons, strict=True):
        frame = ranking.extra["frame"][row]
        origin = ranking.details["orf_origin"].item(row) + 1
        step = 1 if frame > 0 else -1
        moved = []
        for piece in evidence:
            offsets = (3 * residue - back for residue in piece.positions for back in (1, 2, 3))
            moved.append(replace(piece, positions=(*sorted(origin + step * o for o in offsets),)))
        where = f"frame {frame:+}, with residue 1 at base {origin}"
        yield moved, f"{where}: {note}" if note else where
