from typing import TypedDict, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Grid", "parse_arff"]

_Floats = NDArray[np.float64]
_Indices = NDArray[np.uint32]

class _ArffParts(TypedDict):
    attributes: list[tuple[str, str, list[str], int]]
    row_sizes: _Indices
    columns: _Indices
    cells: _Floats
    sparse: bool

@final
class Grid:
    def __new__(cls, text: bytes, separator: int, width: int, line: int) -> Grid: ...
    @property
    def lines(self) -> list[int]: ...
    def numbers(self, comma: bool) -> _Floats: ...
    def texts(self, first: int, step: int, count: int) -> tuple[NDArray[np.int64], list[bytes]]: ...

def parse_arff(text: str) -> _ArffParts: ...
