"""The consensus of each group of related sequences, and the patterns that can be read from it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier._core.patterns import Sequences, letters
from motifier.base.cluster import spread
from motifier.base.modelfile import Saved
from motifier.data.shards import Shard, by_class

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
    """Every profile of a model, in class order.

    Attributes
    ----------
    blocks : ndarray of uint8
        The scores, in the layout of the Rust core's ``profile`` module.
    columns, classes, members : ndarray of uint32
        Each profile's length, its class, and how many training sequences it stands for.
    """

    alphabet: str
    blocks: NDArray[np.uint8]
    columns: NDArray[np.uint32]
    classes: NDArray[np.uint32]
    members: NDArray[np.uint32]

    def __post_init__(self) -> None:
        if (
            not self.columns.shape
            == self.classes.shape
            == self.members.shape
            == (self.columns.size,)
        ):
            raise ValueError("each profile needs one length, one class and one size")

    @classmethod
    def train(cls, batch: Sequences, codes: NDArray[np.uint32]) -> Profiles:
        """Align each class to itself. Classes are independent, so a cluster shares them out."""
        parts = list(spread(_train, None, by_class(batch, codes)))
        return cls(batch.alphabet, *map(np.concatenate, zip(*parts, strict=True)))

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


def _train(_: None, shard: Shard) -> list[NDArray[Any]]:
    blocks, (columns, classes, members) = core.train(shard.batch, shard.codes)
    return [blocks, columns, classes + np.uint32(shard.first_class), members]
