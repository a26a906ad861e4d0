"""Takes sequences out of whatever a caller holds them in, with the caller's ids."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from motifier.data.batch import Texts
from motifier.data.records import Records, decode
from motifier.data.table import as_pandas, has_columns, is_frame, is_sparse
from motifier.io.headings import ID, SEQUENCE, listed, usual_column
from motifier.io.sequences.reader import read_sequences

# A full stop is also a gap, so these tell a mistyped file's name from an aligned sequence.
_SUFFIX = re.compile(
    r"\w\.(f(a|aa|as|asta|astq|fn|na|q|rn|sa)|[am]fa|a[23]m|aln|cds|pep|seq|st[ko]|[ct]sv|txt"
    r"|b?gz|bz2|xz|zst)$",
    re.IGNORECASE,
)
_ANY_SUFFIX = re.compile(r"\w\.\w+$")
_SUFFIX_LENGTH = 12
_MAX_PATH_LENGTH = 4096


def as_texts(X: Any) -> Texts:
    """The sequences in any of the containers of docs/sequences.md, or in files.

    Examples
    --------
    >>> texts = as_texts({"a": "MKV", "b": b"GHW"})
    >>> texts, texts.ids
    (['MKV', 'GHW'], ['a', 'b'])
    """
    if isinstance(X, Texts):
        return X
    if isinstance(X, Records):
        return _of_records(X)
    if isinstance(X, str | bytes) and not _is_file(X):
        raise TypeError("expected a list of sequences, not one string: wrap it in a list")
    ids, items = _unpacked(X)
    if ids is None and items and all(map(_is_file, items)):
        return _of_records(read_sequences(list(map(os.fsdecode, items))))
    if items and isinstance(items[0], Records):  # The batches of iter_sequences.
        ids = [name for records in items for name in records.ids]
        return Texts((text for records in items for text in records.sequences), ids)
    texts = [item if isinstance(item, str) else _text_of(item) for item in items]
    dotted = [text for text in texts if "." in text and _ANY_SUFFIX.search(text[-_SUFFIX_LENGTH:])]
    if name := next(filter(_is_file, [*texts[:1], *dotted]), None):
        raise ValueError(f"{name!r} names a file: give only files, in a list, or only sequences")
    return Texts(texts, _ids_of(items) if ids is None else ids)


def one_text(record: Any) -> Texts:
    """`as_texts` of one sequence, one record or a file of one."""
    texts = as_texts([record] if isinstance(record, str | bytes) else record)
    if len(texts) != 1:
        raise ValueError(f"expected one sequence; got {len(texts)}")
    return texts


def training_texts(X: Any, y: Any) -> tuple[Texts, Any]:
    """`as_texts`, and labels in the same order if they are a mapping from the ids."""
    texts = as_texts(X)
    if isinstance(y, Mapping) and texts.ids is not None:
        return texts, [y.get(name) for name in texts.ids]
    return texts, y


def are_sequences(X: Any) -> bool:
    """Whether records are sequences, and not the rows of a table."""
    if isinstance(X, Records | Iterator | os.PathLike) or _is_sequence(X):
        return True
    if is_sparse(X) or getattr(X, "ndim", 1) != 1 or has_columns(X) or not isinstance(X, Iterable):
        return False
    first: Any = next(iter(X.values() if isinstance(X, Mapping) else X), None)
    first = first.as_py() if hasattr(first, "as_py") else first  # Arrow wraps each item.
    return isinstance(first, Records | os.PathLike) or _is_sequence(first)


def _of_records(records: Records) -> Texts:
    texts = Texts(records.sequences, records.ids)
    if isinstance(records.sequences, Texts):
        texts.alphabet = records.sequences.alphabet
    return texts


def _unpacked(X: Any) -> tuple[Any, list[Any]]:
    """A container's own index or keys, if it has any, and its items."""
    if isinstance(X, os.PathLike) or _is_sequence(X):
        return None, [X]
    if isinstance(X, Mapping):
        return list(X), list(X.values())
    if has_columns(X):
        return _columns_of(X)
    if getattr(X, "ndim", 1) != 1:
        if X.shape[1:] != (1,):
            raise ValueError(f"expected one column of sequences; got the shape {X.shape}")
        X = X[:, 0]
    to_list = getattr(X, "to_pylist", None) or getattr(X, "tolist", None)
    return X.index if is_frame(X) else None, to_list() if to_list else list(X)


def _columns_of(X: Any) -> tuple[Any, list[Any]]:
    """A data frame's index or, in a library that has none, its ids; and its sequences."""
    frame = as_pandas(X)
    headings = list(map(str, frame.columns))
    column = 0 if len(headings) == 1 else usual_column(headings, SEQUENCE)
    if column is None:
        raise ValueError(
            f"expected one column of sequences, or one named 'sequence'; got {listed(headings)}"
        )
    sequences, ids = frame.iloc[:, column].tolist(), usual_column(headings, ID)
    if is_frame(X):
        return X.index, sequences
    return None if ids in (None, column) else frame.iloc[:, ids].tolist(), sequences


def _is_file(item: Any) -> bool:
    """Whether an item names a file. It is an error to name one that is not there."""
    if not isinstance(item, str | bytes):
        return isinstance(item, os.PathLike)
    if len(item) > _MAX_PATH_LENGTH:
        return False
    # Path.exists would raise for a sequence that is too long for a name.
    if os.path.exists(name := os.fsdecode(item)):  # noqa: PTH110
        return True
    if _SUFFIX.search(name):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return False


def _is_sequence(item: Any) -> bool:
    """Whether this is one sequence, as text or as the record of another library."""
    if is_frame(item) or has_columns(item):  # Their columns are attributes.
        return False
    marks = ("upper", "seq", "sequence", "__bytes__")
    return any(hasattr(item, mark) for mark in marks)


def _text_of(item: Any) -> str:
    """The residues of bytes, or of a record of Biopython, pyhmmer or the like."""
    if hasattr(item, "textize"):  # pyhmmer's digital sequences hold codes.
        item = item.textize()
    residues = getattr(item, "seq", getattr(item, "sequence", item))
    if isinstance(residues, str):
        return residues
    if not isinstance(residues, bytes | bytearray) and not hasattr(residues, "__bytes__"):
        raise TypeError(f"a sequence must be a string; got {residues!r:.60}")
    return decode(bytes(residues))


def _ids_of(items: list[Any]) -> list[Any] | None:
    """The ids that records carry themselves."""
    field = next((name for name in ("id", "name") if items and hasattr(items[0], name)), None)
    if field is None:
        return None
    ids = (getattr(item, field, None) for item in items)
    return [decode(name) if isinstance(name, bytes) else name for name in ids]
