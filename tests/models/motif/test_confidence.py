"""Confidence against the rate at which calls are right, on generated families."""

import numpy as np

import motifier


def test_confidence_is_near_the_observed_rate_and_never_above_it():
    """A third of the families are unknown, and queries are cut short, so that many are in doubt."""
    records, random = motifier.generate_families(60, 6000, seed=3), np.random.default_rng(0)
    sequences, labels = np.array(records.sequences, object), np.array(records.labels)
    training = np.isin(labels, np.unique(labels)[:40]) & (np.arange(len(labels)) < 2000)
    model = motifier.MotifClassifier().fit(sequences[training], labels[training])
    queries = [text[: random.integers(15, 120)] for text in sequences[2000:]]
    calls = model.classify(queries, min_confidence=0)
    calls["is_right"], calls["confidence"] = (
        calls.label == labels[2000:],
        calls.confidence.fillna(0),
    )
    bins = calls.groupby(np.digitize(calls.confidence, [0.1, 0.5, 0.9]))
    claimed, observed = bins.confidence.mean(), bins.is_right.mean()
    assert len(bins) == 4 and bins.size().min() >= 30 and observed.is_monotonic_increasing
    # The model allows for near relatives, of which there are none here, so it errs on the low side.
    assert (claimed < observed + 0.02).all()
    assert np.average(abs(claimed - observed), weights=bins.size()) < 0.05
