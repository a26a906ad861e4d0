"""Gives the columns of a CSV or TSV file their types."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from motifier._core.table import Grid, parse_numbers
from motifier.data.schema import UNTYPED, Schema
from motifier.data.table import NamedColumns, Nominal
from motifier.io.delimited import NUMBER, Layout, read_grids
from motifier.io.formats import Stream
from motifier.io.headings import ANNOTATIONS, plain
from motifier.io.tables.numerals import are_measured, has_decimal_commas, look_like_numbers

Places = NDArray[np.uintp]

# Text in a column nearly always shows in its first cells, which saves reading the rest as numbers.
_FIRST_CELLS = 32
# More whole numbers than this in a header, no two alike, are names in any order.
_MANY_HEADINGS = 20


def iter_sheets(
    stream: Stream, transpose: bool, like: Schema | None, size: float
) -> Iterator[Sheet]:
    """A file's records, about ``size`` bytes at a time. A transposed file comes whole."""
    layout, grids = read_grids(stream, math.inf if transpose else size)
    if len(layout.header) < 2:
        raise ValueError(
            f"{stream.name} has one column: separate cells by commas, semicolons or tabs"
        )
    if layout.descriptions and not transpose:
        raise ValueError(
            f"{stream.name} is a GCT file, with a row for each feature: add --transpose"
        )
    if not layout.descriptions and _lacks_header(layout):
        raise ValueError(f"{stream.name} starts with a row of data: add a header of column names")
    decimal_comma = has_decimal_commas(layout, stream.name)
    kind = TransposedSheet if transpose else Sheet
    for grid in grids:
        # A column may hold only whole numbers for any number of rows.
        if not decimal_comma and (further := grid.numbers_with_commas()):
            decimal_comma = has_decimal_commas(layout, stream.name, further)
        yield kind(stream.name, layout, grid, decimal_comma, like)


def _lacks_header(layout: Layout) -> bool:
    """Whether most headings are like the cells under them.

    Numbers may be names, such as gene ids or wavelengths. A text may be its column's one value, as
    in a table of baskets, but then the last heading is not among the labels.
    """
    header, rows = layout.header, [row for _, row in layout.sample if row != layout.header]
    numbers = [float(cell.replace(",", ".")) for cell in filter(NUMBER.fullmatch, header)]
    are_ids = len(numbers) > _MANY_HEADINGS and all(map(float.is_integer, numbers))
    are_names = len(set(numbers)) == len(numbers) and (are_ids or numbers == sorted(numbers))

    def recurs(column: int) -> bool:
        heading = header[column]
        return not NUMBER.fullmatch(heading) and any(row[column] == heading for row in rows)

    if recurs(-1):
        return 2 * (len(numbers) + sum(map(recurs, range(len(header))))) > len(header)
    return 2 * len(numbers) > len(header) and not are_names


class Sheet:
    """Some records of a delimited file, one to a row, whose columns have no types yet.

    Attributes
    ----------
    names : list of str
        The column names. A repeated one is numbered, as ``name.1``.
    descriptions : range
        The columns that may give labels, but are no features.
    """

    descriptions = range(0)

    def __init__(
        self, file: str, layout: Layout, grid: Grid, decimal_comma: bool, like: Schema | None
    ) -> None:
        self._file, self._grid, self._decimal_comma = file, grid, decimal_comma
        self._records = np.arange(len(grid), dtype=np.uintp)
        categories = {like.name(i): kind for i, kind in like.categories.items()} if like else {}
        untyped = {name for name, values in categories.items() if values == UNTYPED}
        self._known = set(like.names or ()) - untyped if like else set()
        self._nominal = {name: kind for name, kind in categories.items() if name not in untyped}
        self.names = _distinct(layout.header)
        declared = {name for i, name in enumerate(self.names) if i in layout.categorical}
        self._nominal |= {name: [] for name in declared - self._known}

    def texts(self, column: int) -> Nominal:
        """A column as it was written."""
        [(codes, texts)] = self._texts([column])
        return Nominal.of(codes, texts)

    def read(self, columns: list[int]) -> NamedColumns:
        """Some columns. Their types are those of training, or else what their cells suggest."""
        numeric = np.array([i for i in columns if self.names[i] not in self._nominal], np.uintp)
        for records in (self._records[:_FIRST_CELLS], self._records):
            numbers = self._numbers(records, numeric)
            if (is_text := np.isinf(numbers)).any():
                kept = ~is_text.any(axis=0)
                numbers, numeric = numbers[:, kept], numeric[kept]

        places = np.flatnonzero(~np.isin(columns, numeric)).tolist()
        others = [columns[place] for place in places]
        coded = {}
        for place, column, (codes, texts) in zip(places, others, self._texts(others), strict=True):
            if (trained := self._nominal.get(self.names[column])) is not None:
                present = _present(texts, trained)
            else:
                present = self._categories(column, codes, texts)
            coded[place] = _sorted(codes, texts, present)
        return NamedColumns([self.names[column] for column in columns], numbers, coded)

    def _categories(self, column: int, codes: NDArray[np.uint32], texts: list[str]) -> list[int]:
        """Which of a column's texts are not missing values, unless it was meant as numbers."""
        numbers = parse_numbers(texts, self._decimal_comma)
        words = [code for code, number in enumerate(numbers) if number == math.inf]
        if (
            self.names[column] in self._known
            or look_like_numbers([texts[code] for code in words], len(texts))
            or (len(words) < len(texts) and self._is_mostly_numbers(np.array(numbers), codes))
        ):
            record = int(np.argmax(codes == words[0]))
            raise ValueError(
                f"{self._file}, line {self._line(record, column)}: {texts[words[0]]!r} in the "
                f"numeric column {self.names[column]!r} is not a plain number; leave a missing "
                "value blank"
            )
        # A first column with no two cells alike holds names, and "NA" is one of them.
        if column == 0 and len(texts) == len(codes):
            return [code for code, text in enumerate(texts) if text]
        return [code for code, number in enumerate(numbers) if not math.isnan(number)]

    def _is_mostly_numbers(self, numbers: NDArray[np.float64], codes: NDArray[np.uint32]) -> bool:
        counts, finite = np.bincount(codes), np.isfinite(numbers)
        outnumber = counts[finite].sum() > counts[np.isinf(numbers)].sum()
        return bool(outnumber) and self._are_measured(numbers[finite])

    def _are_measured(self, numbers: NDArray[np.float64]) -> bool:
        return are_measured(numbers)

    def _numbers(self, records: Places, columns: Places) -> NDArray[np.float64]:
        """A row for each record. NaN is missing, and infinity is text."""
        return self._grid.numbers(records, columns, self._decimal_comma)

    def _texts(self, columns: Sequence[int]) -> list[tuple[NDArray[np.uint32], list[str]]]:
        return self._grid.texts(self._records, np.array(columns, dtype=np.uintp), across=False)

    def _line(self, record: int, column: int) -> int:
        return self._grid.line(record)


