"""CSV and TSV as spreadsheets save them: the separator, the header, and the rows under it."""

from __future__ import annotations

import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from motifier._core.table import Grid, count_lines, split_rows
from motifier.io.formats import Stream, naming
from motifier.io.qiime import read_directives
from motifier.io.text import as_utf8, joined

T = TypeVar("T")

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)

BATCH_BYTES = 1 << 22
"""How much text is read at a time, where a file need not be held whole."""

SAMPLE_ROWS = 50
"""So many rows show how a table is laid out."""

# Of very long lines, fewer are enough.
_WIDE_SAMPLE_ROWS = 8
_SAMPLE_BYTES = 1 << 17

# Excel's line that names the separator, the description in a GEO series matrix, the version and
# size of a GCT file, and all comments but the last, which may be the header.
_PREAMBLE = re.compile(
    rb"sep=.*\n|!Series_(?s:.*?)\n!series_matrix_table_begin.*\n|#1\.[23][\s,;]*\n.*\n"
    rb"|(#.*\n(?=#\D))*+"
)
# After its size, GCT 1.3 counts the fields that describe each feature and each record.
_GCT_FIELDS = re.compile(rb"#1\.3[\s,;]+(?:\d+[ \t,;]+){2}(\d+)[ \t,;]+(\d+)")
# A Markdown fence, and the rows in which a QIIME 2 table describes its columns.
_NOT_DATA = ("```", "#q2:")
# From a quotation mark that starts a cell to the next one.
_QUOTED = re.compile(rb'"(?<![^\t;,|\n ]")[^"]*"')


@dataclass(frozen=True)
class Layout:
    """How a table starts: its separator, its headings, and the first rows under them.

    Attributes
    ----------
    categorical : set of int
        The columns that the file declares so.
    descriptions : (int, int) or None
        How many columns after the ids, and rows under the header, it declares to hold no data.
    """

    separator: int
    header: list[str]
    header_line: int
    sample: list[Row]
    categorical: set[int]
    descriptions: tuple[int, int] | None

    @classmethod
    def of(cls, text: bytes, name: str, categorical: set[int]) -> Layout:
        start = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
        lines = _first_lines(text, start)
        separator = _separator(lines, b"\t;,|")
        with naming(name):
            rows = _rows(text, start, text.count(b"\n", 0, start) + 1, separator, len(lines))
        header, body = split_header(iter(rows), name)
        sample = list(body)
        descriptions = (int(gct[1]), int(gct[2])) if (gct := _GCT_FIELDS.match(text)) else None
        return cls(separator, header, rows[-len(sample) - 1][0], sample, categorical, descriptions)


def read_grids(stream: Stream, size: float = math.inf) -> tuple[Layout, Iterator[Grid]]:
    """A table's layout, and the rows under its header, about ``size`` bytes at a time."""
    blocks, categorical = read_directives(as_utf8(stream.blocks, stream.name))
    texts = joined(blocks, size)
    first = next(texts)
    layout = Layout.of(first, stream.name, categorical)
    return layout, _grids(first, texts, layout, stream.name)


def _grids(text: bytes, further: Iterator[bytes], layout: Layout, name: str) -> Iterator[Grid]:
    header = _written_header(text, layout)
    last_header_line = layout.header_line + "".join(layout.header).count("\n")
    line = layout.sample[0][0] if layout.sample else last_header_line + 1
    split = partial(Grid, separator=layout.separator, width=len(layout.header), header=header)
    return _batches(split, text, line, further, name)


def _batches(
    split: Callable[[bytes, int, int], T],
    text: bytes,
    line: int,
    further: Iterator[bytes],
    name: str,
) -> Iterator[T]:
    """Split ``text`` from ``line`` on, and then each further text, given its start and line."""
    start, fault = _line_start(text, line), None
    while True:
        try:
            with naming(name):
                batch = split(text, start, line)
        except ValueError as error:
            # The batch may end within quotation marks. A fault is real if more text leaves it.
            if error.args == fault or (more := next(further, None)) is None:
                raise
            text, fault = text + more, error.args
            continue
        yield batch
        if (more := next(further, None)) is None:
            return
        text, start, line = more, 0, line + count_lines(text, start)


