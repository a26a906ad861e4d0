"""Whatever learns from the labels outside its fold would score above chance here."""

import numpy as np
import pytest

import motifier
from motifier.base.registry import MODELS
from motifier.models.pipeline import compose

TABLE_MODELS = [name for name, entry in MODELS.items() if entry.takes == "table"]


def above_chance(estimator, X, y, shuffles=1):
    """Balanced accuracy on shuffled labels of two classes, in standard errors above a half."""
    random, y = np.random.default_rng(1), np.asarray(y)
    scores = [
        motifier.evaluate(estimator, X, random.permutation(y), folds=3)["balanced_accuracy"]
        for _ in range(shuffles)
    ]
    error = np.sqrt((1 / np.unique(y, return_counts=True)[1]).sum() / 16 / shuffles)
    return (np.mean(scores) - 0.5) / error


@pytest.fixture(scope="module")
def families():
    records = motifier.generate_families(families=2, sequences=180)
    return [sequence[:60] for sequence in records.sequences], list(records.labels)


@pytest.fixture(scope="module")
def leukemia(data):
    return motifier.read_table(data / "tables" / "leukemia.arff.gz")


@pytest.mark.parametrize("name", MODELS)
def test_on_sequences(families, name):
    parameters = {"n_patterns": 60} if name in TABLE_MODELS else {}
    assert above_chance(compose(name, parameters, holds="sequences"), *families) < 3


@pytest.mark.parametrize("name", TABLE_MODELS)
def test_with_relieff_on_leukemia(leukemia, name):
    assert above_chance(compose(name, select="relieff:20"), leukemia.X, leukemia.y, 3) < 3


def test_selecting_outside_the_folds_would_be_caught(leukemia):
    y = np.random.default_rng(1).permutation(leukemia.y)
    leaked = motifier.ReliefF(20).fit_transform(leukemia.X, y)
    assert motifier.evaluate(compose("svm"), leaked, y, folds=3)["balanced_accuracy"] > 0.65


def test_the_nested_estimate_does_not_profit_from_the_search():
    random = np.random.default_rng(0)
    estimator, grid = motifier.RandomForestClassifier(1), {"random_state": range(40)}
    searches = [
        motifier.tune(estimator, random.normal(size=(60, 20)), [0, 1] * 30, grid, folds=2)
        for _ in range(4)
    ]
    assert np.mean([found.candidates["score"].max() for found in searches]) > 0.6
    assert np.mean([found.nested["accuracy"] for found in searches]) < 0.58
