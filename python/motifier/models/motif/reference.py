"""The training sequences that a motif model keeps, and how far those of each class lie apart."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from motifier._core import members as core
from motifier._core.patterns import Sequences, letters
from motifier.base.modelfile import Saved
from motifier.base.probability import Floats
from motifier.base.voting import places
from motifier.data.batch import Texts, with_rows
from motifier.data.records import decode
from motifier.models.members import Members, Numbers

UNRELATED = {"protein": 0.2, "dna": 0.55}
"""The identity that stands for two sequences with no significant alignment."""

# The members of a group whose distances are measured. More find the remotest, and cost time.
_MEASURED = 48
# A group borrows from the others as if they were this many members of its own.
_BORROWED = 2
# Where nothing is known, a typical member lies at this share of the distance of unrelated ones.
_USUAL_SHARE = 0.6
# With this many clusters of near copies, the distances between clusters count for half. A few are
# the variants of one gene, of which new members are near copies again. Many are a diverse family.
_MANY_CLUSTERS = 8

# An insertion between two columns of an alignment, long enough to be a domain of another family.
_NESTED = re.compile(r"(?<=[A-Z-])[a-z]{40,}(?=[A-Z-])")


@dataclass(eq=False, repr=False)
class Reference(Saved):
    """The members, with their ids and the spread of each group.

    A member's distance is 1 less its identity to the nearest other member of its class.

    Attributes
    ----------
    ids, id_ends : ndarray
        The members' ids as bytes end to end, and where each ends.
    usual, radius : ndarray, shape (n_groups,)
        The distance of a typical member, and of the remotest.
    clusters, distances : ndarray, shape (n_members,)
        Each member's cluster of near copies, and its distance if that was measured, or else NaN.
        They spare a small addition the search for them.
    alignments : ndarray
        If any member came aligned, the JSON of each one's alignment and row, or of null. A class
        that grows is trained from them again.
    nested : ndarray, shape (n_members,)
        The share of each protein that its alignment takes for nested domains. Empty if none does.
    """

    members: Members
    ids: NDArray[np.uint8]
    id_ends: NDArray[np.int64]
    usual: NDArray[np.float32]
    radius: NDArray[np.float32]
    clusters: Numbers = field(default_factory=lambda: np.empty(0, np.uint32))
    distances: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    alignments: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))
    nested: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))

    def __post_init__(self) -> None:
        groups = self.members.label_counts.shape
        if self.id_ends.shape != self.members.groups.shape or not (
            self.usual.shape == self.radius.shape == groups
        ):
            raise ValueError("each member needs an id, and each group a spread")
        if {self.clusters.shape, self.distances.shape} not in ({(0,)}, {self.id_ends.shape}):
            raise ValueError("the clusters and distances are not those of the members")
        if self.nested.shape not in ((0,), self.id_ends.shape):
            raise ValueError("the nested domains are not those of the members")

    @classmethod
    def of(
        cls, members: Members, batch: Sequences, ids: list[str], clusters: Numbers, known: Floats
    ) -> Reference:
        """``known`` holds the ``distances`` of the groups that need not be measured again."""
        encoded = [text.encode(errors="surrogateescape") for text in ids]
        ends = np.cumsum([*map(len, encoded)], dtype=np.int64)
        packed = np.frombuffer(b"".join(encoded), np.uint8)
        distances = _distances(members, clusters, known)
        rows = batch.alignment_rows()
        usual, radius = _spreads(members, distances)
        alignments = np.frombuffer(json.dumps(rows).encode() if any(rows) else b"", np.uint8)
        nested = np.array([sum(map(len, _NESTED.findall(row[1]))) if row else 0 for row in rows])
        is_host = batch.alphabet == "protein" and nested.any()
        shares = np.array(nested / batch.lengths.clip(1) if is_host else [], np.float32)
        return cls(members, packed, ends, usual, radius, clusters, distances, alignments, shares)

    def texts(self) -> Texts:
        """The members as training took them, with their ids."""
        members = self.members
        text = members.residues.tobytes().translate(letters(members.alphabet).ljust(256, b"X"))
        texts = [text[start:end].decode() for start, end in pairwise(members.starts.tolist())]
        if len(self.alignments):
            texts = with_rows(texts, json.loads(self.alignments.tobytes()))
        return Texts(texts, self.ids_of(np.arange(len(members))).tolist())

    def ids_of(self, members: NDArray[np.integer]) -> NDArray[np.object_]:
        """The ids of some members."""
        distinct, place = np.unique(members, return_inverse=True)
        ends = self.id_ends[distinct]
        starts = np.where(distinct > 0, self.id_ends[distinct - 1], 0)
        text = self.ids.data
        bounds = zip(starts.tolist(), ends.tolist(), strict=True)
        return np.array([decode(bytes(text[start:end])) for start, end in bounds], object)[place]

    @cached_property
    def homes(self) -> NDArray[np.intp]:
        """For each class, the group that stands for it: the one with the fewest other labels."""
        counts = self.members.label_counts
        groups, labels = self.members.labels_of(np.arange(len(counts)))
        order = np.lexsort((counts[groups], labels))
        return groups[order[np.unique(labels[order], return_index=True)[1]]]


def _distances(members: Members, clusters: Numbers, known: Floats) -> NDArray[np.float64]:
    """The ``known`` distances, and those of some members of each group that has none."""
    count = len(members.label_counts)
    farthest = 1 - UNRELATED[members.alphabet]
    # One member of each cluster comes before a second of any.
    ranks = places(clusters.astype(np.int64) * count + members.groups)
    order = np.lexsort((np.random.default_rng(0).random(len(members)), ranks))
    chosen = order[places(members.groups[order]) < _MEASURED]
    chosen = chosen[~np.isin(members.groups[chosen], members.groups[~np.isnan(known)])]
    identities = core.nearest_identities(members, clusters, chosen.astype(np.uint32))
    nearest, outside = np.minimum(1 - identities.reshape(-1, 2).T, farthest)

    groups, is_first = members.groups[chosen], ranks[chosen] == 0
    further = np.bincount(groups, is_first, count).clip(1) - 1
    diversity = (further**2 / (further**2 + _MANY_CLUSTERS**2))[groups]
    distances = known.astype(np.float64)
    distances[chosen] = nearest + diversity * (outside - nearest)
    return distances


def _spreads(members: Members, distances: Floats) -> list[NDArray[np.float32]]:
    """Each group's usual and greatest distance."""
    count = len(members.label_counts)
    farthest = 1 - UNRELATED[members.alphabet]
    groups = members.groups[~np.isnan(distances)]
    distances = distances[~np.isnan(distances)]
    sizes = np.bincount(groups, minlength=count)
    # A member that is alone says nothing of its group.
    observed = np.where(sizes > 1, sizes, 0)
    greatest = np.zeros(count)
    np.maximum.at(greatest, groups, distances)
    mean = np.bincount(groups, distances, count) / sizes.clip(1)

    def borrowing(own: Floats, default: float) -> Floats:
        weights = observed / (observed + _BORROWED)
        pooled = (own * observed).sum() + default * _BORROWED
        return np.asarray(weights * own + (1 - weights) * pooled / (observed.sum() + _BORROWED))

    radius = np.maximum(borrowing(greatest, farthest), greatest * (observed > 0))
    return [borrowing(mean, _USUAL_SHARE * farthest).astype(np.float32), radius.astype(np.float32)]
