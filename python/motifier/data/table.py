"""A table in its two plain forms: a matrix of floats, and named columns that need no pandas."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifier.data.batch import Texts

if TYPE_CHECKING:
    import pandas as pd


class Unseen(NamedTuple):
    """The rows in which a named column has categories that training did not see, and those."""

    name: str
    rows: NDArray[np.intp]
    categories: NDArray[Any]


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
        What the columns and codes stand for, if that is known. Only `Schema` reads it.
    unseen : dict
        By the index of their column, the cells that are missing only because they are `Unseen`.
    """

    matrix: Any
    levels: NDArray[np.uint32]
    schema: Any = None
    unseen: dict[int, Unseen] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def cells(self) -> NDArray[np.floating]:
        """The stored values."""
        return np.asarray(self.matrix.data if is_sparse(self.matrix) else self.matrix)

    @property
    def sparse_index(self) -> tuple[NDArray[np.uintp], NDArray[np.uint32]] | None:
        """Where each row of a sparse table starts in `cells`, and the column of each cell."""
        if not is_sparse(self.matrix):
            return None
        columns = np.ascontiguousarray(self.matrix.indices, dtype=np.int32)
        return self.matrix.indptr.astype(np.uintp), columns.view(np.uint32)

    def take(self, rows: NDArray[np.integer] | slice) -> Encoded:
        """A copy of some rows."""
        return Encoded(as_floats(self.matrix[rows]), self.levels, self.schema)

    def select(self, columns: NDArray[np.integer]) -> Encoded:
        """A copy of some columns."""
        places = enumerate(columns.tolist() if self.unseen else ())
        unseen = {new: self.unseen[old] for new, old in places if old in self.unseen}
        return Encoded(as_floats(self.matrix[:, columns]), self.levels[columns], None, unseen)

    def remarks(self) -> Iterator[tuple[int, str]]:
        """A row and a note for each unseen category."""
        for name, rows, categories in self.unseen.values():
            for row, category in zip(rows.tolist(), categories.tolist(), strict=True):
                yield row, f"{name} {str(category)!r} was not seen in training"

    def row(self, index: int) -> NDArray[np.float64]:
        """One row, dense."""
        row = self.matrix[[index]]
        return np.asarray(row.toarray() if is_sparse(row) else row, dtype=np.float64).ravel()


def as_floats(matrix: Any) -> Any:
    """A contiguous array or a canonical CSR matrix, in the least precision that loses nothing."""
    dtype = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
    if not is_sparse(matrix):
        return np.require(matrix, dtype, ["A", "F" if matrix.flags.f_contiguous else "C"])
    matrix = matrix.tocsr().astype(dtype, copy=False)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def take_rows(X: Any, rows: NDArray[np.integer] | slice) -> Any:
    """Some records of a table in any form, or of a list of sequences."""
    if isinstance(X, Encoded):
        return X.take(rows)
    if isinstance(X, Texts) and not isinstance(rows, slice):
        return X.take(rows)
    if isinstance(X, list | tuple):
        return X[rows] if isinstance(rows, slice) else [X[row] for row in rows.tolist()]
    if is_frame(X := as_pandas(X)):
        return X.iloc[rows]
    return (X.tocsr() if is_sparse(X) else X if hasattr(X, "__getitem__") else np.asarray(X))[rows]


def row_count(X: Any) -> int:
    """The number of records of a table in any form, or of a list of sequences."""
    if is_sparse(X := as_pandas(X)):
        return int(X.shape[0])
    return len(X if hasattr(X, "__len__") else np.asarray(X))


def as_pandas(X: Any) -> Any:
    """Any other table whose columns have names as a pandas frame, and anything else as it is.

    Those are the frames that narwhals knows, such as Polars' and Arrow's, a mapping of columns, a
    list of mappings and a structured array.
    """
    if is_frame(X) or is_sparse(X) or isinstance(X, NamedColumns | Encoded):
        return X
    if has_columns(X):
        import narwhals as nw

        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, nw.DataFrame):
            # Column by column, because Polars needs Arrow to convert a whole frame.
            X = {name: frame.get_column(name).to_numpy() for name in frame.columns}
    is_list_of_rows = isinstance(X, list) and bool(X) and isinstance(X[0], Mapping)
    is_structured = isinstance(X, np.ndarray) and X.dtype.names
    if not (isinstance(X, Mapping) or is_list_of_rows or is_structured):
        return X
    import pandas as pd

    return pd.DataFrame(dict(X) if isinstance(X, Mapping) else X)


