"""Tells an input's format from its first bytes, so that pipes and odd file names work."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from motifier.io.streams import Source, read_blocks, source_name

Format = Literal["empty", "fasta", "fastq", "stockholm", "arff", "delimited"]

_SIGNATURES: dict[Format, bytes] = {
    "empty": rb"\s*\Z",
    "stockholm": rb"\s*#\s*STOCKHOLM",
    "fasta": rb"\s*(?:[;#][^\r\n]*[\r\n]\s*+)*+>",
    "arff": rb"\s*(?:%[^\r\n]*[\r\n]\s*+)*+@(?:relation|attribute)\s",
    "fastq": rb"\s*@",
}


@dataclass(frozen=True)
class Stream:
    """An open input, to be read once. ``blocks`` starts with ``head``, its first block."""

    name: str
    format: Format
    head: bytes
    blocks: Iterator[bytes]


def open_stream(source: Source | Stream) -> Stream:
    """Open a file or standard input, compressed or not, and recognise its format."""
    if isinstance(source, Stream):
        return source
    name, blocks = source_name(source), read_blocks(source)
    head = next(blocks, b"")
    if re.match(rb"(\xff\xfe|\xfe\xff\0)(>|# ?\0.?\0?S\0T\0O|@)", head):
        raise ValueError(f"{name} is saved as UTF-16: save it as UTF-8 or plain text")
    text = head.removeprefix(BOM_UTF8)
    formats = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, text, re.I))
    return Stream(name, next(formats, "delimited"), head, chain([head], blocks))


def whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Recut blocks at line ends, which all become ``\\n``, and drop byte-order marks."""
    pending: list[bytes] = []
    for block in chain(blocks, [None]):
        if block is None:
            text = b"".join(pending)
        else:
            # A final \r stays pending: its \n may come with the next block.
            cut = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            if not cut:
                pending.append(block)
                continue
            text, pending = b"".join([*pending, block[:cut]]), [block[cut:]]
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not text.isascii():
            text = text.replace(BOM_UTF8, b"")
        if text:
            yield text if text.endswith(b"\n") else text + b"\n"


def numbered_lines(blocks: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line without its end, numbered from 1."""
    return enumerate(chain.from_iterable(text.splitlines() for text in whole_lines(blocks)), 1)
