"""Array helpers for models that keep a ranked list of rules or patterns."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier.base.model import Ranking


def places(classes: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each item, how many earlier ones have its class.

    Examples
    --------
    >>> places(np.array([2, 0, 2, 2, 0])).tolist()
    [0, 0, 1, 2, 1]
    """
    order = np.argsort(classes, kind="stable")
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return place


def first_per_class(classes: NDArray[np.integer], top: int | None) -> NDArray[np.intp]:
    """The indices of each class's first ``top`` items, or of all."""
    return np.arange(len(classes)) if top is None else np.flatnonzero(places(classes) < top)


def rank_votes(
    offsets: NDArray[np.int64],
    classes: NDArray[np.uint32],
    scores: NDArray[np.floating],
    default_class: int,
    top: int,
    rest: NDArray[np.floating] | float = 0.0,
    class_count: int = 0,
) -> Ranking:
    """Rank by share of the score, from sparse rows that hold their classes best first.

    Each of the ``class_count`` classes that a row does not list scores ``rest``, and they fill any
    places left over. A row without any score goes wholly to the default class.
    """
    counts = np.diff(offsets)
    rows = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(rows)) - offsets[rows]
    shown = place < top
    cells = rows[shown], place[shown]

    ranked = np.full((len(counts), top), -1)
    score = np.zeros(ranked.shape) + np.reshape(rest, (-1, 1))
    ranked[:, 0] = default_class
    ranked[cells], score[cells] = classes[shown], scores[shown]
    # Of the first `top` classes, a row lacks at least as many as it has places left over.
    lacking = np.ones((len(counts), top + 1), bool)
    np.put_along_axis(lacking, np.minimum(ranked, top), False, axis=1)
    lacking = lacking[:, :top]
    needed = lacking.cumsum(axis=1) <= (ranked < 0).sum(axis=1, keepdims=True)
    ranked[ranked < 0] = np.nonzero(lacking & needed)[1]

    totals = np.bincount(rows, scores, len(counts)) + rest * (class_count - counts)
    probability = score / np.where(totals > 0, totals, 1)[:, None]
    probability[totals == 0, 0] = 1
    return Ranking(
        ranked, probability, np.ones(len(counts)), score[:, 0], np.full(len(counts), None)
    )
