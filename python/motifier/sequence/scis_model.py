"""A ranked list of rules, each a subsequence with no limit on its gaps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import SCISVoters, Sequences
from motifier.explanation import Evidence
from motifier.model import Columns, Ranking
from motifier.sequence.rule_model import UNMATCHED, RuleList, Votes

Scoring = Literal["har", "ma"]

UNLIMITED = 2**31 - 1
"""A gap that no sequence is long enough to exceed."""


@dataclass(eq=False, repr=False, kw_only=True)
class SCISModel(RuleList):
    """SCIS's rules, best first. A class scores the ``top_k`` highest values of its matching rules.

    A rule's value is its confidence times its interestingness and, if ``scoring`` is ``"ma"``,
    times the pattern's cohesion in the query.
    """

    cohesion: NDArray[np.float64]
    scoring: Scoring

    @cached_property
    def _voters(self) -> SCISVoters:
        return SCISVoters(
            self.patterns.packed,
            self.rule_classes,
            len(self.classes),
            self.confidence * (self.support * self.cohesion),
            self.scoring == "ma",
            self.top_k,
        )

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array([name.replace(str(UNLIMITED), "") for name in self.patterns.names], object)

    @property
    def _measures(self) -> Columns:
        return {"cohesion": self.cohesion, "interestingness": self.support * self.cohesion}

    def _votes(self, batch: Sequences, top: int) -> Votes:
        return self._voters.vote(batch, top)

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> tuple[list[Evidence], str]:
        ballots = self._voters.ballots(batch)
        # Most classes get some vote, so the winner's would be lost among them.
        ballots.sort(key=lambda ballot: self.rule_classes[ballot[0]] != ranking.classes[0, 0])
        evidence = [
            self._ballot(rule, value, tuple(position + 1 for position in positions))
            for rule, value, positions in ballots[:top]
        ]
        return evidence, "" if ballots else UNMATCHED
