"""What the members and the profiles say of each group that a query could belong to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import members as core
from motifier.base.model import Columns, concatenate
from motifier.base.probability import Floats
from motifier.base.voting import places
from motifier.models.members import Numbers, Queries
from motifier.models.motif.hits import Hits
from motifier.models.motif.reference import UNRELATED, Reference

# The members of this many of the profiles' best classes are aligned even without a vote: the best,
# and others that are likelier than chance and have this many bits, or are within so many of it.
_HINTS = 3
_HINT_BITS = 4.0

# What chance gives the best of a few pairwise alignments, and what it hardly ever does.
CHANCE_BITS = 20.0
_RELATED_BITS = 35.0

# A profile's hit that is this sure keeps its E-value, even if a member's is smaller.
_SURE_EVALUE = 1e-3

# The usual length of a chance alignment that is just significant. It has less room to start in a
# short query than that query's length says: the edge effect of Altschul and Gish (1996).
_CHANCE_LENGTH = {"protein": 100, "dna": 0}

# The identities between which the members take over from the profiles. A large class is smoothed
# less than a small one, so the profiles' bits mislead among close classes.
_HANDOVER = {"protein": (0.45, 0.8), "dna": (0.7, 0.85)}

# The identities between which a query becomes a near copy, of which calibration sees none.
_NEAR_COPY = {"protein": (0.86, 0.94), "dna": (0.97, 0.995)}

# An alignment that takes this share of the possible overlap counts as whole, which leaves room for
# adapters and ragged ends.
WHOLE_OVERLAP = 0.6

# A match that shares less than this with the leading one is another domain, and no rival.
_SAME_REGION = 0.3

# A match to a nested domain may overhang it by this share of the member, and get these log-odds
# from the host's profile for that.
_NESTED_OVERHANG = 0.15
_HOST_BITS = 10.0

# More bits than any alignment has, which puts one kind of candidate before all of another.
_PRECEDENCE = 1e6


Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Hidden:
    """The members that each query is not to see, in calibration.

    Attributes
    ----------
    clusters : ndarray, shape (n_members,)
    own : ndarray, shape (n_queries,)
        The cluster that each query comes from.
    groups : list of ndarray
        For each query, further groups, in order.
    """

    clusters: Numbers
    own: Numbers
    groups: list[Numbers]

    def take(self, rows: Rows) -> Hidden:
        return Hidden(self.clusters, self.own[rows], [self.groups[row] for row in rows])

    def arrays(self) -> list[Numbers]:
        groups = np.concatenate([np.empty(0, np.uint32), *self.groups])
        return [self.clusters, self.own, groups, np.array([*map(len, self.groups)], np.uint32)]


@dataclass(frozen=True)
class Candidates:
    """A table with a row for each query and group, in the order of the queries.

    Its columns are those of the Rust core's ``Candidate``, where ``member`` is -1 if none was
    aligned, and those of the group's best profile hit with the prefix ``hit_``.

    Attributes
    ----------
    rest : ndarray, shape (n_queries,)
        The log-odds for a class whose profiles were not hit.
    """

    reference: Reference
    queries: Queries
    columns: Columns
    rest: Floats

    @classmethod
    def find(
        cls,
        reference: Reference,
        queries: Queries,
        search: Callable[[Rows], Hits],
        both_strands: bool,
        hidden: Hidden | None = None,
        needs_relative: bool = False,
    ) -> Candidates:
        """Like `of`, given a ``search`` of the profiles for some of the queries.

        Nucleotides that are close to a member, as amplicons are, need no such search. If a call
        ``needs_relative``, neither do those that are related to none.
        """
        if reference.members.alphabet == "protein":
            return cls.of(reference, queries, search(np.arange(len(queries))), both_strands, hidden)
        no_hits = search(np.empty(0, np.intp)).padded(len(queries))
        close = cls.of(reference, queries, no_hits, both_strands, hidden)
        is_searched = close.remoteness > 0
        if needs_relative:
            is_searched &= close.greatest(1.0 * close.is_related, 0) > 0
        if not len(rows := np.flatnonzero(is_searched)):
            return close
        hidden = hidden and hidden.take(rows)
        remote = cls.of(reference, queries.take(rows), search(rows), both_strands, hidden)
        kept = close.where(~is_searched[close["row"]]).columns
        columns = concatenate([kept, remote.columns | {"row": rows[remote["row"]]}])
        close.rest[rows] = remote.rest
        return replace(close, columns=columns).where(np.argsort(columns["row"], kind="stable"))

    @classmethod
    def of(
        cls,
        reference: Reference,
        queries: Queries,
        hits: Hits,
        both_strands: bool,
        hidden: Hidden | None = None,
    ) -> Candidates:
        """Align the queries to the members, and join what their profile ``hits`` say."""
        unseen = None if hidden is None else hidden.arrays()
        found = core.compare(reference.members, queries, both_strands, hints(hits), unseen)
        return cls.joined(reference, queries, found, hits)

    @classmethod
    def joined(
        cls, reference: Reference, queries: Queries, found: Columns, hits: Hits
    ) -> Candidates:
        """From the Rust core's table of what was ``found`` among the members, and profile hits."""
        members = reference.members
        found = found | {
            name: found[name] + queries.starts[found["row"]] for name in ("start", "end")
        }

        # Each group takes the best hit of its classes. A hit that none takes brings its own group.
        log_odds, rest = hits.log_odds
        keys = hits.rows * hits.class_count + hits.columns["classes"]
        owners, labels = members.labels_of(found["group"])
        wanted = found["row"][owners] * hits.class_count + labels
        order = np.argsort(keys)
        place = np.r_[order, len(keys)][np.searchsorted(keys[order], wanted)]
        is_hit = np.r_[keys, -1][place] == wanted
        taken = np.full(len(found["row"]), len(keys))
        np.minimum.at(taken, owners[is_hit], place[is_hit])
        is_left = np.ones(len(keys), bool)
        is_left[place[is_hit]] = False
        left = np.flatnonzero(is_left)
        added = {"row": hits.rows[left], "group": reference.homes[hits.columns["classes"][left]]}
        added["member"] = np.full(len(left), -1)
        columns = {
            name: np.concatenate([column, added.get(name, np.zeros(len(left), column.dtype))])
            for name, column in found.items()
        }
        taken = np.r_[taken, left]
        for name in ("bits", "null2", "typical", "start", "end", "reverse", "evalue"):
            columns[f"hit_{name}"] = np.pad(hits.columns[name], (0, 1))[taken]
        columns["hit_log_odds"] = np.maximum(np.r_[log_odds, -np.inf][taken], rest[columns["row"]])
        table = cls(reference, queries, columns, rest)
        return table.where(np.argsort(columns["row"], kind="stable"))._without_nested()

    def _without_nested(self) -> Candidates:
        """Drops each match to a domain that is nested in a member, and is not of its class.

        Such a match covers no more than the member's insertions, and the class's profile misses it.
        A match that covers more is to the host, for which the nested domain's hit speaks as well.
        """
        if not len(self.reference.nested):
            return self
        nested = np.where(self["member"] >= 0, self.reference.nested[self["member"]], 0)
        is_host = (nested > 0) & (self["coverage"] >= nested + _NESTED_OVERHANG)
        log_odds = self["hit_log_odds"]
        is_nested = (nested > 0) & ~is_host & (log_odds < _HOST_BITS)
        of_nested = self.greatest(np.where(is_host, 0, log_odds), 0)[self["row"]]
        of_hosts = np.maximum(log_odds, _HOST_BITS) + of_nested
        credited = self.columns | {
            "hit_log_odds": np.where(is_host & self.is_related, of_hosts, log_odds)
        }
        kept = replace(self, columns=credited).where(~is_nested)
        was_led = is_nested[self.leaders][~is_nested]
        for contrast in "shared", "fixed", "purity":
            kept[contrast][was_led] = 0
        return kept

    def where(self, kept: NDArray[Any]) -> Candidates:
        """Some of the candidates, of the same queries."""
        return replace(self, columns={name: column[kept] for name, column in self.columns.items()})

    def elsewhere(self) -> Candidates:
        """Those that `is_elsewhere` marks, without their contrast to a leader that is no rival."""
        others = self.where(self.is_elsewhere)
        others["shared"][:] = others["fixed"][:] = others["purity"][:] = 0
        return others

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    @cached_property
    def _starts(self) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        counts = np.bincount(self["row"], minlength=len(self.queries))
        return (np.cumsum(counts) - counts)[counts > 0], counts > 0

    @property
    def any(self) -> NDArray[np.bool_]:
        """Which queries have a candidate."""
        return self._starts[1]

    def greatest(self, values: Floats, least: Any) -> Floats:
        """The greatest of each query's ``values``, and at least ``least``."""
        greatest = np.full(len(self.queries), -np.inf)
        greatest[self.any] = np.maximum.reduceat(values, self._starts[0])
        return np.asarray(np.maximum(greatest, least))

    def best(self, values: Floats) -> NDArray[np.intp]:
        """For each query that has `any`, its first candidate with the greatest value."""
        ties = np.flatnonzero(values == self.greatest(values, -np.inf)[self["row"]])
        return ties[np.diff(self["row"][ties], prepend=-1) > 0]

    def by_query(self, values: NDArray[Any], default: Any) -> NDArray[Any]:
        """Values for the queries that have `any` candidate, with ``default`` for the others."""
        filled = np.full((len(self.queries), *values.shape[1:]), default, values.dtype)
        filled[self.any] = values
        return filled

    @cached_property
    def bits(self) -> Floats:
        """Those of the nearest member, less what its composition explains."""
        return np.asarray(np.maximum(self["bits"].astype(float) - self["null2"], CHANCE_BITS))

    @cached_property
    def is_related(self) -> NDArray[np.bool_]:
        """Whether the alignment to the nearest member is beyond chance.

        Its composition counts against it, unless the profile vouches for the relation.
        """
        is_vouched = self["hit_log_odds"] > self["hit_null2"].clip(0)
        bits = self["local_bits"] - self["null2"] * ~is_vouched
        return np.asarray((bits >= _RELATED_BITS) | self["is_copy"])

    @cached_property
    def identity(self) -> Floats:
        """That to the nearest member, where it means anything."""
        unrelated = UNRELATED[self.reference.members.alphabet]
        return np.where(self.is_related, self["identity"].astype(float), unrelated)

    @cached_property
    def closeness(self) -> Floats:
        """The identity, less as the alignment falls short of whole."""
        unrelated = UNRELATED[self.reference.members.alphabet]
        whole = np.where(self["is_copy"], 1, np.minimum(self["overlap"] / WHOLE_OVERLAP, 1))
        return np.asarray(unrelated + (self.identity - unrelated) * whole)

    @cached_property
    def excess(self) -> Floats:
        """How much further from the nearest member a query is than the group's own usually are."""
        return np.asarray((1 - self.closeness - self.reference.usual[self["group"]]).clip(0))

    @cached_property
    def _member_significance(self) -> Floats:
        members, lengths = self.reference.members, self.queries.lengths.clip(1)
        starts = lengths * (lengths / (lengths + _CHANCE_LENGTH[members.alphabet])) ** 2
        cells = starts * (len(members.residues) + 1)
        bits = self["local_bits"].astype(float) - self["null2"]
        return np.where(self.is_related, bits - np.log2(cells)[self["row"]], -np.inf)

    @property
    def evalue(self) -> Floats:
        """That of the profile's hit or, if there is none or it is weaker, of the member."""
        of_profile = np.where(self["hit_bits"] > 0, self["hit_evalue"], np.nan)
        of_member = np.where(self.is_related, np.exp2(-self._member_significance), np.nan)
        return np.where(of_profile < _SURE_EVALUE, of_profile, np.fmin(of_profile, of_member))

    @cached_property
    def significance(self) -> Floats:
        """The bits beyond chance, in a search of this size, of the profile or of the member."""
        of_profile = self["hit_log_odds"] - self["hit_null2"].clip(0)
        if self.queries.batch.alphabet == "dna":
            sure = np.flatnonzero((of_profile > -CHANCE_BITS) & (self["hit_end"] > 0))
            sequences = self.queries.spans[self["row"][sure], 0]
            spans = self["hit_start"][sure], self["hit_end"][sure]
            repeated = Queries.of(self.queries.batch, sequences, *spans).repeat_shares()
            of_profile[sure] -= repeated * self["hit_bits"][sure]
        return np.asarray(np.maximum(of_profile, self._member_significance))

    @cached_property
    def spans(self) -> NDArray[np.int64]:
        """The matched residues, shape (2, n): the member's if it is related, else the hit's."""
        of_hit = np.array([self["hit_start"], self["hit_end"]], np.int64)
        return np.where(self.is_related, [self["start"], self["end"]], of_hit)

    @cached_property
    def leaders(self) -> NDArray[np.intp]:
        """For each candidate, that of its query with the nearest member, or else the best hit."""
        lead = np.where(
            self.is_related, _PRECEDENCE + self["bits"].astype(float), self["hit_log_odds"]
        )
        return np.asarray(
            self.by_query(self.best(lead + _PRECEDENCE * self["is_copy"]), 0)[self["row"]]
        )

    @cached_property
    def is_elsewhere(self) -> NDArray[np.bool_]:
        """Whether a candidate is a significant match to another part of its query."""
        (start, end), (first, last) = self.spans, self.spans[:, self.leaders]
        shared = np.minimum(end, last) - np.maximum(start, first)
        shorter = np.minimum(end - start, last - first)
        return np.asarray(
            (shorter > 0) & (shared < _SAME_REGION * shorter) & (self.significance > 0)
        )

    @cached_property
    def remoteness(self) -> Floats:
        """For each query: from 0, where the members alone decide, to 1, where profiles lead."""
        return 1 - self._ramp(*_HANDOVER[self.reference.members.alphabet])

    @cached_property
    def sameness(self) -> Floats:
        """For each query: from 0 to 1, where it is a near copy of a member."""
        return self._ramp(*_NEAR_COPY[self.reference.members.alphabet])

    def _ramp(self, low: float, high: float) -> Floats:
        return np.clip((self.greatest(self.closeness[self.leaders], 0) - low) / (high - low), 0, 1)


def hints(hits: Hits) -> list[Numbers]:
    """The classes whose members each query is aligned to even without a vote, and their counts."""
    log_odds = hits.columns["log_odds"]
    least = np.clip(hits.best("log_odds") - _HINT_BITS, 0, _HINT_BITS)[hits.rows]
    place = places(hits.rows)
    chosen = np.isfinite(log_odds) & ((place == 0) | (log_odds >= least)) & (place < _HINTS)
    counts = np.bincount(hits.rows[chosen], minlength=len(hits.counts))
    return [hits.columns["classes"][chosen].astype(np.uint32), counts.astype(np.uint32)]
