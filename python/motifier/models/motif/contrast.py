"""The residues that decide between two close classes, as the evidence for a call."""

from __future__ import annotations

from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import members as core
from motifier._core.patterns import Sequences
from motifier.base.explanation import Evidence
from motifier.base.model import Ranking
from motifier.models.members import Queries
from motifier.models.motif.candidates import hints
from motifier.models.motif.hits import Hits
from motifier.models.motif.reference import Reference
from motifier.models.sequence import Reason

# A column is shown if it has this share of the strongest one's bits. Less shows stray differences.
_LEAST_SHARE = 0.25


class Contrasts:
    """What the members add to the reasons for a batch's ``ranking``."""

    def __init__(
        self,
        reference: Reference,
        classes: NDArray[Any],
        batch: Sequences,
        hits: Hits,
        ranking: Ranking,
        both_strands: bool,
    ) -> None:
        self._reference = reference
        self._classes = classes
        self._ranking = ranking
        self._texts = batch.texts()
        rows = np.flatnonzero(ranking.details["rival"] >= 0)
        groups = np.c_[ranking.details["group"], ranking.details["rival"]][rows].tolist()
        columns = core.deciding_columns(
            reference.members, Queries.of(batch, rows), both_strands, hints(hits.take(rows)), groups
        )
        self._columns = dict(zip(rows.tolist(), columns, strict=True))

    def added_to(self, reason: Reason, row: int, top: int) -> Reason:
        """The deciding residues come first, and take up to half of the ``top`` places."""
        (evidence, note), ranking = reason, self._ranking
        notes = [note]
        if (nearest := ranking.extra["nearest"][row]) is not None:
            notes.append(f"{ranking.extra['identity'][row]:.1%} identical to {nearest}")
        if columns := sorted(self._columns.get(row, ()), key=lambda c: (-c[1], c[0])):
            label = self._classes.item(ranking.classes[row, 0])
            text = self._texts[row]
            deciding = [
                Evidence(text[position], label, log_odds / log(2), (position + 1,))
                for position, log_odds in columns
                if log_odds >= _LEAST_SHARE * columns[0][1]
            ]
            rivals = self._reference.members.labels_of(ranking.details["rival"][[row]])[1]
            rival = " and ".join(map(str, self._classes[rivals])) or "the known non-members"
            notes.append(f"residues that tell it from {rival}: {len(deciding)}")
            evidence = [*deciding[: max(top - len(evidence), (top + 1) // 2)], *evidence][:top]
        return evidence, "; ".join(filter(None, notes))
