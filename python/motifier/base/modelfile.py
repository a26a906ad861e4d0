"""The model file: arrays and one JSON description in a safetensors container.

A saved object is a dataclass listed in ``registry.SAVED_KINDS``. Its fields hold JSON values,
NumPy arrays and other saved objects, so loading runs no code from the file. The fields' names are
part of the format: a new field needs a default, and any other change needs a new ``VERSION`` with
a migration, such as `Saved.from_format_1`. Loading checks each field against its annotation.
Arrays are memory-mapped, and read-only. The description is an array too, since it holds every
label and the container's header is limited to 100 MB. In format 1 it stood in the header.
"""

from __future__ import annotations

import json
import mmap
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_type_hints
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save, save_file
from xxhash import xxh3_64, xxh3_64_digest

from motifier.base.annotations import conforms_to
from motifier.base.atomic import replacing
from motifier.base.registry import LIBRARY_READER, SAVED_KINDS
from motifier.base.runtime import thread_count

VERSION = 3

Arrays = dict[str, NDArray[Any]]

# A larger array counts by the digests of parts of this size, which threads share.
_HASHED_AT_ONCE = 1 << 22

_KEY = "motifier"
_DESCRIPTION = "description"
_KINDS = {path: kind for kind, path in SAVED_KINDS.items()}

_mapped = WeakValueDictionary[tuple[int, int, int], "Saved"]()
"""The objects whose arrays are views of a file, by the file's device and inode and their own id."""


class Saved:
    """Base of the dataclasses that go into a model file.

    Anything derived from the fields, such as an object of the Rust core, belongs in a
    ``cached_property``: it is neither saved nor pickled.
    """

    @classmethod
    def from_format_1(cls, old: dict[str, Any]) -> dict[str, Any]:
        """The constructor's arguments, from the fields that a file of format 1 holds.

        Saved objects among them are already migrated. An array that is passed on stays mapped.
        """
        return old

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


def write(saved: Saved, path: str | os.PathLike[str]) -> None:
    """Write a model file. If that fails, a previous file at ``path`` stays whole."""
    _unmap(Path(path))
    arrays, metadata = _contents(saved)
    with replacing(path) as draft:
        try:
            if draft.is_file():
                save_file(arrays, draft, metadata)
            else:  # save_file renames a new file over its target, which would destroy a device.
                draft.write_bytes(save(arrays, metadata))
        except SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from None


def read(path: str | os.PathLike[str]) -> Any:
    """Open a model file or a profile library, or say if it is foreign, damaged or too new."""
    if not is_model(Path(path)):
        return resolve_name(LIBRARY_READER)([path])
    with Path(path).open("rb") as file:
        try:
            safe_open(path, framework="numpy")  # Checks the container's layout.
        except SafetensorError as error:
            raise ValueError(f"{path} is a damaged model file: {error}") from None
        if sys.platform == "win32":  # There no process could replace a file that this one maps.
            return from_bytes(Path(path).read_bytes(), os.fspath(path))
        saved = from_bytes(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), os.fspath(path))
        status = os.fstat(file.fileno())
    _mapped.update({(status.st_dev, status.st_ino, id(part)): part for part in _parts(saved)})
    return saved


def is_model(path: Path) -> bool:
    """Whether a file begins as a model file does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'"{_KEY}":'.encode() in file.read(64)


def _unmap(path: Path) -> None:
    """Move the objects that were read from a file into memory, so that it can be replaced.

    Windows' file systems refuse to replace a mapped file, also where they are mounted elsewhere.
    """
    if not path.is_file():
        return
    status = path.stat()
    keys = [key for key in list(_mapped) if key[:2] == (status.st_dev, status.st_ino)]
    parts = {key[2]: part for key in keys if (part := _mapped.pop(key, None)) is not None}
    for part in parts.values():
        # Each stays the object that it is, and loses what it had derived from its arrays.
        part.__dict__ = deepcopy(part.__getstate__(), dict(parts))


def _parts(value: Any) -> Iterator[Saved]:
    """The saved objects within a value, itself included."""
    if isinstance(value, Saved):
        yield value
        value = list(value.__getstate__().values())
    for item in value if isinstance(value, list) else ():
        if isinstance(item, Saved | list):
            yield from _parts(item)


def to_bytes(saved: Saved) -> bytes:
    """What `write` would put in a file."""
    return save(*_contents(saved))


def from_bytes(file: bytes | mmap.mmap, name: str) -> Any:
    """The object in a model file's bytes, of which its arrays are views. Errors give ``name``."""
    try:
        metadata, arrays = _views(file)
        version, checksum, text = metadata[_KEY].split(" ", 2)
        if int(version) > VERSION:
            raise NotImplementedError(f"it has format {version}, and this one reads {VERSION}")
        if checksum != _checksum(text, arrays, int(version)):
            raise ValueError("its checksum does not match")
        description = text if int(version) == 1 else arrays[text].tobytes()
        return _rebuild(json.loads(description), arrays, int(version))
    except NotImplementedError as error:
        raise ValueError(f"{name} is from a newer motifier ({error}): upgrade to open it") from None
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{name} is a damaged model file: {error}") from None


