"""FASTQ, on four lines or wrapped. Qualities are only checked for their length."""

from __future__ import annotations

from collections.abc import Iterator

from motifier.io.formats import Stream, numbered_lines
from motifier.io.records import Records, from_headers, residues
from motifier.io.streams import BLOCK_SIZE


def parse_fastq(stream: Stream) -> Iterator[Records]:
    starts: list[int] = []
    headers: list[bytes] = []
    bodies: list[bytes] = []

    def batch() -> Records:
        return from_headers(headers, residues(bodies, stream.name, lambda i, _: starts[i] + 1))

    size, lines = 0, numbered_lines(stream.blocks)
    for start, header in lines:
        if not header.strip():
            continue
        if not header.startswith(b"@"):
            raise ValueError(f"{stream.name}, line {start}: a FASTQ record must start with '@'")
        body = _read_body(lines)
        if body is None:
            raise ValueError(f"{stream.name}, line {start}: this record needs one quality per base")
        starts.append(start)
        headers.append(header[1:])
        bodies.append(body)
        size += len(header) + len(body)
        if size >= BLOCK_SIZE:
            yield batch()
            size, starts, headers, bodies = 0, [], [], []
    if headers:
        yield batch()


def _read_body(lines: Iterator[tuple[int, bytes]]) -> bytes | None:
    """Read on to the end of a record, and return its bases if the qualities match them."""
    parts = []
    for _, line in lines:
        if line.startswith(b"+"):
            break
        parts.append(line.strip())
    else:
        return None
    body = b"".join(parts)
    missing = len(body)
    while missing > 0 and (numbered := next(lines, None)):
        missing -= len(numbered[1].strip())
    return None if missing else body
