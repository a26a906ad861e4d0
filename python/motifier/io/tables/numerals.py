"""How a table writes its numbers, and which of its text was meant as numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from motifier.io.delimited import NUMBER, Layout

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_POINTED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
# The result of a calculation that went wrong.
_FAILED_NUMBER = re.compile(r"[-+]?inf(inity)?|#(div/0!|value!|ref!|num!|name\?|#+)", re.IGNORECASE)
# Grouped digits, a percentage, a bound or a sum of money: meant as a number, but not plainly one.
_DRESSED_NUMBER = re.compile(r"[-+(<>$€£ ]*\d+([,' \xa0\u202f]\d+|\.\d{3}(?=,))*(\.\d+)?[ %)$€£]*")
# With this many different numbers, a column that is mostly numbers is not a list of categories.
_MANY_NUMBERS = 10


def has_decimal_commas(layout: Layout, name: str, further: Iterable[str] = ()) -> bool:
    """Whether commas in numbers are decimal. ``1,234`` alone says so only among semicolons.

    The first rows tell, with any ``further`` cells. ``1.234`` among decimal commas is refused,
    unless other cells show the points to be decimal.
    """
    with_comma = (cell for _, row in layout.sample for cell in row if "," in cell)
    are_decimal = not all(
        map(_THOUSANDS.fullmatch, filter(NUMBER.fullmatch, chain(with_comma, further)))
    )
    if not are_decimal and layout.separator != ord(";"):
        return False
    # The first and last columns may be ids and labels, such as EC numbers.
    pointed = [(line, cell) for line, row in layout.sample for cell in row[1:-1] if "." in cell]
    numbers = [(line, cell) for line, cell in pointed if NUMBER.fullmatch(cell)]
    if are_decimal and numbers and all(_POINTED_THOUSANDS.fullmatch(cell) for _, cell in numbers):
        line, cell = numbers[0]
        raise ValueError(
            f"{name}, line {line}: {cell!r} is ambiguous among decimal commas: "
            "save the numbers without thousands separators"
        )
    return are_decimal or not pointed


def look_like_numbers(words: list[str], distinct: int) -> bool:
    """Whether the words among a column's ``distinct`` texts were all meant as numbers."""
    if all(map(_FAILED_NUMBER.fullmatch, words)) or all(map(_THOUSANDS.fullmatch, words)):
        return True
    return distinct >= _MANY_NUMBERS and all(map(_DRESSED_NUMBER.fullmatch, words))


def are_measured(numbers: NDArray[np.float64]) -> bool:
    """Whether numbers are too varied to be the codes of categories, or grades such as 1.5."""
    distinct = np.unique(numbers)
    return len(distinct) >= _MANY_NUMBERS or len(np.flatnonzero(distinct % 0.5)) > 2
