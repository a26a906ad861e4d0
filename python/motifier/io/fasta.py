"""FASTA, parsed a block of records at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator

from motifier.io.formats import Stream, whole_lines
from motifier.io.records import Records, from_headers, residues

_COMMENT = re.compile(rb"(?<=\n)[;#].*")
_INDENT = re.compile(rb"\n[ \t]+>")


def parse_fasta(stream: Stream) -> Iterator[Records]:
    line, pending = 0, [b"\n"]
    for text in whole_lines(stream.blocks):
        before, start, rest = (b"\n" + text).rpartition(b"\n>")
        if not start:
            pending.append(text)
            continue
        complete = b"".join([*pending, before[1:]])
        yield from _parse(complete, stream.name, line)
        line += complete.count(b"\n") + bool(before) - 1
        pending = [start, rest]
    yield from _parse(b"".join(pending), stream.name, line)


def _parse(text: bytes, name: str, line: int) -> Iterator[Records]:
    """Parse whole records. ``text`` starts with the end of line number ``line``."""
    if b";" in text or b"#" in text:
        text = _COMMENT.sub(b"", text)
    preamble, *records = _INDENT.sub(b"\n>", text).split(b"\n>")
    parts = [record.partition(b"\n") for record in records]
    bodies = [part[2] for part in parts]

    def line_of(index: int, offset: int) -> int:
        earlier = b"\n".join([preamble, *records[:index], b"", bodies[index][:offset]])
        return line + earlier.count(b"\n")

    if records:
        yield from_headers([part[0] for part in parts], residues(bodies, name, line_of))
