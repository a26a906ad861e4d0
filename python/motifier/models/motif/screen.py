"""Sets aside the proteins that plainly belong to no class, before the search for their best one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from motifier._core import members, motifs
from motifier._core.patterns import Sequences
from motifier.models.members import Members, Queries
from motifier.models.motif.index import PatternIndex
from motifier.models.motif.profiles import Profiles

# A shorter protein may be a trimmed domain, which is called on less evidence than the screen asks.
_LEAST_RESIDUES = 150

# The seeds that vote. The others are the shortest, and take most of the time.
_SEEDS = 2

# A protein goes on with this many votes for one member, whatever the profiles make of it. Words of
# fewer letters than the second number meet more often by chance, and each doubles the votes.
_CLOSE_VOTES = 4
_RARE_WORD = 7


def could_be_called(
    batch: Sequences, profiles: Profiles, index: PatternIndex, known: Members
) -> NDArray[np.bool_]:
    """Which proteins are short, are close to a ``known`` one, or pass the profiles' filters."""
    is_open = np.asarray(batch.lengths < _LEAST_RESIDUES)

    rest = np.flatnonzero(~is_open).astype(np.uint32)
    least_votes = _CLOSE_VOTES << max(_RARE_WORD - known.index.mask.count("1"), 0)
    is_open[rest] = members.sampled_votes(known, Queries.of(batch.take(rest))) >= least_votes

    rest = np.flatnonzero(~is_open).astype(np.uint32)
    selective = replace(index, tables=index.tables[:_SEEDS])
    is_open[rest[motifs.screen(profiles, selective, batch.take(rest))]] = True
    return is_open
