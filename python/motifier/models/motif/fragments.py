"""Sorts the ORFs of reads by the search that each is worth. Most are worth next to none.

A look at the members for an ORF's exact words is quick, and settles one that is plainly like a
member. A deeper search takes ten times as long, and goes to about one ORF of each read, the
likeliest gene. It is that of the profiles if they are few, and else one for similar words.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import log2

import numpy as np
from numpy.typing import NDArray

from motifier._core import members as core
from motifier.base.model import Columns
from motifier.base.probability import Floats
from motifier.models.members import Queries
from motifier.models.motif.decision import Weights
from motifier.models.motif.orfs import Orfs, rows_of
from motifier.models.motif.reference import Reference

FRAGMENT_RESIDUES = 100
"""A longer ORF may hold a whole domain that is remote from all members, and is always searched."""

FRAGMENT_CONFIDENCE = 0.5
"""Reads are counted, where a missed one costs as much as a false one: by default, a fragment is
called if that is more likely right than not."""

# An ORF's promise is its coding bits, and some for its length, less a share of its rival's. That
# puts a tenth more of the genes among the most promising than the coding bits alone do.
_CODONS_PER_BIT = 10
_MOST_LENGTH_BITS = 5.0
_RIVAL_WEIGHT = 0.5
_USUAL_RIVAL_BITS = 4.0

# The promise from which all of an ORF's words are tried, and not a sample, and from which it gets
# the deeper search. Lower ones find genes of unusual composition, and cost time.
_EXACT_PROMISE = 5.0
_DEEP_PROMISE = 8.0

# With more columns in all, the profiles take longer than similar words do.
_AFFORDED_COLUMNS = 60_000

# A member's bits that need no profile to confirm them, and no similar words to better them.
_SURE_BITS = 45.0

# An ungapped alignment of fewer bits is seldom part of a significant one.
_PROMISING_BITS = 27.0

# Chance matches grow with the members' residues, and the cost of each with the profiles' columns.
# Asking for the logarithm of both, less this, keeps their cost at a few microseconds a read.
_AFFORDED_BITS = 13.5

# Nearly every ORF has the first of these by chance, so below it all go to the profiles. From the
# second on, little but true matches is left, and the profiles would add nothing for their cost.
_LEAST_BITS = (19.0, 31.0)

# A model's weights are fitted to whole sequences and to shares of their bits, and leave a fragment
# far less sure of its class than it is right. More gives more calls among close classes.
_SHARPNESS = 2.0


def for_fragments(weights: Weights) -> Weights:
    """The weights by which the members alone decide among the classes of a fragment."""
    choice = [_SHARPNESS * weight for weight in weights.close]
    return replace(weights, close=choice, remote=choice)


@dataclass(frozen=True)
class Triage:
    """Which ORFs are open to the profiles, and which are so ``close`` to a member as not to be.

    Attributes
    ----------
    found : dict of ndarray
        The Rust core's table of candidates, whose rows count the ``close`` ORFs.
    """

    is_open: NDArray[np.bool_]
    close: NDArray[np.intp]
    found: Columns

    @classmethod
    def of(cls, orfs: Orfs, reference: Reference | None, columns: int) -> Triage:
        """Sort ORFs for a model with this ``reference``, and so many profile ``columns``."""
        count = len(orfs.proteins)
        is_short = orfs.proteins.lengths <= FRAGMENT_RESIDUES
        members = reference.members if reference else None
        least = log2(len(members.residues) * columns + 1) - _AFFORDED_BITS if members else 0
        if members is None or least < _LEAST_BITS[0]:
            return cls(np.ones(count, bool), np.empty(0, np.intp), {})

        promise, short = _promise(orfs), np.flatnonzero(is_short)
        is_deep = promise >= _DEEP_PROMISE
        is_afforded = columns <= _AFFORDED_COLUMNS
        # The number of the last of the Rust core's `Words` to try: sampled, exact or similar.
        words = (promise >= _EXACT_PROMISE).astype(np.uint8) + (is_deep & (not is_afforded))
        queries = Queries.of(orfs.proteins, short)
        enough = min(least, _PROMISING_BITS)
        found = core.screen(members, queries, words[short], enough, _SURE_BITS)
        rows, bits = short[found["row"]], np.zeros(count, np.float32)
        np.maximum.at(bits, rows, found["local_bits"] - found["null2"])

        is_close = bits >= (_SURE_BITS if least < _LEAST_BITS[1] else _LEAST_BITS[1])
        is_open = ~is_short | (~is_close & ((bits >= least) | (is_deep & is_afforded)))
        close = np.flatnonzero(is_close)
        found = rows_of(found | {"row": np.searchsorted(close, rows)}, is_close[rows])
        return cls(is_open, close, found)


def _promise(orfs: Orfs) -> Floats:
    """Orders ORFs by the chance of being a gene. In a read, a gene's is mostly from 5 to 20."""
    rivalry = _RIVAL_WEIGHT * np.maximum(orfs["rival"], _USUAL_RIVAL_BITS)
    length = np.minimum(orfs.proteins.lengths / _CODONS_PER_BIT, _MOST_LENGTH_BITS)
    return np.asarray(orfs["coding"] + length - rivalry)
