"""A model returns labels as they were spelled. Only readers and hierarchies unify spellings."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import accuracy_score

import motifier
from motifier import HierarchicalClassifier, HierarchicalNB, NaiveBayes, TreeClassifier


def rows_for(labels):
    return np.tile(np.eye(len(labels)), (4, 1)), labels * 4


@pytest.mark.parametrize("estimator", [NaiveBayes(), TreeClassifier()])
@pytest.mark.parametrize(
    "labels",
    [
        ["k__A; p__B", "k__A; p__C", "k__A;p__B"],
        ["EC1", "1", "ec 1", "EC2"],
        ["1.1.-.-", "1.1", "EC:1.1.1.1", "2.7.1.2;"],
        ["a", "a ", " a", "A"],
    ],
)
def test_a_flat_model_keeps_every_spelling(estimator, labels, tmp_path):
    X, y = rows_for(labels)
    estimator.fit(X, y).save(tmp_path / "model")
    assert estimator.classes_.tolist() == sorted(labels)
    assert accuracy_score(y, motifier.load(tmp_path / "model").predict(X)) == 1
    assert estimator.score(X, y) == 1


@pytest.mark.parametrize("estimator", [HierarchicalClassifier(NaiveBayes()), HierarchicalNB()])
@pytest.mark.parametrize(
    ("labels", "nodes"),
    [
        (["A; b; c", "A; b; d", "E; f"], ["A", "A; b", "A; b; c", "A; b; d", "E", "E; f"]),
        (["EC:1.1.-.-", "EC:1.2", "EC:2.7"], ["EC:1", "EC:1.1.-.-", "EC:1.2", "EC:2", "EC:2.7"]),
    ],
)
def test_a_hierarchy_keeps_a_label_that_is_spelled_in_one_way(estimator, labels, nodes):
    X, y = rows_for(labels)
    assert accuracy_score(y, estimator.fit(X, y).predict(X)) == 1
    assert estimator.model_.hierarchy.labels.tolist() == nodes


@pytest.mark.parametrize(
    ("hierarchy", "spellings", "other"),
    [
        (".", ["1.1", "1.1.-.-", "EC:1.1.-.-", "EC 1.1"], "2.7"),
        (";", ["K;P", "K; P", "K;P ", "K;P;"], "L;Q"),
        ({"1.1": "1", "2.7": "2"}, ["1.1", "1.1.-.-", "EC:1.1.-.-", "1.1 "], "2.7"),
    ],
)
def test_a_hierarchy_unifies_spellings(hierarchy, spellings, other):
    X, y = [[1, 0]] * 8 + [[0, 1]] * 8, spellings * 2 + [other] * 8
    estimator = HierarchicalClassifier(NaiveBayes(), hierarchy).fit(X, y)
    assert estimator.classes_.tolist() == [spellings[0], other]
    assert estimator.score(X, y) == 1
    evaluation = motifier.evaluate(estimator, X, y, folds=2)
    assert evaluation["accuracy"] == evaluation["macro_f1"] == evaluation["hierarchical_f"] == 1
    assert len(evaluation.per_class) == 2


def test_the_readers_unify_spellings(tmp_path):
    labels = ["K;P ", "K; P", "EC:1.1.-.-", "1.1", "EC1", "1"]
    (path := tmp_path / "a.fasta").write_text("".join(f">a {label}\nMKV\n" for label in labels))
    assert motifier.read_sequences(path).labels == ["K;P", "K;P", "1.1", "1.1", "EC1", "1"]


def test_whole_numbers_stay_whole_beside_a_missing_one():
    estimator = NaiveBayes().fit([[0], [1], [2]], pl.Series([7, None, 9]))
    assert estimator.classes_.dtype.kind == "i"
