from dataclasses import dataclass, replace

import numpy as np
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator

from motifier import HierarchicalClassifier
from motifier.base.model import Model, Ranking
from motifier.base.trainer import Trainer
from motifier.models.hierarchy import calibration


@dataclass(eq=False, repr=False, kw_only=True)
class NearestModel(Model):
    """Always sure of the nearest training sequence's class. The fit is their identity."""

    letters: np.ndarray
    codes: np.ndarray
    takes = "sequences"
    predict_proba = explain = contents = None

    def rank(self, X, top=1):
        identity = (np.array(list(map(list, X)))[:, None] == self.letters).mean(axis=2)
        ranking = Ranking.of(np.eye(len(self.classes))[self.codes[identity.argmax(axis=1)]], top)
        return replace(ranking, extra={"fit": identity.max(axis=1)})


class Nearest(BaseEstimator, Trainer):
    predict_proba = None

    def train(self, X, y):
        classes, codes = np.unique(y, return_inverse=True)
        return NearestModel(classes=classes, letters=np.array([*map(list, X)]), codes=codes)


def test_a_new_genus_is_called_by_its_family():
    random = np.random.default_rng(0)

    def mutant(parent, rate):
        changed = random.random(len(parent)) < rate
        return "".join(np.where(changed, random.choice(list("ACGT"), len(parent)), list(parent)))

    families = {name: mutant("A" * 200, 1) for name in "FG"}
    genera = {f"{f}/{i}": mutant(families[f], 0.2) for f in families for i in range(30)}
    labels = [genus for i, genus in enumerate(genera) for _ in range(1 + 4 * (i % 2))]
    sequences = [mutant(genera[genus], 0.02) for genus in labels]
    model = HierarchicalClassifier(Nearest()).fit(sequences, labels)
    queries = [mutant(genera["F/1"], 0.02), mutant(families["G"], 0.2)]
    assert (
        model.classify(queries)["label"].tolist() == model.predict(queries).tolist() == ["F/1", "G"]
    )


def test_a_poor_fit_lowers_only_the_levels_that_it_makes_wrong():
    random = np.random.default_rng(0)
    known = random.random(2000) < 0.8
    fit = np.where(known, 1.0, 0.9) + random.normal(0, 0.02, len(known))
    weights = calibration.learn(
        np.ones((len(known), 2)), fit, np.ones(2000), np.c_[np.ones_like(known), known]
    )
    confidence = calibration.apply(weights, np.ones((2, 2)), np.array([1.0, 0.9]), np.ones(2))
    assert_allclose(confidence, [[1, 1], [1, 0]], atol=0.05)


def test_without_evidence_the_probabilities_stand():
    weights = calibration.learn(np.empty((0, 3)), np.empty(0), np.empty(0), np.empty((0, 3), bool))
    mass = np.array([[0.9, 0.6, 0.0]])
    assert_allclose(calibration.apply(weights, mass, np.array([0.5]), np.ones(1)), mass)
