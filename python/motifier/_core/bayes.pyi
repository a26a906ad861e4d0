from typing import final

import numpy as np
from numpy.typing import NDArray

from motifier.table.counts import Counts
from motifier.table.schema import Encoded
from motifier.table.trainer import TrainingSet

__all__ = [
    "NaiveBayes",
    "Network",
    "Tree",
    "count",
    "count_families",
    "first_matches",
    "merge",
    "merge_bins",
    "roll_up",
    "train_cba",
    "tree_augmented",
]

_Floats = NDArray[np.float64]
_Indices = NDArray[np.uint32]
_CountArrays = tuple[_Indices, _Floats, _Floats, _Floats]

@final
class Tree:
    def __new__(cls, parents: NDArray[np.int32]) -> Tree: ...
    def depths(self) -> NDArray[np.int64]: ...
    def best_expected_f(self, nodes: _Indices, probabilities: _Floats) -> _Indices: ...
    def lineages(
        self, nodes: _Indices, probabilities: _Floats, threshold: float
    ) -> tuple[NDArray[np.int32], _Floats]: ...

@final
class NaiveBayes:
    def __new__(cls, own: Counts, tree: Tree, smoothing: str, decision: str) -> NaiveBayes: ...
    def probabilities(self, table: Encoded) -> _Floats: ...
    def predict(self, table: Encoded) -> _Indices: ...
    def rank(self, table: Encoded, top: int) -> tuple[_Indices, _Floats]: ...
    def log_likelihood_ratios(self, row: _Floats, node: int, rival: int) -> _Floats: ...

@final
class Network:
    def __new__(
        cls, margins: Counts, edges: _Indices, counts: _Floats, smoothing: str
    ) -> Network: ...
    def tables(self) -> _Floats: ...
    def probabilities(self, table: Encoded) -> _Floats: ...
    def trace(self, row: _Floats) -> tuple[list[int | None], list[float]]: ...

def merge_bins(counts: Counts) -> _CountArrays: ...
def tree_augmented(training: TrainingSet, margins: Counts, linked: int) -> _Indices: ...
def count_families(training: TrainingSet, margins: Counts, edges: _Indices) -> _Floats: ...
def train_cba(
    training: TrainingSet,
    margins: Counts,
    min_rows: _Indices,
    min_rule_confidence: float,
    max_conditions: int | None,
) -> tuple[_Indices, _Indices, _Indices, int]: ...
def first_matches(
    table: Encoded, margins: Counts, conditions: _Indices, lengths: _Indices
) -> _Indices: ...
def count(
    table: Encoded,
    codes: _Indices,
    weights: _Floats,
    classes: int,
    bins: int | None,
    like: Counts | None,
) -> _CountArrays: ...
def merge(a: Counts, b: Counts) -> _CountArrays: ...
def roll_up(own: Counts, tree: Tree) -> _CountArrays: ...
