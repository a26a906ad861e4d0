from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences

__all__ = [
    "FORWARD_PVALUE",
    "INDEX_LAYOUT",
    "MAX_GENE",
    "Cache",
    "build_index",
    "column_scores",
    "find_domains",
    "find_genes",
    "from_logarithms",
    "rank",
    "read_hmms",
    "screen",
    "train",
    "write_hmms",
]

_Counts = NDArray[np.uint32]
_Floats = NDArray[np.float32]
_Columns = dict[str, NDArray[Any]]
_Heading = tuple[str, str | None, str | None, list[list[float]]]

FORWARD_PVALUE: float
INDEX_LAYOUT: tuple[int, int, int]
MAX_GENE: int

@final
class Cache:
    def __new__(cls, profiles: int) -> Self: ...

def train(sequences: Sequences, labels: _Counts) -> _Columns: ...
def from_logarithms(alphabet: str, logarithms: _Floats, columns: list[int]) -> _Columns: ...
def read_hmms(text: bytes, earlier: int, last: bool) -> tuple[list[_Heading], _Columns, int]: ...
def write_hmms(profiles: object, first: int, headings: list[_Heading]) -> str: ...
def column_scores(profiles: object, chosen: list[int]) -> list[tuple[_Floats, _Floats]]: ...
def build_index(
    profiles: object, window: int, seed: tuple[str, str, float, float], max_postings: int
) -> tuple[_Counts, _Counts, _Floats]: ...
def rank(model: object, sequences: Sequences, top: int, hidden: list[int]) -> _Columns: ...
def screen(profiles: object, index: object, sequences: Sequences) -> NDArray[np.uint32]: ...
def find_domains(
    profiles: object, index: object, sequences: Sequences, criteria: object
) -> tuple[_Columns, Sequences]: ...
def find_genes(model: object, sequences: Sequences) -> tuple[_Columns, Sequences]: ...
