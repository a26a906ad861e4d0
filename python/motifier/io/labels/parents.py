"""Reads a tree of classes from a child-to-parent table."""

from __future__ import annotations

from motifier.io.delimited import iter_rows
from motifier.io.formats import open_stream
from motifier.io.headings import CHILD, PARENT, usual_column
from motifier.io.labels.spelling import tidy
from motifier.io.streams import Source

_NO_PARENT = ("", "-", "?", "NA")


def read_parents(source: Source) -> dict[str, str]:
    """Each class's parent, from a CSV or TSV file: under those headings, or else in that order.

    ``Pfam-A.clans.tsv`` and NCBI's ``nodes.dmp`` are such files. A class with a blank parent hangs
    from the root.
    """
    stream = open_stream(source)
    rows = list(iter_rows(stream.blocks, stream.name))
    start, columns = _layout([cells for _, cells in rows[:10]])
    rows = rows[start:]
    children, given = ([tidy("".join(cells[i : i + 1])) for _, cells in rows] for i in columns)
    blanks = set(_NO_PARENT) - set(filter(None, children))
    parents: dict[str, str] = {}
    for (line, _), child, parent in zip(rows, children, given, strict=True):
        if child and parent not in blanks and parents.setdefault(child, parent) != parent:
            raise ValueError(
                f"{stream.name}, line {line}: {child!r} already has the parent {parents[child]!r}"
            )
    if not parents:
        raise ValueError(
            f"{stream.name} needs classes in its first column and parents in its second"
        )
    return parents


def _layout(rows: list[list[str]]) -> tuple[int, tuple[int, int]]:
    """The first row of data, and the columns of the children and of their parents."""
    for index, cells in enumerate(rows):
        is_title = sum(map(bool, cells)) < 2
        if not is_title and (parent := usual_column(cells, PARENT)) is not None:
            child = usual_column(cells, CHILD)
            return index + 1, (int(parent == 0) if child is None else child, parent)
    # NCBI's cells are separated by a tab, a bar and a tab.
    return 0, (0, 2 if rows and rows[0][1:2] == ["|"] else 1)