def _contents(saved: Saved) -> tuple[Arrays, dict[str, str]]:
    arrays: Arrays = {}
    arrays[_DESCRIPTION] = np.frombuffer(json.dumps(_flatten(saved, arrays)).encode(), np.uint8)
    # One key, because safetensors writes several in no fixed order.
    return arrays, {_KEY: f"{VERSION} {_checksum(_DESCRIPTION, arrays)} {_DESCRIPTION}"}


def _views(file: bytes | mmap.mmap) -> tuple[dict[str, str], Arrays]:
    """A container's metadata, and views of its arrays. The library's loader would copy them."""
    start = 8 + int.from_bytes(file[:8], "little")
    layout = json.loads(file[8:start])
    metadata, arrays = layout.pop("__metadata__"), {}
    for name, entry in layout.items():
        code = entry["dtype"]
        dtype = "?" if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}"
        first, last = (start + offset for offset in entry["data_offsets"])
        arrays[name] = np.frombuffer(memoryview(file)[first:last], dtype).reshape(entry["shape"])
    return metadata, arrays


def _checksum(text: str, arrays: Arrays, version: int = VERSION) -> str:
    digest = xxh3_64(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        data = array.reshape(-1).view(np.uint8).data
        if version == 1 or len(data) <= _HASHED_AT_ONCE:
            digest.update(data)
            continue
        parts = [data[i : i + _HASHED_AT_ONCE] for i in range(0, len(data), _HASHED_AT_ONCE)]
        with ThreadPoolExecutor(thread_count()) as pool:
            digest.update(b"".join(pool.map(xxh3_64_digest, parts)))
    return digest.hexdigest()


def _flatten(value: Any, arrays: Arrays) -> Any:
    """The JSON form of a value. Numeric arrays move to ``arrays``; every dict is tagged."""
    if isinstance(value, Saved):
        kind = _KINDS.get(f"{type(value).__module__}:{type(value).__name__}")
        if kind is None:
            raise ValueError("a model with parts from another library cannot be saved: pickle it")
        state = value.__getstate__()
        return {"kind": kind, "fields": {name: _flatten(state[name], arrays) for name in state}}
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return {"objects": _flatten(value.tolist(), arrays)}
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value)
        return {"array": name}
    if isinstance(value, dict):
        return {"items": _flatten(list(value.items()), arrays)}
    if isinstance(value, list | tuple):
        return [_flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(value: Any, arrays: Arrays, version: int) -> Any:
    match value:
        case list():
            return [_rebuild(item, arrays, version) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"objects": items}:
            return np.array(items, dtype=object)
        case {"items": items}:
            return dict(_rebuild(items, arrays, version))
        case {"kind": kind, "fields": state}:
            if kind not in SAVED_KINDS:
                raise NotImplementedError(f"it holds a model of kind {kind!r}")
            cls = resolve_name(SAVED_KINDS[kind])
            values = {name: _rebuild(state[name], arrays, version) for name in state}
            if version == 1:
                values = cls.from_format_1(values)
            if unknown := set(values) - {field.name for field in fields(cls)}:
                raise NotImplementedError(f"its {kind} model has the field {min(unknown)!r}")
            hints = get_type_hints(cls)
            for name, item in values.items():
                if not conforms_to(hints[name])(item):
                    raise ValueError(f"the field {name!r} of its {kind} model is malformed")
            return cls(**values)
    return value
