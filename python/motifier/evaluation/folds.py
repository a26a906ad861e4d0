"""Stratified folds that never part a group of related records."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motifier.data.batch import pack, reverse_complement
from motifier.io.delimited import iter_rows
from motifier.io.formats import open_stream
from motifier.io.labels.table import find_id
from motifier.io.streams import Source

log = logging.getLogger(__name__)

Rows = NDArray[np.intp]


def read_groups(source: Source, ids: Sequence[str]) -> list[str | None]:
    """The group of each id, from a CSV or TSV file of ids and groups in either order.

    MMseqs2's ``_cluster.tsv`` is such a file. As there, UniProt's ``sp|P12345|NAME`` may be given
    as ``P12345``. An id that the file lacks has no group.
    """
    stream = open_stream(source)
    rows = [cells[:2] for _, cells in iter_rows(stream.blocks, stream.name) if len(cells) > 1]

    def matched(member: int) -> list[set[str]]:
        groups: dict[str, set[str]] = {}
        for cells in rows:
            groups.setdefault(cells[member], set()).update(filter(None, [cells[1 - member]]))
        keys = (find_id(name, groups) for name in ids)
        return [set() if key is None else groups[key] for key in keys]

    found = max(matched(0), matched(1), key=lambda groups: sum(len(g) == 1 for g in groups))
    for name, groups in zip(ids, found, strict=True):
        if len(groups) > 1:
            raise ValueError(f"{stream.name} puts {name!r} in several groups")
    if not any(found):
        raise ValueError(f"{stream.name} must have two columns, of record ids and their groups")
    if absent := found.count(set()):
        log.warning("Warning: %s gives %d of %d records no group", stream.name, absent, len(ids))
    return [min(groups, default=None) for groups in found]


def identities(sequences: Any) -> list[str]:
    """A text that two sequences share if they are the same, on either strand."""
    batch = pack(sequences, None)
    if batch.alphabet != "dna":
        return batch.texts()
    return [min(text, reverse_complement(text)) for text in batch.texts()]


def join_groups(records: int, *groupings: Any) -> Rows:
    """Number the groups that arise where records share a key in any of several groupings."""
    firsts = [_first_alike(grouping) for grouping in groupings] or [np.arange(records)]
    if len(firsts) == 1:
        return np.unique(firsts[0], return_inverse=True)[1]
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components

    links = np.tile(np.arange(records), len(firsts)), np.concatenate(firsts)
    graph = csr_matrix((np.ones(len(links[0])), links), (records, records))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _first_alike(grouping: Any) -> Rows:
    """For each record, the first that has its key. One without a key is like no other."""
    keys = pd.factorize(pd.Series(list(grouping), dtype=object))[0]
    first, keyed = np.arange(len(keys)), np.flatnonzero(keys >= 0)
    first[keyed] = keyed[np.unique(keys[keyed], return_index=True)[1]][keys[keyed]]
    return first


def assign_folds(
    codes: NDArray[np.integer], groups: Rows, folds: int, repeats: int, seed: int
) -> Iterator[Rows]:
    """For each repeat, every record's fold. Classes are dealt out as evenly as groups allow."""
    distinct, groups = np.unique(groups, return_inverse=True)
    if not 2 <= folds <= len(distinct):
        units = "records" if len(distinct) == len(codes) else "groups of identical or related ones"
        raise ValueError(
            f"folds must be from 2 to the number of {units}, {len(distinct)}; got {folds}"
        )
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1; got {repeats}")
    random = np.random.default_rng(seed)
    for _ in range(repeats):
        shuffled = random.permutation(len(distinct))
        if len(distinct) < len(codes):
            yield _pack_groups(codes, groups, folds, shuffled)[groups]
        else:
            fold_of = np.empty(len(codes), np.intp)
            fold_of[np.lexsort((shuffled, codes))] = np.arange(len(codes)) % folds
            yield fold_of


def _pack_groups(codes: NDArray[np.integer], groups: Rows, folds: int, shuffled: Rows) -> Rows:
    """Each group's fold. Largest first, a group goes where its classes are rarest.

    scikit-learn's ``StratifiedGroupKFold`` holds a dense table of groups by classes, which for
    Pfam would be over 100 GB.
    """
    sizes = np.bincount(groups)
    members: list[dict[int, int]] = [{} for _ in sizes]
    for group, code in zip(groups.tolist(), codes.tolist(), strict=True):
        members[group][code] = members[group].get(code, 0) + 1
    held = [[0] * folds for _ in range(int(codes.max()) + 1)]
    totals, fold_of = [0] * folds, np.empty(len(sizes), np.intp)
    for group in np.lexsort((shuffled, -sizes)).tolist():
        crowding = [0] * folds
        for code, count in members[group].items():
            crowding = [sofar + count * n for sofar, n in zip(crowding, held[code], strict=True)]
        *_, fold = min(zip(crowding, totals, range(folds), strict=True))
        fold_of[group] = fold
        for code, count in members[group].items():
            held[code][fold] += count
            totals[fold] += count
    return fold_of