class TransposedSheet(Sheet):
    """A file with a record in each column. Its header becomes column 0, and row i column i + 1."""

    def __init__(
        self, file: str, layout: Layout, grid: Grid, decimal_comma: bool, like: Schema | None
    ) -> None:
        super().__init__(file, layout, grid, decimal_comma, like)
        header, start = layout.header, tuple(map(plain, layout.header[1:10]))
        usual = sum(len(known) for known in ANNOTATIONS if start[: len(known)] == known)
        columns, rows = layout.descriptions or (usual, 0)
        if len(grid) <= rows:
            raise ValueError(f"{file} has no rows of features under its header")
        skipped, self.descriptions = 1 + columns, range(1, 1 + rows)
        self._records = np.arange(skipped, len(header), dtype=np.uintp)
        self._ids = header[skipped:]
        self.names = _distinct(["", *grid.column(0)])
        self._refuse_annotations()

    def _refuse_annotations(self) -> None:
        """Refuse a record of text among records of numbers, such as a column of gene symbols."""
        columns = np.arange(self.descriptions.stop, len(self.names), dtype=np.uintp)[:_FIRST_CELLS]
        numbers = self._numbers(self._records, columns)
        is_text = np.isinf(numbers)
        are_text = 2 * is_text.sum(axis=1) > len(columns)
        if are_text.any() and (2 * np.isfinite(numbers).sum(axis=1) > len(columns)).any():
            record = int(are_text.argmax())
            row = columns[is_text[record].argmax()] - 1
            example = self._grid.column(int(self._records[record]))[row]
            raise ValueError(
                f"{self._file}: the column {self._ids[record]!r} holds text, such as {example!r}: "
                "keep only the features' names and a column of plain numbers for each record"
            )

    def texts(self, column: int) -> Nominal:
        return super().texts(column) if column else Nominal.of(np.arange(len(self._ids)), self._ids)

    def _are_measured(self, numbers: NDArray[np.float64]) -> bool:
        return True  # There may be too few records to tell, and such a file is one of measurements.

    def _numbers(self, records: Places, columns: Places) -> NDArray[np.float64]:
        return self._grid.numbers(columns - 1, records, self._decimal_comma).T

    def _texts(self, columns: Sequence[int]) -> list[tuple[NDArray[np.uint32], list[str]]]:
        return self._grid.texts(np.array(columns, dtype=np.uintp) - 1, self._records, across=True)

    def _line(self, record: int, column: int) -> int:
        return self._grid.line(column - 1)


def _present(texts: list[str], trained: list[str]) -> list[int]:
    """Which texts are no missing values. An ARFF file may have trained "NA" as a category."""
    numbers = parse_numbers(texts, False)
    return [i for i, text in enumerate(texts) if not math.isnan(numbers[i]) or text in trained]


def _sorted(codes: NDArray[np.uint32], texts: list[str], present: list[int]) -> Nominal:
    """A column whose categories are the ``present`` texts, sorted. Other cells are missing."""
    present = sorted(present, key=texts.__getitem__)
    renumbered = np.full(len(texts), -1, np.min_scalar_type(-len(texts) - 1))
    renumbered[present] = np.arange(len(present))
    return Nominal.of(renumbered.take(codes), [texts[code] for code in present])


def _distinct(names: list[str]) -> list[str]:
    """Names with their repeats numbered. No number makes a name that is there already."""
    taken, repeats = set(names), Counter[str]()
    if len(taken) == len(names):
        return names
    distinct = []
    for name in names:
        while repeats[name] and f"{name}.{repeats[name]}" in taken:
            repeats[name] += 1
        distinct.append(f"{name}.{repeats[name]}" if repeats[name] else name)
        repeats[name] += 1
    return distinct
