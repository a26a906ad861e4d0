"""Ranks columns by ReliefF, and trains a model on those that are selected."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import trees as core
from motifier.checks import whole_number
from motifier.runtime import threads
from motifier.table.encoded import Encoded
from motifier.table.model import TableModel
from motifier.table.schema import Schema
from motifier.table.selection_model import SelectionModel
from motifier.table.trainer import TrainingSet
from motifier.table.tree_settings import MAX_COUNT
from motifier.trainer import Trainer, fitted, model_of


@dataclass(eq=False, repr=False)
class ReliefFRanker:
    """The parameters of `ReliefF`."""

    public_name = "ReliefF"

    n_features_to_select: int = 10
    _: KW_ONLY
    n_neighbors: int = 10
    n_jobs: int | None = None

    def __repr__(self) -> str:
        return f"ReliefF(n_features_to_select={self.n_features_to_select})"

    def select(self, training: TrainingSet) -> NDArray[np.intp]:
        """The best columns, in their order."""
        return np.flatnonzero(self._kept(self._weigh(training)))

    def _weigh(self, training: TrainingSet) -> NDArray[np.float64]:
        whole_number("n_features_to_select", self.n_features_to_select)
        neighbours = whole_number("n_neighbors", self.n_neighbors, most=MAX_COUNT)
        with threads(self.n_jobs):
            return core.relieff(training, neighbours)

    def _kept(self, weights: NDArray[np.float64]) -> NDArray[np.bool_]:
        kept = np.zeros(len(weights), dtype=bool)
        kept[np.argsort(-weights, kind="stable")[: self.n_features_to_select]] = True
        return kept


@dataclass(eq=False)
class SelectionTrainer(Trainer[SelectionModel]):
    """The parameters of `SelectingClassifier`, which also takes scikit-learn's selectors."""

    public_name = "SelectingClassifier"

    estimator: Any
    selector: Any
    _: KW_ONLY
    n_jobs: int | None = None

    def train(self, X: Any, y: Any) -> SelectionModel:
        training = TrainingSet.of(X, y)
        schema = training.schema
        with threads(self.n_jobs):
            columns = self._select(X, y, training)
            inner = model_of(fitted(self.estimator, _take_columns(X, schema, columns), y))
        if inner is None:
            raise ValueError("estimator must be one of motifier's classifiers of tables")
        if isinstance(inner, TableModel):
            # Unnamed columns are then reported by their place in the whole table.
            inner.schema = schema.select(columns)
        selection = {"selector": repr(self.selector), "selected": len(columns)}
        model = SelectionModel(
            classes=inner.classes,
            schema=schema,
            columns=columns,
            model=inner,
            training=inner.training | selection,
        )
        return self._signed(model, len(training.codes))

    def _select(self, X: Any, y: Any, training: TrainingSet) -> NDArray[np.intp]:
        return np.asarray(self.selector.select(training))


def _take_columns(X: Any, schema: Schema, columns: NDArray[np.intp]) -> Any:
    if isinstance(X, Encoded):
        return replace(X.select(columns), schema=schema.select(columns))
    if hasattr(X, "iloc"):
        return X.iloc[:, columns]
    if schema.categories:
        return np.asarray(X, dtype=object)[:, columns]
    return schema.encode(X).select(columns).matrix
