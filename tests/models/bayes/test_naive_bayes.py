import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import CategoricalNB
from sklearn.utils.estimator_checks import parametrize_with_checks

import motifier
from motifier import HierarchicalClassifier, HierarchicalNB, NaiveBayes, TopDownNB
from motifier.evaluation.hierarchical import hierarchical_scores

PRIOR_WEIGHT = 0.25
SMOOTHINGS = st.sampled_from(["prior", "zeros", "laplace"])
PATHS = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)


@st.composite
def examples(draw, labels=PATHS):
    """Two nominal columns and a numeric one, with missing cells, and a label for each row."""
    letter = st.sampled_from(["x", "y", "z", None])
    number = st.sampled_from([0.0, 0.0, 1.5, -2.0, 7.0, np.nan])
    rows = draw(st.lists(st.tuples(letter, letter, number, labels), min_size=1, max_size=20))
    # The first rows settle each column's type, and keep the root empty.
    rows = [("x", "y", 3.0, "a"), ("y", "y", 0.0, "b"), *rows]
    frame = pd.DataFrame(rows, columns=["p", "q", "size", "label"])
    return frame.iloc[:, :3], frame["label"].to_numpy(object)


def under(labels, node):
    return np.array([f"{label}/".startswith(f"{node}/") for label in labels])


def joint(X, y, row, node, smoothing):
    """A node's prior times its likelihood, straight from the definitions."""
    members = X[under(y, node)]
    result = len(members) / len(X)
    for column in ("p", "q"):
        if pd.isna(value := row[column]):
            continue
        own, everyone = members[column].dropna(), X[column].dropna()
        count, overall = (own == value).sum(), (everyone == value).mean()
        result *= {
            "laplace": (count + 1) / (len(own) + everyone.nunique()),
            "prior": (count + PRIOR_WEIGHT * overall) / (len(own) + PRIOR_WEIGHT),
            "zeros": (count / len(own) or 1 / len(X)) if len(own) else overall,
        }[smoothing]
    if not pd.isna(row["size"]):
        own, everyone = members["size"].dropna(), X["size"].dropna()
        mean = own.mean() if len(own) else everyone.mean()
        scatter = ((own - mean) ** 2).sum() + PRIOR_WEIGHT * everyone.var(ddof=0)
        variance = scatter / (len(own) + PRIOR_WEIGHT)
        result *= stats.norm.pdf(row["size"], mean, math.sqrt(variance))
    return result


def usefulness(nodes):
    sizes = np.array([under(nodes, node).sum() for node in nodes])
    return 1 - np.log2(sizes) / np.log2(max(sizes.max(), 2))


@given(examples(), SMOOTHINGS, st.booleans())
def test_the_global_model_follows_its_equations(data, smoothing, useful):
    X, y = data
    model = HierarchicalNB("/", useful, smoothing, bins=None).fit(X, y)
    scores = np.array([joint(X, y, X.iloc[-1], node, smoothing) for node in model.classes_])
    scores *= usefulness(model.classes_) if useful else 1
    assert_allclose(model.predict_proba(X)[-1], scores / scores.sum(), atol=1e-9)
    assert scores[model.classes_ == model.predict(X)[-1]] == pytest.approx(scores.max())


def test_the_top_down_model_stops_where_usefulness_says():
    X = pd.DataFrame({"kind": list("aaaaaazz"), "clue": list("ppqqrrpq")})
    y = ["A/x", "A/x", "A/y", "A/y", "A/x", "A/y", "B/1/i", "B/2/ii"]
    extra = [f"B/3/{leaf}" for leaf in range(20)]
    X = pd.concat([X, pd.DataFrame({"kind": ["z"] * 20, "clue": "s"})])
    model = TopDownNB().fit(X, y + extra)
    queries = pd.DataFrame({"kind": ["a", "a"], "clue": ["p", "r"]})
    # A's usefulness is 1 - log 3 / log 26 = 0.66, which beats an even split of its children.
    assert model.predict(queries).tolist() == ["A/x", "A"]
    assert_allclose(model.predict_proba(queries).sum(axis=1), 1)


@given(examples())
def test_a_node_counts_its_own_rows_and_its_childrens(data):
    X, y = data
    model = HierarchicalNB("/", bins=3).fit(X, y).model_
    own, whole = model.counts, model.counts.rolled_up(model.hierarchy)
    for node, label in enumerate(model.classes):
        children = model.hierarchy.parents == node
        expected = own.sums[:, node] + whole.sums[:, children].sum(axis=1)
        assert_array_equal(whole.sums[:, node], expected)
        assert whole.totals[node] == under(y, label).sum()
        seen = Counter(X["p"][y == label].dropna())
        values = model.schema.categories[0]
        assert own.sums[: len(values), node].tolist() == [seen[value] for value in values]


