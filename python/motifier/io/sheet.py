"""Gives the columns of a CSV or TSV file their types."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motifier._core.table import Grid
from motifier.io.delimited import NUMBER, Row, as_utf8, find_header
from motifier.io.formats import Stream
from motifier.io.records import decode

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_POINTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
# The result of a calculation that went wrong.
_FAILED_NUMBER = re.compile(r"[-+]?inf(inity)?|#(div/0!|value!|ref!|num!|name\?|#+)", re.IGNORECASE)
# Grouped digits, a percentage, a bound or a sum of money: meant as a number, but not plainly one.
_DRESSED_NUMBER = re.compile(r"[-+(<>$€£ ]*\d+([,' \xa0\u202f]\d+|\.\d{3}(?=,))*(\.\d+)?[ %)$€£]*")
# With this many different numbers, a column that is mostly numbers is not a list of categories.
_MANY_NUMBERS = 10


class Sheet:
    """Some records of a delimited file, whose columns have no types yet.

    Attributes
    ----------
    names : list of str
        The column names. A repeated one is numbered, as ``name.1``.
    """

    def __init__(
        self, name: str, header: list[str], grid: Grid, decimal_comma: bool, transpose: bool
    ) -> None:
        self._name, self._header, self._grid, self._transpose = name, header, grid, transpose
        # NaN is missing, and infinity is text.
        self._numbers = grid.numbers(decimal_comma).reshape(-1, len(header))
        if transpose:
            codes, texts = grid.texts(0, len(header), len(self._numbers))
            ids = np.full((1, len(header) - 1), np.inf)
            self._numbers = np.concatenate([ids, self._numbers[:, 1:]]).T
            header = ["", *(decode(texts[code]) for code in codes.tolist())]
        self.names = _distinct(header)

    def frame(self, columns: list[int], text: Collection[int], numeric: Collection[int]) -> Any:
        """Some columns. Those not named as ``text`` or ``numeric`` are what their cells suggest."""
        has_text = set(np.flatnonzero(np.isinf(self._numbers).any(axis=0)).tolist())
        nominal = {}
        for column in columns:
            if column in text or column in has_text:
                nominal[column] = self._categorical(column, column in text, column in numeric)
        numbers = [column for column in columns if column not in nominal]
        together = numbers and numbers[-1] - numbers[0] == len(numbers) - 1
        block = self._numbers[:, slice(numbers[0], numbers[-1] + 1) if together else numbers]
        frame = pd.DataFrame(block, columns=numbers, copy=False)
        if nominal:
            frame = pd.concat([frame, pd.DataFrame(nominal, frame.index)], axis=1)
            frame = frame.reindex(columns=columns)
        frame.columns = pd.Index([self.names[column] for column in columns])
        return frame

    def _texts(self, column: int) -> tuple[NDArray[np.int64], list[str]]:
        width, records = len(self._header), len(self._numbers)
        if self._transpose and column == 0:
            codes, ids = pd.factorize(np.array(self._header[1:], dtype=object))
            return codes, list(ids)
        place = ((column - 1) * width + 1, 1) if self._transpose else (column, width)
        codes, texts = self._grid.texts(*place, records)
        return codes, list(map(decode, texts))

    def _categorical(self, column: int, verbatim: bool, numeric: bool) -> pd.Categorical:
        codes, texts = self._texts(column)
        numbers = self._numbers[:, column]
        if not verbatim:
            is_text, known = np.isinf(numbers), ~np.isnan(numbers)
            plain = numbers[known & ~is_text]
            dressed = all(_DRESSED_NUMBER.fullmatch(texts[code]) for code in set(codes[is_text]))
            failed = all(_FAILED_NUMBER.fullmatch(texts[code]) for code in set(codes[is_text]))
            mostly = len(plain) > is_text.sum() and (self._transpose or _are_measured(plain))
            if numeric or mostly or failed or (dressed and len(texts) >= _MANY_NUMBERS):
                record = int(is_text.argmax())
                line = self._grid.lines[column - 1 if self._transpose else record]
                raise ValueError(
                    f"{self._name}, line {line}: {texts[codes[record]]!r} in the numeric column "
                    f"{self.names[column]!r} is not a plain number; leave a missing value blank"
                )
            # A first column with no two cells alike holds names, and "NA" is one of them.
            if column or len(texts) < len(codes):
                codes = np.where(known, codes, -1)
        used = [code for code in np.flatnonzero(np.bincount(codes + 1)[1:]).tolist() if texts[code]]
        used.sort(key=texts.__getitem__)
        renumbered = np.full(len(texts) + 1, -1)
        renumbered[used] = np.arange(len(used))
        categories = pd.Index([texts[code] for code in used], dtype=object)
        return pd.Categorical.from_codes(renumbered[codes], categories)


def _are_measured(numbers: NDArray[np.float64]) -> bool:
    """Whether numbers are too varied to be the codes of categories."""
    distinct = np.unique(numbers)
    return len(distinct) >= _MANY_NUMBERS or len(distinct[distinct % 0.5 > 0]) > 2


def iter_sheets(stream: Stream, transpose: bool, size: float = np.inf) -> Iterator[Sheet]:
    """A file's records, about ``size`` bytes at a time. A transposed file comes whole."""
    texts = _joined(as_utf8(stream.blocks, stream.name), np.inf if transpose else size)
    first = next(texts)
    header, separator, sample, line = find_header(first, stream.name)
    _check_header(header, stream.name)
    comma = _has_decimal_commas(sample, separator)
    if comma:
        _check_points(sample, stream.name)
    counted = b""
    for text in chain([b"".join(first.split(b"\n", line)[line:])], texts):
        line, counted = line + counted.count(b"\n"), text
        try:
            grid = Grid(text, ord(separator), len(header), line + 1)
        except ValueError as error:
            raise ValueError(f"{stream.name}, {error}") from None
        yield Sheet(stream.name, header, grid, comma, transpose)


