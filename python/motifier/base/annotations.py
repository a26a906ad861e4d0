"""Tests the values read from a model file against the annotations of their fields."""

from __future__ import annotations

from collections.abc import Callable
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

Test = Callable[[Any], bool]

_SCALARS: dict[Any, Test] = {
    Any: lambda _: True,
    int: lambda value: isinstance(value, int) and 0 <= value < 2**63,
    float: lambda value: (
        isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)
    ),
}


def conforms_to(hint: Any) -> Test:
    """The test for an annotation. An ``int`` is a count or an index, and a tuple may be a list.

    Examples
    --------
    >>> list(map(conforms_to(tuple[int, int] | None), [[0, 2], None, [0], [0, -1]]))
    [True, True, False, False]
    """
    origin, members = get_origin(hint), get_args(hint)
    if origin is None:
        return _SCALARS.get(hint, lambda value: isinstance(value, hint))
    if origin is Literal:
        return lambda value: isinstance(value, str) and value in members
    if origin not in (Union, UnionType, list, tuple, dict):
        return _array_of(members[-1])
    tests = list(map(conforms_to, members))
    if origin is list:
        return lambda value: isinstance(value, list) and all(map(tests[0], value))
    if origin is tuple:
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(item) for test, item in zip(tests, value, strict=True))
        )
    if origin is dict:
        return lambda value: (
            isinstance(value, dict)
            and all(map(tests[0], value))
            and all(map(tests[1], value.values()))
        )
    return lambda value: any(test(value) for test in tests)


def _array_of(dtype: Any) -> Test:
    # Depending on NumPy's release, NDArray[T] ends in dtype[T] or in T itself.
    [scalar] = get_args(dtype) or [dtype]
    wanted = np.generic if scalar is Any else scalar
    return lambda value: isinstance(value, np.ndarray) and np.issubdtype(value.dtype, wanted)
