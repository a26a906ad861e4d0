"""Models whose patterns are those of one strand give either strand of a read the same call."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import motifier
from motifier.data.batch import reverse_complement

RANDOM = np.random.RandomState(0)
ANCESTORS = RANDOM.choice([*"ACGT"], (3, 24))
LABELS = [0, 1, 2] * 12
READS = [
    "".join(np.where(RANDOM.random(24) < 0.02, RANDOM.choice([*"ACGT"], 24), ANCESTORS[label]))
    for label in LABELS
]
ESTIMATORS = [
    motifier.BSCClassifier(gap=(0, 0), max_length=7, min_density=0),
    motifier.SCISClassifier(max_length=6),
    motifier.FeatureClassifier(motifier.NaiveBayes()),
]


@pytest.fixture(scope="module", params=ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def fitted(request):
    return request.param.fit(READS, LABELS)


def test_reverse_reads_are_called_rightly_and_marked(fitted):
    calls = fitted.classify([*READS, *map(reverse_complement, READS)])
    as_given = clone(fitted).set_params(both_strands=False).fit(READS, LABELS).predict(READS)
    assert calls["label"].tolist() == as_given.tolist() * 2
    assert np.mean(as_given == LABELS) > 0.9
    assert calls["strand"].tolist() == ["+"] * len(READS) + ["-"] * len(READS)


@given(st.lists(st.text("ACGTN", max_size=50), min_size=1, max_size=5))
def test_any_read_gets_the_same_call_on_either_strand(fitted, reads):
    sides = reads, list(map(reverse_complement, reads))
    forward, reverse = (fitted.classify(side, top=2).drop(columns="strand") for side in sides)
    assert forward.equals(reverse)
    np.testing.assert_array_equal(*map(fitted.predict_proba, sides))


def test_evidence_is_placed_on_the_strand_that_was_given(fitted):
    forward, reverse = fitted.explain(READS[0]), fitted.explain(reverse_complement(READS[0]))
    assert forward.marked
    assert {25 - position for position in reverse.marked} == forward.marked
    assert "reverse strand" in reverse.note
    assert "reverse strand" not in forward.note


def test_one_strand_can_be_asked_for(fitted):
    estimator = clone(fitted).set_params(both_strands=False).fit(READS, LABELS)
    assert "strand" not in estimator.classify(READS)
    assert estimator.score(list(map(reverse_complement, READS)), LABELS) < 0.9


@pytest.mark.parametrize("options", [[], ["--no-both-strands"]])
def test_the_command_line(cli, options, tmp_path):
    path = tmp_path / "reads.fasta"
    path.write_text(
        "".join(f">r {label}\n{read}\n" for label, read in zip(LABELS, READS, strict=True))
    )
    cli("train", path, "--model", "bsc", *options, "-o", tmp_path / "model")
    reverse = f">r\n{reverse_complement(READS[0])}\n".encode()
    row = cli("predict", tmp_path / "model", "-", stdin=reverse).stdout.splitlines()[1].split("\t")
    assert ("-" in row) == (not options)


def windows(count, related):
    """Random windows, or copies of one with a few changes. Every other has a box in one place."""
    random = np.random.default_rng(0)
    bases = random.choice(list("ACGT"), (count, 60))
    if related:
        bases = np.where(random.random(bases.shape) < 0.03, bases, bases[0])
    bases[::2, 20:27] = list("TATAAAG")
    return list(map("".join, bases)), ["box", "none"] * (count // 2)


@pytest.mark.parametrize(
    "estimator",
    [
        motifier.BSCClassifier(gap=(0, 0), max_length=6),
        motifier.FeatureClassifier(motifier.NaiveBayes(), max_length=6),
    ],
)
def test_anchored_windows_are_not_turned_by_words_that_do_not_tell(estimator):
    X, y = windows(600, related=False)
    chosen, given, turned = (
        clone(estimator).set_params(both_strands=both).fit(X[:400], y[:400]).classify(X[400:])
        for both in (None, False, True)
    )
    assert chosen.equals(given) and not chosen.label.equals(turned.label)
    assert "strand" in clone(estimator).fit(*windows(400, related=True)).classify(X[:1])
    unanchored = [text[row % 60 :] + text[: row % 60] for row, text in enumerate(X)]
    assert "strand" in clone(estimator).fit(unanchored, y).classify(X[:1])
