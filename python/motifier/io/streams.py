"""The bytes of a file or of standard input, decompressed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from contextvars import copy_context
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any, TypeVar

from xopen import xopen

from motifier.base.runtime import thread_count

T = TypeVar("T")

Source = str | os.PathLike[str]
"""A file's path, or ``-`` for standard input."""

# Larger blocks take fewer calls, and smaller ones stay in the cache.
BLOCK_SIZE = 1 << 20
_STDIN = 0


def source_name(source: Source) -> str:
    """What messages call a source."""
    return "standard input" if source == "-" else os.fspath(source)


def uncompressed(name: str) -> Path:
    """A file's path without any suffix of compression."""
    path = Path(name)
    return path.with_suffix("") if path.suffix in (".gz", ".bgz", ".bz2", ".xz", ".zst") else path


def stem(name: str) -> str:
    """A file's name without its folder, its compression suffix and its extension."""
    return uncompressed(name).stem


def read_blocks(source: Source) -> Iterator[bytes]:
    """A source's bytes, decompressed, in blocks of ``BLOCK_SIZE``."""
    # xopen goes by content only if a file has no name, so it is given a descriptor. Nor is it given
    # sys.stdin: Python closes that on its way out, and aborts if another thread is then reading it.
    with (
        nullcontext() if source == "-" else Path(source).open("rb") as named,
        open(named.fileno() if named else _STDIN, "rb", closefd=False) as file,
    ):
        try:
            with xopen(file, "rb", threads=0) as stream:
                while block := stream.read(BLOCK_SIZE):
                    yield block
        except Exception as error:  # Each compression library has its own exception type.
            raise ValueError(f"{source_name(source)} is truncated or damaged: {error}") from None


def read_open_file(file: IO[Any]) -> Iterator[bytes]:
    """`read_blocks` of a file that the caller has opened, as text or as bytes."""
    while block := file.read(BLOCK_SIZE):
        yield block.encode(errors="surrogateescape") if isinstance(block, str) else block


def read_ahead(batches: Iterator[T]) -> Iterator[T]:
    """Read each batch on another thread, while the caller computes with the one before."""
    if thread_count() == 1:
        yield from batches
        return
    outcomes = SimpleQueue[T | BaseException | None]()

    def read_next() -> None:
        try:
            outcomes.put(next(batches, None))
        except BaseException as error:
            outcomes.put(error)

    def start() -> None:
        # An executor's thread would keep the process from ending while it waits on a silent pipe.
        Thread(target=copy_context().run, args=[read_next], daemon=True).start()

    start()
    while (outcome := outcomes.get()) is not None:
        if isinstance(outcome, BaseException):
            raise outcome
        start()
        yield outcome
