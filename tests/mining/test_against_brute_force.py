import re

import brute_force
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import motifier
from motifier.data.batch import pack
from motifier.mining.patterns import PatternSet

gaps = st.tuples(st.integers(0, 2), st.integers(0, 3)).map(lambda g: (g[0], g[0] + g[1]))
searches = st.fixed_dictionaries(
    {
        "gap": gaps,
        "max_length": st.integers(1, 5),
        "min_support": st.sampled_from([0, 0.2, 1 / 3, 0.5, 1]),
        "min_density": st.sampled_from([0, 0.01, 0.05, 0.1, 0.125, 1 / 3, 0.5, 1]),
    }
)


@st.composite
def problems(draw):
    alphabet, letters = draw(
        st.sampled_from([("dna", "ACGT"), ("protein", "ACDEFGHIKLMNPQRSTVWY")])
    )
    used = draw(st.lists(st.sampled_from(letters + "X"), min_size=1, max_size=6))
    texts = st.text(used, max_size=14)
    sequences = draw(st.lists(texts, min_size=1, max_size=9))
    labels = [draw(st.sampled_from("abc")) for _ in sequences]
    return alphabet, sequences, labels, draw(st.lists(texts, max_size=4))


def letters(pattern):
    return re.sub("[^A-Z]", "", pattern)


def assert_same_rows(frame, expected):
    found = list(zip(frame.label, map(letters, frame.pattern), strict=True))
    assert found == [row[:2] for row in expected]
    numbers = frame[["support", "confidence", "contrast"]].to_numpy().ravel()
    np.testing.assert_allclose(numbers, [x for row in expected for x in row[2:]], rtol=1e-12)


@settings(max_examples=400)
@given(problems(), searches)
def test_mining(problem, search):
    alphabet, sequences, labels, _ = problem
    mined = motifier.mine(sequences, labels, alphabet=alphabet, **search)
    assert_same_rows(mined, brute_force.mine(sequences, labels, **search))


@pytest.mark.parametrize("min_density", [0, 0.016])
def test_mining_a_class_large_enough_to_share_among_threads(min_density):
    random = np.random.default_rng(0)
    sequences = ["".join(random.choice(list("ACGT"), size)) for size in range(100, 1300, 40)]
    labels = ["a"] * 28 + ["b"] * 2
    search = {"gap": (0, 1), "max_length": 4, "min_support": 0.3, "min_density": min_density}
    mined = motifier.mine(sequences, labels, n_jobs=3, **search)
    assert_same_rows(mined, brute_force.mine(sequences, labels, **search))


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(40, 140), gaps, st.sampled_from([0, 0.1, 0.6]))
def test_mining_enough_nucleotides_for_bitmaps(seed, count, gap, min_support):
    random = np.random.default_rng(seed)
    sizes = random.integers(0, 12, count)
    sequences = ["".join(random.choice(list("AACGTX"), size)) for size in sizes]
    search = {"gap": gap, "max_length": 4, "min_support": min_support, "min_density": 0}
    mined = motifier.mine(sequences, ["a"] * count, alphabet="dna", **search)
    assert_same_rows(mined, brute_force.mine(sequences, ["a"] * count, **search))


@settings(max_examples=300)
@given(problems(), searches, st.sampled_from([0, 0.5, 0.8]), st.integers(1, 4), st.booleans())
def test_bsc(problem, search, confidence, top_k, by_density):
    alphabet, sequences, labels, queries = problem
    assume(any(sequences))
    model = motifier.BSCClassifier(
        alphabet=alphabet,
        min_rule_confidence=confidence,
        both_strands=False,
        top_k=top_k,
        match="density" if by_density else "occurrence",
        **search,
    ).fit(sequences, labels)
    rules, default = brute_force.bsc_rules(sequences, labels, confidence, **search)
    assert_same_rows(model.inspect(), rules)

    matching = search["max_length"], search["gap"], search["min_density"] * by_density
    held = [brute_force.supported(query, *matching) for query in sequences + queries]
    expected = [brute_force.bsc_predict(rules, default, patterns, top_k) for patterns in held]
    assert model.predict(sequences + queries).tolist() == expected
    probabilities = model.predict_proba(sequences + queries)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    winners = np.searchsorted(model.classes_, expected)
    assert (probabilities[np.arange(len(winners)), winners] == probabilities.max(axis=1)).all()


@given(st.text("ACG", min_size=1, max_size=4), st.text("ACGX", max_size=16), gaps)
def test_density_and_occurrences(pattern, sequence, gap):
    expected = brute_force.densities(sequence, len(pattern), gap).get(pattern, 0)
    assert motifier.density(pattern, sequence, gap) == expected
    tuples = brute_force.tuples(len(sequence), len(pattern), gap)
    instances = [t for t in tuples if "".join(sequence[p] for p in t) == pattern]
    found = motifier.occurrences(pattern, sequence, gap).positions.tolist()
    assert found == [tuple(p + 1 for p in t) for t in instances]


@given(problems(), searches)
def test_density_features(problem, search):
    alphabet, sequences, labels, queries = problem
    patterns = sorted({row[1] for row in brute_force.mine(sequences, labels, **search)})
    assume(patterns)
    vectorizer = motifier.PatternVectorizer(features="density", alphabet=alphabet, **search)
    vectorizer.fit(sequences, labels)
    assert list(map(letters, vectorizer.get_feature_names_out())) == patterns
    for query, row in zip(queries, vectorizer.transform(queries).toarray(), strict=True):
        densities = brute_force.densities(query, search["max_length"], search["gap"])
        supported = {p: d for p, d in densities.items() if d >= search["min_density"]}
        assert row.tolist() == [supported.get(pattern, 0) for pattern in patterns]


@settings(max_examples=40)
@given(
    st.lists(st.text("ACG", min_size=1, max_size=6), min_size=1, max_size=40),
    st.tuples(st.integers(0, 3), st.sampled_from([0, 1, 5, 150])).map(lambda g: (g[0], sum(g))),
    st.integers(0, 999),
)
def test_any_list_of_patterns_in_long_sequences(patterns, gap, seed):
    """Unsorted, repeated, without their prefixes, and over many of the scanner's stretches."""
    random = np.random.default_rng(seed)
    sequences = ["".join(random.choice(list("AACGTX"), size)) for size in (1500, 3, 600)]
    found = PatternSet.of(patterns, "dna", gap).features(pack(sequences, "dna"), "density", 0)
    assert found.has_canonical_format
    assert found.toarray().tolist() == [
        [motifier.density(pattern, sequence, gap, alphabet="dna") for pattern in patterns]
        for sequence in sequences
    ]


@given(problems(), st.integers(0, 2), st.sampled_from([0, 0.5]))
def test_mining_with_no_limit_on_the_gap(problem, least, min_support):
    alphabet, sequences, labels, _ = problem
    search = {"gap": (least, 14), "max_length": 3, "min_support": min_support, "min_density": 0}
    mined = motifier.mine(sequences, labels, alphabet=alphabet, **search)
    assert_same_rows(mined, brute_force.mine(sequences, labels, **search))
