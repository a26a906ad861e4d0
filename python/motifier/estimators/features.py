"""Mined patterns as features, for a classifier of tables or any scikit-learn estimator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from motifier.base.checks import whole_number
from motifier.base.runtime import threads
from motifier.data.batch import Alphabet, pack, pack_queries
from motifier.estimators.base import SequenceEstimator, TakesSequences
from motifier.estimators.pickling import PublicEstimator
from motifier.io.sequences.containers import as_texts, training_texts
from motifier.mining.limits import MAX_PATTERNS
from motifier.mining.miner import Miner
from motifier.mining.results import classed
from motifier.models.features import FeatureModel, FeatureTrainer, choose_patterns


class FeatureClassifier(SequenceEstimator[FeatureModel], FeatureTrainer):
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
    both_strands : bool, optional
        Turn each nucleotide query to the strand of the training sequences. That is the default,
        except for windows that are anchored on a site, if their words do not tell the strand.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    n_jobs : int, optional
        Threads; by default all cores.
    """


@dataclass(eq=False, repr=False, kw_only=True)
class PatternVectorizer(TakesSequences, TransformerMixin, PublicEstimator):
    """Turns sequences into a sparse matrix, with a column for each frequent pattern.

    With labels, ``fit`` keeps the patterns that are frequent in any class.

    Parameters
    ----------
    gap : (int, int), default (0, 2)
        The fewest and the most residues between a pattern's neighbouring letters.
    max_length : int, default 4
        The most letters in a pattern.
    min_support : float, default 0.05
        The share of a class's sequences that must support a pattern.
    min_density : float, default 0
        The density at which a sequence supports a pattern. Other cells are 0.
    features : {"presence", "count", "density"}, default "presence"
        What a cell holds.
    max_features : int, optional
        Keep this many patterns. Classes take turns to pick, by confidence times contrast.
    max_patterns : int, default 20000000
        Fail on mining more patterns than this.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    n_jobs : int, optional
        Threads; by default all cores.

    Attributes
    ----------
    patterns_ : PatternSet
        The columns' patterns, in alphabetical order.

    Examples
    --------
    >>> vectorizer = PatternVectorizer(gap=(0, 0), max_length=2, min_support=1, features="count")
    >>> vectorizer.fit_transform(["ACAC", "TAC"]).toarray().tolist()
    [[2.0, 2.0, 2.0], [1.0, 1.0, 1.0]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['A', 'A-C', 'C']
    """

    gap: tuple[int, int] = (0, 2)
    max_length: int = 4
    min_support: float = 0.05
    min_density: float = 0.0
    features: Literal["presence", "count", "density"] = "presence"
    max_features: int | None = None
    max_patterns: int = MAX_PATTERNS
    alphabet: Alphabet | None = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Mine the sequences ``X``, by class if their labels ``y`` are given."""
        miner = Miner(
            self.gap, self.max_length, self.min_support, self.min_density, self.max_patterns
        )
        if self.max_features is not None:
            whole_number("max_features", self.max_features)
        texts, y = training_texts(X, y)
        with threads(self.n_jobs):
            batch, targets = classed(pack(texts, self.alphabet), y)
            self.patterns_ = choose_patterns(miner, batch, targets.codes, self.max_features)
        return self

    def transform(self, X: Any) -> csr_matrix:
        """The features of the sequences ``X``, shape (n, n_patterns)."""
        check_is_fitted(self)
        with threads(self.n_jobs):
            batch = pack_queries(as_texts(X), self.patterns_.alphabet)
            return self.patterns_.features(batch, self.features, self.min_density)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Each column's pattern, in PROSITE syntax."""
        check_is_fitted(self)
        return self.patterns_.names.copy()
