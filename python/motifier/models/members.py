"""Training sequences, packed and indexed so that a query finds the nearest of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import ceil, log, log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifier._core import members as core
from motifier._core.patterns import Sequences
from motifier.base.modelfile import Saved

Numbers = NDArray[np.uint32]


class _Words(NamedTuple):
    """Residue groups; the chance that two unrelated residues share one; how many places in the
    members a word may hit by chance, which trades time for remote relatives; and spaced seeds.
    """

    letters: str
    chance: float
    chance_hits: float
    masks: dict[int, str]


def _by_weight(*masks: str) -> dict[int, str]:
    return {mask.count("1"): mask for mask in masks}


_WORDS = {
    "protein": _Words(
        "AST C DN EQ FY G H IV KR LM P W",
        0.11,
        5,
        _by_weight("11011", "1101011", "110100111", "1101001111", "110110101011", "1110101100111"),
    ),
    "dna": _Words(
        "A C G T",
        0.25,
        0.5,
        _by_weight("11011011011", "1110110100111", "111011010010111", "11101101001101111")
        | _by_weight("1110110101100110111", "111011010110011011111"),
    ),
}

# From each of these sizes on, half as many words are listed: a smaller file, for fewer votes.
_THINNING_RESIDUES = (8e6, 128e6)

# Fewer words share a bucket by chance in a larger table, which costs memory.
_POSTINGS_PER_BUCKET = 2.5
_LEAST_BUCKET_BITS = 14


@dataclass(eq=False, repr=False)
class WordIndex(Saved):
    """Where each word of the members occurs, in the layout of the Rust core's ``index`` module."""

    letters: str
    mask: str
    bucket_bits: int
    offsets: Numbers
    postings: Numbers

    @classmethod
    def of(cls, batch: Sequences) -> WordIndex:
        words = _WORDS[batch.alphabet]
        residues = max(int(batch.lengths.sum()), 1)
        wanted = log(words.chance_hits / residues) / log(words.chance)
        mask = words.masks[min((w for w in words.masks if w >= wanted), default=max(words.masks))]
        bits = max(ceil(log2(residues / _POSTINGS_PER_BUCKET)), _LEAST_BUCKET_BITS)
        buckets = 2**bits >> sum(residues >= size for size in _THINNING_RESIDUES)
        arrays = core.build_index(batch, words.letters, mask, bits, buckets)
        return cls(words.letters, mask, bits, *arrays)


@dataclass(frozen=True)
class Queries:
    """Stretches of a batch's sequences.

    Attributes
    ----------
    spans : ndarray of uint32, shape (n, 3)
        Each one's sequence, its start from 0, and its end.
    """

    batch: Sequences
    spans: Numbers

    @classmethod
    def of(cls, batch: Sequences, rows: Any = None, starts: Any = 0, ends: Any = None) -> Queries:
        """Some sequences of a batch, by default all, each whole unless it has a range."""
        rows = np.arange(len(batch)) if rows is None else rows
        spans = np.broadcast_arrays(rows, starts, batch.lengths[rows] if ends is None else ends)
        return cls(batch, np.stack(spans, axis=1).astype(np.uint32))

    def __len__(self) -> int:
        return len(self.spans)

    def take(self, rows: NDArray[Any]) -> Queries:
        return Queries(self.batch, self.spans[rows])

    @property
    def starts(self) -> NDArray[np.int64]:
        return self.spans[:, 1].astype(np.int64)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.spans[:, 2] - self.starts

    def repeat_shares(self) -> NDArray[np.float32]:
        """How much of each stretch of nucleotides is simple repeats, such as (CAG)n."""
        if self.batch.alphabet != "dna":
            return np.zeros(len(self), np.float32)
        return core.repeat_shares(self)


@dataclass(eq=False, repr=False)
class Members(Saved):
    """Sequences in groups. The members of a group have the same labels, and are consecutive.

    Attributes
    ----------
    residues, starts : ndarray
        The residue codes end to end, and where each member starts and then the last ends.
    groups : ndarray of uint32
        Each member's group.
    labels, label_counts : ndarray of uint32
        The groups' classes end to end, and how many each has. Known non-members have none.
    """

    alphabet: str
    residues: NDArray[np.uint8]
    starts: Numbers
    groups: Numbers
    labels: Numbers
    label_counts: Numbers
    index: WordIndex

    def __post_init__(self) -> None:
        arrays = self.residues, self.starts, self.labels, self.index.offsets, self.index.postings
        if any(array.ndim != 1 for array in arrays):
            raise ValueError("the members' arrays must be flat")
        if self.groups.max(initial=0) + 1.0 != len(self.label_counts):
            raise ValueError("the members' groups are not those of the model")
        if self.label_counts.sum() != len(self.labels):
            raise ValueError("the members' labels do not match their counts")

    @classmethod
    def of(cls, batch: Sequences, groups: Numbers, label_sets: list[tuple[int, ...]]) -> Members:
        """Index a batch that is in the order of its ``groups``."""
        index = WordIndex.of(batch)
        starts = np.r_[0, batch.lengths.cumsum()].astype(np.uint32)
        labels = np.array([label for labels in label_sets for label in labels], np.uint32)
        counts = np.array([*map(len, label_sets)], np.uint32)
        return cls(batch.alphabet, core.residues(batch), starts, groups, labels, counts, index)

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts).astype(np.int64)

    @cached_property
    def _first_labels(self) -> NDArray[np.int64]:
        return np.cumsum(self.label_counts, dtype=np.int64) - self.label_counts

    def labels_of(self, groups: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """Every label of each of some groups: its group's place among them, and its class."""
        counts = self.label_counts[groups].astype(np.int64)
        owners = np.repeat(np.arange(len(groups)), counts)
        shifts = self._first_labels[groups] - (np.cumsum(counts) - counts)
        return owners, self.labels[np.arange(len(owners)) + shifts[owners]].astype(np.int64)

    def clusters(self) -> Numbers:
        """For each member, the first of those that are linked to it as near copies."""
        return core.clusters(self)


def near_copies(batch: Sequences) -> Numbers:
    """A number for each sequence, which near-identical sequences share.

    Proteins are linked from 90% identity over the shorter. Nucleotides are linked from 95% if they
    are short, rising to 99% at 1,500 bases.

    Examples
    --------
    >>> from motifier.data.batch import pack
    >>> texts = ["MKVLAAGIDEQRSTPNHYWCF", "GHWYTRPLDNMCEQIKAFVSG", "MKVLAAGIDEQRSTPNHYWCA"]
    >>> near_copies(pack(texts, "protein")).tolist()
    [0, 1, 0]
    """
    return Members.of(batch, np.zeros(len(batch), np.uint32), [()]).clusters()
