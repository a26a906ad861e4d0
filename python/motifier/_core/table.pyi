from typing import TypedDict, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["Grid", "parse_arff", "parse_numbers", "split_rows"]

_Floats = NDArray[np.float64]
_Indices = NDArray[np.uint32]
_Places = NDArray[np.uintp]

class _ArffParts(TypedDict):
    attributes: list[tuple[str, str, list[str], int]]
    row_sizes: _Indices
    columns: _Indices
    cells: _Floats
    sparse: bool

@final
class Grid:
    def __new__(
        cls, text: bytes, start: int, line: int, separator: int, width: int, header: bytes
    ) -> Grid: ...
    def __len__(self) -> int: ...
    def line(self, row: int) -> int: ...
    def numbers(self, rows: _Places, columns: _Places, decimal_comma: bool) -> _Floats: ...
    def texts(
        self, rows: _Places, columns: _Places, across: bool
    ) -> list[tuple[_Indices, list[str]]]: ...
    def numbers_with_commas(self) -> list[str]: ...
    def column(self, column: int) -> list[str]: ...
    def sequences(self, column: int) -> list[str]: ...

def parse_arff(text: str) -> _ArffParts: ...
def parse_numbers(texts: list[str], decimal_comma: bool) -> list[float]: ...
def split_rows(
    text: bytes, start: int, line: int, separator: int, limit: int
) -> list[tuple[int, list[str]]]: ...
