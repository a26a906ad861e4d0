"""A table's columns as they were in training, and new tables encoded to match them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, repeat
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.modelfile import Saved
from motifier.data.table import (
    Encoded,
    NamedColumns,
    Nominal,
    Unseen,
    as_floats,
    as_pandas,
    is_frame,
    is_sparse,
)

if TYPE_CHECKING:
    import pandas as pd

Categories = dict[int, list[str]]
"""For the index of each nominal column, its values as text, sorted and so numbered."""

UNTYPED = [""]
"""The categories of a column that was blank in training. Any cell of it is a missing value."""


def as_table(X: Any) -> Any:
    """A data frame, a reader's columns, a sparse matrix or an array of numbers, in rows."""
    if isinstance(X := as_pandas(X), NamedColumns):
        return X
    if isinstance(X, str | os.PathLike):
        raise ValueError(f"expected a table, not the name {X!r:.60}: read it with read_table")
    table: Any = X if is_frame(X) or is_sparse(X) else np.asarray(X)
    if table.ndim != 2:
        raise ValueError(
            f"a table has 2 dimensions, not {table.ndim}. Reshape your data into rows and columns"
        )
    kinds = {dtype.kind for dtype in (_dtypes(table) if is_frame(table) else [table.dtype])}
    if "c" in kinds:
        raise ValueError("Complex data not supported")
    if is_frame(table) or kinds <= set("fiub"):
        return table
    import pandas as pd

    return pd.DataFrame(np.asarray(X, dtype=object)).infer_objects()


def column_keys(table: Any) -> tuple[list[str], bool]:
    """What a table's columns are called, as text, and whether all are called by text."""
    keys = np.asarray(getattr(table, "columns", ()), dtype=object).tolist()
    if not (are_names := all(issubclass(kind, str) for kind in set(map(type, keys)))):
        keys = list(map(str, keys))
    if len(set(keys)) < len(keys):
        raise ValueError(f"two columns are named {Counter(keys).most_common(1)[0][0]!r}")
    return keys, are_names


def categories_of(table: Any) -> Categories:
    """The values of a table's categorical, text and boolean columns."""
    if isinstance(table, NamedColumns):
        found = {index: sorted(column.categories) for index, column in table.nominal.items()}
    else:
        found = _frame_categories(table) if is_frame(table) else {}
    return {index: values for index, values in found.items() if values}


def _frame_categories(frame: Any) -> Categories:
    categories: Categories = {}
    declared: dict[int, list[str]] = {}
    arrays: list[Any] = []
    for index, dtype in enumerate(frame.dtypes.tolist()):
        if hasattr(dtype, "categories"):
            if (key := id(dtype.categories)) not in declared:
                declared[key] = sorted(set(map(str, dtype.categories.tolist())))
            categories[index] = declared[key]
        elif dtype.kind not in "fiu":
            arrays = arrays or list(_column_arrays(frame))
            categories[index] = _distinct_texts(arrays[index], frame.columns[index])
    return categories


def as_matrix(
    table: Any, categories: Categories, name: Callable[[int], str]
) -> tuple[Any, dict[int, Unseen]]:
    """The matrix of an `Encoded` table, and its unseen categories. ``name`` names a column."""
    unseen: dict[int, Unseen] = {}
    if categories:
        table, unseen = _coded(table, categories, name)
    elif isinstance(table, NamedColumns):
        table = _coded(table, categories, name)[0] if table.nominal else table.numbers
    elif is_frame(table):
        dtypes = set(_dtypes(table))
        if any(dtype.kind not in "fiub" for dtype in dtypes):
            table, _ = _coded(table, categories, name)
        elif all(getattr(dtype, "fill_value", None) == 0 for dtype in dtypes):
            table = table.sparse.to_coo()
        else:
            single = dtypes == {np.dtype(np.float32)}
            table = table.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
    return as_floats(table), unseen


