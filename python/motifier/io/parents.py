"""Reads a tree of classes from a child-to-parent table."""

from __future__ import annotations

from motifier.io.delimited import iter_rows
from motifier.io.formats import open_stream
from motifier.io.labelling import tidy
from motifier.io.streams import Source

# Older releases of Pfam write a blank as their database does.
_NULL = "\\N"


def read_parents(source: Source) -> dict[str, str]:
    """Each class's parent, from the first two columns of a CSV or TSV file.

    ``Pfam-A.clans.tsv`` is such a file. A class with a blank parent hangs from the root.
    """
    stream = open_stream(source)
    rows = [(line, *cells, "")[:3] for line, cells in iter_rows(stream.blocks, stream.name)]
    names = (tidy(str(row[column]) for row in rows) for column in (1, 2))
    parents: dict[str, str] = {}
    for (line, *_), child, parent in zip(rows, *names, strict=True):
        if parent not in ("", _NULL) and parents.setdefault(child, parent) != parent:
            raise ValueError(
                f"{stream.name}, line {line}: {child!r} already has the parent {parents[child]!r}"
            )
    if not parents:
        raise ValueError(
            f"{stream.name} needs classes in its first column and parents in its second"
        )
    return parents
