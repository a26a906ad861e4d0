import copy
import pickle
import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import motifier
from motifier import HierarchicalClassifier, NaiveBayes, ReliefF, TreeClassifier
from motifier.base import modelfile

TABLE = np.arange(16.0).reshape(8, 2), ["a/x"] * 4 + ["b/y"] * 4
SEQUENCES = ["MKWW", "WWLE", "MKHH", "HHLE"], [1, 1, 2, 2]
MINING = {"gap": (0, 1), "max_length": 2, "min_density": 0}


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (TreeClassifier(), TABLE),
        (ReliefF(1), TABLE),
        (motifier.SelectingClassifier(TreeClassifier(), ReliefF(1)), TABLE),
        (HierarchicalClassifier(NaiveBayes(), motifier.Hierarchy.of(TABLE[1])), TABLE),
        (motifier.BSCClassifier(**MINING), SEQUENCES),
        (motifier.PatternVectorizer(**MINING), SEQUENCES),
    ],
)
def test_a_pickle_names_only_what_is_public(estimator, data):
    fitted = clone(estimator).fit(*data)
    for pickled in pickle.dumps(estimator), pickle.dumps(fitted):
        assert f"motifier:{type(estimator).__name__}".encode() in pickled
        assert not re.search(rb"motifier\.\w", pickled)
    method = "predict_proba" if hasattr(fitted, "predict_proba") else "transform"
    expected = getattr(fitted, method)(data[0])
    for twin in pickle.loads(pickled), copy.copy(fitted), copy.deepcopy(fitted):
        assert type(twin) is type(fitted)
        assert (getattr(twin, method)(data[0]) != expected).sum() == 0


def test_a_hierarchy_pickles_its_flat_model_once():
    fitted = HierarchicalClassifier(NaiveBayes()).fit(*TABLE)
    pickled = pickle.dumps(fitted)
    assert modelfile.to_bytes(fitted.model_) in pickled
    assert pickled.count(b"__metadata__") == 1
    twin = pickle.loads(pickled)
    assert twin.estimator_.model_ is twin.model_.flat
    assert fitted.estimator_.model_ is fitted.model_.flat


@pytest.mark.parametrize(
    ("estimator", "X", "y"),
    [
        (HierarchicalClassifier(LogisticRegression()), *TABLE),
        (TreeClassifier(), TABLE[0], np.repeat(np.array(["2020", "2021"], "datetime64[D]"), 4)),
    ],
)
def test_what_no_file_holds_still_pickles(estimator, X, y):
    expected = estimator.fit(X, y).predict(X)
    assert (pickle.loads(pickle.dumps(estimator)).predict(X) == expected).all()
