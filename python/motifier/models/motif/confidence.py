"""Confidence from the profiles alone, for a model that has no members."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from motifier.base.model import Ranking, blank_unless
from motifier.base.modelfile import Saved
from motifier.base.probability import LEAST_BITS, Floats, sigmoid, softmax
from motifier.base.voting import rank_votes
from motifier.models.motif.hits import Hits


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
        listed, rest = hits.log_odds
        best = hits.best("log_odds")
        scale = self.temperatures(hits)
        listed = (listed - best[hits.rows]) / scale[hits.rows]
        rest = (rest - best) / scale
        return np.exp2(listed.clip(LEAST_BITS)), np.exp2(rest.clip(LEAST_BITS))

    def blended(self, hits: Hits, composition: Floats) -> Floats:
        """Every class's probability, given also the bits that composition gives each."""
        return softmax(hits.dense_log_odds() / self.temperatures(hits)[:, None] + composition)

    def membership(self, hits: Hits) -> Floats:
        """The chance that each query belongs to any of the classes."""
        significance = hits.significance
        chance = self.beyond_chance
        kinship = self.beyond_kinship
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
        ranking.membership = self.membership(hits)
        ranking.score = hits.best("bits")
        ranking.note[hits.counts == 0] = "like none of the classes"
        if alphabet == "dna":
            strands = np.where(hits.best("reverse"), "-", "+")
            ranking.extra["strand"] = blank_unless(hits.counts > 0, strands)
        for name, values in {"fit": hits.fit, "evalue": hits.best("evalue")}.items():
            ranking.extra[name] = np.where(hits.counts > 0, values, np.nan)
        return ranking
