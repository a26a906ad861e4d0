"""Profile HMMs, trained or imported, and the patterns that can be read from them."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier._core.patterns import Sequences, letters
from motifier.base.cluster import spread
from motifier.base.model import Columns, concatenate
from motifier.base.modelfile import Saved
from motifier.base.probability import Floats
from motifier.data.shards import Shard, by_class
from motifier.models.motif.migration import profiles_of_format_1

MOTIF_WIDTH = 10
"""The most columns in a pattern that is shown to the user."""

# A pattern names the letters that score this many bits, unless they are too many to tell anything.
_TELLING_BITS = 0.75
_MAX_CHOICES = 5


@dataclass(frozen=True)
class Consensus:
    """One profile, as a row per column of each letter's score in bits, and of its probability."""

    letters: str
    bits: NDArray[np.float32]
    probability: NDArray[np.float32]

    @cached_property
    def information(self) -> NDArray[np.float32]:
        """The bits that a typical member gets in each column."""
        information: NDArray[np.float32] = (self.bits * self.probability).sum(axis=1)
        return information

    @cached_property
    def elements(self) -> list[str]:
        """The letters that each column favours, likeliest first; none if it is not particular."""
        order = np.argsort(-self.probability, axis=1, kind="stable")
        favoured = np.take_along_axis(self.bits, order, axis=1) >= _TELLING_BITS
        favoured &= favoured.sum(axis=1, keepdims=True) <= _MAX_CHOICES
        text = np.frombuffer(self.letters.encode(), np.uint8)[order[favoured]].tobytes().decode()
        return [text[a:b] for a, b in pairwise([0, *favoured.sum(axis=1).cumsum().tolist()])]

    def motifs(self, count: int) -> list[tuple[str, int, float]]:
        """The most telling windows that do not overlap: pattern, first column from 1, and bits."""
        width = min(MOTIF_WIDTH, len(self.bits))
        sums = np.convolve(self.information, np.ones(width), "valid")
        found: list[tuple[str, int, float]] = []
        while len(found) < count and sums[start := int(sums.argmax())] > 0:
            elements = self.elements[start : start + width]
            if named := np.flatnonzero(elements).tolist():
                found.append((prosite(elements), start + named[0] + 1, float(sums[start])))
            sums[max(0, start - width + 1) : start + width] = 0
        return found


def prosite(elements: list[str]) -> str:
    """PROSITE syntax for a run of columns, each given by its letters, or blank for any.

    Examples
    --------
    >>> prosite(["", "C", "", "", "DN", "", "H", ""])
    'C-x(2)-[DN]-x-H'
    """
    parts: list[str] = []
    skipped = 0
    for choices in elements:
        if not choices:
            skipped += 1
            continue
        if parts and skipped:
            parts.append("x" if skipped == 1 else f"x({skipped})")
        parts.append(choices if len(choices) == 1 else f"[{choices}]")
        skipped = 0
    return "-".join(parts)


