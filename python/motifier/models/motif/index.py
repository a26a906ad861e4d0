"""The gapped patterns that vote, and the index that lists where each is dense."""

from __future__ import annotations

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

# For each seed. Beyond this, voting costs more than its further sensitivity is worth.
_MAX_POSTINGS = {"protein": 30_000_000, "dna": 4_000_000}


@dataclass(eq=False, repr=False)
class PatternIndex(Saved):
    """One seed's postings, in the layout of the Rust core's ``index`` module."""

    groups: str
    mask: str
    offsets: NDArray[np.uint32]
    postings: NDArray[np.uint32]
    chance: NDArray[np.float32]

    def __post_init__(self) -> None:
        if {self.offsets.ndim, self.postings.ndim, self.chance.ndim} != {1}:
            raise ValueError("the arrays of an index have one dimension")


def build_indexes(profiles: Profiles, spare_bytes: float) -> list[PatternIndex]:
    """Index profiles under every seed of their alphabet, within the memory that is to spare."""
    seeds, columns = SEEDS[profiles.alphabet], int(profiles.columns.sum())
    # Each seed keeps 4 bytes a posting, and the one being built needs 12 more.
    posting_bytes, least = 4 * len(seeds) + 12, 2 * columns  # Every consensus word is listed.
    affordable = (spare_bytes - 3 * profiles.blocks.nbytes) / posting_bytes
    if affordable < least:
        lacking = (least - affordable) * posting_bytes / 2**30
        raise ValueError(f"memory must be at least {lacking + 0.01:.2f}G more for these classes")
    share = max(least, int(min(affordable, _MAX_POSTINGS[profiles.alphabet])))
    return [
        PatternIndex(seed.groups, seed.mask, *core.build_index(profiles, *seed, share))
        for seed in seeds
    ]
