"""Finds the columns that only number a table's rows.

As a feature, such a column gives away the class wherever the rows were collected class by class.
"""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from motifier.data.table import NamedColumns, is_sparse

MANY_ROWS = 20
"""In fewer rows than this, a column of categories or of counts may well have no two alike."""

# Serial numbers from which rows were dropped still fill this share of their range.
_DENSE = 0.5

# The last word of a heading that always marks ids, and of one that may also count things.
_ID_WORD = re.compile(r"id|no|nr|#|serial|key|barcode|mrn")
_SERIAL_WORD = re.compile(r"num(ber)?|index|idx|row|order|seq|code|record|case|patient|subject|run")
# What is measured in steps of one.
_MEASURE = re.compile(
    r"(?i:age|year|month|week|day|hour|minute|time|dose|position|length|size|count|value)s?"
    r"|[a-hjkmo-z]\d*"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#")


def serial_columns(table: NamedColumns, has_ids: bool) -> list[int]:
    """The columns of distinct whole numbers whose heading or order shows them to be serial.

    Where the table has ids elsewhere, order alone is not enough.
    """
    if len(table) < MANY_ROWS or is_sparse(table.numbers):
        return []
    numeric = [index for index in range(table.shape[1]) if index not in table.nominal]
    suspects = np.flatnonzero(_are_distinct_and_whole(table.numbers[:MANY_ROWS]))
    numbers = table.numbers[:, suspects]
    kept = _are_distinct_and_whole(numbers)
    steps = np.diff(numbers, axis=0)
    are_ordered = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    fill = len(table) / (np.ptp(numbers, axis=0) + 1)

    def is_serial(column: int, is_ordered: bool, filled: float) -> bool:
        heading = table.columns[column]
        words = _WORD.findall(heading) or [""]
        # "NO" alone is a gas.
        if _ID_WORD.fullmatch(words[-1].lower()) and heading != "NO":
            return True
        if _SERIAL_WORD.fullmatch(words[-1].lower()):
            return is_ordered or filled >= _DENSE
        if has_ids or any(map(_MEASURE.fullmatch, words)):
            return False
        is_run = filled == 1
        return (is_run and is_ordered) or (
            not column and (is_run or (is_ordered and filled >= _DENSE))
        )

    found = zip(
        np.take(numeric, suspects[kept]).tolist(), are_ordered[kept], fill[kept], strict=True
    )
    serial = [column for column, *order in found if is_serial(column, *order)]
    return serial if len(serial) < table.shape[1] else []


def _are_distinct_and_whole(numbers: NDArray[np.float64]) -> NDArray[np.bool_]:
    are_whole = (numbers == np.abs(numbers.round())).all(axis=0)
    return np.asarray(are_whole & np.diff(np.sort(numbers, axis=0), axis=0).all(axis=0))
