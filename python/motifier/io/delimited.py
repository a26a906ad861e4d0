"""CSV and TSV as spreadsheets save them. Every cell stays text."""

from __future__ import annotations

import codecs
import csv
import io
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain, islice

from motifier.io.formats import whole_lines
from motifier.io.streams import BLOCK_SIZE

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 50
_WIDE_SAMPLE_ROWS = 8
_SAMPLE_SIZE = 1 << 17
_MAX_CELL = 2**31 - 1


def iter_rows(blocks: Iterator[bytes], name: str) -> Iterator[Row]:
    """The rows that are not empty, with their cells stripped. The separator is recognised."""
    lines = _lines(as_utf8(blocks, name))
    sample = list(islice(lines, _SAMPLE_ROWS))
    yield from _rows(chain(sample, lines), _separator(sample))


def split_header(rows: Iterator[Row], name: str) -> tuple[list[str], Iterator[Row]]:
    """The column names below any title, and the rows under them, each as wide as the header."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise ValueError(f"{name} has no rows")
    width = Counter(_used(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    start = next(i for i, (_, cells) in enumerate(sample) if 2 * _used(cells) > width)
    while _is_comment([cells for _, cells in sample[start : start + 3]], width):
        start += 1
    header, body = sample[start][1], sample[start + 1 :]
    if body and all(_used(cells) == len(header) + 1 for _, cells in body):
        header = ["", *header]  # R leaves its row names without a heading.
    header = header[: _used(header)]

    def padded() -> Iterator[Row]:
        for line, cells in chain(body, rows):
            if len(cells) != len(header):
                if _used(cells) > len(header):
                    raise ValueError(
                        f"{name}, line {line}: {_used(cells)} cells under {len(header)} headings"
                    )
                cells = (cells + [""] * len(header))[: len(header)]
            yield line, cells

    return header, padded()


def find_header(text: bytes, name: str) -> tuple[list[str], str, list[Row], int]:
    """The header of a table's text, its separator, the first rows, and the line above those."""
    lines = list(islice(_lines([text]), _SAMPLE_ROWS))
    separator = _separator(lines)
    sample = list(_rows(_shortened(lines), separator))
    header, rows = split_header(iter(sample), name)
    body = list(rows)
    return header, separator, body, sample[-len(body) - 1][0]


def find_column(header: list[str], wanted: str, name: str) -> int:
    """The index of a column that the user named, in any letter case."""
    for spell in (str, str.casefold):
        if spell(wanted) in (headings := list(map(spell, header))):
            return headings.index(spell(wanted))
    shown = ", ".join(header[:12]) + (", ..." if len(header) > 12 else "")
    raise ValueError(f"{name} has no column {wanted!r}; it has {shown}")


def as_utf8(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """A text file as UTF-8, in blocks of whole lines."""
    from charset_normalizer import from_bytes

    head = next(blocks, b"")
    sample = head if len(head) < BLOCK_SIZE else head.rpartition(b"\n")[0]
    matches = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # Text that is valid UTF-8 is UTF-8, however odd its letters look.
    match = next((m for m in matches if "utf_8" in m.could_be_from_charset), matches.best())
    if match is None or "\0" in str(match):
        raise ValueError(f"{name} is not a text file: save a spreadsheet as CSV or TSV")
    texts = codecs.iterdecode(chain([head], blocks), match.encoding, "surrogateescape")
    return whole_lines(text.encode(errors="surrogateescape") for text in texts)


def _lines(texts: Iterable[bytes]) -> Iterator[str]:
    csv.field_size_limit(_MAX_CELL)
    lines = (line.decode(errors="surrogateescape") for text in texts for line in io.BytesIO(text))
    for first in islice(lines, 1):
        yield "\n" if first.startswith("sep=") else first  # Excel's way to name the separator.
    yield from lines


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = list(map(str.strip, row))
        if any(cells):
            yield reader.line_num, cells


def _is_comment(rows: list[list[str]], width: int) -> bool:
    """Whether the first of three rows is a comment. A header, too, may start with ``#``."""
    if len(rows) < 3 or not rows[0][0].startswith("#"):
        return False
    if rows[1][0].startswith("#"):
        return not rows[1][0][1:].isdigit()
    second, third = (any(map(NUMBER.fullmatch, cells)) for cells in rows[1:])
    is_prose = rows[0][0].startswith(("# ", "##"))
    return is_prose and (_used(rows[0]) != width or (third and not second))


def _separator(lines: list[str]) -> str:
    return max(_SEPARATORS, key=partial(_regularity, _shortened(lines)))


def _shortened(lines: list[str]) -> list[str]:
    """Fewer lines, if they are very long."""
    return lines[: max(_WIDE_SAMPLE_ROWS, bisect(list(accumulate(map(len, lines))), _SAMPLE_SIZE))]


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines a separator cuts into the same number of cells, if that is several."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _used(cells: list[str]) -> int:
    """A row's width without its trailing blanks."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)
