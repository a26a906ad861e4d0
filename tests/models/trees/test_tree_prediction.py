"""Prediction on each layout of a table against a plain descent, and missing values in forests."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import motifier
from motifier import RandomForestClassifier, TreeClassifier

EVERY_BRANCH = 2**32 - 1


def nested_trees(model):
    """The trees of a model of numeric columns, as dicts within dicts."""
    arrays = {name: iter(array.tolist()) for name, array in model.trees.items()}
    fallbacks, roots, waiting = iter(model.fallbacks.tolist()), [], []
    for branches, size in zip(arrays["branches"], arrays["sizes"], strict=True):
        if not waiting:
            roots.append({})
        node = waiting.pop(0) if waiting else roots[-1]
        if branches:
            node["column"], node["cut"] = next(arrays["features"]), next(arrays["thresholds"])
            node["fallback"], node["children"] = next(fallbacks, EVERY_BRANCH), [{}, {}]
            waiting += node["children"]
        else:
            node["counts"] = np.zeros(len(model.classes))
            for _ in range(size):
                node["counts"][next(arrays["leaf_classes"])] = next(arrays["leaf_weights"])
    return roots


def weight(node):
    return node["counts"].sum() if "counts" in node else sum(map(weight, node["children"]))


def descend(node, row):
    if "counts" in node:
        return node["counts"] / weight(node)
    value, children = float(row[node["column"]]), node["children"]
    if not np.isnan(value):
        return descend(children[value > node["cut"]], row)
    if node["fallback"] != EVERY_BRANCH:
        return descend(children[node["fallback"]], row)
    return sum(weight(child) * descend(child, row) for child in children) / weight(node)


@settings(max_examples=25, deadline=None)
@given(
    estimator=st.sampled_from([TreeClassifier("cart"), RandomForestClassifier(50, max_depth=8)]),
    classes=st.sampled_from([3, 30]),
    values=st.sampled_from([[1.0], [1.0, 2.0, 3.0], [-2.0, -0.5, 0.25, 4.0]]),
    density=st.sampled_from([0.03, 0.5]),
    missing=st.tuples(*[st.sampled_from([0, 0.2])] * 2),
    dtype=st.sampled_from([np.float32, np.float64]),
    seed=st.integers(0, 100),
)
def test_every_layout_equals_a_plain_descent(
    estimator, classes, values, density, missing, dtype, seed
):
    rng = np.random.default_rng(seed)

    def table(rows, missing):
        cells = np.where(rng.random((rows, 40)) < missing, np.nan, rng.choice(values, (rows, 40)))
        return np.where(rng.random(cells.shape) < density, cells, 0).astype(dtype)

    X, query = table(120, missing[0]), table(70, missing[1])
    model = estimator.fit(X, rng.permutation(len(X)) % classes).model_
    trees = nested_trees(model)
    expected = np.array([np.mean([descend(tree, row) for tree in trees], axis=0) for row in query])
    for layout in (np.asarray, np.asfortranarray, sparse.csr_array):
        probabilities = model.predict_proba(layout(query))
        assert probabilities == pytest.approx(expected)
        assert (model.predict(layout(query)) == probabilities.argmax(axis=1)).all()
        assert (model.predict_proba(layout(query[3::2])) == probabilities[3::2]).all()


def test_a_sparse_table_of_several_blocks():
    rng = np.random.default_rng(0)
    X = rng.poisson(0.02, (2500, 300)).astype(np.float32)
    forest = RandomForestClassifier(3).fit(X[:400], rng.integers(4, size=400))
    assert (forest.predict_proba(sparse.csr_array(X)) == forest.predict_proba(X)).all()


@pytest.mark.parametrize("setting", [{"n_estimators": 49}, {"preset": "c45"}])
def test_small_forests_and_c45_divide_rows_with_missing_values(setting, mixed):
    assert not RandomForestClassifier(**setting).fit(*mixed).model_.fallbacks.size


def test_only_columns_with_missing_values_draw_a_branch(mixed):
    X, y = mixed
    forest = RandomForestClassifier().fit(X[:180], y[:180])
    tested, drawn = X.columns[forest.model_.trees["features"]], forest.model_.fallbacks < 2
    assert (drawn == tested.isin(["length", "tissue"])).all()
    assert (forest.model_.trees["leaf_weights"] % 1 == 0).all()
    assert forest.score(X[180:], y[180:]) > 0.8
    assert forest.to_text().count("(or unknown)") == drawn.sum()


def test_drawn_branches_are_taken_as_often_as_known_values_take_them():
    x = np.where(np.arange(1000) % 10, np.arange(1000.0), np.nan)
    forest = RandomForestClassifier(2000, max_depth=1).fit(x[:, None], np.arange(1000) >= 800)
    assert forest.model_.fallbacks.mean() == pytest.approx(0.2, abs=0.03)


def test_a_saved_forest_with_drawn_branches():
    model = motifier.load(Path(__file__).parents[2] / "saved" / "random-forest.motifier")
    X = pd.DataFrame({"length": [400, np.nan], "tissue": [None, "gut"], "signal": [False, True]})
    calls = model.classify(X)
    assert calls.label.tolist() == ["long", "secreted"]
    assert calls.confidence.round(4).tolist() == [0.8411, 0.4641]
    for fallbacks in (model.fallbacks[1:], np.full_like(model.fallbacks, 2)):
        with pytest.raises(ValueError, match="damaged"):
            replace(model, fallbacks=fallbacks).predict(X)


def test_a_few_rows_are_predicted_as_they_are_among_many():
    rng = np.random.default_rng(0)
    X = rng.random((5000, 8))
    tree = TreeClassifier("cart", n_jobs=2).fit(X[:1000], rng.integers(3, size=1000))
    X[rng.random(X.shape) < 0.1] = np.nan
    many = tree.predict_proba(X)
    assert (tree.predict_proba(X[:5]) == many[:5]).all()
    assert (tree.set_params(n_jobs=1).predict_proba(X) == many).all()


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_a_small_prediction_starts_no_threads():
    """They would be those of rayon's global pool, which deadlocks in a forked child."""
    script = """
import os, motifier, numpy
X = numpy.eye(4)
kinds = motifier.TreeClassifier, motifier.RotationForestClassifier
models = [kind().fit(X, [0, 0, 1, 1]) for kind in kinds]
before = set(os.listdir("/proc/self/task"))
for model in models:
    model.predict(X), model.predict_proba(X)
assert set(os.listdir("/proc/self/task")) <= before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("preset", ["c45", "cart"])
def test_rows_that_divide_together_end_as_each_does_alone(preset, mixed):
    X, y = mixed
    model = TreeClassifier(preset).fit(X, y).model_
    query = model.schema.encode(X.mask(np.random.default_rng(0).random(X.shape) < 0.4))
    # A table that is mostly zeros is read by bits, and its rows then descend one by one.
    padded = sparse.csr_array(np.pad(query.matrix, [(0, 20 * len(X)), (0, 0)]))
    alone = model.predict_proba(replace(query, matrix=padded))[: len(X)]
    assert (model.predict_proba(query) == alone).all()
