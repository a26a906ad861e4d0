"""Classifiers of tables, run on sequences through their mined patterns."""

from __future__ import annotations

from typing import Any, Literal

from numpy.typing import NDArray
from sklearn.base import clone

from motifier._core.patterns import Sequences
from motifier.sequence.batch import Alphabet
from motifier.sequence.estimator import SequenceEstimator
from motifier.sequence.feature_model import FeatureModel
from motifier.sequence.reuse import once
from motifier.sequence.search import Codes
from motifier.sequence.vectorizer import PatternVectorizer
from motifier.table.model import TableModel
from motifier.table.schema import Schema

_MAX_LENGTH = {"protein": 4, "dna": 8}


class FeatureClassifier(SequenceEstimator[FeatureModel]):
    """Mines patterns, and fits a classifier of tables with a column for each.

    Unlike a ``Pipeline`` with `PatternVectorizer`, the result saves to a model file and explains
    its calls by patterns and positions.

    Parameters
    ----------
    estimator : one of motifier's classifiers of tables
    gap : (int, int), default (0, 0)
        For sequences: the fewest and the most residues between a pattern's neighbouring letters.
    max_length : int, optional
        For sequences: the most letters in a pattern. The default is 4 for protein and 8 for DNA.
    min_support : float, default 0.05
        For sequences: the share of a class's sequences that must support a pattern.
    min_density : float, default 0
        For sequences: the density at which a sequence supports a pattern.
    features : {"presence", "count", "density"}, default "presence"
        For sequences: what a pattern's column holds.
    n_patterns : int, default 10000
        For sequences: the most patterns to keep. Classes take turns to pick their best.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    n_jobs : int, optional
        Threads; by default all cores.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        gap: tuple[int, int] = (0, 0),
        max_length: int | None = None,
        min_support: float = 0.05,
        min_density: float = 0.0,
        features: Literal["presence", "count", "density"] = "presence",
        n_patterns: int = 10_000,
        alphabet: Alphabet | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.gap = gap
        self.max_length = max_length
        self.min_support = min_support
        self.min_density = min_density
        self.features = features
        self.n_patterns = n_patterns
        self.alphabet = alphabet
        self.n_jobs = n_jobs

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> FeatureModel:
        vectorizer = PatternVectorizer(
            gap=self.gap,
            max_length=_MAX_LENGTH[batch.alphabet] if self.max_length is None else self.max_length,
            min_support=self.min_support,
            min_density=self.min_density,
            features=self.features,
            max_features=self.n_patterns,
        )
        settings = vectorizer.get_params()
        patterns = once(lambda: vectorizer.fit(batch, codes).patterns_, settings, batch, codes)
        schema = Schema(width=len(patterns), names=patterns.names.tolist())
        table = schema.encode(patterns.features(batch, self.features, self.min_density))
        model = getattr(clone(self.estimator).fit(table, classes[codes]), "model_", None)
        if not isinstance(model, TableModel):
            raise ValueError("estimator must be one of motifier's classifiers of tables")
        return FeatureModel(
            classes=model.classes,
            alphabet=batch.alphabet,
            patterns=patterns,
            features=self.features,
            min_density=self.min_density,
            model=model,
            training=model.training | {"patterns": len(patterns)},
        )
