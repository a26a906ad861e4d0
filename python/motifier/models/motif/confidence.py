"""From a search's hits to probabilities: which class, and whether any at all."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.model import Ranking, blank_unless
from motifier.base.modelfile import Saved
from motifier.base.probability import LEAST_BITS, Floats, sigmoid, softmax
from motifier.base.voting import rank_votes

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


@dataclass(eq=False)
class Calibration(Saved):
    """Confidence from the profiles alone, as a model of format 1 fitted it.

    Attributes
    ----------
    temperature : list of float
        The log-odds that double a class's odds: a constant, and a share of the winner's bits.
    beyond_chance : list of float
        The log-odds that a hit is not chance: a constant, and a factor of its significance.
    beyond_kinship : list of float
        The log-odds that it is a member and not just a relative: a constant, and factors of the
        significance's logarithm and of the fit.
    """

    temperature: list[float] = field(default_factory=lambda: [0.9, 0.02])
    beyond_chance: list[float] = field(default_factory=lambda: [-0.5, 0.5])
    beyond_kinship: list[float] = field(default_factory=lambda: [-2.0, 1.5, 3.5])

    def __post_init__(self) -> None:
        if (len(self.temperature), len(self.beyond_chance), len(self.beyond_kinship)) != (2, 2, 3):
            raise ValueError("the calibration has the wrong number of terms")

    def temperatures(self, hits: Hits) -> Floats:
        temperatures: Floats = self.temperature[0] + self.temperature[1] * hits.best("bits").clip(0)
        return temperatures.astype(float)

    def odds(self, hits: Hits) -> tuple[Floats, Floats]:
        """Against the best class: the odds of each hit, and of each query's other classes."""
        (listed, rest), best, scale = hits.log_odds, hits.best("log_odds"), self.temperatures(hits)
        listed, rest = (listed - best[hits.rows]) / scale[hits.rows], (rest - best) / scale
        return np.exp2(listed.clip(LEAST_BITS)), np.exp2(rest.clip(LEAST_BITS))

    def blended(self, hits: Hits, composition: Floats) -> Floats:
        """Every class's probability, given also the bits that composition gives each."""
        return softmax(hits.dense_log_odds() / self.temperatures(hits)[:, None] + composition)

    def membership(self, hits: Hits) -> Floats:
        """The chance that each query belongs to any of the classes."""
        significance, chance, kinship = hits.significance, self.beyond_chance, self.beyond_kinship
        strength = np.log1p(significance.clip(0))
        real = sigmoid(chance[0] + chance[1] * significance)
        return real * sigmoid(kinship[0] + kinship[1] * strength + kinship[2] * hits.fit.clip(0, 2))

    def rank(self, hits: Hits, top: int, alphabet: str, composition: Floats | None) -> Ranking:
        if composition is None:
            (listed, rest), columns = self.odds(hits), hits.columns
            rows = columns["offsets"], columns["classes"], listed
            ranking = rank_votes(*rows, 0, top, rest, hits.class_count)
            ranking.probability[np.arange(top) >= hits.counts[:, None]] = 0
        else:
            ranking = Ranking.of(self.blended(hits, composition), top)
        ranking.membership, ranking.score = self.membership(hits), hits.best("bits")
        ranking.note[hits.counts == 0] = "like none of the classes"
        if alphabet == "dna":
            strands = np.where(hits.best("reverse"), "-", "+")
            ranking.extra["strand"] = blank_unless(hits.counts > 0, strands)
        for name, values in {"fit": hits.fit, "evalue": hits.best("evalue")}.items():
            ranking.extra[name] = np.where(hits.counts > 0, values, np.nan)
        return ranking