@given(examples(), st.data())
def test_counting_in_parts_equals_counting_at_once(data, draws):
    X, y = data
    cut = draws.draw(st.integers(2, len(y) - 1))
    whole = HierarchicalNB("/", bins=None).fit(X, y).model_
    parts = HierarchicalNB("/", bins=None).partial_fit(X[:cut], y[:cut])
    parts = parts.partial_fit(X[cut:], y[cut:]).model_
    assert_array_equal(parts.classes, whole.classes)
    assert parts.schema.categories == whole.schema.categories
    assert_allclose(parts.sums, whole.sums, atol=1e-9)


def test_models_of_other_rows_merge():
    X = pd.DataFrame({"colour": list("rgbr"), "size": [1.5, 2.0, 4.0, 8.0]})
    y = ["a", "b", "c", "a"]
    merged = NaiveBayes().fit(X[:2], y[:2]).merge(NaiveBayes().fit(X[2:], y[2:]))
    assert_allclose(merged.predict_proba(X), NaiveBayes().fit(X, y).predict_proba(X))
    with pytest.raises(ValueError, match="same bins"):
        NaiveBayes(bins=2).fit(X[:2], y[:2]).merge(NaiveBayes(bins=2).fit(X[2:], y[2:]))


@given(examples(st.sampled_from("abc")), SMOOTHINGS, st.sampled_from([None, 3]))
def test_a_flat_tree_gives_flat_naive_bayes(data, smoothing, bins):
    X, y = data
    flat = NaiveBayes(smoothing, bins).fit(X, y).predict_proba(X)
    for model in (HierarchicalNB(), HierarchicalNB(usefulness=True), TopDownNB()):
        model.set_params(smoothing=smoothing, bins=bins)
        assert_allclose(model.fit(X, y).predict_proba(X), flat, atol=1e-12)


def test_laplace_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    X, y = random.integers(4, size=(200, 70)), random.integers(5, size=200)
    frame = pd.DataFrame(X).astype("category")
    ours = NaiveBayes("laplace").fit(frame, y).predict_proba(frame)
    assert_allclose(ours, CategoricalNB().fit(X, y).predict_proba(X), atol=1e-10)


def test_the_textbook_example():
    """Han and Kamber's table of who buys a computer: 0.028 for yes against 0.007 for no."""
    rows = "yhnfN yhneN mhnfY smnfY slyfY slyeN mlyeY ymnfN ylyfY smyfY ymyeY mmneY mhyfY smneN"
    table = np.array([list(row) for row in rows.split()])
    model = NaiveBayes("zeros").fit(table[:, :4], table[:, 4])
    assert model.predict_proba([list("ymyf")])[0, 1] == pytest.approx(0.02822 / 0.03508, abs=1e-3)


@pytest.mark.parametrize("bins", [None, 4])
def test_layout_and_threads_change_nothing(bins):
    random = np.random.default_rng(1)
    X = random.integers(-3, 9, (700, 150)) * (random.random((700, 150)) < 0.1).astype(float)
    X[random.random(X.shape) < 0.01] = np.nan
    y = random.choice(["a/x", "a/y", "b"], 700)
    expected = HierarchicalNB(bins=bins, n_jobs=1).fit(X, y).predict_proba(X)
    for form in (np.asfortranarray(X), X.astype(np.float32), sparse.csr_array(X), pd.DataFrame(X)):
        model = HierarchicalNB(bins=bins, n_jobs=3).fit(form, y)
        assert_array_equal(model.predict_proba(form), expected)


def test_bins_have_equal_frequencies():
    counts = NaiveBayes(bins=4).fit(np.arange(100.0)[:, None] ** 2, ["a"] * 100).model_.counts
    assert counts.sums.ravel().tolist() == [25] * 4


