from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.models.motif.model import MotifModel
from motifier.models.motif.profiles import Profiles

__all__ = ["build_index", "column_scores", "scan", "search", "stretches", "train"]

_Counts = NDArray[np.uint32]
_Hits = dict[str, NDArray[Any]]

def train(sequences: Sequences, labels: _Counts) -> tuple[NDArray[np.uint8], list[_Counts]]: ...
def build_index(
    profiles: Profiles,
    groups: str,
    mask: str,
    min_density: float,
    min_bits: float,
    max_postings: int,
) -> tuple[_Counts, _Counts, NDArray[np.float32]]: ...
def search(model: MotifModel, sequences: Sequences, top: int, hidden: list[int]) -> _Hits: ...
def scan(model: MotifModel, sequences: Sequences) -> tuple[_Counts, _Hits]: ...
def stretches(
    model: MotifModel, sequences: Sequences, width: int
) -> tuple[list[int], _Counts, NDArray[np.float32]]: ...
def column_scores(
    profiles: Profiles, chosen: list[int]
) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]: ...
