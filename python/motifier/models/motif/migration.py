"""Reads the profiles of model file format 1, which were scores and gap costs, as HMMs."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from motifier._core import motifs as core
from motifier.base.model import Columns

# A block had a byte for each of 16 columns in each of its rows, in eighths of a bit: one row for
# each residue code, raised by an offset, then the costs of gaps after the column, and one more.
_BLOCK_COLUMNS, _ROWS, _UNITS = 16, 25, 8
_INSERT_OPEN, _INSERT_EXTEND, _DELETE_OPEN = 21, 22, 23
_DELETE_EXTEND = 2 ** (-6 / _UNITS)
_BACKGROUND = {
    "protein": "8.3 1.5 5.5 6.4 4.2 7.2 2.3 6.1 5.6 10 2.3 4.1 4.3 3.7 5.4 6.4 5.4 7 1.3 3.2",
    "dna": "1 1 1 1",
}


def profiles_of_format_1(
    alphabet: str, blocks: NDArray[np.uint8], columns: NDArray[np.uint32]
) -> Columns:
    """The fields of `Profiles` that hold the models."""
    padded = -(-columns.astype(np.int64) // _BLOCK_COLUMNS) * _BLOCK_COLUMNS
    if columns.ndim != 1 or not columns.all() or blocks.size != padded.sum() * _ROWS:
        raise ValueError("the model's profiles are damaged")
    cells = blocks.reshape(-1, _ROWS, _BLOCK_COLUMNS).transpose(0, 2, 1).reshape(-1, _ROWS)
    places = np.arange(len(cells)) - np.repeat(padded.cumsum() - padded, padded)
    odds = np.exp2(cells[places < np.repeat(columns, padded)] / np.float32(_UNITS))

    background = np.array(_BACKGROUND[alphabet].split(), np.float32)
    emissions = odds[:, : len(background)] * background
    # Transitions now come before their column. The last column's were the prior's.
    before = np.roll(1 / odds[:, [_INSERT_OPEN, _INSERT_EXTEND, _DELETE_OPEN]], 1, axis=0)
    opening, extending, deleting = before.clip(max=0.99).T
    inserting = opening / (1 - extending)
    skipping = np.full(len(odds), _DELETE_EXTEND)
    # Only the odds among a state's transitions count.
    states = [
        np.ones(len(odds)),
        inserting,
        deleting,
        1 - extending,
        extending,
        1 - skipping,
        skipping,
    ]
    table = np.column_stack([emissions / emissions.sum(axis=1, keepdims=True), *states])
    return core.from_logarithms(
        alphabet, np.log2(table, dtype=np.float32).ravel(), columns.tolist()
    )
