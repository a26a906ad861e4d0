"""The density model's fast paths against their definitions."""

import re
from dataclasses import replace
from itertools import combinations_with_replacement

import brute_force
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

import motifier
from motifier._core import traits
from motifier.data.batch import pack, reverse_complement
from motifier.models.density.parts import ContrastPatterns, Sites, WordTable
from motifier.models.density.trainer import train_density


def plain_densities(sequence, words, alphabet):
    strands = [sequence, reverse_complement(sequence)] if alphabet == "dna" else [sequence]
    found = [brute_force.densities(strand, len(words[-1]), (0, 0)) for strand in strands]
    return np.mean([[strand.get(word, 0) for word in words] for strand in found], axis=0)


@given(
    st.lists(st.text("ACGTX", max_size=30), min_size=2, max_size=6).filter(any),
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


def blank_model(both_strands):
    """A model of two classes of nucleotides whose weights are all zero."""
    model = train_density(
        pack(["ACGTACGT"] * 2, "dna"), np.arange(2, dtype=np.uint32), np.arange(2)
    )
    return replace(
        model, weights=0 * model.weights, intercepts=np.zeros(2), both_strands=both_strands
    )


def strands_of(sequence, both):
    return [sequence, reverse_complement(sequence)][: 1 + both]


# The longest cross the blocks in which words and sites are scored.
queries = st.builds(
    str.__mul__, st.text("ACGTN", min_size=1, max_size=30), st.sampled_from([1, 1, 150])
)


@given(queries, st.booleans(), st.sampled_from([None, (1, 5), (4, 3)]), st.booleans())
def test_words_equal_their_definition(sequence, both, windows, from_end):
    (width, count), table = windows or (1, 1), WordTable([0, 2], windows, from_end, 0.5)
    weights = np.random.default_rng(0).normal(size=(2, count, 4, 4)).astype(np.float32)
    model = replace(blank_model(both), tables=[table], pattern_weights=weights.ravel())
    expected = np.zeros(2)
    for strand in strands_of(sequence, both):
        for start in range(len(strand) - 2):
            distance = len(strand) - 3 - start if from_end else start
            window, word = distance // width if windows else 0, strand[start : start + 3 : 2]
            if window < count and "N" not in word:
                expected += weights[:, window, *map("ACGT".index, word)]
    expected *= 0.5 / (1 + both) * (1 if windows else 2 * 8 / (8 + len(sequence)))
    np.testing.assert_allclose(model.bits(pack([sequence], "dna"))[0], expected, 1e-4, 1e-4)


@given(queries, st.booleans())
def test_patterns_equal_their_definition(sequence, both):
    codes, lengths = np.array([0, 1, 2, 3], np.uint8), np.array([2, 2], np.uint32)
    patterns = ContrastPatterns("dna", (0, 1), codes, lengths, np.array([False, True]))
    weights = np.eye(2, dtype=np.float32).ravel()
    model = replace(blank_model(both), patterns=[patterns], pattern_weights=weights)
    text = "  ".join(strands_of(sequence, both))
    instances = sum(len(re.findall(f"(?=G{gap}T)", text)) for gap in ("", "."))
    expected = bool(re.search("A.?C", text)), np.sqrt(instances * 8 / len(sequence))
    np.testing.assert_allclose(model.bits(pack([sequence], "dna"))[0], expected, 1e-5)


@given(queries, st.booleans())
def test_sites_equal_their_definition(sequence, both):
    random = np.random.default_rng(0)
    letters, starts, ends = (
        random.normal(size=(*shape, 16)).astype(np.float32) for shape in [(6, 21), (9,), (4,)]
    )
    letters[:, 20], consensus = 0, np.zeros(6 * 16, np.uint32)
    flat = letters.ravel(), starts.ravel(), ends.ravel()
    model = replace(blank_model(both), sites=[Sites(*flat, consensus, [0, 1] * 8, [0.0] * 16, 3.0)])
    scores = []
    for strand in strands_of(sequence, both):
        codes = [20 if base == "N" else "ACGT".index(base) for base in f"NNN{strand}NN"]
        own = sum(letters[column, codes[column:][: len(strand)]] for column in range(6))
        own[:9] += starts[: len(strand)]
        own[::-1][:4] += ends[: len(strand)]
        scores.extend(own)
    scale = 3 * np.log(2)
    pooled = logsumexp(scale * np.array(scores), axis=0, b=1 / len(scores)) / scale
    expected = pooled.reshape(8, 2).sum(axis=0)
    np.testing.assert_allclose(model.bits(pack([sequence], "dna"))[0], expected, atol=2e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_composition_is_learnt_as_well_as_by_scikit_learn(classes):
    random, letters = np.random.default_rng(0), list("ACDEFGHIKLMNPQRSTVWY")
    labels = np.arange(3000) % classes
    sequences = ["".join(random.choice(letters + letters[label::7], 40)) for label in labels]
    counts = np.array([list(map(sequence.count, letters)) for sequence in sequences])
    theirs = LogisticRegression(max_iter=500).fit(counts[:1500], labels[:1500])
    ours = motifier.DensityClassifier().fit(sequences[:1500], labels[:1500])
    own, other = (
        -np.log(probabilities[np.arange(1500), labels[1500:]]).mean()
        for probabilities in (
            ours.predict_proba(sequences[1500:]),
            theirs.predict_proba(counts[1500:]),
        )
    )
    assert own < 1.25 * other


@pytest.mark.parametrize("alphabet", ["protein", "dna"])
def test_the_nearest_relative_is_found_and_chance_gives_none(generator, alphabet):
    g = generator(alphabet)
    references = [g.noise(150, 600) for _ in range(200)]
    change = reverse_complement if alphabet == "dna" else str
    copies = [change(g.plant("x" * 30, reference)) for reference in references[:20]]
    batch = pack([*references, *copies, *(g.noise(300) for _ in range(20))], alphabet)
    rows = np.arange(240, dtype=np.uint32)
    is_related, nearest = traits.nearest(batch, rows[200:], rows[:200])
    assert nearest[:20].tolist() == list(range(20))
    assert is_related.tolist() == [True] * 20 + [False] * 20
    assert not traits.nearest(batch, rows[:20], rows[:20])[0].any()  # None is its own relative.


@pytest.mark.parametrize(
    "change",
    [
        lambda model: {"pattern_weights": np.r_[model.pattern_weights, np.float32(1)]},
        lambda model: {"weights": model.weights[1:]},
        lambda model: {"tables": [WordTable([], None, False, 1.0)]},
        lambda model: {"tables": [WordTable([0], (0, 2**62), False, 1.0)]},
        lambda model: {"sites": [replace(model.sites[0], classes=[2] * 16)]},
        lambda model: {"sites": [replace(model.sites[0], letters=model.sites[0].letters[:-1])]},
    ],
)
def test_parts_that_do_not_fit_are_refused(window_model, change):
    with pytest.raises(ValueError, match="damaged"):
        replace(window_model, **change(window_model))


@pytest.mark.parametrize("estimator", [motifier.DensityClassifier, motifier.AutoClassifier])
def test_training_on_a_trait_fits_the_memory(estimator, monkeypatch, caplog):
    random = np.random.default_rng(0)
    letters = [list("ACDEFGHIKLMNPQRSTVWY" + extra) for extra in ("EEKK", "QQSS")]
    sequences = ["".join(random.choice(letters[row % 2], 60)) for row in range(12_000)]
    labels = ["hot", "cold"] * 6_000
    sizes, train = [], traits.train
    monkeypatch.setattr(traits, "train", lambda *all: sizes.append(len(all[0])) or train(*all))
    model = estimator(memory="305M").fit(sequences, labels)
    assert 4_000 < sizes[-1] < 8_000
    assert f"only {sizes[-1]} of 12000 sequences" in caplog.text
    assert model.score(sequences, labels) > 0.95


@pytest.mark.parametrize("classes", [1, 3, 8, 19])
def test_the_words_of_each_class_have_their_own_weights(classes):
    weights = np.random.default_rng(0).normal(size=(classes, 4)).astype(np.float32)
    blank = blank_model(False)
    model = replace(
        blank,
        classes=np.arange(classes),
        weights=np.zeros((len(blank.weights), classes)),
        intercepts=np.zeros(classes),
        tables=[WordTable([0], None, False, 1.0)],
        pattern_weights=weights.ravel(),
    )
    bits = model.bits(pack(["AAAACCGT"], "dna"))[0]
    np.testing.assert_allclose(bits, weights @ [4, 2, 1, 1], 1e-5)
