import numpy as np
from numpy.typing import NDArray

from motifier.data.table import Encoded
from motifier.models.counts import Counts
from motifier.models.table import TrainingSet

__all__ = ["first_matches", "train"]

_Indices = NDArray[np.uint32]

def train(
    training: TrainingSet,
    margins: Counts,
    min_rows: _Indices,
    min_rule_confidence: float,
    max_conditions: int | None,
) -> tuple[_Indices, _Indices, _Indices, int]: ...
def first_matches(
    table: Encoded, margins: Counts, conditions: _Indices, lengths: _Indices
) -> _Indices: ...
