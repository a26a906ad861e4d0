"""What holds for the tree and for each ensemble."""

import os
import pickle
import signal
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import motifier
from motifier import RandomForestClassifier, RotationForestClassifier, TreeClassifier

SAVED = Path(__file__).parents[2] / "saved"


def test_scikit_learn_checks(estimator):
    reason = "a random sample of weighted rows is not one of repeated rows"
    is_random = getattr(estimator, "pruning", None) == "held-out" or hasattr(
        estimator, "n_estimators"
    )
    kinds = ("dense", "sparse") if is_random else ()
    expected = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}
    check_estimator(estimator, expected_failed_checks=expected, on_skip=None)


def test_learns_a_mixed_table(estimator, mixed):
    X, y = mixed
    assert estimator.fit(X[:180], y[:180]).score(X[180:], y[180:]) > 0.8
    importances = pd.Series(estimator.feature_importances_, X.columns)
    assert importances.sum() == pytest.approx(1)
    assert importances[["length", "tissue", "signal"]].sum() > 0.7
    assert importances["constant"] == importances["empty"] == 0


def test_new_categories_and_missing_values_give_probabilities(estimator, mixed):
    X, y = mixed
    strange = X.assign(tissue="bone", length=np.nan, noise=1e308)
    assert estimator.fit(X, y).predict_proba(strange).sum(axis=1) == pytest.approx(1)


def test_predict_is_the_most_probable_class(estimator, mixed):
    X, y = mixed
    many = pd.concat([X] * 10)
    probabilities = estimator.fit(X, y).predict_proba(many)
    assert (estimator.predict(many) == estimator.classes_[probabilities.argmax(axis=1)]).all()
    assert (estimator.classify(many).confidence == probabilities.max(axis=1)).all()
    assert (probabilities.reshape(10, -1) == probabilities[: len(X)].ravel()).all()


def test_same_bytes_on_any_threads(estimator, tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 20)).round(1), rng.integers(3, size=2000)
    for threads in (1, 3):
        estimator.set_params(n_jobs=threads).fit(X, y).save(tmp_path / str(threads))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_sparse_is_the_same_as_dense(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 60)) * (rng.random((400, 60)) < np.linspace(0, 0.08, 60))
    y = X[:, ::3].sum(axis=1) > 0
    X[rng.random(X.shape) < 0.002] = np.nan
    dense = estimator.fit(X, y).predict_proba(np.asfortranarray(X))
    assert (estimator.fit(sparse.csc_array(X), y).predict_proba(sparse.csr_array(X)) == dense).all()


@pytest.mark.parametrize("X", [np.ones((6, 2)), np.full((6, 2), np.nan)])
def test_a_table_that_says_nothing(estimator, X):
    explanation = estimator.fit(X, list("aaaaab")).explain(X[0])
    assert (explanation.label, explanation.evidence) == ("a", [])
    assert not estimator.feature_importances_.any()
    assert len(estimator.inspect()) and "a (" in estimator.to_text()


def test_the_scale_of_small_weights_does_not_matter(estimator, mixed):
    X, y = mixed
    tiny = clone(estimator).fit(X, y, np.full(len(y), 2.0**-20))
    assert tiny.predict_proba(X) == pytest.approx(estimator.fit(X, y).predict_proba(X))


@pytest.mark.parametrize("preset", ["id3", "cart"])
def test_weights_of_very_different_sizes(preset):
    rng = np.random.default_rng(0)
    X, weights = rng.random((500, 6)), 10 ** rng.uniform(-30, 0, 500)
    stump = TreeClassifier(preset, max_depth=1).fit(X, X[:, 3] > 0.5, weights)
    assert stump.to_text().startswith("x3 <=")


def test_evidence_adds_up_to_the_confidence(estimator, mixed):
    X, y = mixed
    estimator.fit(X, y)
    starts = {}
    for _, row in X[:30].iterrows():
        explanation = estimator.explain(row, top=6)
        assert explanation.label == estimator.predict(row.to_frame().T)[0]
        start = explanation.confidence - sum(evidence.weight for evidence in explanation.evidence)
        assert start == pytest.approx(starts.setdefault(explanation.label, start), abs=1e-6)
        assert start == pytest.approx((y == explanation.label).mean(), abs=0.05)


