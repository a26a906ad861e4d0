"""Writes the tables that commands print: tab-separated, or by a template."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
from xopen import xopen

from motifier._core.records import format_lines, format_rows
from motifier.base.atomic import replacing
from motifier.data.records import RowNumbers
from motifier.io.streams import Source

# So many rows fit in the processor's cache.
_BATCH_ROWS = 2048


@contextmanager
def open_output(path: Source | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that is compressed as its name says and appears when complete."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as draft, xopen(draft, "wb", threads=0) as file:
            yield file


def write_text(file: BinaryIO, text: str) -> None:
    """Write text. Bytes of an id that were not UTF-8 come out as they went in."""
    file.write(text.encode(errors="surrogateescape"))


def write_tsv(file: BinaryIO, parts: Iterable[Mapping[str, Any]]) -> None:
    """Write one table from consecutive parts, each a mapping from headings to columns.

    ``None`` and NaN are empty cells, and an array of floats has six significant digits. A cell is
    quoted only if a reader would otherwise split it, or take it for quoted.
    """
    for number, part in enumerate(parts):
        if number == 0:
            write_rows(file, list(part), [])
        file.writelines(map(format_rows, _batches(part.values())))


def write_lines(file: BinaryIO, template: str, columns: Collection[Any]) -> None:
    """Write each row in a template of C's ``printf``, which starts with its first conversion."""
    file.writelines(format_lines(template, batch) for batch in _batches(columns))


def write_rows(file: BinaryIO, headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write one table from its rows."""
    rows = chain([headings], rows)
    while batch := list(islice(rows, _BATCH_ROWS)):
        file.write(format_rows(list(map(list, zip(*batch, strict=True)))))


def _batches(columns: Collection[Any]) -> Iterator[list[Any]]:
    for start in range(0, max(map(len, columns), default=0), _BATCH_ROWS):
        yield [_column(cells[start : start + _BATCH_ROWS]) for cells in columns]


def _column(cells: Any) -> Any:
    """A column as `format_rows` takes it: a list, or an array of float64 or int64."""
    if isinstance(cells, RowNumbers):
        return np.arange(cells.numbers.start, cells.numbers.stop)
    if not isinstance(cells, np.ndarray):
        return cells if isinstance(cells, list) else list(cells)
    if cells.dtype.kind in "fiu":
        return np.require(cells, np.float64 if cells.dtype.kind == "f" else np.int64, ["C", "A"])
    return cells.tolist()
