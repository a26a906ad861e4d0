"""Calls spare the queries of no class the search for their best one, and stay the same."""

import numpy as np
import pytest
from hmmer_oracle import mutated, noise
from hypothesis import given, settings
from hypothesis import strategies as st

import motifier

RANDOM = np.random.default_rng(0)
ANCESTORS = [noise(length, RANDOM) for length in RANDOM.integers(60, 300, 40)]


@pytest.fixture(scope="module")
def model():
    labels = np.repeat(np.arange(len(ANCESTORS)), 10)
    members = [mutated(ANCESTORS[label], 0.45, RANDOM) for label in labels]
    return motifier.MotifClassifier().fit(members, labels)


def assert_same_calls(model, queries):
    calls, forced = model.classify(queries), model.classify(queries, min_confidence=0)
    is_sure = forced.confidence >= 0.8
    assert calls.label.notna().equals(is_sure)
    assert calls.label[is_sure].tolist() == forced.label[is_sure].tolist()
    assert calls.confidence[is_sure].equals(forced.confidence[is_sure])
    return calls, forced


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.floats(0, 0.55), st.integers(0, 400))
def test_a_protein_gets_the_call_that_the_whole_search_gives(model, seed, rate, flank):
    random = np.random.default_rng(seed)
    domains = [mutated(ancestor, rate, random) for ancestor in ANCESTORS[seed % 4 :: 4]]
    calls, _ = assert_same_calls(model, [noise(flank, random) + domain for domain in domains])
    assert calls.label.notna().any()


def test_unrelated_proteins_are_set_aside_unless_a_class_is_wanted(model):
    random = np.random.default_rng(1)
    calls, forced = assert_same_calls(model, [noise(400, random) for _ in range(100)])
    assert calls.score.isna().mean() > 0.8 and forced.label.notna().all()
    assert set(calls.note) == {"like none of the classes"}


def test_unrelated_reads_are_kept_from_the_profiles(monkeypatch):
    random = np.random.default_rng(2)

    def bases(count):
        return random.choice(list("ACGT"), count)

    def variant(gene, rate):
        return "".join(np.where(random.random(len(gene)) < rate, bases(len(gene)), gene))

    genes = [bases(400) for _ in range(10)]
    members = [variant(gene, 0.08) for gene in genes for _ in range(8)]
    model = motifier.MotifClassifier().fit(members, np.repeat(np.arange(10), 8))
    unrelated = ["".join(bases(200)) for _ in range(30)]
    calls, _ = assert_same_calls(model, [variant(gene, 0.1) for gene in genes] + unrelated)
    assert calls.label[:10].tolist() == list(range(10))

    searched, search = [], type(model.model_).search

    def counting(self, batch, *arguments):
        searched.append(len(batch))
        return search(self, batch, *arguments)

    monkeypatch.setattr(type(model.model_), "search", counting)
    assert set(model.classify(unrelated).note) == {"like none of the classes"}
    assert sum(searched) == 0
