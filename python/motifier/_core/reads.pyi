from typing import Any, Self, final

from numpy.typing import NDArray

from motifier._core.patterns import Sequences

__all__ = ["MIN_CODONS", "Translator", "checked_code", "join_mates"]

MIN_CODONS: int

@final
class Translator:
    def __new__(cls, table: int) -> Self: ...
    def translate(
        self, batch: Sequences, window: tuple[int, int], shadow_codons: int
    ) -> tuple[dict[str, NDArray[Any]], Sequences]: ...

def checked_code(table: int) -> int: ...
def join_mates(firsts: Sequences, seconds: Sequences) -> Sequences: ...
