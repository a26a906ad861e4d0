"""Every node of a tree against a splitter that tries everything, and trees against peers'."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from motifier import TreeClassifier

MAX_DEPTH = 4


def entropy(weights):
    shares = weights[weights > 0] / weights.sum()
    return -(shares * np.log2(shares)).sum()


def gini(weights):
    return 1 - ((weights / weights.sum()) ** 2).sum()


def divisions(values, nominal, multiway):
    """Every way to divide the known values of a column, as a mask for each branch."""
    levels = np.unique(values[~np.isnan(values)])
    if not nominal:
        return [[values <= level, values > level] for level in levels[:-1]]
    if multiway:
        return [[values == level for level in levels]]
    subsets = (subset for size in range(1, len(levels)) for subset in combinations(levels, size))
    return [[np.isin(values, s), np.isin(values, np.setdiff1d(levels, s))] for s in subsets]


class NaiveNode:
    """The rows in a node, as a rows-by-classes matrix of weights."""

    def __init__(self, weights, tree):
        self.weights, self.tree, self.total = weights, tree, weights.sum()

    def gain(self, branches):
        impurity = gini if self.tree.criterion == "gini" else entropy
        counts = [self.weights[branch].sum(axis=0) for branch in branches]
        known = sum(counts)
        after = sum(count.sum() * impurity(count) for count in counts)
        return (known.sum() * impurity(known) - after) / self.total

    def sizes(self, branches):
        return np.array([self.weights[branch].sum() for branch in branches])

    def best(self, values, nominal):
        """The column's best gain, what C4.5 charges for finding it, and its split information."""
        is_charged = self.tree.criterion == "gain-ratio" and not nominal
        least = self.tree.min_samples_leaf
        if is_charged:
            known = self.weights[~np.isnan(values)].sum()
            least = max(least, min(25, 0.1 * known / self.weights.shape[1]))
        options = divisions(values, nominal, self.tree.nominal_splits == "multiway")
        options = [d for d in options if (self.sizes(d) >= least - 1e-9).sum() >= 2]
        if not options:
            return None
        branches = max(options, key=lambda option: round(self.gain(option), 10))
        charge = np.log2(len(options)) / self.total if is_charged else 0
        if is_charged and self.gain(branches) - charge < 1e-10:
            return None
        sizes = self.sizes(branches)
        return self.gain(branches), charge, entropy(np.append(sizes, self.total - sizes.sum()))

    def winners(self, matrix, levels):
        """The gain of each column that may be chosen."""
        present = self.weights.any(axis=1)
        found = {}
        for column, values in enumerate(matrix.T):
            if best := self.best(np.where(present, values, np.nan), levels[column] > 0):
                found[column] = best
        merits = {column: gain - charge for column, (gain, charge, _) in found.items()}
        if self.tree.criterion == "gain-ratio" and merits:
            least = max(np.mean(list(merits.values())) - 1e-3, 1e-10)
            merits = {c: gain / found[c][2] for c, gain in merits.items() if gain >= least}
        return {c: found[c][0] for c in merits if merits[c] > max(merits.values()) - 1e-8}


def masks(nodes, children, values, schema):
    """The rows that each child's condition admits."""
    for child in children:
        condition = nodes.condition(child)
        if condition.categories:
            known = schema.categories[nodes.features[nodes.parents[child]]]
            yield np.isin(values, [known.index(name) for name in condition.categories])
        else:
            yield (values > condition.above) & (values <= condition.at_most)


