"""scikit-learn's own checks skip estimators of strings, so their contract is tested here."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import motifier
from motifier.base.registry import MODELS, estimator_of

NAMES = ["bsc", "motif", "density", "scis-har", "scis-ma"]
SAVED = Path(__file__).parents[1] / "saved"

RECORDS = motifier.generate_families(families=4, sequences=200, seed=1)
X, y, QUERIES = RECORDS.sequences[:150], RECORDS.labels[:150], RECORDS.sequences[150:]


@pytest.fixture(scope="module", params=NAMES)
def fitted(request):
    entry = MODELS[request.param]
    return estimator_of(entry.trainer)(**entry.preset).fit(X, y)


def test_it_learns(fitted):
    least = 0.5 if isinstance(fitted, motifier.SCISClassifier) else 0.8  # SCIS is a weak baseline.
    assert fitted.score(QUERIES, RECORDS.labels[150:]) > least


def test_a_clone_is_unfitted(fitted):
    with pytest.raises(NotFittedError):
        clone(fitted).predict(QUERIES)


def test_probabilities_line_up_with_classes(fitted):
    probabilities = fitted.predict_proba([*QUERIES, ""])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    predicted = np.searchsorted(fitted.classes_, fitted.predict([*QUERIES, ""]))
    assert (probabilities[np.arange(len(predicted)), predicted] == probabilities.max(axis=1)).all()
    assert fitted.predict_proba([]).shape == (0, 4)


@pytest.mark.parametrize(
    "container",
    [tuple, np.array, pd.Series, pd.DataFrame, lambda texts: (t.lower().encode() for t in texts)],
)
def test_any_container_of_sequences(fitted, container):
    assert fitted.predict(container(QUERIES)).tolist() == fitted.predict(QUERIES).tolist()


def test_bad_queries(fitted):
    with pytest.raises(TypeError, match="wrap it in a list"):
        fitted.predict(QUERIES[0])
    with pytest.raises(TypeError, match="must be a string"):
        fitted.predict([None])
    with pytest.raises(ValueError, match="sequence 2 holds '1'"):
        fitted.predict(["MKV", "MK1"])


def test_integer_labels_stay_integers_and_blank_ones_are_left_out(fitted):
    numbers = np.unique(y, return_inverse=True)[1]
    assert clone(fitted).fit(X, numbers).predict(QUERIES).dtype == numbers.dtype
    with_blanks = clone(fitted).fit([*X, *QUERIES], y + [""] * len(QUERIES))
    assert with_blanks.classify(QUERIES).equals(fitted.classify(QUERIES))


def test_pickling_and_saving_change_nothing(fitted, tmp_path):
    expected = fitted.classify(QUERIES, top=2)
    fitted.save(tmp_path / "model")
    loaded = motifier.load(tmp_path / "model")
    for copy in (loaded, pickle.loads(pickle.dumps(fitted)), pickle.loads(pickle.dumps(loaded))):
        assert copy.classify(QUERIES, top=2).equals(expected)
        assert copy.explain(QUERIES[0]) == fitted.explain(QUERIES[0])
        assert copy.inspect(3).equals(fitted.inspect(3))


def test_an_explanation_agrees_with_the_call(fitted):
    call = fitted.classify(QUERIES[:1], min_confidence=0).iloc[0]
    explanation = fitted.explain(QUERIES[0])
    assert (explanation.label, explanation.confidence) == (
        call.label,
        pytest.approx(call.confidence),
    )
    assert "^" in str(explanation)


def test_a_pipeline_under_grid_search():
    pipeline = make_pipeline(motifier.PatternVectorizer(gap=(0, 0)), LogisticRegression())
    search = GridSearchCV(pipeline, {"patternvectorizer__max_length": [1, 3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"patternvectorizer__max_length": 3}


@pytest.mark.parametrize("name", NAMES)
def test_a_released_model_still_predicts_the_same(name):
    expected = pd.read_csv(SAVED / f"{name}.calls.tsv", sep="\t")
    calls = motifier.load(SAVED / f"{name}.motifier").classify(expected.sequence, min_confidence=0)
    assert calls.label.tolist() == expected.label.tolist()
    if name != "motif":  # Its profiles are converted, and score a little differently.
        np.testing.assert_allclose(calls.confidence, expected.confidence, atol=1e-5)


def test_score_reads_labels_as_fit_does():
    sequences = ["MKWWLEWW", "WWLEWWMK", "MKHHLEHH", "HHLEHHMK", "AAAAAAAA"]
    labels = ["1.1", "1.1", "2.7.1.2", "2.7.1.2", None]
    model = motifier.BSCClassifier(gap=(0, 0), max_length=2, min_density=0).fit(sequences, labels)
    assert model.score(sequences, labels) == 1
    assert model.score(sequences, ["3.1.1.1; 1.1", "3.1", *labels[2:]]) == 0.75
    assert model.score(sequences, ["1.1", "3.1", *labels[2:]], [1, 5, 1, 1, 9]) == 3 / 8
