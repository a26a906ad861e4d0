"""A table as a matrix of floats, and the rows of a table in any form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from motifier.table.schema import Schema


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
        return Encoded(as_floats(self.matrix[:, columns]), self.levels[columns])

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
    if is_frame(X):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return X[rows] if isinstance(rows, slice) else [X[row] for row in rows.tolist()]
    return (X.tocsr() if is_sparse(X) else X if hasattr(X, "__getitem__") else np.asarray(X))[rows]


def row_count(X: Any) -> int:
    """The number of records of a table in any form, or of a list of sequences."""
    if is_sparse(X):
        return int(X.shape[0])
    return len(X if hasattr(X, "__len__") else np.asarray(X))


def is_sparse(table: Any) -> bool:
    """Whether this is a SciPy sparse matrix, told without importing SciPy."""
    return hasattr(table, "tocsr") and not is_frame(table)


def is_frame(table: Any) -> bool:
    """Whether this is a pandas object, told without importing pandas."""
    return hasattr(table, "iloc")
