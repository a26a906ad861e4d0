"""Lets the settings of a parameter search share the mining that they have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from motifier._core.patterns import Sequences

T = TypeVar("T")

_results: ContextVar[dict[bytes, Any] | None] = ContextVar("results", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Within a block, `once` keeps its results."""
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def once(mine: Callable[[], T], settings: object, batch: Sequences, codes: NDArray[np.uint32]) -> T:
    """``mine()``, or its earlier result for the same data and ``settings``, as ``repr`` has them.

    The result is shared, so the caller must not change it.
    """
    results = _results.get()
    if results is None:
        return mine()
    digest = xxh3_128("\n".join([repr(settings), batch.alphabet, *batch.texts()]).encode())
    digest.update(codes.tobytes())
    if (key := digest.digest()) not in results:
        results[key] = mine()
    result: T = results[key]
    return result
