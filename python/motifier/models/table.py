"""What the models of tables share, and how their trainers check and encode the data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from motifier.base.explanation import Explanation, identified
from motifier.base.labels import encode_labels
from motifier.base.model import Model
from motifier.base.registry import Input
from motifier.base.runtime import threads
from motifier.base.trainer import Trainer
from motifier.data.schema import Schema
from motifier.data.table import Encoded, as_pandas, row_count, take_rows


@dataclass(eq=False, repr=False, kw_only=True)
class TableModel(Model):
    """A model of a table's rows. It reads its input through `Schema.encode`.

    Attributes
    ----------
    schema : Schema
        The columns of the training table.
    """

    schema: Schema

    def __post_init__(self) -> None:
        if self.classes.ndim != 1:
            raise ValueError("the model's classes are malformed")

    @property
    def takes(self) -> Input:
        return "table"

    def with_remarks(self, X: Any) -> tuple[Any, Iterable[tuple[int, str]]]:
        table = self.schema.encode(X)
        return table, table.remarks()

    def explanations(self, X: Any, top: int = 10) -> Iterator[Explanation]:
        ids, table = self.pack(X)[0], as_pandas(X)
        rows = (take_rows(table, slice(row, row + 1)) for row in range(row_count(table)))
        return identified((self.explain(row, top) for row in rows), ids)


M = TypeVar("M", bound=TableModel)


@dataclass(frozen=True)
class TrainingSet:
    """A table's examples: its rows that have a label and a weight above 0.

    Attributes
    ----------
    schema : Schema
    table : Encoded
        One row per example.
    classes : ndarray, shape (n_classes,)
    codes : ndarray of uint32, shape (n_examples,)
        Each example's class.
    weights : ndarray of float64, shape (n_examples,)
    """

    schema: Schema
    table: Encoded
    classes: NDArray[Any]
    codes: NDArray[np.uint32]
    weights: NDArray[np.float64]

    @classmethod
    def of(
        cls, X: Any, y: Any, sample_weight: Any = None, schema: Schema | None = None
    ) -> TrainingSet:
        """Check and encode the arguments of ``fit``, by ``schema`` or else by the table's own."""
        schema = schema or Schema.of(X)
        table = schema.encode(X)
        targets = encode_labels(y, len(table))
        weights = _weights(sample_weight, len(table))
        if not np.array_equal(targets.rows, np.arange(len(table))):
            table, weights = table.take(targets.rows), weights[targets.rows]
        if not weights.any():
            raise ValueError("every sample weight is zero")
        training = cls(schema, table, targets.classes, targets.codes, weights)
        return training if weights.all() else training.take(np.flatnonzero(weights))

    def take(self, examples: NDArray[np.intp]) -> TrainingSet:
        """A copy of some examples."""
        table, codes, weights = self.table.take(examples), self.codes, self.weights
        return replace(self, table=table, codes=codes[examples], weights=weights[examples])


def _weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise ValueError(f"there are {rows} rows but sample_weight has shape {weights.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative")
    return np.ascontiguousarray(weights)


class TableTrainer(Trainer[M]):
    """Subclasses train on a `TrainingSet`."""

    def _train(self, training: TrainingSet) -> M:
        raise NotImplementedError

    def train(self, X: Any, y: Any, sample_weight: Any = None) -> M:
        training = TrainingSet.of(X, y, sample_weight)
        with threads(self.n_jobs):
            return self._signed(self._train(training), len(training.codes))
