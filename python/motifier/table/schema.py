"""A table's columns as they were in training, and new tables encoded to match them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.modelfile import Saved
from motifier.table.columns import as_matrix, as_table, categories_of, column_names
from motifier.table.encoded import Encoded, is_frame


@dataclass(eq=False, kw_only=True)
class Schema(Saved):
    """The columns of a training table.

    Categorical, text and boolean columns are nominal. All others are numeric.

    Attributes
    ----------
    width : int
        The number of columns.
    names : list of str or None
        Their names, if they had any.
    categories : dict
        For the index of each nominal column, its values as text, sorted and so numbered.

    Examples
    --------
    >>> import pandas as pd
    >>> schema = Schema.of(pd.DataFrame({"size": [1.5, 2.0], "colour": ["red", "blue"]}))
    >>> schema.encode(pd.DataFrame({"colour": ["red", "green"], "size": [3, 4]})).matrix.tolist()
    [[3.0, 1.0], [4.0, nan]]
    """

    width: int
    names: list[str] | None = None
    categories: dict[int, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        named = self.width if self.names is None else len(self.names)
        nominal = self.categories.items()
        if named != self.width or not all(0 <= c < self.width and values for c, values in nominal):
            raise ValueError("the names and categories do not fit the table's columns")

    @classmethod
    def of(cls, X: Any) -> Schema:
        """Learn the columns of a data frame, an array or a sparse matrix."""
        if isinstance(X, Encoded):
            unnamed = {i: list(map(str, range(n))) for i, n in enumerate(X.levels.tolist()) if n}
            return X.schema or cls(width=len(X.levels), categories=unnamed)
        table = as_table(X)
        if not table.shape[1]:
            raise ValueError(
                f"found 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
            )
        return cls(width=table.shape[1], names=column_names(table), categories=categories_of(table))

    @cached_property
    def levels(self) -> NDArray[np.uint32]:
        """Each column's number of values, or 0 if it is numeric."""
        levels = np.zeros(self.width, dtype=np.uint32)
        levels[list(self.categories)] = [len(values) for values in self.categories.values()]
        return levels

    def name(self, column: int) -> str:
        """A column's name. Unnamed columns are ``x0``, ``x1`` and so on, as in scikit-learn."""
        return self.names[column] if self.names else f"x{column}"

    def select(self, columns: Sequence[int] | NDArray[np.integer]) -> Schema:
        """The schema of some columns."""
        known = self.categories
        return Schema(
            width=len(columns),
            names=[self.name(int(column)) for column in columns],
            categories={new: known[int(old)] for new, old in enumerate(columns) if old in known},
        )

    def including(self, X: Any) -> Schema:
        """These columns, with the further categories of another table or schema."""
        other = X if isinstance(X, Schema) else Schema.of(self._matched(as_table(X)))
        categories = {
            column: sorted({*values, *other.categories.get(column, ())})
            for column, values in self.categories.items()
        }
        return Schema(width=self.width, names=self.names, categories=categories)

    def encode(self, X: Any) -> Encoded:
        """Bring a table into the form of the training table. Float arrays are not copied.

        Columns are matched by name if both tables have names, and otherwise by position. A
        category that training did not see is missing. An `Encoded` table passes through.
        """
        if isinstance(X, Encoded):
            return X
        table = self._matched(as_table(X))
        encoded = Encoded(as_matrix(table, self.categories, self.name), self.levels, self)
        if len(self.categories) < self.width and np.isinf(encoded.cells).any():
            column = self.name((abs(encoded.matrix) == np.inf).nonzero()[1][0])
            raise ValueError(f"column {column!r} holds infinity; use NaN for a missing value")
        return encoded

    def encode_record(self, record: Any) -> Encoded:
        """Encode one row: a series, a dict, a list of values or a table of one row."""
        if isinstance(record, dict) or (is_frame(record) and record.ndim == 1):
            import pandas as pd

            record = pd.DataFrame([dict(record)])
        elif not isinstance(record, Encoded) and np.ndim(record) == 1:
            record = record.reshape(1, -1) if hasattr(record, "reshape") else [record]
        encoded = self.encode(record)
        if len(encoded) != 1:
            raise ValueError(f"expected one row; got {len(encoded)}")
        return encoded

    def _matched(self, table: Any) -> Any:
        """The table with the training columns, in their order."""
        names = column_names(table) if self.names else None
        if self.names and names and names != self.names:
            present = set(names)
            if absent := [name for name in self.names if name not in present]:
                more = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
                raise ValueError(f"the table lacks the model's column {absent[0]!r}{more}")
            return table[self.names]
        if table.shape[1] != self.width:
            raise ValueError(
                f"X has {table.shape[1]} features, but motifier is expecting {self.width} features"
                " as input"
            )
        return table
