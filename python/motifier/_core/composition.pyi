import numpy as np
from numpy.typing import NDArray

from motifier._core.patterns import Sequences
from motifier.models.density.model import Composition

__all__ = ["features", "moments", "scores"]

def moments(sequences: Sequences, lengths: tuple[int, int]) -> NDArray[np.float64]: ...
def features(
    composition: Composition, sequences: Sequences, columns: NDArray[np.uint32]
) -> NDArray[np.float32]: ...
def scores(
    composition: Composition, sequences: Sequences, weights: NDArray[np.float64]
) -> NDArray[np.float64]: ...
