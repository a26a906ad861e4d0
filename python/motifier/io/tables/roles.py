"""Decides which columns of a table hold its features, its labels and its ids."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal, NamedTuple

from motifier.io.headings import (
    ROW_LABEL,
    find_columns,
    is_id_heading,
    is_index_heading,
    rank_columns,
)


class Roles(NamedTuple):
    """The places of a table's columns.

    Attributes
    ----------
    features : list of int
    labels : list of int
        None, one, or one for each rank.
    ids : list of int
        The columns that their headings mark as ids, such as a row index and an ``id``.
    maybe_ids : int or None
        The first of the features, if no heading says where the ids are. Its cells must tell.
    """

    features: list[int]
    labels: list[int]
    ids: list[int]
    maybe_ids: int | None


def assign_roles(
    names: list[str],
    label_column: str | Literal[False] | None,
    known: Collection[str],
    key: str | None,
    file: str,
) -> Roles:
    """Go by the headings. If a model's columns are ``known``, they are the only features.

    ``key`` is the heading of the ids in a table of labels.
    """
    spare = [i for i, name in enumerate(names) if name not in known]
    headed = [i for i in spare if names[i].casefold() in ROW_LABEL]
    labels = find_columns(names, label_column, file) if label_column else []
    if label_column is None:
        labels = headed[:1]

    unlabelled = [i for i in range(len(names)) if i not in labels and i not in headed]
    first, second = (i if i in spare else None for i in [*unlabelled, None, None][:2])
    ids = [i for i in spare if names[i] in ("id", "ID", "Id", key) and i not in labels]
    if first is not None and is_id_heading(names[first]):
        if second is not None and is_index_heading(names[first]) and is_id_heading(names[second]):
            ids.insert(0, second)
        ids = list(dict.fromkeys([first, *ids]))

    if label_column is None:
        labels = labels or [i for i in spare if i not in ids][-1:]
        _refuse_one_rank(names, labels, file)
    maybe_ids = first if not ids and first not in labels else None
    # Labels that are not asked for are no features either.
    unused = set(spare) - {maybe_ids} if known else {*ids, *(() if labels else headed)}
    features = [i for i in range(len(names)) if i not in labels and i not in unused]
    return Roles(features, labels, ids, maybe_ids)


def _refuse_one_rank(names: list[str], labels: list[int], file: str) -> None:
    """Ask before taking one rank for the class, and the others for its features."""
    if (ranks := rank_columns(names)) and set(labels) & set(ranks):
        raise ValueError(
            f"{file} has a column for each rank: name the labels with --label-column, as one "
            f"rank or as the lineage {','.join(names[i] for i in ranks)}"
        )
