from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences

__all__ = ["MAX_CLASSES", "Scorer", "nearest", "train"]

MAX_CLASSES: int

@final
class Scorer:
    def __new__(cls, model: Any) -> Scorer: ...
    def scores(self, sequences: Sequences) -> NDArray[np.float64]: ...
    def evidence(
        self, sequences: Sequences, winner: int, top: int
    ) -> list[tuple[str, float, list[int]]]: ...

def train(
    sequences: Sequences,
    labels: NDArray[np.uint32],
    classes: int,
    split: tuple[NDArray[np.uint32], NDArray[np.uint32]],
    settings: dict[str, Any],
) -> dict[str, Any]: ...
def nearest(
    sequences: Sequences, queries: NDArray[np.uint32], references: NDArray[np.uint32]
) -> tuple[NDArray[np.bool_], NDArray[np.uint32]]: ...
