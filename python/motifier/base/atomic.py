"""Writing a file whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from motifier.base.signals import ending_cleanly


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, and not after a long computation, if ``path`` cannot be written."""
    folder = Path(path).parent
    if not folder.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if Path(path).exists() else folder, os.W_OK):
        raise ValueError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft path to write to, which takes the place of ``path`` if the block succeeds."""
    target = Path(path)
    if target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
        yield target
        return
    target = target.resolve()
    draft = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    with ending_cleanly():
        try:
            _create(draft, path)
            mode = (target if target.exists() else draft).stat().st_mode
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.chmod(mode)
            draft.replace(target)
        finally:
            with suppress(OSError):  # It is in place, or could not be made.
                draft.unlink()


def _create(draft: Path, path: str | os.PathLike[str]) -> None:
    """Create a draft, or fail in the name of the ``path`` that it is for."""
    try:
        draft.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
