from typing import Any, final

from numpy.typing import NDArray

__all__ = ["Reader", "format_rows"]

# Ids, sequences, labels, and the names of labels.
_Batch = tuple[list[str], list[str], list[str], dict[str, str]]

@final
class Reader:
    def __new__(cls, format: str, file_name: bytes, keeps_alignments: bool) -> Reader: ...
    def read(self, text: bytes) -> _Batch: ...
    def finish(self) -> _Batch: ...
    def a3m_rows(self, sequences: list[str]) -> list[tuple[int, list[str]]]: ...

def format_rows(columns: list[list[Any] | NDArray[Any]]) -> bytes: ...
