"""Fits a motif model's confidence on sequences that the model has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from motifier.base.probability import Floats, fit_with_prior, log_loss
from motifier.data.batch import pack
from motifier.models.holdout import Holdout
from motifier.models.motif.confidence import Calibration, Hits
from motifier.models.motif.model import MotifModel

# Confidence assumes that for ten members there is one sequence of an unknown class and one that
# is like nothing at all.
_DECOYS_PER_MEMBER = 0.1
_MAX_DECOYS = 600


def calibrate(model: MotifModel, holdout: Holdout) -> tuple[Calibration, float]:
    """The calibration of a model trained on ``holdout``, and the weight of its composition.

    The members are the held-out sequences, some cut to fragments. The decoys are the same with
    their own class hidden from the search, and shuffled.
    """
    if not len(holdout.answers):
        return Calibration(), 0.0
    random = np.random.default_rng(holdout.seed)
    texts, answers = holdout.queries.texts(), holdout.answers
    for index in range(3, len(texts), 4):
        start = random.integers(len(texts[index]) // 2 + 1)
        texts[index] = texts[index][start : start + (len(texts[index]) + 1) // 2]
    members = pack(texts, model.alphabet)
    some = texts[:_MAX_DECOYS]
    shuffled = [random.permutation(np.frombuffer(t.encode(), np.uint8)).tobytes() for t in some]
    decoys = [
        model.search(pack(some, model.alphabet), hidden=answers[: len(some)].tolist()),
        model.search(pack([text.decode() for text in shuffled], model.alphabet)),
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
        refusals = sum(log_loss(1 - calibration.membership(group)) for group in decoys)
        weight = _DECOYS_PER_MEMBER * len(texts) / len(some)
        return log_loss(calibration.membership(hits)) + weight * refusals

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
            return log_loss(_probability_of(answers, hits, calibration))
        blended = calibration.blended(hits, values[2] * composition)
        return log_loss(blended[np.arange(len(answers)), answers])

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
