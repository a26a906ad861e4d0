"""Gives the columns of a CSV or TSV file their types."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from motifier._core.table import Grid, parse_numbers
from motifier.io.delimited import Layout, read_grids
from motifier.io.formats import Stream
from motifier.io.headings import ANNOTATIONS, plain
from motifier.io.numerals import are_measured, check_header, has_decimal_commas, look_like_numbers
from motifier.table.named import NamedColumns, Nominal

Places = NDArray[np.uintp]

# Text in a column nearly always shows in its first cells, which saves reading the rest as numbers.
_FIRST_RECORDS = 32


def iter_sheets(stream: Stream, transpose: bool, size: float) -> Iterator[Sheet]:
    """A file's records, about ``size`` bytes at a time. A transposed file comes whole."""
    layout, grids = read_grids(stream, math.inf if transpose else size)
    check_header(layout.header, stream.name)
    decimal_comma = has_decimal_commas(layout, stream.name)
    for grid in grids:
        yield (TransposedSheet if transpose else Sheet)(stream.name, layout, grid, decimal_comma)


class Sheet:
    """Some records of a delimited file, one to a row, whose columns have no types yet.

    Attributes
    ----------
    names : list of str
        The column names. A repeated one is numbered, as ``name.1``.
    """

    def __init__(self, file: str, layout: Layout, grid: Grid, decimal_comma: bool) -> None:
        self._file, self._grid, self._decimal_comma = file, grid, decimal_comma
        self._records = np.arange(len(grid), dtype=np.uintp)
        self.names = _distinct(layout.header)

    def texts(self, column: int) -> Nominal:
        """A column as it was written."""
        [(codes, texts)] = self._texts([column])
        return Nominal.of(codes, texts)

    def read(
        self, columns: list[int], nominal: Collection[str], known: Collection[str]
    ) -> NamedColumns:
        """Some columns, as ``nominal``, else as numbers if ``known``, else as their cells say."""
        numeric = np.array([i for i in columns if self.names[i] not in nominal], dtype=np.uintp)
        for records in (self._records[:_FIRST_RECORDS], self._records):
            numbers = self._numbers(records, numeric)
            if (is_text := np.isinf(numbers)).any():
                kept = ~is_text.any(axis=0)
                numbers, numeric = numbers[:, kept], numeric[kept]

        places = np.flatnonzero(~np.isin(columns, numeric)).tolist()
        others = [columns[place] for place in places]
        coded = {}
        for place, column, (codes, texts) in zip(places, others, self._texts(others), strict=True):
            if self.names[column] in nominal:
                present = [code for code, text in enumerate(texts) if text]
            else:
                present = self._categories(column, codes, texts, self.names[column] in known)
            coded[place] = _sorted(codes, texts, present)
        return NamedColumns([self.names[column] for column in columns], numbers, coded)

    def _categories(
        self, column: int, codes: NDArray[np.uint32], texts: list[str], is_numeric: bool
    ) -> list[int]:
        """Which of a column's texts are not missing values, unless it was meant as numbers."""
        numbers = parse_numbers(texts, self._decimal_comma)
        words = [code for code, number in enumerate(numbers) if number == math.inf]
        if (
            is_numeric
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

    def __init__(self, file: str, layout: Layout, grid: Grid, decimal_comma: bool) -> None:
        super().__init__(file, layout, grid, decimal_comma)
        header = layout.header
        start = tuple(map(plain, header[1:10]))
        skipped = 1 + sum(len(known) for known in ANNOTATIONS if start[: len(known)] == known)
        self._records = np.arange(skipped, len(header), dtype=np.uintp)
        self._ids = header[skipped:]
        self.names = _distinct(["", *grid.column(0)])
        self._refuse_annotations()

    def _refuse_annotations(self) -> None:
        """Refuse a record of text among records of numbers, such as a column of gene symbols."""
        columns = np.arange(1, min(len(self.names), _FIRST_RECORDS), dtype=np.uintp)
        is_text = np.isinf(self._numbers(self._records, columns))
        are_text = 2 * is_text.sum(axis=1) > len(columns)
        if are_text.any() and is_text.sum(axis=1).min() == 0:
            record = int(are_text.argmax())
            example = self._grid.column(int(self._records[record]))[is_text[record].argmax()]
            raise ValueError(
                f"{self._file}: the column {self._ids[record]!r} holds text, such as {example!r}: "
                "keep only the features' names and a column for each record"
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
