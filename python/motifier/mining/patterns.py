"""A list of patterns that share an alphabet and a gap."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import patterns as core
from motifier.base.modelfile import Saved

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Gap = tuple[int, int]

_SPACER = re.compile(r"-(?:(x)(?:\((\d+)(?:,(\d+))?\))?-)?")


def as_gap(gap: Any) -> Gap:
    """Check that a gap is a pair of whole numbers."""
    match tuple(gap) if isinstance(gap, Iterable) else gap:
        case (Integral() as low, Integral() as high) if 0 <= int(low) <= int(high) < 2**31:
            return int(low), int(high)
    raise ValueError(f"gap must be (min, max) with 0 <= min <= max < 2^31; got {gap!r}")


def parse_pattern(pattern: str, gap: Gap | None) -> tuple[str, Gap]:
    """The letters and the gap of a pattern given as bare letters or in PROSITE syntax.

    Examples
    --------
    >>> parse_pattern("A-x(0,2)-G-x(0,2)-C", None)
    ('AGC', (0, 2))
    """
    gaps = set() if gap is None else {as_gap(gap)}
    for spaced, low, high in _SPACER.findall(pattern):
        gaps.add((int(low or bool(spaced)), int(high or low or bool(spaced))))
    if len(gaps) > 1:
        raise ValueError(
            f"the pattern {pattern!r} must have one gap throughout; got {sorted(gaps)}"
        )
    return _SPACER.sub("", pattern).upper(), gaps.pop() if gaps else (0, 0)


@dataclass(eq=False, repr=False)
class PatternSet(Saved):
    """Patterns as their letters' codes end to end, with the length of each."""

    alphabet: str
    gap: Gap
    codes: NDArray[np.uint8]
    lengths: NDArray[np.uint32]

    def __post_init__(self) -> None:
        self.gap = as_gap(self.gap)
        if self.lengths.ndim != 1 or self.codes.shape != (self.lengths.sum(),):
            raise ValueError("the patterns' lengths do not match their letters")

    @classmethod
    def of(cls, patterns: list[str], alphabet: str, gap: Gap) -> PatternSet:
        """The set of patterns that are given by their bare letters."""
        letters = core.letters(alphabet).decode()
        text = "".join(patterns)
        if alphabet == "dna":
            text = text.replace("U", "T")
        if strays := set(text) - set(letters):
            raise ValueError(f"{min(strays)!r} is not a letter of the {alphabet} alphabet")
        codes = np.array([letters.index(letter) for letter in text], np.uint8)
        return cls(alphabet, gap, codes, np.array(list(map(len, patterns)), np.uint32))

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def packed(self) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
        """The patterns as the Rust core takes them."""
        return self.codes, self.lengths

    @cached_property
    def matcher(self) -> core.Matcher:
        return core.Matcher(self.packed, self.gap)

    @cached_property
    def names(self) -> NDArray[np.object_]:
        """Each pattern in PROSITE syntax."""
        spelt = core.spell(self.packed, self.alphabet, self.gap)
        return np.fromiter(spelt, object, len(spelt))

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.concatenate([[0], np.cumsum(self.lengths, dtype=np.intp)])

    def span(self, first: int, stop: int) -> PatternSet:
        """The set of some consecutive patterns."""
        codes = self.codes[self._starts[first] : self._starts[stop]]
        return PatternSet(self.alphabet, self.gap, codes, self.lengths[first:stop])

    def take(self, rows: NDArray[np.integer]) -> PatternSet:
        """The set of the chosen patterns."""
        lengths = self.lengths[rows]
        shifts = self._starts[1:][rows] - np.cumsum(lengths, dtype=np.intp)
        codes = self.codes[np.arange(lengths.sum(dtype=np.intp)) + np.repeat(shifts, lengths)]
        return PatternSet(self.alphabet, self.gap, codes, lengths)

    def features(self, batch: core.Sequences, feature: str, min_density: float) -> csr_matrix:
        """A sequences-by-patterns matrix of presence, count or density, where it is supported."""
        from scipy.sparse import csr_matrix

        offsets, columns, values = self.matcher.features(batch, feature, min_density)
        # SciPy would copy unsigned columns.
        return csr_matrix((values, columns.view(np.int32), offsets), (len(batch), len(self)))

    def instances(
        self, pattern: int, batch: core.Sequences, sequence: int, limit: int
    ) -> list[tuple[int, ...]]:
        """The 1-based positions of a pattern's first ``limit`` instances in a sequence."""
        return list(map(tuple, self.instances_in(pattern, batch, [sequence], limit)[1].tolist()))

    def instances_in(
        self, pattern: int, batch: core.Sequences, sequences: list[int], limit: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """`instances` in several sequences: the sequence of each, and a row of its positions."""
        owners, positions = self.matcher.instances(pattern, batch, sequences, limit)
        return owners, positions.reshape(-1, self.lengths[pattern]) + 1