def _coded(
    table: Any, categories: Categories, name: Callable[[int], str]
) -> tuple[NDArray[np.floating], dict[int, Unseen]]:
    if not hasattr(table, "columns"):
        import pandas as pd

        table = pd.DataFrame(table.toarray() if is_sparse(table) else table, copy=False)
    dtype = np.float32 if len(categories) == table.shape[1] else np.float64
    matrix = np.empty(table.shape, dtype=dtype, order="F")
    unseen = {}
    # Thousands of columns may share their categories, and then one table of codes serves all.
    lookups: dict[tuple[Any, ...], tuple[Any, NDArray[Any], bool]] = {}
    for index, column in enumerate(_column_arrays(table)):
        if known := categories.get(index):
            if not hasattr(column, "categories"):
                codes, found = _factorized(column)
            else:
                codes, found = column.codes, column.categories
            if (key := (id(found), *known)) not in lookups:
                lookup = _codes(found, known).astype(dtype)
                lookups[key] = found, lookup, np.array_equal(lookup[:-1], range(len(found)))
            _, lookup, same = lookups[key]
            is_coded = same and codes.min(initial=0) == 0
            matrix[:, index] = codes if is_coded else lookup.take(codes)
            if not same and known != UNTYPED and np.isnan(lookup[:-1]).any():
                values = np.asarray(found, dtype=object)
                is_new = np.append(np.isnan(lookup[:-1]) & (values != ""), False)
                rows = np.flatnonzero(is_new.take(codes))
                unseen[index] = Unseen(name(index), rows, values.take(codes[rows]))
            continue
        try:
            matrix[:, index] = _numbers(column)
        except ValueError as error:
            raise ValueError(f"column {name(index)!r} must be numeric: {error}") from None
    return matrix, unseen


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


def _dtypes(frame: Any) -> list[Any]:
    """The types of a frame's columns. Thousands of columns may be one block of one type."""
    blocks = getattr(getattr(frame, "_mgr", None), "blocks", None)
    return [block.dtype for block in blocks] if blocks else list(frame.dtypes)


def _column_arrays(frame: Any) -> Iterator[Any]:
    """Each column's values. Making a series of each would take longer than the whole of a fit."""
    if isinstance(frame, NamedColumns):
        return frame.arrays()
    quick = getattr(frame, "_iter_column_arrays", None)
    return iter(quick() if quick else (column.array for _, column in frame.items()))