@dataclass(eq=False, repr=False)
class Profiles(Saved):
    """Every profile of a model, end to end, in the layout of the Rust core's ``hmm`` module.

    Attributes
    ----------
    scores, fractions : ndarray of int8
        For each column and letter, the upper and the lower byte of its log-odds, in 2048ths of a
        bit. Trained profiles have no ``fractions``.
    gaps : ndarray of int16
        For each column, in the same units, the odds of the transitions M→I, M→D, I→I and D→D that
        come before it, against the transition into its match state.
    statistics : ndarray of float32
        For each profile, HMMER's μ of MSV and of Viterbi, τ of Forward, and λ.
    columns, classes, members : ndarray of uint32
        Each profile's length, its class, and how many training sequences it stands for.
    """

    alphabet: str
    scores: NDArray[np.int8]
    fractions: NDArray[np.int8]
    gaps: NDArray[np.int16]
    statistics: NDArray[np.float32]
    columns: NDArray[np.uint32]
    classes: NDArray[np.uint32]
    members: NDArray[np.uint32]

    def __post_init__(self) -> None:
        count = self.columns.size
        if (
            any(array.ndim != 1 for array in self._arrays().values())
            or not count == self.classes.size == self.members.size == self.statistics.size / 4
        ):
            raise ValueError("each profile needs one length, one class and one size")

    def __len__(self) -> int:
        return len(self.columns)

    def _arrays(self) -> Columns:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "alphabet"}

    @classmethod
    def from_format_1(cls, old: dict[str, Any]) -> dict[str, Any]:
        blocks, columns = old.pop("blocks"), old.pop("columns")
        return old | profiles_of_format_1(old["alphabet"], blocks, columns)

    @cached_property
    def cache(self) -> core.Cache:
        """Where searches keep the form of each profile that their filters read."""
        return core.Cache(len(self))

    @classmethod
    def train(cls, batch: Sequences, codes: NDArray[np.uint32]) -> Profiles:
        """Align each class to itself. Classes are independent, so a cluster shares them out."""
        return cls(
            batch.alphabet, **concatenate(list(spread(_train, None, by_class(batch, codes))))
        )

    @classmethod
    def joined(cls, parts: list[Profiles]) -> Profiles:
        """Some sets of profiles as one. Beside imported ones, trained ones get zero fractions."""
        arrays = [part._arrays() for part in parts]
        if any(len(part.fractions) for part in parts):
            for own in arrays:
                if not len(own["fractions"]):
                    own["fractions"] = np.zeros_like(own["scores"])
        return cls(parts[0].alphabet, **concatenate(arrays))

    def take(self, profiles: NDArray[np.integer]) -> Profiles:
        """Some of the profiles, in a given order."""
        lengths = self.columns[profiles].astype(int)
        ends = self.columns.cumsum(dtype=int)
        columns = np.arange(lengths.sum()) + np.repeat(ends[profiles] - lengths.cumsum(), lengths)

        def taken(name: str, array: NDArray[Any]) -> NDArray[Any]:
            is_by_column = name in ("scores", "fractions", "gaps")
            count, rows = (ends[-1], columns) if is_by_column else (len(self), profiles)
            return array.reshape(count, -1).take(rows, axis=0).ravel()

        return Profiles(
            self.alphabet, **{name: taken(name, a) for name, a in self._arrays().items()}
        )

    def renumbered(self, numbers: NDArray[np.integer]) -> Profiles:
        """The same profiles, given a new number for each class."""
        return replace(self, classes=numbers[self.classes].astype(np.uint32))

    def by_class(self) -> Profiles:
        """The same profiles, in the order of their classes."""
        return self.take(np.argsort(self.classes, kind="stable"))

    def pvalues(self, profiles: NDArray[np.integer], bits: Floats) -> NDArray[np.float64]:
        """The chance that a random sequence reaches each of some Forward scores."""
        _, _, origin, slope = self.statistics.reshape(-1, 4)[profiles].T
        return np.asarray(np.exp(np.minimum(slope * (origin - bits), 0), dtype=np.float64))

    def bits_at(self, pvalue: float) -> NDArray[np.float32]:
        """The Forward score that a random sequence reaches with this chance, for each profile."""
        _, _, origin, slope = self.statistics.reshape(-1, 4).T
        return np.where(pvalue < 1, origin - np.log(pvalue) / slope, -np.inf).astype(np.float32)

    def consensus(self, profiles: list[int]) -> list[Consensus]:
        """The scores of the chosen profiles."""
        names = letters(self.alphabet).decode()
        return [
            Consensus(names, bits.reshape(-1, len(names)), probability.reshape(-1, len(names)))
            for bits, probability in core.column_scores(self, profiles)
        ]

    def largest(self) -> list[int]:
        """For each class that has any, its profile with the most members."""
        order = np.lexsort((-self.members.astype(np.int64), self.classes))
        largest: list[int] = order[np.unique(self.classes[order], return_index=True)[1]].tolist()
        return largest


def _train(_: None, shard: Shard) -> Columns:
    arrays = core.train(shard.batch, shard.codes)
    return arrays | {"classes": arrays["classes"] + np.uint32(shard.first_class)}