def has_columns(X: Any) -> bool:
    """Whether this is a data frame of any library. A lazy one would work to list its columns."""
    return hasattr(type(X), "columns")


def is_sparse(table: Any) -> bool:
    """Whether this is a SciPy sparse matrix, told without importing SciPy."""
    return hasattr(table, "tocsr") and not is_frame(table)


def is_frame(table: Any) -> bool:
    """Whether this is a pandas object, told without importing pandas."""
    return hasattr(table, "iloc")


class Nominal(NamedTuple):
    """A column of text. Each cell is an index into ``categories``, or -1 if it is missing."""

    codes: NDArray[np.integer]
    categories: NDArray[np.object_]

    @classmethod
    def of(cls, codes: NDArray[np.integer], categories: Sequence[str]) -> Nominal:
        return cls(codes, np.array(categories, dtype=object))


@dataclass(frozen=True)
class NamedColumns:
    """Numeric and nominal columns, which `Schema` takes as it takes a data frame.

    Attributes
    ----------
    columns : list of str
        The names.
    numbers : ndarray or SciPy sparse array of float64
        The columns that are not nominal, in their order. NaN is missing.
    nominal : dict
        The others, by their index.
    """

    columns: list[str]
    numbers: Any
    nominal: dict[int, Nominal]

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def __getitem__(self, names: list[str]) -> NamedColumns:
        indices = {name: index for index, name in enumerate(self.columns)}
        return self.select([indices[name] for name in names])

    def _numeric(self) -> list[int]:
        return [index for index in range(len(self.columns)) if index not in self.nominal]

    def blank_columns(self) -> list[int]:
        """The columns of a dense table that have no value at all."""
        suspects = np.flatnonzero(np.isnan(self.numbers[:8]).all(axis=0))
        blank = suspects[np.isnan(self.numbers[:, suspects]).all(axis=0)]
        return [int(column) for column in np.take(self._numeric(), blank)]

    def select(self, indices: Sequence[int]) -> NamedColumns:
        """Some columns. The numbers are copied only if some of them are left out or moved."""
        numeric = self._numeric()
        chosen = [index for index in indices if index not in self.nominal]
        return NamedColumns(
            [self.columns[index] for index in indices],
            self.numbers[:, np.searchsorted(numeric, chosen)]
            if chosen != numeric
            else self.numbers,
            {new: self.nominal[old] for new, old in enumerate(indices) if old in self.nominal},
        )

    def arrays(self) -> Iterator[NDArray[np.float64] | Nominal]:
        """Each column in turn."""
        numbers = _dense_columns(self.numbers)
        return (self.nominal.get(index) or next(numbers) for index in range(len(self.columns)))

    def to_frame(self) -> pd.DataFrame:
        """A data frame of floats and categoricals, which shares this table's memory."""
        import pandas as pd

        @cache  # Thousands of columns may have the same categories.
        def dtype(*categories: str) -> pd.CategoricalDtype:
            return pd.CategoricalDtype(pd.Index(categories, dtype=object))

        def column(array: Any) -> Any:
            if isinstance(array, Nominal):
                kind = dtype(*array.categories)
                return pd.Categorical.from_codes(array.codes, dtype=kind, validate=False)
            # The sparse columns that pandas itself makes of a matrix would leave out NaN, not 0.
            return pd.arrays.SparseArray(array, fill_value=0.0) if sparse else array

        sparse = is_sparse(self.numbers)
        if not sparse and not self.nominal:
            return pd.DataFrame(self.numbers, columns=self.columns, copy=False)
        arrays = dict(zip(self.columns, map(column, self.arrays()), strict=True))
        return pd.DataFrame(arrays, pd.RangeIndex(len(self)), copy=False)


def _dense_columns(matrix: Any) -> Iterator[NDArray[np.float64]]:
    if not is_sparse(matrix):
        yield from matrix.T
        return
    matrix = matrix.tocsc()
    for start, end in pairwise(matrix.indptr):
        column = np.zeros(matrix.shape[0])
        column[matrix.indices[start:end]] = matrix.data[start:end]
        yield column
