"""Bytes in and out: compressed files, standard input, and writing that is all or nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xopen import xopen

Source = str | os.PathLike[str]
"""A file's path, or ``-`` for standard input."""

BLOCK_SIZE = 1 << 20
_STDIN = 0


def source_name(source: Source) -> str:
    """What messages call a source."""
    return "standard input" if source == "-" else os.fspath(source)


def stem(name: str) -> str:
    """A file's name without its folder, its compression suffix and its extension."""
    path = Path(name)
    return (
        Path(path.stem).stem if path.suffix in (".gz", ".bgz", ".bz2", ".xz", ".zst") else path.stem
    )


def read_blocks(source: Source) -> Iterator[bytes]:
    """A source's bytes, decompressed, in blocks of ``BLOCK_SIZE``."""
    # Python closes sys.stdin on its way out, and aborts if another thread is then reading it.
    with open(_STDIN, "rb", closefd=False) if source == "-" else Path(source).open("rb") as file:
        try:
            with xopen(file, "rb", threads=0) as stream:
                while block := stream.read(BLOCK_SIZE):
                    yield block
        except Exception as error:  # Each compression library has its own exception type.
            raise ValueError(f"{source_name(source)} is truncated or damaged: {error}") from None


def check_writable(path: Source) -> None:
    """Fail now, and not after a long computation, if ``path`` cannot be written."""
    folder = Path(path).parent
    if not folder.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if Path(path).exists() else folder, os.W_OK):
        raise ValueError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: Source) -> Iterator[Path]:
    """Give a draft path to write to, which takes the place of ``path`` if the block succeeds."""
    target = Path(path)
    if target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
        yield target
        return
    target = target.resolve()
    draft = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        draft.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
