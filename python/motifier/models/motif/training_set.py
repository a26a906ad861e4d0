"""The distinct training sequences of a motif model, in groups by their labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.data.batch import pack
from motifier.models.members import Members, Numbers, near_copies
from motifier.models.motif.reference import Reference
from motifier.models.sequence import Examples


@dataclass(frozen=True)
class Earlier:
    """A ``reference``, and the member of it that each record is, or -1. Negatives come last."""

    reference: Reference
    origins: NDArray[np.intp]

    def carried(
        self, members: Members, batch: Sequences, rows: list[int]
    ) -> tuple[Numbers, NDArray[np.float64]]:
        """The clusters of the members that some records became, and the distances that hold.

        Near copies of a new member are sought only in the classes that change.
        """
        origins, count = self.origins[rows], len(members)
        groups, labels = members.labels_of(np.arange(len(members.label_counts)))
        grown = members.groups[origins < 0]
        changed = groups[np.isin(labels, labels[np.isin(groups, grown)])]
        is_stale = np.isin(members.groups, np.r_[grown, changed])

        own = np.where(origins < 0, -1 - np.arange(count), self.reference.clusters[origins])
        _, firsts, places = np.unique(own, return_index=True, return_inverse=True)
        clusters = firsts[places]
        stale = np.flatnonzero(is_stale).astype(np.uint32)
        links = np.array([stale, stale[near_copies(batch.take(stale))]])
        while not np.array_equal(*(ends := clusters[links])):
            merged = np.arange(count)
            np.minimum.at(merged, ends.max(axis=0), ends.min(axis=0))
            clusters = merged[clusters]
        distances = np.where(is_stale, np.nan, self.reference.distances[origins])
        return clusters.astype(np.uint32), distances


@dataclass(frozen=True)
class TrainingSet:
    """Each sequence once for each set of labels that it comes with.

    Attributes
    ----------
    batch : Sequences
        In the order of the ``reference``'s members.
    clusters : ndarray
        The same number for members that are near copies.
    """

    classes: NDArray[Any]
    batch: Sequences
    reference: Reference
    clusters: Numbers

    @classmethod
    def of(cls, examples: Examples, earlier: Earlier | None = None) -> TrainingSet:
        texts = examples.texts
        negatives = examples.negatives
        targets = examples.targets
        numbered = replace(targets, classes=np.arange(len(targets.classes))).by_record()
        sets = (tuple(sorted(set(codes))) for codes in numbered)
        labels = dict(zip(np.unique(targets.rows).tolist(), sets, strict=True))
        labels |= dict.fromkeys(range(len(texts), len(texts) + len(negatives)), ())
        everything = [*texts, *negatives]
        ids = [*texts.named(), *negatives.named()]
        firsts = {(own, everything[row]): row for row, own in reversed(labels.items())}
        rows = sorted(firsts.values(), key=lambda row: (labels[row], row))

        numbers = {own: group for group, own in enumerate(sorted(set(labels.values())))}
        groups = np.array([numbers[labels[row]] for row in rows], np.uint32)
        batch = pack([everything[row] for row in rows], examples.batch.alphabet)
        members = Members.of(batch, groups, [*numbers])
        if earlier is None:
            clusters, known = members.clusters(), np.full(len(members), np.nan)
        else:
            clusters, known = earlier.carried(members, batch, rows)
        reference = Reference.of(members, batch, [ids[row] for row in rows], clusters, known)
        return cls(targets.classes, batch, reference, clusters)

    @cached_property
    def rows(self) -> Numbers:
        """The member behind each example: a member has one for each of its labels."""
        members = self.reference.members
        return members.labels_of(members.groups)[0].astype(np.uint32)

    @cached_property
    def codes(self) -> Codes:
        """Each example's class."""
        members = self.reference.members
        return members.labels_of(members.groups)[1].astype(np.uint32)

    @cached_property
    def examples(self) -> Sequences:
        is_whole = np.array_equal(self.rows, np.arange(len(self.batch)))
        return self.batch if is_whole else self.batch.take(self.rows)