def test_survives_saving_and_pickling(estimator, mixed, tmp_path):
    X, y = mixed
    expected = estimator.fit(X, y).predict_proba(X)
    estimator.save(tmp_path / "model")
    for copy in (motifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(estimator))):
        assert (copy.predict_proba(X[X.columns[::-1]]) == expected).all()
        assert copy.to_text() == estimator.to_text()


@pytest.mark.parametrize(
    ("name", "confidences"),
    [
        ("tree", [0.9375, 0.86, 0.6618]),
        ("rotation-forest", [0.9947, 0.9653, 0.944]),
        ("selection", [0.9842, 0.8543, 0.702]),
    ],
)
def test_models_of_the_first_release_still_open(name, confidences):
    X = pd.DataFrame(
        {
            "length": [400, 250, np.nan],
            "tissue": ["skin", "gut", "liver"],
            "signal": [False, True, True],
        }
    ).assign(noise=0.5, constant=7.0, empty=np.nan)
    calls = motifier.load(SAVED / f"{name}.motifier").classify(X)
    assert calls.label.tolist() == ["long", "secreted", "other"]
    assert calls.confidence.round(4).tolist() == confidences


@pytest.fixture(scope="module")
def models(mixed):
    return [e.fit(*mixed).model_ for e in (TreeClassifier("cart"), RotationForestClassifier(2))]


@given(st.data())
def test_damaged_arrays_are_refused_or_harmless(models, mixed, data):
    model = data.draw(st.sampled_from(models))
    part = data.draw(st.sampled_from(["trees", "rotation"] if model.rotation else ["trees"]))
    arrays = getattr(model, part)
    name = data.draw(st.sampled_from([name for name in arrays if arrays[name].size]))
    array = arrays[name].copy()
    array.flat[data.draw(st.integers(0, array.size - 1))] = data.draw(
        st.sampled_from([0, 1, 2, 3, 9, 2**32 - 1])
    )
    array = data.draw(st.sampled_from([array, array, array[:-1], array.astype(bool)]))
    try:
        damaged = replace(model, **{part: arrays | {name: array}})
        assert damaged.predict_proba(mixed[0]).sum(axis=1) == pytest.approx(1)
        assert damaged.to_text() and damaged.explain(mixed[0][:1]).label
    except ValueError as error:
        assert "damaged" in str(error)


def test_a_chain_of_thousands_of_tests():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    tree = TreeClassifier("cart").fit(X, y)
    assert (tree.predict(X) == y).all()
    assert tree.to_text().splitlines()[-1].count("|") > 2000
    assert tree.predict_proba([[np.nan]])[0] == pytest.approx([0.5, 0.5])
    assert len(tree.set_params(pruning="error-bound").fit(X, y).inspect()) < 3000


def test_values_that_only_doubles_tell_apart():
    X = np.array([-1.7e308, 1, np.nextafter(1, 2), 2**53, 2**53 + 2, 1.6e308, 1.7e308])[:, None]
    y = np.arange(len(X))
    assert (TreeClassifier("cart").fit(X, y).predict(X) == y).all()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (TreeClassifier("c50"), "preset must be one of id3, c45, cart"),
        (TreeClassifier(max_depth=0), "max_depth must be a whole number"),
        (TreeClassifier(min_gain=np.nan), "min_gain"),
        (TreeClassifier(pruning_confidence=0.9), "pruning_confidence"),
        (RandomForestClassifier(10**9), "n_estimators"),
        (RandomForestClassifier(max_features=-1), "max_features"),
        (RotationForestClassifier(group_size=0), "group_size"),
        (RotationForestClassifier(sample_fraction=2), "sample_fraction"),
    ],
)
def test_wrong_settings(wrong, message, mixed):
    with pytest.raises(ValueError, match=message):
        wrong.fit(*mixed)


@pytest.mark.parametrize(
    "slow", [RandomForestClassifier(5000), RotationForestClassifier(5000), motifier.ReliefF()]
)
def test_ctrl_c_stops_training(slow):
    rng = np.random.default_rng(0)
    X, y = rng.random((100_000, 20)), rng.integers(2, size=100_000)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        slow.fit(X, y)
