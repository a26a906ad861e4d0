"""What CBA and the Bayesian network share: the estimator contract, files and commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import motifier
from motifier import BayesNetClassifier, CBAClassifier

SAVED = Path(__file__).parents[1] / "saved"
ROWS = pd.DataFrame({"motif": ["p", "q", None], "size": [1.0, 8.0, 4.0]})


@parametrize_with_checks([CBAClassifier(), BayesNetClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [CBAClassifier, BayesNetClassifier])
def test_neither_threads_nor_sparseness_change_anything(estimator):
    X = np.random.default_rng(0).poisson(0.7, (500, 12)).astype(float)
    y = np.minimum(X[:, :3].sum(axis=1), 3).astype(int)
    X[::7, 1] = np.nan
    dense, other = estimator(n_jobs=1).fit(X, y), estimator(n_jobs=3).fit(sparse.csr_array(X), y)
    assert dense.inspect().equals(other.inspect())
    assert np.array_equal(dense.predict_proba(X), other.predict_proba(sparse.csr_array(X)))


@pytest.mark.parametrize(
    ("name", "labels", "confidence"),
    [
        ("cba", ["A", "B", "A"], [0.833333, 0.833333, 0.833333]),
        ("bayes-net", ["A", "B", "A"], [0.850689, 0.850689, 0.785714]),
    ],
)
def test_a_released_model_still_predicts_the_same(name, labels, confidence):
    calls = motifier.load(SAVED / f"{name}.motifier").classify(ROWS)
    assert calls.label.tolist() == labels
    assert calls.confidence.tolist() == pytest.approx(confidence, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "condition"),
    [
        (["--model", "cba", "--max-conditions", 2], "a = u and b = v"),
        (["--model", "bayes-net", "--structure", "class->b, a->b"], "b = v\ta = u"),
    ],
)
def test_every_command(cli, tmp_path, options, condition):
    table, model = tmp_path / "table.csv", tmp_path / "model"
    table.write_text("a,b,label\n" + "u,u,same\nu,v,other\nv,u,other\nv,v,same\n" * 8)
    cli("train", table, "-o", model, *options)
    calls = cli("predict", model, table).stdout.splitlines()
    assert [line.split("\t")[1] for line in calls[1:5]] == ["same", "other", "other", "same"]
    assert "b = v" in cli("explain", model, table).stdout
    assert condition in cli("inspect", model).stdout
    scores = cli("evaluate", table, "--folds", 2, "--json", *options).stdout
    assert json.loads(scores)["accuracy"] == 1
