"""Cuts a batch into parts for a cluster's workers. On one machine it stays whole."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.cluster import on_cluster

SHARD_RESIDUES = 500_000
"""About a quarter of a second of work, which outweighs the cost of sending it."""


class Shard(NamedTuple):
    """Some sequences, and their class numbers counted from ``first_class``."""

    batch: Sequences
    codes: NDArray[np.uint32]
    first_class: int


def by_class(batch: Sequences, codes: NDArray[np.uint32]) -> Iterator[Shard]:
    """Parts that hold whole classes, in class order."""
    if not on_cluster():
        yield Shard(batch, codes, 0)
        return
    order = np.argsort(codes, kind="stable").astype(np.uint32)
    starts = np.r_[0, np.cumsum(np.bincount(codes))]
    for first, last in _runs(np.bincount(codes, batch.lengths)):
        rows = order[starts[first] : starts[last]]
        yield Shard(batch.take(rows), codes[rows] - np.uint32(first), first)


def in_order(batch: Sequences) -> Iterator[Sequences]:
    """Consecutive parts, of which there is at least one."""
    if not on_cluster() or not len(batch):
        yield batch
        return
    for first, last in _runs(batch.lengths):
        yield batch.take(np.arange(first, last, dtype=np.uint32))


def _runs(sizes: NDArray[np.number]) -> Iterator[tuple[int, int]]:
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // SHARD_RESIDUES)) + 1
    return pairwise([0, *cuts.tolist(), len(sizes)])
