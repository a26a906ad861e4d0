"""Ranks a table's columns by ReliefF, and fits a model of those that are selected."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import trees as core
from motifier.base.checks import whole_number
from motifier.base.explanation import Explanation
from motifier.base.model import Columns, Model, Ranking
from motifier.base.runtime import threads
from motifier.base.trainer import Trainer, fitted, model_of
from motifier.data.schema import Schema
from motifier.data.table import Encoded, as_pandas, is_frame
from motifier.models.table import TableModel, TrainingSet
from motifier.models.trees.settings import MAX_COUNT


@dataclass(eq=False, repr=False, kw_only=True)
class SelectionModel(TableModel):
    """Passes the selected columns of a table on to another model.

    A table with named columns needs only the selected ones. Whatever else the inner model offers,
    such as a tree's ``to_text``, this offers too.

    Attributes
    ----------
    columns : ndarray of int
        The places of the selected columns in the training table.
    model : Model
    """

    columns: NDArray[np.integer]
    model: Model

    def __post_init__(self) -> None:
        super().__post_init__()
        inner = self.model.schema.width if isinstance(self.model, TableModel) else self.columns.size
        if self.columns.shape != (inner,):
            raise ValueError("the selected columns are not those of the inner model")
        if not ((self.columns >= 0) & (self.columns < self.schema.width)).all():
            raise ValueError("a selected column is not in the table")
        if (self.columns[1:] <= self.columns[:-1]).any():
            raise ValueError("the selected columns are out of order")

    def __getattr__(self, name: str) -> Any:
        if name == "model" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.model, name)

    def _is_named(self, X: Any) -> bool:
        """Whether a table or a record can be matched to the training columns by name."""
        names = X.keys() if is_frame(X) or isinstance(X, Mapping) else [None]
        return bool(self.schema.names) and all(isinstance(name, str) for name in names)

    def _selected(self, X: Any) -> Encoded:
        if self._is_named(X := as_pandas(X)):
            return self.schema.select(self.columns).encode(X)
        return self.schema.encode(X).select(self.columns)

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        return self.model.predict_proba(self._selected(X))

    def rank(self, X: Any, top: int = 1) -> Ranking:
        return self.model.rank(self._selected(X), top)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.model.predict(self._selected(X))

    def with_remarks(self, X: Any) -> tuple[Any, Iterable[tuple[int, str]]]:
        return X, self._selected(X).remarks() if self.schema.categories else ()

    def _calls(self, X: Any, threshold: float | None, top: int) -> Columns:
        return self.model._calls(self._selected(X), threshold, top)

    def explain(self, record: Any, top: int = 10) -> Explanation:
        if self._is_named(record):
            return self.model.explain(self.schema.select(self.columns).encode_record(record), top)
        return self.model.explain(self._selected(self.schema.encode_record(record)), top)

    def contents(self, top: int | None = None) -> Columns:
        return self.model.contents(top)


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
        training = TrainingSet.of(X := as_pandas(X), y)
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
    if is_frame(X):
        return X.iloc[:, columns]
    if schema.categories:
        return np.asarray(X, dtype=object)[:, columns]
    return schema.encode(X).select(columns).matrix
