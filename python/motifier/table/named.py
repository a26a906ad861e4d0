"""A table of named NumPy columns: what the readers of files give, with no need of pandas."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifier.table.encoded import is_sparse

if TYPE_CHECKING:
    import pandas as pd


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
