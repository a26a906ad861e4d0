"""Sorts the ORFs of reads by the search that each is worth. Most are worth none.

A search of the profiles takes a hundred times as long as a look at the members. So an ORF that is
plainly like a member goes to the members alone, and only one that may be goes to the profiles.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import log2

import numpy as np
from numpy.typing import NDArray

from motifier._core import members as core
from motifier.models.members import Numbers
from motifier.models.motif.decision import Weights
from motifier.models.motif.orfs import Orfs
from motifier.models.motif.reference import Reference

FRAGMENT_RESIDUES = 100
"""A longer ORF may hold a whole domain that is remote from all members, and is always searched."""

# An ORF of fewer coding bits is seldom a gene. One in so many of its words is tried, which still
# finds a close member.
_LIKELY_CODING_BITS = 5.0
_THINNING = 4

# A member's bits that need no profile to confirm them.
_SURE_BITS = 45.0

# Chance matches grow with the members' residues, and the cost of each with the profiles' columns.
# Asking for the logarithm of both, less this, keeps their cost at a few microseconds a read.
_AFFORDED_BITS = 14.5

# Nearly every ORF has the first of these by chance, so below it all go to the profiles. From the
# second on, little but true matches is left, and the profiles would add nothing for their cost.
_LEAST_BITS = (18.0, 30.0)

# Each bit that is asked of a member stops some of the profiles' chance hits too: this many
# halvings, up to a factor. Counting on more would call more random reads.
_STRICTNESS_PER_BIT = 0.75
_MOST_STRICTNESS = 10.0

# A model's weights are fitted to whole sequences and to shares of their bits, and leave a fragment
# far less sure of its class than it is right. More gives more calls among close classes.
_SHARPNESS = 2.0


def for_fragments(weights: Weights) -> Weights:
    """The weights by which the members alone decide among the classes of a fragment."""
    choice = [_SHARPNESS * weight for weight in weights.close]
    return replace(weights, close=choice, remote=choice)


@dataclass(frozen=True)
class Triage:
    """Which ORFs are ``close`` to their ``member``, and which are ``open`` to the profiles.

    ``strictness`` is 1 if every ORF is open, and grows as fewer chance matches are.
    """

    is_close: NDArray[np.bool_]
    is_open: NDArray[np.bool_]
    member: Numbers
    strictness: float = 1.0

    @classmethod
    def of(cls, orfs: Orfs, reference: Reference | None, columns: int) -> Triage:
        """Sort ORFs for a model with this ``reference``, and so many profile ``columns``."""
        count, is_short = len(orfs.proteins), orfs.proteins.lengths <= FRAGMENT_RESIDUES
        members = reference.members if reference else None
        least = log2(len(members.residues) * columns + 1) - _AFFORDED_BITS if members else 0
        if members is None or least < _LEAST_BITS[0]:
            return cls(np.zeros(count, bool), np.ones(count, bool), np.zeros(count, np.uint32))
        steps = np.where(orfs["coding"] >= _LIKELY_CODING_BITS, 1, _THINNING) * is_short
        bits, member = core.screen(members, orfs.proteins, steps.astype(np.uint32), _SURE_BITS)
        is_close = bits >= (_SURE_BITS if least < _LEAST_BITS[1] else _LEAST_BITS[1])
        strictness = min(2 ** ((least - _LEAST_BITS[0]) * _STRICTNESS_PER_BIT), _MOST_STRICTNESS)
        return cls(is_close, ~is_short | ((bits >= least) & ~is_close), member, strictness)