def _joined(blocks: Iterator[bytes], size: float) -> Iterator[bytes]:
    """Blocks of lines, joined up to a size. None ends within quotation marks."""
    pending, length, quotes = [], 0, 0
    for block in blocks:
        pending.append(block)
        length += len(block)
        quotes += block.count(b'"') if b'"' in block else 0
        if length >= size and quotes % 2 == 0:
            yield b"".join(pending)
            pending, length = [], 0
    yield b"".join(pending)


def _check_header(header: list[str], name: str) -> None:
    """Refuse a first row of data. Numbers may be names, such as gene ids or wavelengths."""
    if len(header) < 2:
        raise ValueError(f"{name} has one column: separate cells by commas, semicolons or tabs")
    numbers = [float(cell.replace(",", ".")) for cell in header if NUMBER.fullmatch(cell)]
    rising, whole = numbers == sorted(numbers), all(map(float.is_integer, numbers))
    are_names = len(set(numbers)) == len(numbers) and (rising or (whole and len(numbers) > 20))
    if 2 * len(numbers) > len(header) and not are_names:
        raise ValueError(f"{name} starts with a row of numbers: add a header of column names")


def _has_decimal_commas(sample: list[Row], separator: str) -> bool:
    """Whether commas in numbers are decimal. ``1,234`` alone says so only among semicolons."""
    numbers = [cell for _, cells in sample for cell in cells if "," in cell]
    numbers = list(filter(NUMBER.fullmatch, numbers))
    if separator == ";" and not any("." in cell for _, row in sample for cell in row[1:-1]):
        return True
    return not all(map(_THOUSANDS.fullmatch, numbers))


def _check_points(sample: list[Row], name: str) -> None:
    """Refuse ``1.234`` among decimal commas, unless other cells show the points to be decimal."""
    cells = [(line, cell) for line, row in sample for cell in row[1:-1] if "." in cell]
    numbers = [(line, cell) for line, cell in cells if NUMBER.fullmatch(cell)]
    if numbers and all(_POINTED_THOUSANDS.fullmatch(cell) for _, cell in numbers):
        line, cell = numbers[0]
        raise ValueError(
            f"{name}, line {line}: {cell!r} is ambiguous among decimal commas: "
            "save the numbers without thousands separators"
        )


def _distinct(names: list[str]) -> list[str]:
    seen = Counter[str]()
    distinct = []
    for name in names:
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct
