"""A classifier of traits: classes that share a composition, and no motif."""

from __future__ import annotations

import warnings
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from motifier._core.patterns import Sequences, letters
from motifier.checks import whole_number
from motifier.sequence.batch import Alphabet
from motifier.sequence.calibration import fit_with_prior, surprise
from motifier.sequence.confidence import DEFAULT_MIN_CONFIDENCE, Floats, softmax
from motifier.sequence.density_model import Composition, DensityModel, densities
from motifier.sequence.estimator import SequenceEstimator, Trial
from motifier.sequence.patterns import PatternSet
from motifier.sequence.search import Codes

_REGULARIZATION = 7.0

# The shortest patterns, the longest by default, and the longest allowed. Counted on both strands,
# single bases would tell only the GC content.
_LENGTHS = {"protein": (1, 2, 3), "dna": (2, 5, 7)}


class DensityClassifier(SequenceEstimator[DensityModel]):
    """A regularised linear model on short patterns' densities, for traits such as thermophily.

    Nucleotide patterns are counted on both strands.

    Parameters
    ----------
    max_length : int, optional
        The most letters in a pattern: by default 2 for proteins (at most 3), and 5 for nucleotides
        (at most 7).
    regularization : float, default 7
        The penalty on squared weights.
    alphabet : {"protein", "dna"}, optional
        Recognised from the sequences by default.
    random_state : int, default 0
        Seeds the slice on which confidence is calibrated.
    n_jobs : int, optional
        Threads; by default all cores.

    Examples
    --------
    >>> model = DensityClassifier().fit(["MEEKEKEL", "MKEEVEKK", "MQSTQNAS", "MNSQTAQS"], [*"hhcc"])
    >>> model.predict(["MEKKEVEE"]).tolist()
    ['h']
    """

    def __init__(
        self,
        *,
        max_length: int | None = None,
        regularization: float = _REGULARIZATION,
        alphabet: Alphabet | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.max_length = max_length
        self.regularization = regularization
        self.alphabet = alphabet
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> DensityModel:
        settings = self.max_length, self.regularization
        trial = Trial(batch, codes, self.random_state, size=8_000, per_class=4_000)
        bits = train_density(trial.batch, trial.codes, trial.classes, *settings).bits(trial.queries)
        right = np.arange(len(bits)), trial.answers
        [sharpness] = fit_with_prior(
            lambda values: surprise(softmax(values[0] * bits)[right]), [1.0], [0.5], [0.1]
        )
        model = train_density(batch, codes, classes, *settings)
        model.weights *= sharpness
        model.intercepts *= sharpness
        return model


def train_density(
    batch: Sequences,
    codes: Codes,
    classes: NDArray[Any],
    max_length: int | None = None,
    regularization: float = _REGULARIZATION,
) -> DensityModel:
    """A density model whose probabilities are not yet calibrated."""
    shortest, longest, allowed = _LENGTHS[batch.alphabet]
    if (
        max_length is not None
        and (longest := whole_number("max_length", max_length, shortest)) > allowed
    ):
        raise ValueError(f"max_length can be at most {allowed} for {batch.alphabet}")
    if not 0 < regularization < np.inf:
        raise ValueError(f"regularization must be positive; got {regularization}")
    composition = _composition(batch, range(shortest, longest + 1))

    # Scaling a feature down penalises its weight more: each length gets about the same say in all.
    lengths, products = composition.patterns.lengths, len(composition.pairs[0])
    scales = np.where(lengths == shortest, 1, 3 / np.sqrt(np.bincount(lengths)[lengths]))
    scales = np.r_[scales, np.full(products, 5 / np.sqrt(products))]
    features, oddness = np.empty((len(batch), len(scales)), np.float32), np.empty(len(batch))
    done = 0
    for chunk, odd in composition.chunks(batch):
        rows = slice(done, done := done + len(chunk))
        features[rows], oddness[rows] = chunk * scales, odd
    weights, intercepts = _regress(features, codes, len(classes), regularization)
    return DensityModel(
        classes=classes,
        alphabet=batch.alphabet,
        min_confidence=DEFAULT_MIN_CONFIDENCE,
        composition=composition,
        weights=weights * scales[:, None],
        intercepts=intercepts,
        limit=1.5 * max(float(np.quantile(oddness, 0.99)), 2.0),
        training={"max_length": longest},
    )


def _composition(batch: Sequences, lengths: range) -> Composition:
    alphabet = letters(batch.alphabet).decode()
    words = ["".join(word) for length in lengths for word in product(alphabet, repeat=length)]
    patterns = PatternSet.of(words, batch.alphabet, (0, 0))
    moments = np.zeros((2, len(patterns)))
    for matrix, _ in densities(patterns, batch):
        moments += [matrix.sum(axis=0), np.square(matrix).sum(axis=0)]
    mean, square = moments / len(batch)
    # The floor keeps a pattern that training hardly saw from swamping the rest.
    floor = 0.05 * float(len(alphabet)) ** -patterns.lengths.astype(float) / len(batch)
    deviation = np.sqrt(np.maximum(square - mean**2, floor))
    return Composition(patterns, mean, deviation, max(float(np.median(batch.lengths)), 1.0))


def _regress(
    features: Floats, codes: Codes, class_count: int, regularization: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Logistic regression's weights and intercepts in bits, with a column for every class."""
    from sklearn.linear_model import LogisticRegression

    fitted = np.zeros((features.shape[1] + 1, class_count))
    if class_count > 1:
        # More threads would add in another order, and give other bytes.
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            linear = LogisticRegression(tol=3e-4, max_iter=1000)
            # Lighter rows are a heavier penalty, whose parameter scikit-learn 1.10 renames.
            linear.fit(features, codes, np.full(len(codes), 1 / regularization))
        fitted[:, -len(linear.coef_) :] = np.c_[linear.coef_, linear.intercept_].T / np.log(2)
        fitted -= fitted.mean(axis=1, keepdims=True)
    return fitted[:-1], fitted[-1]
