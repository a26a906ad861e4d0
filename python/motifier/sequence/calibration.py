"""Fits a motif model's confidence on sequences that the model has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from motifier.probability import Floats, fit_with_prior, surprise
from motifier.sequence.batch import pack
from motifier.sequence.confidence import Calibration, Hits
from motifier.sequence.motif_model import MotifModel
from motifier.sequence.trial import Trial

# Confidence assumes that for ten members there is one sequence of an unknown class and one that
# is like nothing at all.
_STRANGERS_PER_MEMBER = 0.1
_MAX_STRANGERS = 600


def calibrate(model: MotifModel, trial: Trial) -> tuple[Calibration, float]:
    """The calibration of a model that was trained on ``trial``, and the weight of its composition.

    The members are the held-out sequences, some cut to fragments. The strangers are the same with
    their own class hidden from the search, and shuffled.
    """
    if not len(trial.answers):
        return Calibration(), 0.0
    random = np.random.default_rng(trial.seed)
    texts, answers = trial.queries.texts(), trial.answers
    for index in range(3, len(texts), 4):
        start = random.integers(len(texts[index]) // 2 + 1)
        texts[index] = texts[index][start : start + (len(texts[index]) + 1) // 2]
    members = pack(texts, model.alphabet)
    some = texts[:_MAX_STRANGERS]
    shuffled = [random.permutation(np.frombuffer(t.encode(), np.uint8)).tobytes() for t in some]
    strangers = [
        model.search(pack(some, model.alphabet), hidden=answers[: len(some)].tolist()),
        model.search(pack(shuffled, model.alphabet)),
    ]
    hits, default = model.search(members), Calibration()

    # Members' fits vary widely among protein families and hardly at all among ribosomal RNAs, so
    # the fit's factor is sought around their median, and on their scale.
    low, usual, high = np.quantile(hits.fit, [0.25, 0.5, 0.75]).tolist()

    def with_membership(values: Sequence[float]) -> Calibration:
        *chance, at_usual, strength, fit = values
        return Calibration(default.temperature, chance, [at_usual - fit * usual, strength, fit])

    def membership_loss(values: Sequence[float]) -> float:
        calibration = with_membership(values)
        refusals = sum(surprise(1 - calibration.membership(group)) for group in strangers)
        weight = _STRANGERS_PER_MEMBER * len(texts) / len(some)
        return surprise(calibration.membership(hits)) + weight * refusals

    constant, strength, fit = default.beyond_kinship
    membership = fit_with_prior(
        membership_loss,
        start=[*default.beyond_chance, constant + fit * usual, strength, fit],
        spread=[0.5, 0.1, 5, 1, 1.5 / max(high - low, 0.02)],
        least=[None, 0.3, None, 0, 0],
    )
    composition = None if model.composition is None else model.composition.bits(members)

    def choice_loss(values: Sequence[float]) -> float:
        calibration = Calibration(list(values[:2]))
        if composition is None:
            return surprise(_probability_of(answers, hits, calibration))
        blended = calibration.blended(hits, values[2] * composition)
        return surprise(blended[np.arange(len(answers)), answers])

    choice = fit_with_prior(
        choice_loss, [*default.temperature, 0.0], spread=[1, 0.02, 1], least=[0.5, 0, 0]
    )
    return replace(with_membership(membership), temperature=choice[:2]), choice[2]


def _probability_of(answers: NDArray[np.integer], hits: Hits, calibration: Calibration) -> Floats:
    (listed, rest), size = calibration.odds(hits), len(answers)
    right = np.bincount(hits.rows, listed * (hits.columns["classes"] == answers[hits.rows]), size)
    total = np.bincount(hits.rows, listed, size) + rest * (hits.class_count - hits.counts)
    probability: Floats = np.maximum(right, rest) / total
    return probability
