"""Decides which columns of a table hold its features, its labels and its ids."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal, NamedTuple

from motifier.io.headings import ROW_LABEL, find_column, is_id_heading, is_index_heading


class Roles(NamedTuple):
    """The places of a table's columns.

    Attributes
    ----------
    features : list of int
    label : int or None
    ids : list of int
        The columns that their headings mark as ids, such as a row index and an ``id``.
    maybe_ids : int or None
        The first of the features, if no heading says where the ids are. Its cells must tell.
    """

    features: list[int]
    label: int | None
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
    label = find_column(names, label_column, file) if label_column else None
    if label_column is None and headed:
        label = headed[0]

    unlabelled = [i for i in range(len(names)) if i != label and i not in headed]
    first, second = (i if i in spare else None for i in [*unlabelled, None, None][:2])
    ids = [i for i in spare if names[i] in ("id", "ID", "Id", key) and i != label]
    if first is not None and is_id_heading(names[first]):
        if second is not None and is_index_heading(names[first]) and is_id_heading(names[second]):
            ids.insert(0, second)
        ids = list(dict.fromkeys([first, *ids]))

    if label_column is None and label is None:
        label = next((i for i in reversed(spare) if i not in ids), None)
    maybe_ids = first if not ids and first != label else None
    # Labels that are not asked for are no features either.
    unused = set(spare) - {maybe_ids} if known else {*ids, *(headed if label is None else ())}
    features = [i for i in range(len(names)) if i != label and i not in unused]
    return Roles(features, label, ids, maybe_ids)
