"""Writes the tab-separated tables that commands print."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
from xopen import xopen

from motifier.io.streams import Source, replacing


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
    """Write one table from consecutive parts, each a mapping from headings to columns."""
    for number, part in enumerate(parts):
        if number == 0:
            write_text(file, "\t".join(_cells(list(part))) + "\n")
        rows = zip(*map(_cells, part.values()), strict=True)
        write_text(file, "\n".join([*map("\t".join, rows), ""]))


def write_rows(file: BinaryIO, headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write one table a row at a time."""
    for row in chain([headings], rows):
        write_text(file, "\t".join(_cells(row)) + "\n")


def _cells(column: Any) -> list[str]:
    values = column.tolist() if isinstance(column, np.ndarray) else column
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return ("%.6g\n" * len(values) % tuple(values)).replace("nan", "").split("\n")[:-1]
    cells = ["" if value is None else str(value) for value in values]
    joined = "".join(cells)
    if any(special in joined for special in '\t\n\r"'):
        return list(map(_quote, cells))
    return cells


def _quote(cell: str) -> str:
    """Quote a cell only if a reader would otherwise split it, or take it for quoted."""
    if cell.startswith('"') or any(special in cell for special in "\t\n\r"):
        return '"' + cell.replace('"', '""') + '"'
    return cell
