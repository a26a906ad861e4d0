from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from motifier.data.table import Encoded
from motifier.models.table import TrainingSet
from motifier.models.trees.settings import Settings

__all__ = ["Forest", "fit", "relieff"]

_Arrays = dict[str, NDArray[Any]]

def fit(
    training: TrainingSet,
    settings: Settings,
    seed: int,
    trees: int | None = None,
    groups: tuple[int, float] | None = None,
) -> tuple[_Arrays, _Arrays | None, NDArray[np.float64]]: ...
def relieff(training: TrainingSet, neighbours: int) -> NDArray[np.float64]: ...

@final
class Forest:
    def __new__(
        cls, trees: _Arrays, rotation: _Arrays | None, columns: int, classes: int, doubt: float
    ) -> Forest: ...
    def probabilities(self, table: Encoded) -> NDArray[np.float64]: ...
    def best(self, table: Encoded) -> tuple[NDArray[np.uint32], NDArray[np.float64]]: ...
    def trace(
        self, row: Encoded, code: int, /
    ) -> tuple[NDArray[np.uintp], NDArray[np.float64]]: ...
