"""Bayesian networks against enumeration and against pgmpy."""

from itertools import combinations, product
from math import log, prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

import motifier
from motifier import BayesNetClassifier

VALUES = {"a": "uv", "b": "uvw", "c": "uv", "d": "uvw"}
ROWS = st.fixed_dictionaries({name: st.sampled_from([*VALUES[name], None]) for name in VALUES})
EXAMPLES = st.lists(st.tuples(ROWS, st.sampled_from("pqr")), min_size=1, max_size=20)
GRAPHS = (
    st.permutations([*VALUES, "class"])
    .flatmap(lambda order: st.sets(st.sampled_from(list(combinations(order, 2))), min_size=1))
    .map(sorted)
    .filter(lambda edges: any("class" in edge for edge in edges))
)


def frame(rows):
    return pd.DataFrame(rows).astype({n: pd.CategoricalDtype(list(VALUES[n])) for n in VALUES})


def enumerated(rows, edges, query, smoothing):
    """The class probabilities, from every way to fill the missing cells."""
    values = VALUES | {"class": sorted({row["class"] for row in rows})}

    def estimate(node, parents, world):
        alike = [row[node] for row in rows if all(row[p] == world[p] for p in parents)]
        count, total = alike.count(world[node]), sum(map(bool, alike))
        if smoothing == "laplace":
            return (count + 1) / (total + len(values[node]))
        if parents == ["class"]:
            return prior(node, parents, world)
        return (count + 5 * prior(node, parents, world)) / (total + 5)

    def prior(node, parents, world):
        known = [row for row in rows if row[node]]
        probability = 1 / len(values[node])
        for given_nodes in [[], ["class"]][: 1 + ("class" in parents)]:
            alike = [row[node] for row in known if all(row[p] == world[p] for p in given_nodes)]
            probability = (alike.count(world[node]) + probability) / (len(alike) + 1)
        return probability

    def choices(node):
        says_nothing = smoothing == "prior" and all(row[node] != query.get(node) for row in rows)
        return [query[node]] if query.get(node) and not says_nothing else values[node]

    parents = {n: [p for p, child in edges if child == n] for edge in edges for n in edge}
    joint = dict.fromkeys(values["class"], 0)
    for cells in product(*map(choices, parents)):
        world = dict(zip(parents, cells, strict=True))
        joint[world["class"]] += prod(estimate(n, parents[n], world) for n in parents)
    return [probability / sum(joint.values()) for probability in joint.values()]


@given(EXAMPLES, GRAPHS, ROWS, st.sampled_from(["prior", "laplace"]))
def test_probabilities_equal_enumeration(examples, edges, query, smoothing):
    rows, labels = map(list, zip(*examples, strict=True))
    model = BayesNetClassifier(edges, smoothing=smoothing).fit(frame(rows), labels)
    expected = enumerated([row | {"class": c} for row, c in examples], edges, query, smoothing)
    assert model.predict_proba(frame([query]))[0] == pytest.approx(expected)

    explanation = model.explain(query)
    assert explanation.confidence == pytest.approx(max(expected))
    if len(expected) > 1:
        odds = log(max(expected) / sorted(expected)[-2])
        assert sum(item.weight for item in explanation.evidence) >= odds - 1e-6
    tables = model.inspect()
    assert (tables.probability > 0).all()
    assert model.inspect(top=1).label.is_unique


def test_the_learned_tree_is_the_best_of_all_trees():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 3, (300, 5)), random.integers(0, 2, 300)
    X = pd.DataFrame(np.where(random.random(X.shape) < 0.3, X[:, [2, 0, 4, 0, 1]], X)).astype(str)

    def weight(a, b):
        return sum((y == c).sum() * mutual_info_score(X[a][y == c], X[b][y == c]) for c in (0, 1))

    weights = {pair: weight(*pair) for pair in combinations(range(5), 2)}
    trees = [
        tree
        for tree in combinations(weights, 4)
        if np.linalg.matrix_rank([np.eye(5)[a] - np.eye(5)[b] for a, b in tree]) == 4
    ]
    edges = BayesNetClassifier().fit(X, y).model_.edges.tolist()
    learned = sorted(tuple(sorted(edge)) for edge in edges if edge[0] != 5)
    assert learned == list(max(trees, key=lambda tree: sum(map(weights.get, tree))))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_tree_and_the_probabilities_equal_those_of_pgmpy(data):
    search = pytest.importorskip("pgmpy.estimators").TreeSearch
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    table = motifier.read_table(data / "tables" / "vote.arff.gz")
    whole = table.X.notna().all(axis=1).to_numpy()
    ours = BayesNetClassifier(smoothing="laplace").fit(table.X[whole], table.y[whole])
    edges = ours.model_.structure
    root = next(parent for parent, _ in edges if parent != "class")
    rows = table.X[whole].astype(object).assign(**{"class": table.y[whole]})
    tree = search(rows, root, n_jobs=1).estimate("tan", "class", show_progress=False)
    assert set(edges) == set(tree.edges)

    estimator = DiscreteBayesianEstimator(prior_type="K2")
    theirs = VariableElimination(DiscreteBayesianNetwork(edges).fit(rows, estimator))
    queries = table.X[~whole][:60]
    expected = [
        theirs.query(["class"], row.dropna().to_dict(), show_progress=False).values
        for _, row in queries.iterrows()
    ]
    np.testing.assert_allclose(ours.predict_proba(queries), expected)


def test_inspect_gives_the_conditional_tables():
    X = pd.DataFrame({"a": list("uuuv"), "b": list("uuvv")})
    model = BayesNetClassifier("class->a->b", smoothing="laplace").fit(X, list("ppqq"))
    rows = model.inspect().fillna("").set_index(["label", "feature", "given"])
    assert rows.loc["p", "a = u", ""].tolist() == pytest.approx([3 / 4, 2])
    assert rows.loc["", "b = u", "a = u"].tolist() == pytest.approx([3 / 5, 2])
    assert rows.loc["q", "class", ""].tolist() == pytest.approx([1 / 2, 2])


@pytest.mark.parametrize(
    ("structure", "message"),
    [
        ("class->x0->x1->class", "has a cycle"),
        ("class->x0, x0->x0", "has a cycle: x0->x0"),
        ("label->x0", "'label' is neither a column nor the class"),
        ("x0->x1", "no edge to or from the class"),
        ("tree", "must be tan, or edges"),
        (["class", "x0"], r"must be \(parent, child\)"),
    ],
)
def test_a_bad_structure_is_explained(structure, message):
    with pytest.raises(ValueError, match=message):
        BayesNetClassifier(structure).fit([[0, 1], [1, 0]], ["a", "b"])


def test_tables_that_are_too_large_are_refused():
    with pytest.raises(ValueError, match="fewer parents"):
        BayesNetClassifier([(c, "class") for c in range(70)]).fit(np.eye(70), np.arange(70) % 2)
