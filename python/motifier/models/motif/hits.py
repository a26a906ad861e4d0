"""The hits of queries to a model's profiles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.probability import Floats

# The log-odds, in bits, of a query that was aligned to no profile.
_LEAST_LOG_ODDS = -100.0

# What chance gives the best of all classes. One that was not aligned has its share of that, and
# trails the best hit by at least these bits.
_CHANCE_LOG_ODDS = -5
_LEAST_LEAD = 1.0


@dataclass(frozen=True)
class Hits:
    """Each query's classes, best first, as the sparse rows that the Rust core gives."""

    columns: dict[str, NDArray[Any]]
    class_count: int

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.columns["offsets"])

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The query of each hit."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @classmethod
    def of(
        cls, rows: NDArray[np.integer], columns: dict[str, NDArray[Any]], count: int, classes: int
    ) -> Hits:
        """The hits of ``count`` queries, given in any order with the query of each."""
        order = np.lexsort((-columns["log_odds"], rows))
        ordered = {name: column[order] for name, column in columns.items()}
        return cls(
            ordered | {"offsets": np.searchsorted(rows[order], np.arange(count + 1))}, classes
        )

    def select(self, kept: NDArray[Any] | slice) -> dict[str, NDArray[Any]]:
        """The columns of some hits, without their alignments."""
        names = self.columns.keys() - {"offsets", "runs", "run_offsets"}
        return {name: self.columns[name][kept] for name in names}

    def take(self, rows: NDArray[np.integer]) -> Hits:
        """Those of some queries, which are in order."""
        kept = np.isin(self.rows, rows)
        owners = np.searchsorted(rows, self.rows[kept])
        return Hits.of(owners, self.select(kept), len(rows), self.class_count)

    def padded(self, count: int) -> Hits:
        """With further queries that have no hits, to make ``count``."""
        offsets = np.pad(self.columns["offsets"], (0, count - len(self.counts)), "edge")
        return Hits(self.columns | {"offsets": offsets}, self.class_count)

    def completed(self) -> Hits:
        """With an empty hit for each class that a query lacks, for models of few classes."""
        lacking = np.ones((len(self.counts), self.class_count), bool)
        lacking[self.rows, self.columns["classes"]] = False
        rows, classes = np.nonzero(lacking)
        columns = {k: np.pad(v, (0, len(rows))) for k, v in self.select(np.s_[:]).items()}
        columns["classes"][len(self.rows) :] = classes
        columns["log_odds"][len(self.rows) :] = -np.inf
        return Hits.of(np.r_[self.rows, rows], columns, len(self.counts), self.class_count)

    def best(self, column: str) -> NDArray[Any]:
        """A column's value for each query's best hit, or zero if it has none."""
        values, found = self.columns[column], self.counts > 0
        best = np.zeros(len(found), values.dtype)
        best[found] = values[self.columns["offsets"][:-1][found]]
        return best

    @cached_property
    def log_odds(self) -> tuple[Floats, Floats]:
        """Each hit's log-odds, and each query's for the classes that it was not aligned to."""
        typical = _CHANCE_LOG_ODDS - np.log2(self.class_count)
        rest = (self.best("log_odds") - _LEAST_LEAD).clip(_LEAST_LOG_ODDS, typical)
        return np.maximum(self.columns["log_odds"], rest[self.rows]), rest

    def dense_log_odds(self) -> Floats:
        """The log-odds as a queries-by-classes matrix, for models of few classes."""
        listed, rest = self.log_odds
        dense = np.repeat(rest[:, None], self.class_count, axis=1)
        dense[self.rows, self.columns["classes"]] = listed
        return dense

    @cached_property
    def significance(self) -> Floats:
        """The best hit's log-odds, less what its composition alone explains."""
        corrected = self.best("log_odds").astype(float) - self.best("null2").clip(0)
        return np.where(self.counts > 0, corrected, _LEAST_LOG_ODDS)

    @cached_property
    def fit(self) -> Floats:
        """The best hit's bits over what a typical member gets for the same stretch."""
        fit: Floats = self.best("bits").astype(float) / self.best("typical").clip(1)
        return fit
