"""Turns the labels that users pass to ``fit`` into class numbers."""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, ValuesView
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier.base.label_lists import LIST_SEPARATOR, Several, find_lists
from motifier.base.lineages import LINEAGE_SEPARATOR, taxa

Codes = NDArray[np.uint32]
"""Each training example's class, as an index into the classes."""

log = logging.getLogger(__name__)

_EC_NUMBER = re.compile(r"(?:EC[: ]\s*|EC(?=\d\.))?([1-7](?:\.(?:n?\d+|-)){0,3})", re.IGNORECASE)


@dataclass(frozen=True)
class Targets:
    """The training examples that a list of labels stands for.

    Attributes
    ----------
    classes : ndarray, shape (n_classes,)
        The distinct labels, sorted.
    rows : ndarray of int, shape (n_examples,)
        The record behind each example. An unlabelled record has none, and one with several
        labels has several.
    codes : ndarray of uint32, shape (n_examples,)
        Each example's class.
    """

    classes: NDArray[Any]
    rows: NDArray[np.intp]
    codes: NDArray[np.uint32]

    def by_record(self) -> NDArray[np.object_]:
        """For each record that has any, in order, the tuple of its labels."""
        labels: dict[int, tuple[Any, ...]] = {}
        for row, label in zip(self.rows.tolist(), self.classes[self.codes].tolist(), strict=True):
            labels[row] = (*labels.get(row, ()), label)
        return np.fromiter(labels.values(), object, len(labels))


def split_labels(labels: list[Any]) -> list[list[Any]]:
    """The classes that each of some distinct labels names, as it spells them.

    A blank label names none. A tuple or a set names several, and so does text with semicolons
    that `find_lists` takes for a list.

    Examples
    --------
    >>> split_labels(["EC:1.1.-.-; 2.7.1.2", "k__A; p__B", " ", ("a", "b")])
    [['EC:1.1.-.-', '2.7.1.2'], ['k__A; p__B'], [], ['a', 'b']]
    """
    lists = find_lists([label for label in labels if isinstance(label, str)], [LIST_SEPARATOR])

    def split(label: Any) -> list[Any]:
        if isinstance(label, Several):
            return list(label.labels)
        if isinstance(label, tuple):
            return list(dict.fromkeys(part for one in label for part in split(one)))
        if not isinstance(label, str):
            return [] if _is_missing(label) else [label]
        if label in lists and ";" in label.strip("; "):
            return list(lists[label])
        return [label] if label.strip("; \t\r\n") else []

    return list(map(split, labels))


def unified(label: Any) -> Any:
    """The one spelling that the readers and a hierarchy give to an EC number or a path.

    Examples
    --------
    >>> unified("EC:1.1.-.-"), unified("Bacteria; Firmicutes "), unified("EC1")
    ('1.1', 'Bacteria;Firmicutes', 'EC1')
    """
    if not isinstance(label, str):
        return label
    if number := _EC_NUMBER.fullmatch(label.strip("; \t")):
        return re.sub(r"(\.-)+$", "", number[1])
    return ";".join(part.strip() for part in label.split(";"))


def encode_labels(labels: Any, records: int) -> Targets:
    """Number the classes, leaving out the records whose label is missing or blank.

    Examples
    --------
    >>> targets = encode_labels(["b", "", "a", None], 4)
    >>> targets.classes.tolist(), targets.rows.tolist(), targets.codes.tolist()
    (['a', 'b'], [0, 2], [1, 0])
    """
    if isinstance(labels, Mapping):
        raise ValueError("labels can be a mapping only for sequences that have ids")
    values = _as_column(labels)
    if len(values) != records:
        raise ValueError(f"there are {records} records but {len(values)} labels")
    targets = number_labels(values)
    if not len(targets.rows):
        raise ValueError("no record has a label")
    if unlabelled := records - 1 - np.count_nonzero(np.diff(targets.rows)):
        log.warning("Left out %d of %d records, which have no label", unlabelled, records)
    return targets


