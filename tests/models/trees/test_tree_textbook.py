"""The "buys_computer" example of Han, Kamber and Pei's slides, with its figures corrected."""

import pandas as pd
import pytest
from scipy.stats import entropy

from motifier import TreeClassifier

ROWS = """
<=30   high   no  fair      no
<=30   high   no  excellent no
31..40 high   no  fair      yes
>40    medium no  fair      yes
>40    low    yes fair      yes
>40    low    yes excellent no
31..40 low    yes excellent yes
<=30   medium no  fair      no
<=30   low    yes fair      yes
>40    medium yes fair      yes
<=30   medium yes excellent yes
31..40 medium no  excellent yes
31..40 high   yes fair      yes
>40    medium no  excellent no
"""
X = pd.DataFrame(
    [row.split() for row in ROWS.strip().splitlines()],
    columns=["age", "income", "student", "credit", "buys"],
)
y = X.pop("buys")


def gini(rules):
    return (rules.coverage * 2 * rules.accuracy * (1 - rules.accuracy)).sum()


@pytest.mark.parametrize("preset", ["id3", "c45"])
def test_the_tree(preset):
    assert TreeClassifier(preset).fit(X, y).to_text().splitlines() == [
        "age = 31..40: yes (4)",
        "age = <=30",
        "|   student = no: no (3)",
        "|   student = yes: yes (2)",
        "age = >40",
        "|   credit = excellent: no (2)",
        "|   credit = fair: yes (3)",
    ]


def test_the_rules():
    rules = TreeClassifier("id3").fit(X, y).inspect().set_index("rule")
    assert rules.loc["IF age = >40 AND credit = excellent THEN no"].tolist() == ["no", 2, 2 / 14, 1]
    assert len(rules) == 5


@pytest.mark.parametrize(
    ("column", "gain"), [("age", 0.246), ("income", 0.029), ("student", 0.151), ("credit", 0.048)]
)
def test_information_gain(column, gain):
    def splits(min_gain):
        return len(TreeClassifier("id3", min_gain=min_gain).fit(X[[column]], y).inspect()) > 1

    assert splits(gain) and not splits(gain + 0.001)


def test_gain_ratio_of_income():
    rules = TreeClassifier("id3").fit(X[["income"]], y).inspect()
    after = rules.coverage @ entropy([rules.accuracy, 1 - rules.accuracy], base=2)
    split_information = entropy(rules.coverage, base=2)
    assert round(split_information, 3) == 1.557
    assert round((entropy([9, 5], base=2) - after) / split_information, 3) == 0.019


def test_best_gini_split_of_income():
    stump = TreeClassifier("cart", max_depth=1)
    assert "income in {low, medium}: yes (10/3)" in stump.fit(X[["income"]], y).to_text()
    assert round(gini(stump.inspect()), 3) == 0.443
    assert round(gini(stump.fit(X[["income"]] == "low", y).inspect()), 3) == 0.450


def test_a_path():
    record = {"age": "<=30", "income": "medium", "student": "yes", "credit": "fair"}
    explanation = TreeClassifier().fit(X, y).explain(record)
    assert (explanation.label, explanation.confidence) == ("yes", 1)
    assert [(step.pattern, step.weight) for step in explanation.evidence] == [
        ("age = <=30", pytest.approx(2 / 5 - 9 / 14)),
        ("student = yes", pytest.approx(3 / 5)),
    ]


def test_a_missing_age_goes_down_every_branch():
    record = pd.DataFrame([{"age": None, "income": "low", "student": "no", "credit": "fair"}])
    tree = TreeClassifier().fit(X, y)
    assert tree.predict_proba(record)[0] == pytest.approx([5 / 14, 9 / 14])
    assert "age = >40 (unknown: in part)" in [e.pattern for e in tree.explain(record).evidence]
