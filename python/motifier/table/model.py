"""What the fitted models of tables share."""

from __future__ import annotations

from dataclasses import dataclass

from motifier.model import Model
from motifier.registry import Input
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

    @property
    def takes(self) -> Input:
        return "table"
