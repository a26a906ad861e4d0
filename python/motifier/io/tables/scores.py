"""Reads a table of scores that were measured elsewhere."""

from __future__ import annotations

import logging
import re

import numpy as np
import pandas as pd

from motifier.io.delimited import iter_rows, split_header
from motifier.io.formats import open_stream
from motifier.io.streams import Source

log = logging.getLogger(__name__)

_SET_HEADING = re.compile(r"|id|name|data|(data[ _]?)?sets?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(grand |overall )?(total|sum|mean|average|avg|median|overall|sd|std|rank)\.?( ranks?)?:?",
    re.IGNORECASE,
)


def read_scores(source: Source) -> pd.DataFrame:
    """A CSV or TSV table with a column per model. Its first column may name the data sets."""
    stream = open_stream(source)
    header, body = split_header(iter_rows(stream.blocks, stream.name), stream.name)
    rows = list(body)
    while rows and _SUMMARY.fullmatch(rows[-1][1][0].strip()):
        log.info("Left out the row %r, which sums up the others", rows.pop()[1][0])
    text = pd.DataFrame([cells for _, cells in rows], columns=range(len(header)), dtype=object)
    cells = text.map(lambda cell: cell.replace(",", ".").removesuffix("%").strip())
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    is_bad = ~np.isfinite(numbers) & ~cells.map(str.lower).isin(["", "na", "nan", "n/a", "-"])
    is_named = _SET_HEADING.fullmatch(header[0]) is not None
    start = int(is_named or 2 * is_bad[0].sum() >= len(rows))
    models = header[start:]
    if len(models) < 2 or not rows:
        raise ValueError(f"{stream.name} needs a column per model, and a row per data set")
    if len(set(models)) < len(models):
        raise ValueError(f"{stream.name} has two columns of the same name")
    for row, column in np.argwhere(is_bad.to_numpy()[:, start:]).tolist():
        line, cell = rows[row][0], rows[row][1][start + column]
        raise ValueError(f"{stream.name}, line {line}: {cell!r} is not a score")
    names = text[0].tolist() if start else range(1, len(rows) + 1)
    return pd.DataFrame(numbers.to_numpy()[:, start:], list(names), models)
