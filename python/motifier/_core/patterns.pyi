from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from motifier.mining.miner import Miner

__all__ = [
    "Matcher",
    "SCISRules",
    "Sequences",
    "best_rules",
    "check_pattern_count",
    "clean",
    "count_supporters",
    "cover",
    "letters",
    "mine",
    "recognise_alphabet",
    "spell",
    "train_scis",
]

_Patterns = tuple[NDArray[np.uint8], NDArray[np.uint32]]
_Sparse = tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float64]]
_Mined = dict[str, NDArray[Any]]
_Counts = NDArray[np.uint32]
_Gap = tuple[int, int]
_Candidates = tuple[_Patterns, _Gap, _Counts, NDArray[np.float64], NDArray[np.float64]]

@final
class Sequences:
    def __new__(
        cls,
        texts: list[str],
        alphabet: str | None,
        rows: list[tuple[int, str] | None] | None = None,
    ) -> Sequences: ...
    def __len__(self) -> int: ...
    def alignment_rows(self) -> list[tuple[int, str] | None]: ...
    def take(self, rows: NDArray[np.uint32]) -> Sequences: ...
    def with_genetic_code(self, table: int) -> Sequences: ...
    def word_weights(self) -> NDArray[np.uint8]: ...
    def oriented(
        self, weights: NDArray[np.uint8]
    ) -> tuple[Sequences, NDArray[np.bool_], NDArray[np.bool_]]: ...
    def texts(self) -> list[str]: ...
    @property
    def alphabet(self) -> Literal["protein", "dna"]: ...
    @property
    def genetic_code(self) -> int: ...
    @property
    def lengths(self) -> NDArray[np.int64]: ...
    @property
    def foreign(self) -> NDArray[np.bool_]: ...

@final
class Matcher:
    def __new__(cls, patterns: _Patterns, gap: _Gap) -> Matcher: ...
    @property
    def words(self) -> _Counts: ...
    def features(self, sequences: Sequences, feature: str, min_density: float) -> _Sparse: ...
    def vote(
        self,
        sequences: Sequences,
        classes: NDArray[np.uint32],
        confidence: NDArray[np.float64],
        min_density: float,
        top_k: int,
    ) -> _Sparse: ...
    def density(self, pattern: int, sequences: Sequences, index: int) -> float: ...
    def instances(
        self, pattern: int, sequences: Sequences, rows: list[int], limit: int
    ) -> list[NDArray[np.int64]]: ...

@final
class SCISRules:
    def __new__(
        cls,
        patterns: _Patterns,
        classes: NDArray[np.uint32],
        class_count: int,
        values: NDArray[np.float64],
        by_cohesion: bool,
        top_k: int,
    ) -> SCISRules: ...
    def vote(self, sequences: Sequences, top: int) -> _Sparse: ...
    def matches(self, sequences: Sequences) -> list[tuple[int, float, list[int]]]: ...

def clean(texts: list[bytes]) -> list[str]: ...
def recognise_alphabet(texts: list[str]) -> str | None: ...
def letters(alphabet: str) -> bytes: ...
def spell(patterns: _Patterns, alphabet: str, gap: _Gap) -> list[str]: ...
def check_pattern_count(found: int, max_patterns: int) -> None: ...
def mine(
    sequences: Sequences, labels: NDArray[np.uint32], search: Miner
) -> tuple[NDArray[np.uint8], list[_Counts]]: ...
def train_scis(
    sequences: Sequences,
    labels: NDArray[np.uint32],
    search: Miner,
    min_interest: float,
    min_rule_confidence: float,
) -> tuple[_Mined, int]: ...
def count_supporters(matcher: Matcher, sequences: Sequences, min_density: float) -> _Counts: ...
def best_rules(
    candidates: _Candidates,
    sequences: Sequences,
    labels: _Counts,
    min_density: float,
    min_rule_confidence: float,
) -> NDArray[np.int64]: ...
def cover(
    candidates: _Candidates, best: NDArray[np.int64], labels: _Counts
) -> tuple[_Counts, int]: ...
