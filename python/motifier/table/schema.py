"""A table's columns as they were in training, and new tables encoded to match them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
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
    schema : Schema or None
        What the columns and codes stand for, if that is known.
    """

    matrix: Any
    levels: NDArray[np.uint32]
    schema: Schema | None = None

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

    def take(self, rows: NDArray[np.integer] | slice) -> Encoded:
        """A copy of some rows."""
        return Encoded(_as_floats(self.matrix[rows]), self.levels, self.schema)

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
        if named != self.width or not all(0 <= column < self.width for column in self.categories):
            raise ValueError("the names and categories do not fit the table's columns")

    @classmethod
    def of(cls, X: Any) -> Schema:
        """Learn the columns of a data frame, an array or a sparse matrix."""
        if isinstance(X, Encoded):
            unnamed = {i: list(map(str, range(n))) for i, n in enumerate(X.levels.tolist()) if n}
            return X.schema or cls(width=len(X.levels), categories=unnamed)
        table = _as_table(X)
        if not table.shape[1]:
            raise ValueError(
                f"found 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
            )
        if not _is_frame(table):
            return cls(width=table.shape[1])
        categories: dict[int, list[str]] = {}
        declared: dict[int, list[str]] = {}
        arrays: list[Any] = []
        for index, dtype in enumerate(table.dtypes.tolist()):
            if hasattr(dtype, "categories"):
                if (key := id(dtype.categories)) not in declared:
                    declared[key] = sorted(set(map(str, dtype.categories.tolist())))
                categories[index] = declared[key]
            elif dtype.kind not in "fiu":
                arrays = arrays or list(_column_arrays(table))
                categories[index] = _distinct_texts(arrays[index], table.columns[index])
        categories = {index: values for index, values in categories.items() if values}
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

    def including(self, X: Any) -> Schema:
        """These columns, with the further categories of another table or schema."""
        other = X if isinstance(X, Schema) else Schema.of(self._matched(_as_table(X)))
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
        table = self._matched(_as_table(X))
        if self.categories:
            table = self._coded(table)
        elif _is_frame(table):
            dtypes = set(table.dtypes)
            if any(dtype.kind not in "fiub" for dtype in dtypes):
                table = self._coded(table)
            elif all(getattr(dtype, "fill_value", None) == 0 for dtype in dtypes):
                table = table.sparse.to_coo()
            else:
                single = dtypes == {np.dtype(np.float32)}
                table = table.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
        encoded = Encoded(_as_floats(table), self.levels, self)
        if len(self.categories) < self.width and np.isinf(encoded.cells).any():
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

        if not _is_frame(table):
            table = pd.DataFrame(table.toarray() if _is_sparse(table) else table, copy=False)
        dtype = np.float32 if len(self.categories) == self.width else np.float64
        matrix = np.empty(table.shape, dtype=dtype, order="F")
        # Thousands of columns may share their categories, and then one table of codes serves all.
        lookups: dict[tuple[Any, ...], tuple[Any, NDArray[Any], bool]] = {}
        for index, column in enumerate(_column_arrays(table)):
            if categories := self.categories.get(index):
                if not isinstance(column, pd.Categorical):
                    codes, values = _factorized(column)
                    matrix[:, index] = _codes(values, categories).take(codes)
                    continue
                found = column.categories
                if (key := (id(found), *categories)) not in lookups:
                    lookup = _codes(found, categories).astype(dtype)
                    lookups[key] = found, lookup, np.array_equal(lookup[:-1], range(len(found)))
                (_, lookup, same), codes = lookups[key], column.codes
                is_coded = same and codes.min(initial=0) == 0
                matrix[:, index] = codes if is_coded else lookup.take(codes)
                continue
            try:
                matrix[:, index] = _numbers(column)
            except ValueError as error:
                raise ValueError(f"column {self.name(index)!r} must be numeric: {error}") from None
        return matrix


def take_rows(X: Any, rows: NDArray[np.integer] | slice) -> Any:
    """Some records of a table in any form, or of a list of sequences."""
    if isinstance(X, Encoded):
        return X.take(rows)
    if _is_frame(X):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return X[rows] if isinstance(rows, slice) else [X[row] for row in rows.tolist()]
    return (X.tocsr() if _is_sparse(X) else X if hasattr(X, "__getitem__") else np.asarray(X))[rows]


def row_count(X: Any) -> int:
    """The number of records of a table in any form, or of a list of sequences."""
    if _is_sparse(X):
        return int(X.shape[0])
    return len(X if hasattr(X, "__len__") else np.asarray(X))


def _is_sparse(table: Any) -> bool:
    return hasattr(table, "tocsr") and not _is_frame(table)


def _is_frame(table: Any) -> bool:
    return hasattr(table, "iloc")


def _as_table(X: Any) -> Any:
    """A data frame, a sparse matrix or an array of numbers, with two dimensions."""
    table: Any = X if _is_frame(X) or _is_sparse(X) else np.asarray(X)
    if table.ndim != 2:
        raise ValueError(
            f"a table has 2 dimensions, not {table.ndim}. Reshape your data into rows and columns"
        )
    kinds = {dtype.kind for dtype in (table.dtypes.tolist() if _is_frame(table) else [table.dtype])}
    if "c" in kinds:
        raise ValueError("Complex data not supported")
    if _is_frame(table) or kinds <= set("fiub"):
        return table
    import pandas as pd

    return pd.DataFrame(np.asarray(X, dtype=object)).infer_objects()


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
    names: list[str] = np.asarray(frame.columns).tolist()
    if not all(isinstance(name, str) for name in names):
        return None
    if len(set(names)) < len(names):
        raise ValueError(f"two columns are named {Counter(names).most_common(1)[0][0]!r}")
    return names


def _distinct_texts(column: Any, name: Any) -> list[str]:
    """The values of a column of text or booleans. Numbers that are stored as objects have none."""
    if column.dtype.kind in "mM":
        raise ValueError(f"column {name!r} holds times: convert them to numbers")
    if not any(isinstance(value, str | bool | np.bool_) for value in column):
        return []
    return sorted(set(map(str, _factorized(column)[1].tolist())) - {""})


def _factorized(column: Any) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Each cell's place among a column's distinct values, or -1 if it is missing; those values."""
    import pandas as pd

    codes, found = pd.factorize(column)
    values = np.asarray(found)
    is_typed = values.dtype != object or (len(values) and isinstance(values[0], str))
    return codes, values if is_typed else np.asarray(pd.Index(values).infer_objects())


def _column_arrays(frame: Any) -> Iterator[Any]:
    """Each column's values. Making a series of each would take longer than the whole of a fit."""
    quick = getattr(frame, "_iter_column_arrays", None)
    return iter(quick() if quick else (column.array for _, column in frame.items()))


def _numbers(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column
    import pandas as pd

    return pd.Series(column).to_numpy(np.float64, na_value=np.nan)


def _codes(found: pd.Index[Any] | NDArray[Any], categories: list[str]) -> NDArray[np.float64]:
    """The training code of each value that was found and, last, that of a missing one."""
    known = {text: code for code, text in enumerate(categories)}
    if found.dtype.kind not in "fiub":
        return np.array([*(known.get(str(value), np.nan) for value in np.asarray(found)), np.nan])
    # A reader may have made the number 1.0 of the category "1", or a boolean of "TRUE".
    meant = {_meaning(text): code for text, code in known.items()}
    codes = (known.get(str(value), meant.get(float(value), np.nan)) for value in found.tolist())
    return np.array([*codes, np.nan])


def _meaning(text: str) -> str | float:
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return text
