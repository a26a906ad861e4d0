import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import FastICA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from motifier import RotationForestClassifier, TreeClassifier


def test_finds_an_oblique_boundary_in_one_test():
    rng = np.random.default_rng(0)
    along, y = rng.normal(size=2000), rng.integers(2, size=2000)
    X = np.c_[along + y / 10, 1000 * (along - y / 10)]
    assert TreeClassifier(max_depth=1).fit(X, y).score(X, y) < 0.6
    assert RotationForestClassifier(15, max_depth=1).fit(X, y).score(X, y) > 0.95


def test_prediction_is_the_trees_on_the_saved_rotation():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 7))
    model = RotationForestClassifier(1, preset="cart").fit(X, X.sum(axis=1) > 0).model_
    rotation, nodes, fresh = model.rotation, model._nodes, rng.normal(size=(100, 7))
    inputs = (fresh[:, rotation["columns"]] - rotation["centres"]) / rotation["scales"]
    features = (inputs[:, rotation["terms"]] * rotation["loadings"]).sum(axis=2)
    assert np.linalg.norm(rotation["loadings"], axis=1) == pytest.approx(1)
    for row, label in zip(features, model.predict(fresh), strict=True):
        node = 0
        while not nodes.is_leaf(node):
            low, high = np.flatnonzero(nodes.parents == node)
            node = low if row[nodes.features[node]] <= nodes.condition(low).at_most else high
        assert nodes.leaf(node).label == label


def test_small_leaves_vote_less():
    X, y = np.arange(12.0)[:, None], [0] * 10 + [1] * 2
    forest = RotationForestClassifier(1).fit(X, y).model_
    contrary = RotationForestClassifier(1).fit(X, [0] * 12).model_.trees
    trees = {name: np.concatenate([forest.trees[name], contrary[name]]) for name in contrary}
    votes = np.array([12 / (12 + 8), 2 / (2 + 8)])
    assert replace(forest, trees=trees).predict_proba([[11]])[0] == pytest.approx(
        votes / votes.sum()
    )


def test_far_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 3000)), np.arange(80) % 2
    X[:, :30] += 2 * y[:, None]
    forest = RotationForestClassifier(20).fit(X[:40], y[:40])
    assert forest.score(X[40:], y[40:]) >= 0.85
    assert forest.feature_importances_[:30].sum() > 0.5


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "parts",
    [
        {"transformer": FastICA()},
        {"transformer": LinearDiscriminantAnalysis()},
        {"transformer": KernelPCA(3, kernel="rbf")},
        {"estimator": SVC()},
    ],
    ids=["ica", "lda", "kernel-pca", "svm"],
)
def test_scikit_learn_parts(parts, mixed, tmp_path):
    X, y = mixed
    forest = RotationForestClassifier(5, **parts)
    assert forest.fit(X[:180], y[:180]).score(X[180:], y[180:]) > 0.75
    expected = pickle.loads(pickle.dumps(forest)).predict_proba(X)
    assert (forest.fit(X[:180], y[:180]).predict_proba(X) == expected).all()
    with pytest.raises(ValueError, match="cannot be saved"):
        forest.save(tmp_path / "model")
