"""A fitted table model that reads sequences through their patterns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.explanation import Evidence
from motifier.model import Columns, Ranking
from motifier.sequence.batch import pack_queries
from motifier.sequence.model import SequenceModel
from motifier.sequence.patterns import PatternSet
from motifier.table.encoded import Encoded
from motifier.table.model import TableModel


@dataclass(eq=False, repr=False, kw_only=True)
class FeatureModel(SequenceModel):
    """Turns each sequence into a row with a column per pattern, and asks a table model.

    Attributes
    ----------
    patterns : PatternSet
    features : {"presence", "count", "density"}
        What a cell holds.
    min_density : float
        Below this density, a cell is 0.
    model : TableModel
        Its columns are named after the patterns.
    """

    patterns: PatternSet
    features: str
    min_density: float
    model: TableModel

    def __post_init__(self) -> None:
        if self.classes.shape != self.model.classes.shape:
            raise ValueError("the classes must be those of the table model")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.patterns.names)}

    def _table(self, batch: Sequences) -> Encoded:
        matrix = self.patterns.features(batch, self.features, self.min_density)
        return self.model.schema.encode(matrix)

    def _rank(self, batch: Sequences, top: int) -> Ranking:
        table = self._table(batch)
        ranking = self.model.rank(table, top)
        ranking.note[np.diff(table.matrix.indptr) == 0] = "holds none of the patterns"
        return ranking

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        return self.model.predict_proba(self._table(pack_queries(X, self.alphabet)))

    def _evidence(self, batch: Sequences, ranking: Ranking, top: int) -> tuple[list[Evidence], str]:
        explanation = self.model.explain(self._table(batch), top)
        columns = self._columns

        def placed(evidence: Evidence) -> Evidence:
            """With the first instance of the pattern that a condition is about."""
            named = [columns[word] for word in evidence.pattern.split() if word in columns]
            found = self.patterns.instances(named[0], batch, 0, 1) if named else []
            return replace(evidence, positions=found[0]) if found else evidence

        return list(map(placed, explanation.evidence)), explanation.note

    def contents(self, top: int | None = None) -> Columns:
        return self.model.contents(top)
