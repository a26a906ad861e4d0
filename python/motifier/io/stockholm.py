"""Stockholm alignments, as Pfam and Rfam publish them: each alignment is one class."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from motifier.io.formats import Stream, numbered_lines
from motifier.io.records import Labels, Records, decode, residues
from motifier.io.streams import stem


def parse_stockholm(stream: Stream) -> Iterator[Records]:
    lines = numbered_lines(stream.blocks)
    for number in count(1):
        unnamed = stem(stream.name) + (f"-{number}" if number > 1 else "")
        alignment = _read_alignment(lines, stream.name, unnamed)
        if alignment is None:
            return
        yield alignment


def _read_alignment(lines: Iterator[tuple[int, bytes]], name: str, unnamed: str) -> Records | None:
    """Read through the next ``//``. The label is the accession, else the name, else ``unnamed``."""
    features: dict[bytes, str] = {}
    rows: dict[bytes, list[bytes]] = {}
    starts: dict[bytes, int] = {}
    for number, line in lines:
        if line.startswith(b"#"):
            if line.startswith(b"#=GF") and len(words := line.split(None, 2)) == 3:
                features.setdefault(words[1], decode(words[2].strip()))
            elif rows and b"STOCKHOLM" in line[:12]:
                raise ValueError(f"{name}, line {number}: the alignment before this lacks its '//'")
        elif line.lstrip().startswith(b"//"):
            break
        elif words := line.split(None, 1):
            if len(words) < 2:
                raise ValueError(f"{name}, line {number}: expected a name and then its residues")
            starts.setdefault(words[0], number)
            rows.setdefault(words[0], []).append(words[1])
    else:
        if rows or features:
            raise ValueError(f"{name} is truncated: its last alignment does not end with '//'")
        return None

    label = features.get(b"AC") or features.get(b"ID") or unnamed
    names = {label: features[b"ID"]} if b"ID" in features else {}
    texts = [b"".join(row) for row in rows.values()]
    sequences = residues(texts, name, lambda index, _: list(starts.values())[index])
    return Records(list(map(decode, rows)), sequences, Labels([label] * len(rows), names))