@st.composite
def tables(draw):
    """Generated tables that reach the dense and sparse stores, counting and both sorts."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, classes = draw(st.sampled_from([25, 70, 280])), draw(st.sampled_from([2, 3, 4, 12]))
    y = rng.integers(classes, size=rows)
    kinds = {
        "continuous": lambda: rng.normal(y / classes),
        "close": lambda: 1 + (y + rng.integers(9, size=rows)) * 1e-12,
        "counts": lambda: rng.poisson(1 + y % 3),
        "rare": lambda: np.where(rng.random(rows) < 0.08, rng.normal(y % 2), 0),
        "rare counts": lambda: (rng.random(rows) < 0.08) * (1 + rng.poisson(y % 2)),
        "rare values": lambda: pd.Categorical((rng.random(rows) < 0.08) * (1 + y % 3)),
        "binary": lambda: pd.Categorical(rng.random(rows) < 0.2 + y % 2 / 2),
        "nominal": lambda: pd.Categorical((y + rng.integers(3, size=rows)) % 5),
    }
    chosen = draw(st.lists(st.sampled_from(list(kinds)), min_size=1, max_size=4))
    X = pd.DataFrame({f"{kind}{index}": kinds[kind]() for index, kind in enumerate(chosen)})
    X = X.mask(rng.random(X.shape) < draw(st.sampled_from([0, 0, 0.01, 0.3])))
    weights = draw(st.sampled_from([np.ones(rows), rng.integers(1, 4, rows), 1 + rng.random(rows)]))
    return X, y, weights


@settings(max_examples=200)
@given(
    tables(),
    st.sampled_from(["gain", "gain-ratio", "gini"]),
    st.sampled_from(["multiway", "binary"]),
    st.sampled_from([1, 2, 4.5]),
)
def test_every_node_has_the_best_split(table, criterion, nominal_splits, min_leaf):
    X, y, weights = table
    if criterion == "gain-ratio":
        nominal_splits = "multiway"  # Subsets of equal gain can differ in their ratio.
    tree = TreeClassifier(
        "id3",
        criterion=criterion,
        nominal_splits=nominal_splits,
        min_samples_leaf=min_leaf,
        max_depth=MAX_DEPTH,
    ).fit(X, y, weights)
    nodes, schema = tree.model_._nodes, tree.model_.schema
    matrix = schema.encode(X).matrix
    examples = (y[:, None] == tree.classes_) * weights[:, None]

    shares = {0: np.ones(len(y))}  # Each node's share of each row.
    expected = np.zeros(examples.shape)
    for node, depth in nodes.walk(0):
        naive = NaiveNode(examples * shares[node][:, None], tree)
        counts = naive.weights.sum(axis=0)
        if nodes.is_leaf(node):
            assert nodes.leaf(node).weight == pytest.approx(naive.total)
            # Under gain ratio, subtrees that save no errors are collapsed.
            if depth < MAX_DEPTH and np.count_nonzero(counts) > 1 and criterion != "gain-ratio":
                assert not naive.winners(matrix, schema.levels)
            expected += shares[node][:, None] * counts / naive.total
            continue
        column, children = nodes.features[node], np.flatnonzero(nodes.parents == node)
        branches = list(masks(nodes, children, matrix[:, column], schema))
        assert naive.gain(branches) == pytest.approx(naive.winners(matrix, schema.levels)[column])
        unknown, sizes = ~np.any(branches, axis=0), naive.sizes(branches)
        for child, branch, size in zip(children, branches, sizes, strict=True):
            shares[child] = shares[node] * (branch + unknown * size / sizes.sum())
    assert tree.predict_proba(X) == pytest.approx(expected)


@pytest.mark.parametrize(("preset", "criterion"), [("cart", "gini"), ("id3", "entropy")])
@pytest.mark.parametrize("rows", [3000, 70_000])
def test_same_tree_as_scikit_learn(preset, criterion, rows):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows + 500, 3)).astype(np.float32)
    y = np.digitize(X.sum(axis=1) + rng.normal(size=len(X)), [-1, 0, 1])
    limits = {"max_depth": 4, "min_samples_leaf": 40}
    ours = TreeClassifier(preset, **limits).fit(X[:rows], y[:rows])
    theirs = DecisionTreeClassifier(criterion=criterion, **limits).fit(X[:rows], y[:rows])
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


def test_many_categories_are_divided_exactly_for_two_classes():
    rng = np.random.default_rng(2)
    codes = rng.integers(11, size=500)
    y = rng.random(500) < rng.random(11)[codes]
    stump = TreeClassifier("cart", max_depth=1).fit(pd.DataFrame({"c": pd.Categorical(codes)}), y)
    rules, naive = stump.inspect(), NaiveNode(np.c_[y, ~y].astype(float), stump)
    stump.criterion = "gini"
    best = max(map(naive.gain, divisions(codes.astype(float), nominal=True, multiway=False)))
    after = (rules.coverage * 2 * rules.accuracy * (1 - rules.accuracy)).sum()
    assert gini(np.bincount(y)) - after == pytest.approx(best)


def test_single_precision_values_serve_as_their_own_codes():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(75_000, 2)).astype(np.float32)
    y = X.sum(axis=1) + rng.normal(size=len(X)) > 0
    X[rng.random(X.shape) < 0.02], X[:50], X[50:100] = np.nan, 0.0, -0.0
    tables = (X.astype(np.float64), X, np.asfortranarray(X))
    assert len({TreeClassifier(max_depth=4).fit(table, y).to_text() for table in tables}) == 1