def number_labels(labels: Any) -> Targets:
    """The examples that labels stand for, with no complaint if some or all are blank."""
    codes, spellings = _factorize(_as_column(labels))
    named = split_labels(spellings)
    flat = [label for group in named for label in group]
    distinct = sorted(set(flat), key=lambda label: (isinstance(label, str), label))
    number = {label: code for code, label in enumerate(distinct)}
    numbers = np.array([number[label] for label in flat], np.uint32)

    # A missing label has the code -1, and so the size that is appended here.
    sizes = np.array([*map(len, named), 0])
    counts = sizes[codes]
    rows = np.repeat(np.arange(len(codes)), counts)
    place = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    first = np.cumsum(sizes) - sizes
    return Targets(_class_array(distinct), rows, numbers[first[codes[rows]] + place])


def _as_column(labels: Any) -> Any:
    """The labels as a pandas series, if they are one, or else as an array of one dimension."""
    if labels is None:
        raise ValueError("training requires y to be passed, but the target y is None")
    if hasattr(labels, "factorize"):
        return labels
    if hasattr(labels, "to_list") or hasattr(labels, "to_pylist"):
        # NumPy would turn whole numbers into floats, if one of Polars' or Arrow's is missing.
        labels = labels.to_list() if hasattr(labels, "to_list") else labels.to_pylist()
    elif isinstance(labels, Iterator | ValuesView):
        labels = list(labels)
    if isinstance(labels, list | tuple) and not {tuple, set, frozenset}.isdisjoint(
        map(type, labels)
    ):
        return np.fromiter(map(_hashable, labels), object, len(labels))
    values = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if has_ranks(labels):
        return _lineages(labels if values.ndim == 1 else values.tolist(), isinstance(labels, list))
    if values.ndim == 2 and values.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        values = values[:, 0]
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: classes are text or whole numbers")
    if values.ndim != 1:
        raise ValueError(f"y must hold one label per record; got the shape {values.shape}")
    return values


def _hashable(label: Any) -> Any:
    return tuple(sorted(label, key=str)) if isinstance(label, set | frozenset) else label


def has_ranks(labels: Any) -> bool:
    """Whether labels are a table of text, or lists of it, with a column for each rank."""
    cells: Iterable[Any]
    if isinstance(labels, list):
        are_rows = bool(labels) and all(isinstance(row, list) for row in labels)
        cells = chain.from_iterable(labels) if are_rows and max(map(len, labels)) > 1 else ()
    else:
        shape: Any = getattr(labels, "shape", ())
        cells = np.asarray(labels).flat if len(shape) == 2 and shape[1] > 1 else ()
    return any(isinstance(cell, str) for cell in cells)


def _lineages(rows: list[list[Any]], may_be_lists: bool) -> NDArray[np.object_]:
    """Each row's taxa, joined. Python lists that cannot be paths are several labels."""
    names = [taxa(str(cell) for cell in row if not _is_missing(cell)) for row in rows]
    listed = set(map(LIST_SEPARATOR.join, names)) if may_be_lists else ()
    separator = LIST_SEPARATOR if find_lists(listed, [LIST_SEPARATOR]) else LINEAGE_SEPARATOR
    return np.array(list(map(separator.join, names)), dtype=object)


def _factorize(column: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """Each record's place among the distinct labels, and those labels."""
    try:
        if hasattr(column, "factorize"):
            codes, distinct = column.factorize()
        elif column.dtype.kind in "biufmM":
            distinct = np.unique(column)
            codes = np.searchsorted(distinct, column)
        else:
            labels = column.tolist()
            places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
            return np.fromiter(map(places.__getitem__, labels), np.intp, len(labels)), list(places)
    except TypeError as error:
        raise ValueError(f"each label must be text or a number: {error}") from None
    # NumPy would turn times into bare numbers.
    return codes, list(distinct) if distinct.dtype.kind in "mM" else distinct.tolist()


def _is_missing(label: Any) -> bool:
    """Whether a label is ``None``, or fails to equal itself, as NaN and pandas.NA do."""
    same = label == label
    return label is None or not (same is True or same is np.True_)


def _class_array(classes: list[Any]) -> NDArray[Any]:
    """Numbers and times as an array of their type, and anything else as objects."""
    if any(isinstance(label, float | np.floating) and label % 1 != 0 for label in classes):
        raise ValueError("Unknown label type: continuous. Classes are text or whole numbers")
    numeric = all(isinstance(label, Real | np.bool_ | np.datetime64) for label in classes)
    return np.array(classes, None if numeric else object)
