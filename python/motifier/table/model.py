"""What the fitted models of tables share."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from motifier.explanation import Explanation
from motifier.model import Model
from motifier.registry import Input
from motifier.table.encoded import row_count, take_rows
from motifier.table.schema import Schema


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

    def explanations(self, X: Any, top: int = 10) -> Iterator[Explanation]:
        rows = (take_rows(X, slice(row, row + 1)) for row in range(row_count(X)))
        return (self.explain(row, top) for row in rows)
