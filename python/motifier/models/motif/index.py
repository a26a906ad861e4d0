"""The gapped patterns that vote, and the index that lists where each is dense."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier.base.modelfile import Saved
from motifier.models.motif.profiles import Profiles


class SpacedSeed(NamedTuple):
    """Residue groups, a mask (1 is a letter, 0 any), and what a word needs to be listed."""

    groups: str
    mask: str
    min_density: float
    min_bits: float


_COARSE = "AST C DN EQ FY G H ILMV KR P W"
_FINE = "A C D E FY G H IV KR LM N P Q ST W"
_BASES = "A C G T"

# The first seed is the most selective, since it votes alone on every query.
SEEDS = {
    "protein": [
        SpacedSeed(_COARSE, "110111", 2e-3, 7),
        SpacedSeed(_COARSE, "1010011001", 1e-3, 6),
        SpacedSeed(_FINE, "11011", 1e-3, 6),
        SpacedSeed(_FINE, "1100101", 1e-3, 6),
    ],
    "dna": [
        SpacedSeed(_BASES, "1110110101101111", 0.03, 0),
        SpacedSeed(_BASES, "11011011", 0.02, 0),
        SpacedSeed(_BASES, "1111111", 0.02, 0),
    ],
}

# A library is searched for every hit, so all its seeds vote at once and list fainter words.
_LIBRARY_SEEDS = [
    SpacedSeed("A C D EQ FY G H IV KR LM N P S T W", mask, 6e-4, 8)
    for mask in ("110111", "1010011001", "11001011", "101101001")
]

# A library's window takes most proteins in one vote, and leaves its tallies in the cache.
_LIBRARY_WINDOW = 512
_WINDOW_STEP = 256

# The postings of each seed. A library has so many for each column, which keeps it smaller than its
# text. For a trained model, more than the first figure need five training residues each, and more
# than the second cost more in voting than their sensitivity is worth.
_LIBRARY_POSTINGS = 22
_POSTINGS = {"protein": (4_000_000, 30_000_000), "dna": (4_000_000, 4_000_000)}

# What profiles and index may take for each training residue, beyond a first allowance.
_BYTES_PER_RESIDUE = 52
_FREE_BYTES = 8 << 20


@dataclass(eq=False, repr=False)
class SeedTable(Saved):
    """One seed's postings, in the layout of the Rust core's ``index`` module."""

    groups: str
    mask: str
    offsets: NDArray[np.uint32]
    postings: NDArray[np.uint32]
    chance: NDArray[np.float32]

    def __post_init__(self) -> None:
        if {self.offsets.ndim, self.postings.ndim, self.chance.ndim} != {1}:
            raise ValueError("the arrays of an index have one dimension")


@dataclass(eq=False, repr=False)
class PatternIndex(Saved):
    """A table for each seed, and the numbers that say what a posting means.

    Attributes
    ----------
    window : int
        The most residues that vote at once, which is the space between profiles.
    layout : list of int
        The diagonals in a tally, the tallies in a run, and the bits of a posting's weight.
    """

    tables: list[SeedTable]
    window: int
    layout: list[int]

    def __post_init__(self) -> None:
        if not self.tables or self.layout != list(core.INDEX_LAYOUT):
            raise ValueError(f"an index needs a seed, and the layout {core.INDEX_LAYOUT}")

    @classmethod
    def of_trained(
        cls, profiles: Profiles, residues: int, spare_bytes: float, tables: int | None = None
    ) -> PatternIndex:
        """Index the profiles of so many training residues, within the memory that is to spare.

        ``tables`` is how many of the seeds are used, if not all.
        """
        seeds, columns = SEEDS[profiles.alphabet], int(profiles.columns.sum())
        stored = profiles.scores.nbytes + profiles.gaps.nbytes
        # Each seed keeps 4 bytes a posting, and the one being built needs 12 more.
        posting_bytes, least = 4 * len(seeds) + 12, columns  # Every consensus word is listed.
        affordable = (spare_bytes - 4 * stored) / posting_bytes
        if affordable < least:
            lacking = (least - affordable) * posting_bytes / 2**30
            raise ValueError(
                f"memory must be at least {lacking + 0.01:.2f}G more for these classes"
            )
        useful = np.clip(residues // 5, *_POSTINGS[profiles.alphabet])
        proportionate = (_BYTES_PER_RESIDUE * residues + _FREE_BYTES - stored) / (5 * len(seeds))
        postings = max(least, int(min(affordable, useful, proportionate)))
        if affordable < min(useful, proportionate):
            warnings.warn(
                "the index is cut to fit the memory, so remote members may be missed", stacklevel=2
            )
        return cls._build(profiles, seeds[:tables], window_for(profiles), postings)

    @classmethod
    def of_library(cls, profiles: Profiles) -> PatternIndex:
        """Index imported profiles."""
        postings = _LIBRARY_POSTINGS * int(profiles.columns.sum())
        return cls._build(profiles, _LIBRARY_SEEDS, _LIBRARY_WINDOW, postings)

    @classmethod
    def _build(
        cls, profiles: Profiles, seeds: list[SpacedSeed], window: int, postings: int
    ) -> PatternIndex:
        tables = [
            SeedTable(seed.groups, seed.mask, *core.build_index(profiles, window, seed, postings))
            for seed in seeds
        ]
        return cls(tables, window, list(core.INDEX_LAYOUT))

    @property
    def size(self) -> int:
        """The number of postings."""
        return sum(len(table.postings) for table in self.tables)

    @property
    def shortest_seed(self) -> int:
        """A sequence of fewer residues cannot vote."""
        return min(len(table.mask) for table in self.tables)


def window_for(profiles: Profiles) -> int:
    """A window that takes most queries that are like the profiles."""
    usual = int(profiles.columns.sum()) // len(profiles) * 5 // 4
    return -(-usual // _WINDOW_STEP) * _WINDOW_STEP
