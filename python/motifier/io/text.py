"""Turns blocks of bytes into blocks of whole lines, and those into batches."""

from __future__ import annotations

import codecs
import io
import math
from collections.abc import Iterable, Iterator
from itertools import chain

from motifier.io.streams import BLOCK_SIZE

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Recut blocks at line ends, which all become ``\\n``, and drop byte-order marks."""
    pending: list[bytes | memoryview] = []
    for block in blocks:
        # A final \r stays pending: its \n may come with the next block.
        feed = block.rfind(b"\n")
        if cut := max(feed, block.rfind(b"\r", feed + 1, -1)) + 1:
            yield _with_plain_ends(b"".join([*pending, memoryview(block)[:cut]]))
            pending.clear()
        pending.append(block[cut:])
    if rest := b"".join(pending):
        yield _with_plain_ends(rest + b"\n")


def _with_plain_ends(text: bytes) -> bytes:
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Files that were joined have a mark each.
    return text.replace(codecs.BOM_UTF8, b"") if codecs.BOM_UTF8[:1] in text else text


def as_utf8(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """A table's text as UTF-8, in blocks of whole lines."""
    from charset_normalizer import from_bytes

    head = next(blocks, b"")
    # Odd letters are no reason to pass over an encoding: the first that is valid is taken.
    matches = from_bytes(complete_lines(head), threshold=math.inf, cp_isolation=_ENCODINGS)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise ValueError(f"{name} is not a text file in a known encoding: save it as UTF-8")
    texts = codecs.iterdecode(chain([head], blocks), match.encoding, "surrogateescape")
    return whole_lines(text.encode(errors="surrogateescape") for text in texts)


def complete_lines(head: bytes) -> bytes:
    """A file's first block without its last line, if that may go on in the next block."""
    if len(head) < BLOCK_SIZE:
        return head
    # An even length is whole letters in UTF-16 too.
    return head[: (max(head.rfind(b"\n"), head.rfind(b"\r")) + 1) & ~1]


def joined(blocks: Iterable[bytes], size: float) -> Iterator[bytes]:
    """Blocks, joined until they hold ``size`` bytes. There is at least one batch."""
    if size == math.inf:  # A list of the blocks would double the memory.
        whole = io.BytesIO()
        whole.writelines(blocks)
        yield whole.getvalue()
        return
    batch: list[bytes] = []
    for block in blocks:
        if sum(map(len, batch)) >= size:
            yield b"".join(batch)
            batch.clear()
        batch.append(block)
    yield b"".join(batch)
