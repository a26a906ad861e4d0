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

# Serial numbers from which rows were dropped still fill this share of their range, and those of
# patients who came twice are still this share of the rows.
_DENSE = 0.5

# The last word of a heading that always marks ids, and of one that may also count things.
_ID_WORDS = ("id", "no", "nr", "#", "serial", "key", "barcode", "mrn")
_SERIAL_WORDS = (
    *("number", "num", "index", "idx", "row", "order", "seq", "code", "record", "case"),
    *("patient", "subject", "run"),
)
# What is measured in steps of one.
_MEASURE = re.compile(
    r"(?i:age|year|month|week|day|hour|minute|time|dose|position|length|size|count|value)s?"
    r"|[a-hjkmo-z]\d*"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#")


def serial_columns(table: NamedColumns, has_ids: bool) -> list[int]:
    """The columns of whole numbers whose heading or order shows them to be serial.

    Where the table has ids elsewhere, order alone is not enough.
    """
    if len(table) < MANY_ROWS or is_sparse(table.numbers):
        return []
    numeric = (index for index in range(table.shape[1]) if index not in table.nominal)
    may_count = (abs(np.diff(table.numbers[:MANY_ROWS], axis=0)) == 1).all(axis=0).tolist()
    endings = (*_ID_WORDS, *_SERIAL_WORDS)
    serial = [
        column
        for place, column in enumerate(numeric)
        if (not column or may_count[place] or table.columns[column].lower().endswith(endings))
        and _is_serial(table.numbers[:, place], table.columns[column], not column, has_ids)
    ]
    return serial if len(serial) < table.shape[1] else []


def _is_serial(cells: NDArray[np.float64], heading: str, is_first: bool, has_ids: bool) -> bool:
    words = _WORD.findall(heading) or [""]
    # "NO" alone is a gas.
    names_ids = words[-1].lower() in _ID_WORDS and heading != "NO"
    if not names_ids and len(np.unique(cells[:MANY_ROWS], equal_nan=False)) < MANY_ROWS:
        return False  # Which saves sorting most first columns.
    numbers = cells[~np.isnan(cells)]
    distinct = np.unique(numbers)
    if len(distinct) < _DENSE * len(cells) or (distinct != abs(distinct.round())).any():
        return False
    if names_ids or len(distinct) < len(numbers):
        return names_ids
    is_ordered = any(np.array_equal(numbers, order) for order in (distinct, distinct[::-1]))
    filled = float(len(distinct) / (distinct[-1] - distinct[0] + 1))
    if words[-1].lower() in _SERIAL_WORDS:
        return is_ordered or filled >= _DENSE
    if has_ids or any(map(_MEASURE.fullmatch, words)):
        return False
    if is_first:
        return filled == 1 or (is_ordered and filled >= _DENSE)
    return is_ordered and filled == 1
