import numpy as np
import pytest
from numpy.testing import assert_allclose

from motifier import HierarchicalClassifier, MotifClassifier
from motifier.base.model import Ranking
from motifier.models.hierarchy import calibration

RANDOM = np.random.default_rng(0)


def mutant(parent, rate):
    changed = RANDOM.random(len(parent)) < rate
    return "".join(np.where(changed, RANDOM.choice(list("ACGT"), len(parent)), list(parent)))


ANCESTOR = mutant("A" * 700, 1)
FAMILIES = {name: mutant(ANCESTOR, 0.12) for name in "FGH"}
GENERA = {f"{name}/{i}": mutant(FAMILIES[name], 0.08) for name in FAMILIES for i in range(12)}
LABELS = [genus for i, genus in enumerate(GENERA) for _ in range(1 + 4 * (i % 2))]
SEQUENCES = [mutant(GENERA[genus], 0.02) for genus in LABELS]


@pytest.fixture(scope="module")
def model():
    return HierarchicalClassifier(MotifClassifier()).fit(SEQUENCES, LABELS)


def test_a_new_genus_is_called_by_its_family(model):
    queries = [mutant(GENERA["F/1"], 0.02), mutant(FAMILIES["G"], 0.08)]
    assert model.classify(queries).label.tolist() == model.predict(queries).tolist() == ["F/1", "G"]


def test_a_new_family_is_not_called(model):
    outsiders = [mutant(mutant(ANCESTOR, 0.12), 0.1) for _ in range(20)]
    assert model.classify(outsiders).label.isna().all()


def test_adapters_and_joined_mates_leave_the_call(model):
    gene = mutant(GENERA["H/3"], 0.02)
    first, second, adapter = gene[:200], gene[500:], mutant("A" * 35, 1)
    reads = [first, adapter + first + adapter[::-1]]
    reads += [first + "N" * count + second for count in (0, 10, 280, 300, 310)]
    calls = model.classify(reads)
    assert calls.label.tolist() == ["H/3"] * 7
    assert calls.identity.min() > 0.94


@pytest.mark.parametrize("rate", [0.02, 0.4])
def test_a_reference_gets_its_own_label(rate):
    references = [mutant(GENERA[genus][:150], rate) for genus in LABELS]
    calls = HierarchicalClassifier(MotifClassifier()).fit(references, LABELS).classify(references)
    assert calls.label.tolist() == LABELS
    assert [references[int(row)] for row in calls.nearest] == references


def ranking_of(closeness, membership=0.01):
    ranking, ones = Ranking.of(np.ones((len(closeness), 1)), 1), np.ones(len(closeness))
    ranking.details = {"closeness": closeness, "kinship": ones, "matches": 300 * ones, "lead": ones}
    ranking.details |= {"excess": 0 * ones, "size": ones}
    ranking.membership *= membership
    return ranking


def test_a_poor_fit_lowers_only_the_levels_that_it_makes_wrong():
    known = RANDOM.random(2000) < 0.8
    measures = calibration.measures(
        ranking_of(np.where(known, 0.97, 0.87) + RANDOM.uniform(-0.03, 0.03, len(known)))
    )
    right = np.c_[np.ones_like(known), known]
    learned = calibration.learn(np.ones((2000, 2)), measures, right, np.ones(2000))
    confidence = calibration.apply(
        *learned, np.ones((2, 2)), ranking_of(np.array([0.97, 0.87])), "dna"
    )
    assert_allclose(confidence, [[1, 1], [1, 0]], atol=0.05)


def test_without_evidence_the_probabilities_stand():
    nothing = np.empty((0, 3)), np.empty((0, 7)), np.empty((0, 3), bool), np.empty(0)
    mass = np.array([[0.9, 0.6, 0.0]])
    learned = calibration.learn(*nothing)
    assert_allclose(calibration.apply(*learned, mass, ranking_of(np.array([0.5]), 1), "dna"), mass)