def _written_header(text: bytes, layout: Layout) -> bytes:
    """The line that no row may repeat. There is none if it is all numbers, as in ``0,1``."""
    if all(map(NUMBER.fullmatch, filter(None, layout.header))):
        return b""
    start = _line_start(text, layout.header_line)
    return text[start : text.index(b"\n", start)]


def iter_rows(blocks: Iterator[bytes], name: str) -> Iterator[Row]:
    """All the rows of a table whose first column holds names, its header among them."""
    texts = joined(read_directives(as_utf8(blocks, name))[0], BATCH_BYTES)
    text = next(texts)
    start = _line_start(text, 2) if text.startswith(b"sep=") else 0
    lines = _first_lines(text, start)
    # Both "a,K;P;C" and "a;1,5" are cut just after the name.
    first = Counter(match[0] for match in map(re.compile(b"[,;]").search, lines) if match)
    separator = _separator(lines, b"\t,;|" if first[b","] > first[b";"] else b"\t;,|")

    def split(text: bytes, start: int, line: int) -> list[Row]:
        return _rows(text, start, line, separator, sys.maxsize)

    return chain.from_iterable(_batches(split, text, 1 + bool(start), texts, name))


def _rows(text: bytes, start: int, line: int, separator: int, limit: int) -> list[Row]:
    rows = split_rows(text, start, line, separator, limit)
    return [row for row in rows if not row[1][0].startswith(_NOT_DATA)]


def split_header(rows: Iterator[Row], name: str) -> tuple[list[str], Iterator[Row]]:
    """The column names below any title, and the rows under them, each as wide as the header."""
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise ValueError(f"{name} has no rows")
    width = Counter(_used(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    # A title fills at most half of the width that most rows have.
    start = next(i for i, (_, cells) in enumerate(sample) if 2 * _used(cells) > width)
    while _is_comment([cells for _, cells in sample[start : start + 3]], width):
        start += 1
    header, body = sample[start][1], sample[start + 1 :]
    if body and all(_used(cells) == len(header) + 1 for _, cells in body):
        header = ["", *header]  # R leaves its row names without a heading.
    header = header[: _used(header)]

    def padded() -> Iterator[Row]:
        for line, cells in chain(body, rows):
            if (used := _used(cells)) > len(header):
                raise ValueError(f"{name}, line {line}: {used} cells under {len(header)} headings")
            yield line, cells[:used] + [""] * (len(header) - used)

    return header, padded()


def _is_comment(rows: list[list[str]], width: int) -> bool:
    """Whether the first of three rows is a comment. A header, too, may start with ``#``."""
    if len(rows) < 3 or not rows[0][0].startswith("#"):
        return False
    if rows[1][0].startswith("#"):
        return not rows[1][0][1:].isdigit()
    second, third = (any(map(NUMBER.fullmatch, cells)) for cells in rows[1:])
    is_prose = rows[0][0].startswith(("# ", "##"))
    return is_prose and (_used(rows[0]) != width or (third and not second))


def _used(cells: list[str]) -> int:
    """A row's width without its trailing blanks."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def _line_start(text: bytes, line: int) -> int:
    start = 0
    for _ in range(line - 1):
        start = text.find(b"\n", start) + 1 or len(text)
    return start


def _first_lines(text: bytes, start: int) -> list[bytes]:
    """The lines from ``start`` on that show how a table is laid out. None is empty."""
    lines: list[bytes] = []
    for match in islice(re.compile(rb".+\n").finditer(text, start), SAMPLE_ROWS):
        if len(lines) >= _WIDE_SAMPLE_ROWS and match.end() - start > _SAMPLE_BYTES:
            break
        lines.append(match[0])
    return lines


def _separator(lines: list[bytes], candidates: bytes) -> int:
    """The first candidate among those that cut the most lines into equally many cells."""
    unquoted = _QUOTED.sub(b"", b"".join(lines)).splitlines()

    def regularity(separator: int) -> int:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values(), default=0)

    return max(candidates, key=regularity)
