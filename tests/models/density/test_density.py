from itertools import combinations_with_replacement

import brute_force
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import motifier
from motifier.data.batch import pack, reverse_complement
from motifier.models.density.regression import regress
from motifier.models.density.trainer import train_density


def plain_densities(sequence, words, alphabet):
    strands = [sequence, reverse_complement(sequence)] if alphabet == "dna" else [sequence]
    found = [brute_force.densities(strand, len(words[-1]), (0, 0)) for strand in strands]
    return np.mean([[strand.get(word, 0) for word in words] for strand in found], axis=0)


@given(
    st.lists(st.text("ACGTX", max_size=30), min_size=2, max_size=6),
    st.sampled_from([("protein", 1), ("protein", 2), ("dna", 2), ("dna", 4)]),
)
def test_scores_equal_their_definition(sequences, kind):
    (alphabet, longest), codes = kind, np.arange(len(sequences), dtype=np.uint32) % 2
    batch = pack(sequences, alphabet)
    model = train_density(batch, codes, np.arange(2), longest)
    composition, lengths = model.composition, model.composition.patterns.lengths
    words = [name.replace("-", "") for name in composition.patterns.names]
    table = np.array([plain_densities(sequence, words, alphabet) for sequence in sequences])
    np.testing.assert_allclose(composition.mean, table.mean(axis=0), atol=1e-12)

    for sequence, densities, bits in zip(sequences, table, model.bits(batch), strict=True):
        scores = (densities - composition.mean) / composition.deviation
        for group in (lengths == length for length in set(lengths)):
            scores[group] /= max(np.sqrt(np.mean(scores[group] ** 2)), 1e-9)
        pairs = combinations_with_replacement(scores[lengths == lengths[0]], 2)
        features = np.r_[scores, [a * b for a, b in pairs]] * len(sequence) / (len(sequence) + 20)
        np.testing.assert_allclose(bits, features @ model.weights + model.intercepts, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_regression_equals_scikit_learns(classes, monkeypatch):
    monkeypatch.setattr("motifier.models.density.regression._BLOCK_CELLS", 500)
    random = np.random.default_rng(0)
    codes = random.integers(classes, size=300).astype(np.uint32)
    features = (random.normal(size=(300, 8)) + np.eye(8)[codes]).astype(np.float32)
    weights, intercepts = regress(features, codes, classes, 7.0)
    with motifier.threads(1):
        np.testing.assert_array_equal(regress(features, codes, classes, 7.0)[0], weights)
    odds = np.exp2(features @ weights + intercepts)
    theirs = LogisticRegression(tol=1e-6).fit(features, codes, np.full(300, 1 / 7))
    expected = theirs.predict_proba(features)
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), expected, atol=0.01)


@pytest.mark.parametrize("estimator", [motifier.DensityClassifier, motifier.AutoClassifier])
def test_training_on_a_trait_fits_the_memory(estimator, monkeypatch):
    random = np.random.default_rng(0)
    letters = [list("ACDEFGHIKLMNPQRSTVWY" + extra) for extra in ("EEKK", "QQSS")]
    sequences = ["".join(random.choice(letters[row % 2], 60)) for row in range(12_000)]
    labels, tables = ["hot", "cold"] * 6_000, []

    def watched(features, *rest):
        tables.append(features.nbytes)
        return regress(features, *rest)

    monkeypatch.setattr("motifier.models.density.trainer.regress", watched)
    model = estimator(memory="305M").fit(sequences, labels)
    assert 10e6 < tables[-1] < 305 * 2**20 - 300e6
    assert model.score(sequences, labels) > 0.95
