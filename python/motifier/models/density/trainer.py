"""Trains a density model: logistic regression on the densities of short patterns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifier._core import composition as core
from motifier._core.patterns import Sequences, letters
from motifier.base.checks import whole_number
from motifier.base.labels import Codes
from motifier.base.probability import fit_with_prior, log_loss, softmax
from motifier.base.voting import places
from motifier.data.batch import Alphabet, reverse_complement
from motifier.mining.patterns import PatternSet
from motifier.models.density.model import Composition, DensityModel
from motifier.models.density.regression import regress
from motifier.models.holdout import Holdout
from motifier.models.sequence import DEFAULT_MIN_CONFIDENCE, SequenceTrainer, spare_bytes

_REGULARIZATION = 7.0

# The shortest patterns, the longest by default, and the longest allowed. Counted on both strands,
# single bases would tell only the GC content.
_LENGTHS = {"protein": (1, 2, 3), "dna": (2, 5, 7)}


@dataclass(eq=False, kw_only=True)
class DensityTrainer(SequenceTrainer[DensityModel]):
    """The parameters of `DensityClassifier`."""

    public_name = "DensityClassifier"

    max_length: int | None = None
    regularization: float = _REGULARIZATION
    memory: str | None = None
    alphabet: Alphabet | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def _train(self, batch: Sequences, codes: Codes, classes: NDArray[Any]) -> DensityModel:
        settings = self.max_length, self.regularization, spare_bytes(self.memory, batch)
        holdout = Holdout(batch, codes, self.random_state, size=8_000, per_class=4_000)
        bits = train_density(holdout.batch, holdout.codes, holdout.classes, *settings).bits(
            holdout.queries
        )
        right = np.arange(len(bits)), holdout.answers
        [sharpness] = fit_with_prior(
            lambda values: log_loss(softmax(values[0] * bits)[right]), [1.0], [0.5], [0.1]
        )
        model = train_density(batch, codes, classes, *settings)
        return replace(
            model, weights=model.weights * sharpness, intercepts=model.intercepts * sharpness
        )


def train_density(
    batch: Sequences,
    codes: Codes,
    classes: NDArray[Any],
    max_length: int | None = None,
    regularization: float = _REGULARIZATION,
    spare: float = np.inf,
) -> DensityModel:
    """A density model whose probabilities are not yet calibrated, within ``spare`` bytes."""
    shortest, longest, allowed = _LENGTHS[batch.alphabet]
    if (
        max_length is not None
        and (longest := whole_number("max_length", max_length, shortest)) > allowed
    ):
        raise ValueError(f"max_length can be at most {allowed} for {batch.alphabet}")
    if not 0 < regularization < np.inf:
        raise ValueError(f"regularization must be positive; got {regularization}")
    composition = _composition(batch, shortest, longest)
    # A word and its reverse complement have the same feature, and so are fitted as one column.
    _, columns, column_of, copies = np.unique(
        _twins(composition), return_index=True, return_inverse=True, return_counts=True
    )
    if spare < np.inf:
        rows = _affordable(codes, len(columns), spare)
        batch, codes = batch.take(rows), codes[rows]
    scales = _scales(composition)[columns] * np.sqrt(copies)
    features, oddness = composition.features(batch, columns)
    features *= scales.astype(np.float32)
    weights, intercepts = regress(features, codes, len(classes), regularization)
    return DensityModel(
        classes=classes,
        alphabet=batch.alphabet,
        min_confidence=DEFAULT_MIN_CONFIDENCE,
        composition=composition,
        weights=(weights * (scales / copies)[:, None])[column_of],
        intercepts=intercepts,
        limit=1.5 * max(float(np.quantile(oddness, 0.99)), 2.0),
        training={"max_length": longest},
    )


def _scales(composition: Composition) -> NDArray[np.float64]:
    """Scaling a feature down penalises its weight more: each length gets about the same say."""
    lengths, products = composition.patterns.lengths, len(composition.pairs[0])
    scales = np.where(lengths == lengths[0], 1, 3 / np.sqrt(np.bincount(lengths)[lengths]))
    return np.concatenate([scales, np.full(products, 5 / np.sqrt(products))])


def _twins(composition: Composition) -> NDArray[np.intp]:
    """For each feature, the first that is always equal to it."""
    twins = np.arange(composition.width)
    if composition.patterns.alphabet == "dna":
        numbers = {name: number for number, name in enumerate(composition.patterns.names)}
        for name, number in numbers.items():
            twins[number] = min(number, numbers[reverse_complement(name)])
    return twins


def _affordable(codes: Codes, width: int, spare: float) -> NDArray[np.uint32]:
    """The sequences whose features fit in memory: the same share of each class."""
    sizes = np.bincount(codes)
    # The optimiser remembers some 25 copies of the weights, and each sequence has a few scores.
    rows = (spare - 200 * width * len(sizes)) / (4 * width + 40 * len(sizes))
    if rows < min(len(codes), 10 * len(sizes)):
        raise ValueError("memory is too small for a density model of these classes")
    order = np.random.default_rng(0).permutation(len(codes))
    order = order[np.argsort(places(codes[order]) / sizes[codes[order]], kind="stable")]
    return np.sort(order[: int(min(rows, len(codes)))]).astype(np.uint32)


def _composition(batch: Sequences, shortest: int, longest: int) -> Composition:
    alphabet, lengths = letters(batch.alphabet).decode(), range(shortest, longest + 1)
    words = ["".join(word) for length in lengths for word in product(alphabet, repeat=length)]
    patterns = PatternSet.of(words, batch.alphabet, (0, 0))
    mean, square = core.moments(batch, (shortest, longest)).reshape(-1, 2).T.copy() / len(batch)
    # The floor keeps a pattern that training hardly saw from swamping the rest.
    floor = 0.05 * float(len(alphabet)) ** -patterns.lengths.astype(float) / len(batch)
    deviation = np.sqrt(np.maximum(square - mean**2, floor))
    return Composition(patterns, mean, deviation, max(float(np.median(batch.lengths)), 1.0))
