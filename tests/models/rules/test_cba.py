"""CBA against its definition and against pyarc."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motifier
from motifier import CBAClassifier

ROWS = st.tuples(*[st.sampled_from(["a", "b", "c", None])] * 4)
EXAMPLES = st.lists(st.tuples(ROWS, st.sampled_from("pqr")), min_size=1, max_size=30)


def frame(rows):
    return pd.DataFrame(rows, dtype=pd.CategoricalDtype(list("abc")))


def meets(row, conditions):
    return all(row[column] == value for column, value in conditions)


def decision_list(examples, min_support, min_rule_confidence, max_conditions):
    """The conditions and the label of each rule, the default's last."""
    rules = set()
    for row, label in examples:
        items = [item for item in enumerate(row) if item[1]]
        for size in range(1, max_conditions + 1):
            for conditions in combinations(items, size):
                matched = Counter(of for other, of in examples if meets(other, conditions))
                support, confidence = matched[label], matched[label] / matched.total()
                is_narrowed = all(
                    any(not meets(other, [item]) for other, _ in examples) for item in conditions
                )
                frequent = support / len(examples) >= min_support
                if frequent and confidence >= min_rule_confidence and is_narrowed:
                    rules.add((-confidence, -support, size, conditions, label))

    def commonest(rows):
        labels = [label for _, label in rows or examples]
        return max(sorted(set(labels)), key=labels.count)

    kept, left, right, lists = [], examples, 0, []
    for *_, conditions, label in sorted(rules):
        if gained := sum(of == label and meets(row, conditions) for row, of in left):
            kept, right = [*kept, (conditions, label)], right + gained
            left = [example for example in left if not meets(example[0], conditions)]
            default = commonest(left)
            lists.append((right + sum(of == default for _, of in left), [*kept, ((), default)]))
    return max(lists, key=lambda pair: pair[0])[1] if lists else [((), commonest(examples))]


@given(EXAMPLES, st.sampled_from([0, 0.1, 0.3]), st.sampled_from([0, 0.5, 0.8]), st.integers(1, 4))
def test_rules_and_calls_equal_brute_force(examples, support, confidence, conditions):
    rows, labels = map(list, zip(*examples, strict=True))
    model = CBAClassifier(support, confidence, conditions).fit(frame(rows), labels)
    rules = decision_list(examples, support, confidence, conditions)
    texts = [" and ".join(f"x{c} = {v}" for c, v in rule) or "otherwise" for rule, _ in rules]
    assert model.inspect().rule.tolist() == texts
    queries = [*rows, *(row[::-1] for row in rows)]
    expected = [next(label for rule, label in rules if meets(row, rule)) for row in queries]
    assert model.predict(frame(queries)).tolist() == expected


@pytest.mark.parametrize(("name", "support"), [("vote", 0.05), ("soybean", 0.05)])
def test_the_list_equals_that_of_pyarc(data, name, support):
    pyarc = pytest.importorskip("pyarc")
    table = motifier.read_table(data / "tables" / f"{name}.arff.gz")
    X = table.X.astype(object).fillna("?").iloc[:, :16]
    transactions = pyarc.TransactionDB.from_DataFrame(X.assign(label=table.y))
    mined = pyarc.algorithms.generateCARs(transactions, 100 * support, 50, maxlen=4)

    def conditions(rule):
        return sorted((X.columns.get_loc(column), value) for column, value in rule.antecedent)

    # pyarc breaks its last ties by the order of mining, which is arbitrary.
    mined = sorted((rule for rule in mined if conditions(rule)), key=conditions)
    for place, rule in enumerate(mined):
        rule.rid, rule.confidence = place, round(rule.confidence, 12)
    theirs = pyarc.algorithms.M1Algorithm(mined, transactions).build()

    ours = CBAClassifier(support, 0.5, 3).fit(X, table.y)
    texts = [" and ".join(f"{X.columns[c]} = {v}" for c, v in conditions(r)) for r in theirs.rules]
    assert ours.inspect().rule.tolist() == [*texts, "otherwise"]
    assert ours.inspect().support[:-1].tolist() == pytest.approx([r.support for r in theirs.rules])
    assert ours.predict(X).tolist() == theirs.predict_all(transactions)


def test_a_numeric_column_is_cut_where_the_class_changes_and_noise_is_not():
    size, noise = np.arange(90.0), np.random.default_rng(0).random(90)
    labels = np.where((size >= 20) & (size < 55), "in", "out")
    model = CBAClassifier().fit(pd.DataFrame({"size": size, "noise": noise}), labels)
    assert model.model_.cuts.tolist() == [19.5, 54.5]
    explanation = model.explain({"size": 30, "noise": 0.5})
    assert [item.pattern for item in explanation.evidence] == ["19.5 < size <= 54.5"]
    assert "default class" in model.explain({"size": None, "noise": 0.5}).note


def test_a_wide_table_gets_shorter_rules():
    X = np.random.default_rng(0).integers(0, 2, (40, 3000))
    assert CBAClassifier().fit(X, X[:, 7]).model_.training["max_conditions"] == 1
    assert CBAClassifier().fit(X[:, :20], X[:, 7]).model_.training["max_conditions"] == 4


@pytest.mark.parametrize(
    "setting", [{"min_support": 2}, {"min_rule_confidence": -1}, {"max_conditions": 0}, {"bins": 1}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        CBAClassifier(**setting).fit([[0], [1]], ["a", "b"])
