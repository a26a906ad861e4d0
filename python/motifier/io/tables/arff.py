"""Reads ARFF files into named columns. The Rust core parses the text."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.table import parse_arff
from motifier.data.table import NamedColumns, Nominal
from motifier.io.formats import Stream, naming
from motifier.io.text import as_utf8, joined

# Clus joins the several classes of a row with this, and the levels of a class with a slash.
CLASS_JOINER = "@"
LEVEL_SEPARATOR = "/"


class Arff:
    """An ARFF file, to be read as a `Sheet` is. Its numbers are sparse if its rows are.

    Attributes
    ----------
    names : list of str
    hierarchical : str or None
        The name of the ``hierarchical`` attribute, if there is one.
    """

    def __init__(self, stream: Stream) -> None:
        [text] = joined(as_utf8(stream.blocks, stream.name), math.inf)
        with naming(stream.name):
            parts = parse_arff(text.decode(errors="replace"))
        attributes, height = parts["attributes"], len(parts["row_sizes"])
        self.names = [name for name, *_ in attributes]
        self.hierarchical = None
        if not self.names:
            raise ValueError(f"{stream.name} declares no attributes")
        if len(set(self.names)) < len(self.names):
            [(repeated, _)] = Counter(self.names).most_common(1)
            raise ValueError(f"{stream.name}: two columns are named {repeated!r}")

        rows = np.repeat(np.arange(height, dtype=np.uint32), parts["row_sizes"])
        is_numeric = np.array([kind == "numeric" for _, kind, _, _ in attributes])

        def entries(chosen: NDArray[np.bool_]) -> tuple[Any, tuple[Any, Any], tuple[int, int]]:
            """The cells of some columns, their places in a table of only those, and its shape."""
            kept = chosen[parts["columns"]]
            columns = (np.cumsum(chosen) - 1)[parts["columns"][kept]]
            return parts["cells"][kept], (rows[kept], columns), (height, int(chosen.sum()))

        cells, places, shape = entries(is_numeric)
        if parts["sparse"] and is_numeric.any():
            from scipy.sparse import csr_array

            numbers = csr_array((cells, places), shape)
        else:
            numbers = np.zeros(shape)
            numbers[places] = cells

        cells, places, shape = entries(~is_numeric)
        most = max(len(values) for _, _, values, _ in attributes)
        codes = np.zeros(shape, np.min_scalar_type(-most - 1), order="F")
        codes[places] = np.nan_to_num(cells, nan=-1)
        nominal = {}
        for index, column in zip(np.flatnonzero(~is_numeric).tolist(), codes.T, strict=True):
            name, kind, values, declared = attributes[index]
            if kind == "hierarchical":
                self.hierarchical = name
                _check_paths(values[:declared], values[declared:], stream.name)
            nominal[index] = Nominal.of(column if values else np.full(height, -1), values)
        self._table = NamedColumns(self.names, numbers, nominal)

    def texts(self, column: int) -> Nominal:
        """A column as text, whatever its type."""
        [array] = self._table.select([column]).arrays()
        if isinstance(array, Nominal):
            return array
        numbers, codes = np.unique(array, return_inverse=True)
        texts = [f"{number:.15g}" for number in numbers.tolist()]
        return Nominal.of(np.where(np.isnan(array), -1, codes), texts)

    def read(self, columns: list[int]) -> NamedColumns:
        """Some columns, with the types that the file declares."""
        return self._table.select(columns)


def _check_paths(declared: list[str], others: list[str], name: str) -> None:
    """Refuse a class that is no node of the declared tree, if there is one."""
    paths = [value.split(LEVEL_SEPARATOR) for value in declared]
    nodes = {LEVEL_SEPARATOR.join(path[: end + 1]) for path in paths for end in range(len(path))}
    unknown = {label for value in others for label in value.split(CLASS_JOINER)} - nodes
    if nodes and unknown:
        raise ValueError(f"{name}: the class {min(unknown)!r} is not a declared path")
