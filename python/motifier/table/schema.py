"""A table's columns as they were in training, and new tables encoded to match them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from motifier.modelfile import Saved

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Encoded:
    """A table as the Rust core borrows it. NaN is missing, and a nominal value is its code.

    Attributes
    ----------
    matrix : ndarray or CSR matrix of float32 or float64, shape (n_rows, n_columns)
        An array is contiguous, in either order.
    levels : ndarray of uint32, shape (n_columns,)
        Each column's number of values, or 0 if it is numeric.
    """

    matrix: Any
    levels: NDArray[np.uint32]

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def cells(self) -> NDArray[np.floating]:
        """The stored values."""
        return np.asarray(self.matrix.data if _is_sparse(self.matrix) else self.matrix)

    @property
    def sparse_index(self) -> tuple[NDArray[np.uintp], NDArray[np.uint32]] | None:
        """Where each row of a sparse table starts in `cells`, and the column of each cell."""
        if not _is_sparse(self.matrix):
            return None
        columns = np.ascontiguousarray(self.matrix.indices, dtype=np.int32)
        return self.matrix.indptr.astype(np.uintp), columns.view(np.uint32)

    def take(self, rows: NDArray[np.integer]) -> Encoded:
        """A copy of some rows."""
        return Encoded(_as_floats(self.matrix[rows]), self.levels)

    def select(self, columns: NDArray[np.integer]) -> Encoded:
        """A copy of some columns."""
        return Encoded(_as_floats(self.matrix[:, columns]), self.levels[columns])

    def row(self, index: int) -> NDArray[np.float64]:
        """One row, dense."""
        row = self.matrix[[index]]
        return np.asarray(row.toarray() if _is_sparse(row) else row, dtype=np.float64).ravel()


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
        For the index of each nominal column, its values as sorted text. A value's place is its code.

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

    @classmethod
    def of(cls, X: Any) -> Schema:
        """Learn the columns of a data frame, an array or a sparse matrix."""
        table = _as_table(X)
        if not table.shape[1]:
            raise ValueError(
                f"found 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
            )
        if not _is_frame(table):
            return cls(width=table.shape[1])
        categories = {}
        for index, dtype in enumerate(table.dtypes):
            if dtype.kind not in "fiu" and (values := _categories(table, index, dtype)):
                categories[index] = values
        return cls(width=table.shape[1], names=_names(table), categories=categories)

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

    def encode(self, X: Any) -> Encoded:
        """Bring a table into the form of the training table. Float arrays are not copied.

        Columns are matched by name if both tables have names, and otherwise by position. A
        category that training did not see is missing. An `Encoded` table passes through.
        """
        if isinstance(X, Encoded):
            return X
        table = self._matched(_as_table(X))
        if self.categories or (_is_frame(table) and not _is_numeric(table)):
            table = self._coded(table)
        elif _is_frame(table):
            single = all(dtype == np.float32 for dtype in set(table.dtypes))
            table = table.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
        encoded = Encoded(_as_floats(table), self.levels)
        if np.isinf(encoded.cells).any():
            column = self.name((abs(encoded.matrix) == np.inf).nonzero()[1][0])
            raise ValueError(f"column {column!r} holds infinity; use NaN for a missing value")
        return encoded

    def encode_record(self, record: Any) -> Encoded:
        """Encode one row: a series, a dict, a list of values or a table of one row."""
        import pandas as pd

        if isinstance(record, dict | pd.Series):
            record = pd.DataFrame([dict(record)])
        elif not isinstance(record, Encoded) and np.ndim(record) == 1:
            record = record.reshape(1, -1) if hasattr(record, "reshape") else [record]
        encoded = self.encode(record)
        if len(encoded) != 1:
            raise ValueError(f"expected one row; got {len(encoded)}")
        return encoded

    def _matched(self, table: Any) -> Any:
        """The table with the training columns, in their order."""
        names = _names(table) if self.names and _is_frame(table) else None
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

    def _coded(self, table: Any) -> NDArray[np.floating]:
        import pandas as pd

        frame = pd.DataFrame(table.toarray() if _is_sparse(table) else table, copy=False)
        dtype = np.float32 if len(self.categories) == self.width else np.float64
        matrix = np.empty(frame.shape, dtype=dtype, order="F")
        for index, (_, column) in enumerate(frame.items()):
            if index in self.categories:
                matrix[:, index] = _codes(column, self.categories[index])
                continue
            try:
                matrix[:, index] = column.to_numpy(np.float64, na_value=np.nan)
            except ValueError as error:
                raise ValueError(f"column {self.name(index)!r} must be numeric: {error}") from None
        return matrix


def _is_sparse(table: Any) -> bool:
    return hasattr(table, "tocsr") and not _is_frame(table)


def _is_frame(table: Any) -> bool:
    return hasattr(table, "iloc")


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(dtype.kind in "fiub" for dtype in set(frame.dtypes))


def _as_table(X: Any) -> Any:
    """A data frame, a sparse matrix or an array of numbers, with two dimensions."""
    table: Any = X if _is_frame(X) or _is_sparse(X) else np.asarray(X)
    if table.ndim != 2:
        raise ValueError(
            f"a table has 2 dimensions, not {table.ndim}. Reshape your data into rows and columns"
        )
    kinds = {dtype.kind for dtype in (table.dtypes if _is_frame(table) else [table.dtype])}
    if "c" in kinds:
        raise ValueError("Complex data not supported")
    if _is_frame(table) or kinds <= set("fiub"):
        return table
    import pandas as pd

    names = getattr(X, "columns", None)
    return pd.DataFrame(np.asarray(X, dtype=object), columns=names).infer_objects()


def _as_floats(matrix: Any) -> Any:
    """A contiguous array or a canonical CSR matrix, in the least precision that loses nothing."""
    dtype = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
    if not _is_sparse(matrix):
        return np.require(matrix, dtype, ["A", "F" if matrix.flags.f_contiguous else "C"])
    matrix = matrix.tocsr().astype(dtype, copy=False)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _names(frame: pd.DataFrame) -> list[str] | None:
    names = frame.columns.tolist()
    if not all(isinstance(name, str) for name in names):
        return None
    if len(set(names)) < len(names):
        raise ValueError(f"two columns are named {Counter(names).most_common(1)[0][0]!r}")
    return names


def _categories(frame: pd.DataFrame, index: int, dtype: Any) -> list[str]:
    """The values of a nominal column. Numbers that are stored as objects have none."""
    if dtype.name == "category":
        return sorted(set(map(str, dtype.categories.tolist())))
    if dtype.kind in "mM":
        raise ValueError(f"column {frame.columns[index]!r} holds times: convert them to numbers")
    column = frame.iloc[:, index].dropna()
    if not any(isinstance(value, str | bool | np.bool_) for value in column):
        return []
    return sorted(set(map(str, column.unique())) - {""})


def _codes(column: pd.Series[Any], categories: list[str]) -> NDArray[np.float32]:
    """A column's values as codes of the training categories."""
    values: Any = (
        column.array if column.dtype.name == "category" else column.astype("category").array
    )
    found = values.categories.tolist()
    known = {text: code for code, text in enumerate(categories)}
    codes = [known.get(str(value), np.nan) for value in found]
    if values.categories.dtype.kind in "fiub":
        # A reader may have made the number 1.0 of the category "1", or a boolean of "TRUE".
        meant = {_meaning(text): code for text, code in known.items()}
        codes = [known.get(str(value), meant.get(float(value), np.nan)) for value in found]
    lookup = np.array([*codes, np.nan], dtype=np.float32)
    return lookup.take(np.asarray(values.codes))


def _meaning(text: str) -> str | float:
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return text
