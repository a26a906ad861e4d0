from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences

__all__ = [
    "build_index",
    "clusters",
    "compare",
    "deciding_columns",
    "nearest_identities",
    "repeat_shares",
    "residues",
    "sampled_votes",
    "screen",
    "stem_strengths",
]

_Numbers = NDArray[np.uint32]

def residues(sequences: Sequences) -> NDArray[np.uint8]: ...
def build_index(
    sequences: Sequences, letters: str, mask: str, bucket_bits: int, buckets: int
) -> tuple[_Numbers, _Numbers]: ...
def compare(
    members: Any,
    queries: Any,
    both_strands: bool,
    classes: list[_Numbers],
    hidden: list[_Numbers] | None,
) -> dict[str, NDArray[Any]]: ...
def deciding_columns(
    members: Any, queries: Any, both_strands: bool, classes: list[_Numbers], groups: list[list[int]]
) -> list[list[tuple[int, float]]]: ...
def screen(
    members: Any, queries: Any, words: NDArray[np.uint8], least_bits: float, sure_bits: float
) -> dict[str, NDArray[Any]]: ...
def clusters(members: Any) -> _Numbers: ...
def nearest_identities(
    members: Any, clusters: _Numbers, chosen: _Numbers
) -> NDArray[np.float32]: ...
def repeat_shares(queries: Any) -> NDArray[np.float32]: ...
def sampled_votes(members: Any, queries: Any) -> _Numbers: ...
def stem_strengths(queries: Any) -> NDArray[np.float32]: ...