def test_a_column_far_from_zero_keeps_its_precision():
    X, y = np.random.default_rng(2).normal(size=(60, 2)), np.arange(60) % 3
    far = NaiveBayes().fit(X + 1e9, y).predict_proba(X + 1e9)
    assert_allclose(far, NaiveBayes().fit(X, y).predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("smoothing", ["prior", "zeros", "laplace"])
@pytest.mark.parametrize("estimator", [NaiveBayes, HierarchicalNB, TopDownNB])
def test_degenerate_columns_give_finite_probabilities(estimator, smoothing):
    X = pd.DataFrame({"same": 2.5, "none": np.nan, "one": "k", "apart": [3.0, 3.0, 5.0, 5.0]})
    model = estimator(smoothing=smoothing).fit(X, ["a/x", "a/x", "b", "b"])
    queries = pd.DataFrame({"apart": [1e300, 3.0], "one": "new", "none": 1.0, "same": 7.0})
    assert_allclose(model.predict_proba(queries).sum(axis=1), 1)
    assert model.predict(queries)[1] == "a/x"
    assert len(model.inspect()) and model.explain(queries.iloc[1]).label == "a/x"


def test_small_classes_merge_upwards():
    y = ["1.1"] * 3 + ["1.2", "1.3", "1.4.1", "2.1"] + ["3"] * 3
    model = HierarchicalNB(min_class_size=3).fit(np.arange(10.0)[:, None], y).model_
    assert dict(zip(model.classes, model.totals, strict=True)) == {"1": 3, "1.1": 3, "3": 3}


def test_a_call_is_explained_by_its_cells(tmp_path):
    X = pd.DataFrame({"motif": ["yes"] * 3 + ["no"] * 3, "noise": list("ababab")})
    model = NaiveBayes("laplace").fit(X, ["kinase"] * 3 + ["other"] * 3)
    model.save(tmp_path / "m")
    for copy in (motifier.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        [evidence] = copy.explain({"noise": "b", "motif": "yes"}).evidence
        assert (evidence.pattern, evidence.weight) == ("motif = yes", pytest.approx(math.log(4)))
        assert copy.inspect(top=1)["feature"].tolist() == ["motif = yes", "motif = no"]


@parametrize_with_checks(
    [NaiveBayes(), HierarchicalNB(), TopDownNB(), HierarchicalClassifier(NaiveBayes())]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "plain", "useful", "floor"),
    [
        ("gpcr-pfam", (77.23, 57.52, 64.40), (70.35, 60.13, 63.53), 66),
        ("gpcr-prints", (87.06, 69.42, 75.38), (83.04, 73.00, 76.51), 78),
    ],
)
def test_the_papers_table_is_reproduced_and_beaten(data, name, plain, useful, floor):
    table = motifier.read_table(data / "tables" / f"{name}.arff.gz")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)

    def figures(model):
        predicted = np.empty_like(table.y)
        for train, test in folds.split(table.X, table.y):
            model.fit(table.X.iloc[train], table.y[train])
            predicted[test] = model.predict(table.X.iloc[test])
        scores = hierarchical_scores(table.y, predicted)
        return [100 * scores[f"hierarchical_{part}"] for part in ("precision", "recall", "f")]

    assert figures(HierarchicalNB()) == pytest.approx(plain, abs=1.5)
    assert figures(HierarchicalNB(usefulness=True)) == pytest.approx(useful, abs=1.5)
    assert figures(HierarchicalClassifier(NaiveBayes()))[2] >= floor


@pytest.mark.parametrize("classes", [3, 40])
@pytest.mark.parametrize("bins", [None, 4])
@pytest.mark.parametrize("order", ["C", "F"])
def test_dense_numbers_are_counted_and_scored_as_sparse_ones(classes, bins, order):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 70)) * (rng.random((300, 70)) < 0.5)
    X[:, ::3], X[:, 1], X[:, 2], X[:, 4] = X[:, ::3] > 0, 0.1, X[:, 2] + 1e6, np.nan
    X[rng.random(X.shape) < 0.1] = np.nan
    y, weights = rng.integers(classes, size=300), rng.random(300) + 0.1
    dense, listed = np.asarray(X, order=order), sparse.csr_array(X)
    ours, plain = (NaiveBayes(bins=bins).fit(table, y, weights) for table in (dense, listed))
    assert_array_equal(ours.model_.sums, plain.model_.sums)
    assert_array_equal(ours.predict_proba(dense), plain.predict_proba(listed))


@given(
    classes=st.sampled_from([2, 4, 5, 9, 16, 17, 32, 33]),
    dtype=st.sampled_from([np.float32, np.float64]),
    largest=st.sampled_from([1, 3]),
    seed=st.integers(0, 100),
)
def test_zeros_and_ones_are_counted_and_scored_as_other_cells(classes, dtype, largest, seed):
    rng = np.random.default_rng(seed)
    query = (rng.random((100, 30)) < rng.choice([0, 0.1, 0.5, 1], 30)).astype(dtype)
    X = query * rng.integers(1, largest + 1, query.shape).astype(dtype)
    y, weights = np.arange(100) % classes, rng.random(100) + 0.1
    ours, plain = (NaiveBayes().fit(table, y, weights) for table in (sparse.csr_array(X), X))
    assert_array_equal(ours.model_.sums, plain.model_.sums)
    # One missing cell sends all the rows around it the general way.
    blanked = np.vstack([query, np.full(30, np.nan)])
    expected = plain.predict_proba(sparse.csr_array(blanked))
    assert_array_equal(ours.predict_proba(blanked), expected)
    for layout in (np.asarray, np.asfortranarray, sparse.csr_array):
        assert_array_equal(ours.predict_proba(layout(query)), expected[:-1])
