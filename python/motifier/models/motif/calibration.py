"""Fits a motif model's weights to its trials."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from motifier.base.model import concatenate
from motifier.base.probability import Floats, fit_with_prior, log_loss, sigmoid
from motifier.models.members import Numbers
from motifier.models.motif.decision import Choice, Verdict, Weights
from motifier.models.motif.features import member_features
from motifier.models.motif.trials import Trial, Trials

# Confidence assumes that for each member among the queries there are this many sequences of other
# classes, and this many that are like nothing at all: a proteome, or a sample of reads.
_OTHER_CLASSES = 1.0
_UNRELATED = 1.0

# How far each weight may stray from its default. Wider follows the trials, and their noise.
# The profiles stay out of a close choice.
_CLOSE_SPREAD = [5, 0.5, 0.5, 0.3, 1e-6]
_REMOTE_SPREAD = [5, 0.5, 0.5, 0.3, 0.3]
_COMPOSITION_SPREAD = [1, 1]
_CHANCE_SPREAD = [0.5, 0.1]
_KINSHIP_SPREAD = [2, 0.5, 2, 4, 2, 5, 4]

# However noisy the trials, each bit of significance adds these log-odds against chance.
_LEAST_SIGNIFICANCE_WEIGHT = 0.3


def calibrate(trials: Trials) -> tuple[Weights, float, float]:
    """The weights that best fit the trials, and those of a bit of composition and of stems."""
    prior = Weights()
    if not len(members := trials.members):
        return prior, 0.0, 0.0
    fitted = iter(_fit_choice(members, trials.pilot.training.reference.members.groups, prior))
    close, remote = ([next(fitted) for _ in terms] for terms in (prior.close, prior.remote))
    weights = replace(prior, close=close, remote=remote)
    composition, stems = next(fitted), next(fitted, 0.0)
    members = replace(members, composition=members.blended([composition, stems]))
    return fit_membership(weights, members, trials), composition, stems


def _fit_choice(trial: Trial, groups: Numbers, prior: Weights) -> list[float]:
    choice = Choice.of(trial.candidates, trial.composition)
    count = len(trial)
    is_right = trial.candidates["group"] == groups[trial.sources][trial.candidates["row"]]
    is_right &= ~trial.candidates.is_elsewhere
    # Where the right group is no candidate, it is one of the other classes.
    is_right = np.r_[is_right, np.bincount(trial.candidates["row"], is_right, count) == 0]

    def loss(values: Floats) -> tuple[float, Floats]:
        probability = choice.probabilities(values)
        right = np.bincount(choice.rows, probability * is_right, count).astype(float)
        slopes = probability * (right[choice.rows] - is_right) / (right + 1e-3)[choice.rows]
        return log_loss(right), (choice.features * slopes[:, None]).sum(axis=0)

    start = [*prior.close, *prior.remote, 0.0, 0.0][: choice.features.shape[1]]
    spread = [*_CLOSE_SPREAD, *_REMOTE_SPREAD, *_COMPOSITION_SPREAD][: len(start)]
    return fit_with_prior(loss, start, spread, least=[0.0] * len(start), has_gradient=True)


def fit_membership(weights: Weights, members: Trial, trials: Trials) -> Weights:
    """Refits the weights that tell ``members`` from the trials' non-members."""
    shuffled, negatives = trials.non_members()
    others = [
        (trials.other_classes, _OTHER_CLASSES),
        (shuffled, _UNRELATED),
        (negatives, _OTHER_CLASSES),
    ]
    parts = []
    for trial, share in [(members, 1.0), *others]:
        verdict = Verdict(trial.candidates, weights, trial.composition)
        table, winners = trial.candidates, verdict.winners
        parts.append(
            {
                "significance": table.significance[winners],
                "features": member_features(table, winners),
                "gates": (verdict.within_reach * verdict.not_negative)[table.any],
                "is_member": np.full(len(winners), trial is members),
                "weight": trial.weights(share, len(members))[table.any],
            }
        )
    data = concatenate(parts)
    if not len(data["weight"]):  # No trial has found a candidate.
        return weights
    chance = np.c_[np.ones(len(data["weight"])), data["significance"].clip(-100, 100)]
    # A few members are not to make light of all the non-members.
    data["weight"] /= np.sqrt(np.median(data["weight"]).clip(0.1, 1))
    signs = np.where(data["is_member"], 1, -1)

    def loss(values: Floats) -> tuple[float, Floats]:
        real = sigmoid((chance * values[:2]).sum(axis=1))
        member = sigmoid((data["features"] * values[2:]).sum(axis=1))
        both = real * member * data["gates"]
        right = np.where(data["is_member"], both, 1 - both) + 1e-3
        slopes = -data["weight"] * signs * both / right
        terms = np.c_[chance * (1 - real)[:, None], data["features"] * (1 - member)[:, None]]
        return -float((data["weight"] * np.log(right)).sum()), (terms * slopes[:, None]).sum(axis=0)

    values = fit_with_prior(
        loss,
        start=[*weights.beyond_chance, *weights.beyond_kinship],
        spread=[*_CHANCE_SPREAD, *_KINSHIP_SPREAD],
        least=[None, _LEAST_SIGNIFICANCE_WEIGHT, None, 0, 0, 0, 0, 0, 0],
        has_gradient=True,
    )
    return replace(weights, beyond_chance=values[:2], beyond_kinship=values[2:])
