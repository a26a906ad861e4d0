"""A fitted model of some of a table's columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.explanation import Explanation
from motifier.model import Columns, Model, Ranking
from motifier.table.encoded import Encoded
from motifier.table.model import TableModel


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
        names = X.keys() if hasattr(X, "iloc") or isinstance(X, dict) else [None]
        return bool(self.schema.names) and all(isinstance(name, str) for name in names)

    def _selected(self, X: Any) -> Encoded:
        if self._is_named(X):
            return self.schema.select(self.columns).encode(X)
        return self.schema.encode(X).select(self.columns)

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        return self.model.predict_proba(self._selected(X))

    def rank(self, X: Any, top: int = 1) -> Ranking:
        return self.model.rank(self._selected(X), top)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.model.predict(self._selected(X))

    def _calls(self, X: Any, threshold: float, top: int) -> Columns:
        return self.model.calls(self._selected(X), threshold, top)

    def explain(self, record: Any, top: int = 10) -> Explanation:
        if self._is_named(record):
            return self.model.explain(self.schema.select(self.columns).encode_record(record), top)
        return self.model.explain(self._selected(self.schema.encode_record(record)), top)

    def contents(self, top: int | None = None) -> Columns:
        return self.model.contents(top)
