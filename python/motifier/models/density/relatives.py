"""Two quick looks for relatives, which tell whether a motif model could be worth its cost."""

from __future__ import annotations

import numpy as np

from motifier._core import traits as core
from motifier._core.patterns import Sequences
from motifier.base.labels import Codes
from motifier.base.voting import places
from motifier.models.density.trainer import Fit
from motifier.models.sequence import Examples

# Classes count as families if, among so many sequences of each, this share has a relative. A trait
# is spread over hundreds of families, so that so few of its sequences seldom hold two of one.
_SAMPLE_PER_CLASS = 20
_RELATED_SHARE = 0.25

# Relatives are looked up for at most so many held-out sequences that are wrong, and as many right.
_QUERIES = 100

# The accuracy that relatives must add. Less is not worth training for many times as long.
_MIN_GAIN = 0.015


def are_families(examples: Examples, seed: int | None) -> bool:
    """Whether even a small sample of the sequences holds many relatives."""
    batch, codes = examples.batch, examples.targets.codes
    order = np.random.default_rng(seed).permutation(len(batch)).astype(np.uint32)
    sample = order[places(codes[order]) < _SAMPLE_PER_CLASS]
    is_related, _ = core.nearest(batch, sample, sample)
    return bool(is_related.mean() >= _RELATED_SHARE)


def relatives_would_help(batch: Sequences, codes: Codes, fit: Fit) -> bool:
    """Whether the class of a sequence's nearest relative would clearly beat the model's call."""
    wrong, right = fit.held_out[~fit.correct], fit.held_out[fit.correct]
    needed = _MIN_GAIN * len(fit.held_out)
    if len(wrong) <= needed:
        return False
    queries = np.r_[wrong[:_QUERIES], right[:_QUERIES]]
    is_related, nearest = core.nearest(batch, queries, fit.pilot)
    agrees, split = codes[nearest] == codes[queries], min(len(wrong), _QUERIES)
    mended, spoilt = (is_related & agrees)[:split], (is_related & ~agrees)[split:]
    # Each query stands for so many held-out sequences.
    weights = np.array([len(wrong) / len(mended), -len(right) / max(len(spoilt), 1)])
    counts = np.array([mended.sum(), spoilt.sum()])
    return bool(weights @ counts > max(needed, 2 * np.sqrt(weights**2 @ counts)))
