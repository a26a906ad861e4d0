"""Turns the labels that users pass to ``fit`` into class numbers."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Targets:
    """The training examples that a list of labels stands for.

    Attributes
    ----------
    classes : ndarray, shape (n_classes,)
        The distinct labels, sorted.
    rows : ndarray of int, shape (n_examples,)
        The record behind each example. An unlabelled record has none.
    codes : ndarray of uint32, shape (n_examples,)
        Each example's class.
    """

    classes: NDArray[Any]
    rows: NDArray[np.intp]
    codes: NDArray[np.uint32]


def encode_labels(labels: Any, records: int) -> Targets:
    """Number the classes, leaving out the records whose label is missing or blank.

    Examples
    --------
    >>> targets = encode_labels(["b", "", "a", None], 4)
    >>> targets.classes.tolist(), targets.rows.tolist(), targets.codes.tolist()
    (['a', 'b'], [0, 2], [1, 0])
    """
    if labels is None:
        raise ValueError("training requires y to be passed, but the target y is None")
    values = pd.Series(labels)
    if len(values) != records:
        raise ValueError(f"there are {records} records but {len(values)} labels")
    codes, classes = pd.factorize(values.mask(values.isin([""])), sort=True)
    rows = np.flatnonzero(codes >= 0)
    if not len(rows):
        raise ValueError("no record has a label")
    if len(rows) < records:
        log.warning("Left out %d of %d records, which have no label", records - len(rows), records)
    return Targets(np.asarray(classes), rows, codes[rows].astype(np.uint32))
