"""QIIME 2's metadata: a TSV file with comments, types, and words for missing values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from motifier._core.table import split_rows

_ID = rb"(?i:(?:sample|feature)[ -]?id)|#(?:Sample|OTU) ?ID|sample_name"
_DIRECTIVE = re.compile(rb"#q2:(?:types|missing)\b")
# Without a directive, a header must start as only QIIME's do.
_HEADER = re.compile(rb'(?:#.*\n| *\n)*?(?="?(?:%b)"? *\t)' % _ID)
# "#12" is more likely an id, though QIIME allows none such.
_COMMENT = re.compile(rb'^(?:"?#(?!\d)|.*#q2:).*', re.MULTILINE)
_INSDC_TERM = r"missing(?::.*)?|not (?:applicable|collected|provided)|restricted access"
_ROW_WITH_TERM = re.compile(rf"^.*(?:{_INSDC_TERM}).*".encode(), re.MULTILINE)


def read_directives(blocks: Iterator[bytes]) -> tuple[Iterator[bytes], set[int]]:
    """Blocks of whole lines, and the columns that they declare to be categorical.

    If they are metadata, comments and missing values become blank. Every line keeps its number.
    """
    head = next(blocks, b"")
    if (start := _header_start(head)) is None:
        return chain([head], blocks), set()
    # A spreadsheet may have saved it with commas or semicolons.
    end = head.index(b"\n", start)
    separator = max("\t;,", key=lambda mark: head.count(mark.encode(), start, end))

    def cells_of(row: bytes) -> list[str]:
        try:
            [(_, cells)] = split_rows(row + b"\n", 0, 1, ord(separator), 1)
        except ValueError:  # A quoted cell goes on in the next line.
            return []
        return cells

    def declared(directive: bytes, value: str) -> set[int]:
        row = re.search(rb"(?m)^.*%b.*" % directive, head)
        cells = cells_of(row[0]) if row else []
        return {column for column, cell in enumerate(cells) if cell.casefold() == value}

    columns = declared(b"#q2:missing", "insdc:missing")

    def blanked(row: re.Match[bytes]) -> bytes:
        cells = (
            "" if column in columns and re.fullmatch(_INSDC_TERM, cell.strip()) else cell
            for column, cell in enumerate(cells_of(row[0]))
        )
        quoted = separator.join('"{}"'.format(cell.replace('"', '""')) for cell in cells)
        return quoted.encode(errors="surrogateescape") or row[0]

    def plain(rows: bytes) -> bytes:
        rows = _COMMENT.sub(b"", rows) if b"#" in rows else rows
        return _ROW_WITH_TERM.sub(blanked, rows) if columns else rows

    first = plain(head[:start]) + head[start:end] + plain(head[end:])
    return chain([first], map(plain, blocks)), declared(b"#q2:types", "categorical")


def _header_start(head: bytes) -> int | None:
    """Where the header of metadata starts: on the last line of text above any directive."""
    if directive := _DIRECTIVE.search(head):
        above = head[: head.rfind(b"\n", 0, directive.start()) + 1].rstrip(b"\n\t ,;")
        return above.rfind(b"\n") + 1 if above else None
    return header.end() if (header := _HEADER.match(head)) else None