def _numbers(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column
    if isinstance(column, Nominal):
        return np.array([*column.categories, np.nan], dtype=np.float64).take(column.codes)
    import pandas as pd

    return pd.Series(column).to_numpy(np.float64, na_value=np.nan)


def _codes(found: pd.Index[Any] | NDArray[Any], categories: list[str]) -> NDArray[np.float64]:
    """The training code of each value that was found and, last, that of a missing one."""
    is_numeric = found.dtype.kind in "fiub"
    values = found.tolist() if is_numeric else np.asarray(found)
    texts = list(map(str, values))
    if texts == categories:
        return np.append(np.arange(len(texts)), np.nan)
    known = dict(zip(categories, count()))
    codes = np.fromiter(map(known.get, texts, repeat(np.nan)), np.float64, len(texts))
    if is_numeric and len(unknown := np.flatnonzero(np.isnan(codes))):
        # A reader may have made the number 1.0 of the category "1", or a boolean of "TRUE".
        meant = {_meaning(text): code for text, code in known.items()}
        codes[unknown] = [meant.get(float(values[place]), np.nan) for place in unknown.tolist()]
    elif len(unknown := np.flatnonzero(np.isnan(codes))):
        # Where training tells "mM" from "mm", "MM" is neither.
        folded = [text.strip().casefold() for text in categories]
        counts = Counter(folded)
        alike = {text: code for code, text in enumerate(folded) if counts[text] == 1}
        codes[unknown] = [alike.get(texts[i].strip().casefold(), np.nan) for i in unknown.tolist()]
    return np.append(codes, np.nan)


def _meaning(text: str) -> str | float:
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return text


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
    keys : list of str or None
        What a data frame called them, if that was not all text: numbers or tuples, say.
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
    keys: list[str] | None = None
    categories: dict[int, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        named = {len(texts) for texts in (self.names, self.keys) if texts is not None}
        nominal = self.categories.items()
        if named - {self.width} or not all(0 <= c < self.width and values for c, values in nominal):
            raise ValueError("the names and categories do not fit the table's columns")

    @classmethod
    def of(cls, X: Any) -> Schema:
        """Learn the columns of a data frame, an array or a sparse matrix."""
        if isinstance(X, Encoded):
            unnamed = {i: list(map(str, range(n))) for i, n in enumerate(X.levels.tolist()) if n}
            return X.schema or cls(width=len(X.levels), categories=unnamed)
        table = as_table(X := as_pandas(X))
        if not table.shape[1]:
            raise ValueError(
                f"found 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
            )
        keys, are_names = column_keys(X)
        return cls(
            width=table.shape[1],
            names=keys if keys and are_names else None,
            keys=None if are_names else keys,
            categories=categories_of(table),
        )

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
        other = X if isinstance(X, Schema) else Schema.of(self._matched(X))
        categories = {
            column: sorted({*values, *other.categories.get(column, ())})
            for column, values in self.categories.items()
        }
        return replace(self, categories=categories)

    def encode(self, X: Any) -> Encoded:
        """Bring a table into the form of the training table. Float arrays are not copied.

        Columns are matched by name if both tables have names, and otherwise by position. A
        category that training did not see, in any letter case, is missing. An `Encoded` table
        passes through.
        """
        if isinstance(X, Encoded):
            return X
        table = self._matched(X)
        matrix, unseen = as_matrix(table, self.categories, self.name)
        encoded = Encoded(matrix, self.levels, self, unseen)
        if len(self.categories) < self.width and np.isinf(encoded.cells).any():
            column = self.name((abs(encoded.matrix) == np.inf).nonzero()[1][0])
            raise ValueError(f"column {column!r} holds infinity; use NaN for a missing value")
        return encoded

    def encode_record(self, record: Any) -> Encoded:
        """Encode one row: a series, a dict, a list of values or a table of one row."""
        if isinstance(record, Mapping) or (is_frame(record) and record.ndim == 1):
            import pandas as pd

            record = pd.DataFrame([dict(record)])
        elif isinstance(record, np.void):
            record = np.array([record])
        elif not isinstance(record := as_pandas(record), Encoded) and np.ndim(record) == 1:
            record = record.reshape(1, -1) if hasattr(record, "reshape") else [record]
        encoded = self.encode(record)
        if len(encoded) != 1:
            raise ValueError(f"expected one row; got {len(encoded)}")
        return encoded

    def places(self, X: Any, width: int) -> list[int] | None:
        """Where a table of some width has each training column, unless they are in order."""
        wanted = self.names or self.keys
        keys, are_names = column_keys(X) if wanted else ([], False)
        if wanted and keys and keys != wanted:
            places = {key: place for place, key in enumerate(keys)}
            absent = [key for key in wanted if key not in places]
            if not absent:
                return [places[key] for key in wanted]
            # Only text against no text at all means that one of the tables has no names.
            if len(absent) < len(wanted) or are_names == bool(self.names):
                more = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
                raise ValueError(f"the table lacks the model's column {absent[0]!r}{more}")
        if width != self.width:
            raise ValueError(
                f"X has {width} features, but motifier is expecting {self.width} features as input"
            )
        return None

    def _matched(self, X: Any) -> Any:
        """The table with the training columns, in their order."""
        table = as_table(X := as_pandas(X))
        if (places := self.places(X, table.shape[1])) is None:
            return table
        return table.iloc[:, places] if is_frame(table) else table.select(places)
