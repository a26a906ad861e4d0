import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import motifier
from motifier import HierarchicalClassifier, HierarchicalNB, Hierarchy, NaiveBayes
from motifier.base.labels import encode_labels
from motifier.evaluation.hierarchical import HierarchicalScorer, hierarchical_scores
from motifier.io.labels.parents import read_parents

PATHS = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map("/".join)


class Echo(ClassifierMixin, BaseEstimator):
    """Takes its input for the probabilities."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.asarray(X)


def echo(labels):
    return HierarchicalClassifier(Echo(), "/").fit(np.zeros((len(labels), 1)), labels)


def lineage(label):
    levels = label.split("/")
    return {"/".join(levels[: end + 1]) for end in range(len(levels))}


def f_measure(a, b):
    return 2 * len(lineage(a) & lineage(b)) / (len(lineage(a)) + len(lineage(b)))


@st.composite
def beliefs(draw):
    classes = sorted(draw(st.sets(PATHS, max_size=12)) | {"a", "d/e"})
    weights = st.lists(st.integers(0, 50), min_size=len(classes), max_size=len(classes))
    weights = np.array(draw(weights.filter(any)))
    return classes, weights / weights.sum()


def edges(tree):
    parents = [tree.labels[parent] if parent >= 0 else None for parent in tree.parents]
    return dict(zip(tree.labels, parents, strict=True))


@given(beliefs())
def test_the_decoder_equals_brute_force(belief):
    classes, probabilities = belief
    nodes = set().union(*map(lineage, classes))
    expected = {n: probabilities @ [f_measure(n, label) for label in classes] for n in nodes}
    [chosen] = echo(classes).predict([probabilities])
    assert expected[chosen] == pytest.approx(max(expected.values()))


@given(beliefs(), st.sampled_from([0.5001, 0.7001, 0.9501]))
def test_a_call_is_the_deepest_confident_node(belief, threshold):
    classes, probabilities = belief
    nodes = set().union(*map(lineage, classes))
    mass = {n: probabilities @ [n in lineage(label) for label in classes] for n in nodes}
    confident = [node for node in nodes if mass[node] >= threshold]
    call = echo(classes).classify([probabilities], threshold).iloc[0]
    if confident:
        assert call["label"] == max(confident, key=len)
        assert call["confidence"] == pytest.approx(mass[call["label"]])
    else:
        assert call["label"] is None and "confidence below" in call["note"]


@given(beliefs())
def test_no_threshold_names_the_best_class(belief):
    classes, probabilities = belief
    [label] = echo(classes).classify([probabilities], 0)["label"]
    assert probabilities[classes.index(label)] == probabilities.max()


def test_a_tree_of_20000_nodes_is_decoded_in_batches():
    classes = sorted(f"{i % 40}/{i % 1000}/{i}" for i in range(19_000))
    probabilities = np.eye(300, len(classes), dtype=np.float32)
    assert echo(classes).predict(probabilities).tolist() == classes[:300]


@pytest.mark.parametrize(
    ("labels", "structure", "expected"),
    [
        (["1.1", "1.10", "2"], ".", {"1": None, "1.1": "1", "1.10": "1", "2": None}),
        (["1.1.-.-", "1.1", "EC:1.1.-.-", "2.-.-.-"], None, {"1": None, "1.1": "1", "2": None}),
        (["3.5.1.n3", "3.5.2"], ".", {"3.5.1": None, "3.5.1.n3": "3.5.1", "3.5.2": None}),
        (["A", "B/x", "B/y"], "/", {"A": None, "B": None, "B/x": "B", "B/y": "B"}),
        (["A;u", "B;u"], ";", {"A": None, "A;u": "A", "B": None, "B;u": "B"}),
        (["K;P ", "K; P", "", "L;"], ";", {"K": None, "K;P": "K", "L;": None}),
        (["R.1", "R.2.1"], ".", {"R.1": None, "R.2": None, "R.2.1": "R.2"}),
        (["A", "A/x"], "/", {"A": None, "A/x": "A"}),
        (
            ["f", "g", "h"],
            {"f": "clan", "g": ""},
            {"clan": None, "f": "clan", "g": None, "h": None},
        ),
    ],
)
def test_labels_make_a_tree(labels, structure, expected):
    assert edges(Hierarchy.of(labels, structure)) == expected


def test_a_cycle_is_refused():
    with pytest.raises(ValueError, match="its own ancestor"):
        Hierarchy.of(["a"], {"a": "b", "b": "a"})
    with pytest.raises(ValueError, match="do not form a tree"):
        len(Hierarchy(labels=np.array(["a", "b"]), parents=np.int32([1, 0])).depths)


def test_a_table_of_parents(tmp_path):
    (path := tmp_path / "p.tsv").write_text("PF00001.7\tCL1\tx, y\nPF00002\t\tz\nPF00003\t\\N\t\n")
    assert read_parents(path) == {"PF00001": "CL1"}
    path.write_text("a,b\na,c\n")
    with pytest.raises(ValueError, match="line 2: 'a' already has the parent 'b'"):
        read_parents(path)


def test_only_ec_numbers_are_split_at_semicolons():
    targets = encode_labels(["1.1.1.1; 2.7.1.2", "1.1.1.1; other", "1;2"], 3)
    assert targets.rows.tolist() == [0, 0, 1, 2]
    assert [*targets.classes[targets.codes]] == ["1.1.1.1", "2.7.1.2", "1.1.1.1; other", "1;2"]


@given(st.lists(st.tuples(PATHS, PATHS), max_size=10))
def test_metrics_follow_their_definitions(pairs):
    pairs = [("a", "b"), *pairs]
    shared, true, said = np.array(
        [(len(lineage(t) & lineage(p)), len(lineage(t)), len(lineage(p))) for t, p in pairs]
    ).T
    precision, recall = shared.sum() / said.sum(), shared.sum() / true.sum()
    expected = {
        "hierarchical_precision": np.mean(shared / said),
        "hierarchical_recall": np.mean(shared / true),
        "hierarchical_f": np.mean([f_measure(*pair) for pair in pairs]),
        "hierarchical_precision_micro": precision,
        "hierarchical_recall_micro": recall,
        "hierarchical_f_micro": 2 * precision * recall / (precision + recall or 1),
    }
    expected |= {
        f"accuracy_level_{level}": np.mean(shared[true >= level] >= level)
        for level in range(1, true.max() + 1)
    }
    assert hierarchical_scores(*zip(*pairs, strict=True), "/") == pytest.approx(expected)


def test_either_of_two_labels_is_right_and_no_call_is_wrong():
    scores = hierarchical_scores(["1.1.1.1; 2.7.1.2", "3.1", None], ["2.7.1.2", None, "3.1"])
    assert scores["hierarchical_f"] == 0.5


def test_the_scorer_serves_a_grid_search():
    X, y = np.tile(np.eye(3), (4, 1)), ["R|a|x", "R|a|y", "R|b"] * 4
    grid = {"usefulness": [False, True]}
    search = GridSearchCV(HierarchicalNB("|"), grid, scoring=HierarchicalScorer(), cv=2).fit(X, y)
    assert search.best_score_ == 1
    # Rows of one branch are still scored from the root of the training labels.
    assert search.score(X[:1], ["R|a|y"]) == 0.5


def test_a_model_with_a_ragged_tree_saves_and_explains(tmp_path):
    X, y = [[1, 0], [0, 1], [0, 1]], ["A", "B/x", "B/y"]
    HierarchicalClassifier(NaiveBayes()).fit(X, y).save(tmp_path / "m")
    model = motifier.load(tmp_path / "m")
    assert model.classes.tolist() == y
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    calls = model.classify(X, top=2)
    assert calls["label"].tolist() == ["A", "B", "B"]
    assert calls["confidence_level_2"][1] == pytest.approx(0.5, abs=0.01)
    assert "Confidence by level: B 0.9" in model.explain(X[1]).note


def test_a_foreign_estimator_predicts_but_is_not_saved(tmp_path):
    X, y = [[0], [9], [9], [5]], ["A", "B/x", "B/y", ""]
    model = HierarchicalClassifier(LogisticRegression()).fit(X, y)
    assert model.classify([[0], [9]])["label"].tolist() == ["A", "B"]
    with pytest.raises(ValueError, match="LogisticRegression is not a motifier estimator"):
        model.save(tmp_path / "m")
