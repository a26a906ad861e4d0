"""The gapped patterns that vote, and the index that lists where each is dense."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier.modelfile import Saved
from motifier.sequence.profiles import Profiles


class Shape(NamedTuple):
    """Residue groups, a mask (1 is a letter, 0 any), and what a word needs to be listed."""

    groups: str
    mask: str
    min_density: float
    min_bits: float


_COARSE = "AST C DN EQ FY G H ILMV KR P W"
_FINE = "A C D E FY G H IV KR LM N P Q ST W"
_BASES = "A C G T"

# The first shape is the most selective, since it votes alone on every query.
SHAPES = {
    "protein": [
        Shape(_COARSE, "110111", 2e-3, 7),
        Shape(_COARSE, "1010011001", 1e-3, 6),
        Shape(_FINE, "11011", 1e-3, 6),
        Shape(_FINE, "1100101", 1e-3, 6),
    ],
    "dna": [
        Shape(_BASES, "1110110101101111", 0.03, 0),
        Shape(_BASES, "11011011", 0.02, 0),
        Shape(_BASES, "1111111", 0.02, 0),
    ],
}

# For each shape. Beyond this, voting costs more than its further sensitivity is worth.
_MAX_POSTINGS = {"protein": 30_000_000, "dna": 4_000_000}


@dataclass(eq=False, repr=False)
class PatternIndex(Saved):
    """One shape's postings, in the layout of the Rust core's ``index`` module."""

    groups: str
    mask: str
    offsets: NDArray[np.uint32]
    postings: NDArray[np.uint32]
    chance: NDArray[np.float32]

    def __post_init__(self) -> None:
        if {self.offsets.ndim, self.postings.ndim, self.chance.ndim} != {1}:
            raise ValueError("the arrays of an index have one dimension")


def build_indexes(profiles: Profiles, spare_bytes: float) -> list[PatternIndex]:
    """Index profiles under every shape of their alphabet, within the memory that is to spare."""
    shapes, columns = SHAPES[profiles.alphabet], int(profiles.columns.sum())
    # Each shape keeps 4 bytes a posting, and the one being built needs 12 more.
    posting_bytes, least = 4 * len(shapes) + 12, 2 * columns  # Every consensus word is listed.
    affordable = (spare_bytes - 3 * profiles.blocks.nbytes) / posting_bytes
    if affordable < least:
        lacking = (least - affordable) * posting_bytes / 2**30
        raise ValueError(f"memory must be at least {lacking + 0.01:.2f}G more for these classes")
    share = max(least, int(min(affordable, _MAX_POSTINGS[profiles.alphabet])))
    return [
        PatternIndex(shape.groups, shape.mask, *core.build_index(profiles, *shape, share))
        for shape in shapes
    ]
