"""Reads ARFF files into data frames. The Rust core parses the text."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motifier._core.table import parse_arff

# Clus joins the several classes of a row with this, and the levels of a class with a slash.
_CLASS_JOINER = "@"
LEVEL_SEPARATOR = "/"


def read_arff(text: str, name: str) -> tuple[pd.DataFrame, str | None]:
    """All columns of an ARFF file, and the name of its ``hierarchical`` one if it has one.

    Numeric columns are floats, sparse if the file's rows are. All others are categorical.
    """
    try:
        parts = parse_arff(text)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    attributes, height = parts["attributes"], len(parts["row_sizes"])
    rows = np.repeat(np.arange(height, dtype=np.uint32), parts["row_sizes"])
    numeric = np.array([kind == "numeric" for _, kind, _, _ in attributes], dtype=bool)

    def entries(chosen: NDArray[np.bool_]) -> tuple[Any, tuple[Any, Any]]:
        """The cells of some columns, and their places in a table of only those."""
        kept = chosen[parts["columns"]]
        return parts["cells"][kept], (rows[kept], (np.cumsum(chosen) - 1)[parts["columns"][kept]])

    shape = (height, int(numeric.sum()))
    if parts["sparse"]:
        numbers = _sparse_frame(*entries(numeric), shape)
    else:
        cells, places = entries(numeric)
        matrix = np.zeros(shape)
        matrix[places] = cells
        numbers = pd.DataFrame(matrix, copy=False)
    numbers.columns = pd.Index(np.flatnonzero(numeric))

    cells, places = entries(~numeric)
    most = max((len(values) for _, _, values, _ in attributes), default=0)
    codes = np.zeros((height, len(numeric) - shape[1]), np.min_scalar_type(-most - 1), order="F")
    codes[places] = np.nan_to_num(cells, nan=-1)
    dtypes: dict[tuple[str, ...], pd.CategoricalDtype] = {}
    nominal, hierarchical = {}, None
    for index, column in zip(np.flatnonzero(~numeric).tolist(), codes.T, strict=True):
        title, kind, values, declared = attributes[index]
        if kind == "hierarchical":
            hierarchical = title
            nominal[index] = _classes(values, declared, name)[column]
            continue
        if (key := tuple(values)) not in dtypes:
            dtypes[key] = pd.CategoricalDtype(values)
        known = column if values else np.full(height, -1)
        nominal[index] = pd.Categorical.from_codes(known, dtype=dtypes[key], validate=False)

    frame = pd.concat([numbers, pd.DataFrame(nominal, numbers.index, copy=False)], axis=1)
    if not frame.columns.is_monotonic_increasing:
        frame = frame.sort_index(axis=1)
    frame.columns = pd.Index([title for title, *_ in attributes])
    return frame, hierarchical


def _sparse_frame(cells: Any, places: tuple[Any, Any], shape: tuple[int, int]) -> pd.DataFrame:
    """Sparse columns that leave out zeros. Those that pandas makes of a matrix leave out NaN."""
    order = np.argsort(places[1], kind="stable")
    starts = np.searchsorted(places[1][order], np.arange(shape[1] + 1))
    columns = {}
    for index in range(shape[1]):
        column, own = np.zeros(shape[0]), order[starts[index] : starts[index + 1]]
        column[places[0][own]] = cells[own]
        columns[index] = pd.arrays.SparseArray(column, fill_value=0.0)
    return pd.DataFrame(columns, pd.RangeIndex(shape[0]), copy=False)


def _classes(values: list[str], declared: int, name: str) -> NDArray[np.object_]:
    """The label for each value of a hierarchical attribute and, last, for a missing one."""
    paths = [value.split(LEVEL_SEPARATOR) for value in values[:declared]]
    nodes = {LEVEL_SEPARATOR.join(path[: end + 1]) for path in paths for end in range(len(path))}
    labels = np.full(len(values) + 1, None)
    for index, value in enumerate(values):
        classes = value.split(_CLASS_JOINER)
        if nodes and (unknown := set(classes) - nodes):
            raise ValueError(f"{name}: the class {min(unknown)!r} is not a declared path")
        labels[index] = tuple(classes) if len(classes) > 1 else value
    return labels
