import numpy as np
import pandas as pd
import pytest

from motifier import RandomForestClassifier, TreeClassifier


def test_rules_describe_the_rows_that_they_cover():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(30, size=(400, 3)) / 10, columns=["a", "b", "c"])
    y = (X.a * X.b + rng.normal(size=400)).round().clip(0, 3).astype(int)
    rules = TreeClassifier().fit(X, y).inspect()
    assert rules.coverage.sum() == pytest.approx(1)
    assert rules.rule.str.contains(r"\d < \w <= \d").any()
    for rule in rules.itertuples():
        query = rule.rule.removeprefix("IF ").removesuffix(f" THEN {rule.label}")
        covered = y[X.eval(query.replace("AND", "and"))]
        assert (len(covered), (covered == rule.label).mean()) == (rule.rows, rule.accuracy)


def test_top_keeps_the_widest_rules_of_each_class(mixed):
    tree = TreeClassifier("cart").fit(*mixed)
    widest = tree.inspect().groupby("label").rows.max()
    assert tree.inspect(top=1).rows.tolist() == widest.tolist()


def test_a_long_path_is_joined_and_not_cut():
    X, y = np.arange(12.0)[:, None], np.arange(12) % 2
    tree = TreeClassifier("cart").fit(X, y)
    whole, short = ([e.pattern for e in tree.explain(X[-1], top).evidence] for top in (99, 3))
    assert len(whole) == 11
    assert short == [*whole[:2], ", ".join(whole[2:])]


def test_graphviz_quotes_names():
    X = pd.DataFrame({'say "hi"': ["a\\", "a\\", "<b>&", "<b>&"]})
    assert TreeClassifier().fit(X, ["x\ny", "x\ny", "z", "z"]).to_graphviz().splitlines() == [
        "digraph {",
        r'  0 [label="say \"hi\""];',
        '  1 [label="z (2)", shape=box];',
        '  0 -> 1 [label="= <b>&amp;"];',
        r'  2 [label="x\ny (2)", shape=box];',
        r'  0 -> 2 [label="= a\\"];',
        "}",
    ]


def test_an_ensemble_shows_columns_and_its_trees(mixed):
    X, y = mixed
    forest = RandomForestClassifier(3).fit(X, y)
    assert forest.inspect(top=1).feature.tolist() == ["length"]
    assert forest.explain(X[:1].assign(length=450.5)).evidence[0].pattern == "length = 450.5"
    assert forest.to_text().endswith(f"Tree 2\n{forest.to_text(2)}")
    assert forest.to_graphviz().count("digraph") == 3
    with pytest.raises(ValueError, match="tree must be from 0 to 2"):
        forest.to_text(3)
