"""QIIME 2's metadata: a TSV file with comments among its rows, and words for missing values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

_ID = rb"(?i:(?:sample|feature)[ -]?id)|#(?:Sample|OTU) ?ID|sample_name"
# A table whose first heading is merely "id" needs a directive to pass for one.
_HEADER = re.compile(
    rb"(?:#.*\n|\s*\n)*?((?:(?:%b)\t.*|(?i:id)\t.*(?=\n\s*#q2:))\n(?:\s*#q2:.*\n)*)" % _ID
)
# "#12" is more likely an id, though QIIME allows none such.
_COMMENT = re.compile(rb'^"?#(?!\d).*', re.MULTILINE)
_INSDC_TERM = re.compile(
    rb"missing(?::.*)?|not (?:applicable|collected|provided)|restricted access"
)


def without_directives(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks of whole lines. If they are metadata, comments and missing values become blank.

    Every line keeps its number.
    """
    head = next(blocks, b"")
    if not (header := _HEADER.match(head)):
        yield from chain([head], blocks)
        return
    headings, *directives = header[1].splitlines()
    schemes = next((row for row in directives if row.startswith(b"#q2:missing")), b"")
    columns = [i for i, cell in enumerate(schemes.split(b"\t")) if cell.strip() == b"INSDC:missing"]

    def blanked(row: bytes) -> bytes:
        cells = row.split(b"\t")
        for column in columns:
            if column < len(cells) and _INSDC_TERM.fullmatch(cells[column].strip(b' "')):
                cells[column] = b""
        return b"\t".join(cells)

    def plain(rows: bytes) -> bytes:
        rows = _COMMENT.sub(b"", rows) if b"#" in rows else rows
        return b"\n".join(map(blanked, rows.split(b"\n"))) if columns else rows

    above = b"\n" * head.count(b"\n", 0, header.start(1))
    yield above + headings + plain(head[header.start(1) + len(headings) :])
    yield from map(plain, blocks)
