"""SCIS against its definitions."""

from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import motifier
from motifier import SCISClassifier

SEQUENCES = st.text("ACGX", min_size=1, max_size=8)
EXAMPLES = st.lists(st.tuples(SEQUENCES, st.sampled_from("pqr")), min_size=1, max_size=10)
SETTINGS = st.fixed_dictionaries(
    {
        "max_length": st.integers(1, 4),
        "min_support": st.sampled_from([0, 0.3, 0.6]),
        "min_interest": st.sampled_from([0, 0.31, 0.7]),
        "min_rule_confidence": st.sampled_from([0, 0.5, 0.9]),
    }
)


def windows(sequence, max_length):
    """The shortest window of every subsequence."""
    shortest = {}
    for length in range(1, max_length + 1):
        for at in combinations(range(len(sequence)), length):
            pattern, window = "".join(sequence[p] for p in at), at[-1] - at[0] + 1
            shortest[pattern] = min(window, shortest.get(pattern, window))
    return {pattern: window for pattern, window in shortest.items() if "X" not in pattern}


def scis_rules(examples, max_length, min_support, min_interest, min_rule_confidence):
    """Rows of label, pattern, confidence and interestingness, and the default class."""
    held = [(windows(sequence, max_length), label) for sequence, label in examples]
    sizes, rules = Counter(label for _, label in held), []
    for label, pattern in {(label, pattern) for own, label in held for pattern in own}:
        inside = [own[pattern] for own, of in held if of == label and pattern in own]
        support = len(inside) / sizes[label]
        interest = support * (len(pattern) / (sum(inside) / len(inside)))
        confidence = len(inside) / sum(pattern in own for own, _ in held)
        if (
            support >= min_support
            and interest >= min_interest
            and confidence >= min_rule_confidence
        ):
            rules.append((label, pattern, confidence, interest))
    rules.sort(key=lambda rule: (-rule[2], -rule[3], -len(rule[1]), rule[1], rule[0]))
    left, kept = held, []
    for rule in rules:
        rest = [(own, label) for own, label in left if label != rule[0] or rule[1] not in own]
        kept, left = kept + [rule] * (len(rest) < len(left)), rest
    bare = Counter(label for _, label in left)
    return kept, max(sorted(sizes), key=lambda label: (bare[label], sizes[label]))


@given(EXAMPLES, SETTINGS, SEQUENCES, st.sampled_from(["har", "ma"]), st.integers(1, 3))
def test_rules_and_votes_equal_brute_force(examples, settings, query, scoring, top_k):
    model = SCISClassifier(
        scoring=scoring, top_k=top_k, alphabet="dna", both_strands=False, **settings
    )
    found = model.fit(*map(list, zip(*examples, strict=True))).inspect()
    rules, default = scis_rules(examples, **settings)
    letters = [pattern.replace("-x(0,)-", "") for pattern in found.pattern]
    columns = found.label, letters, found.confidence, found.interestingness
    assert list(zip(*columns, strict=True)) == rules

    held, values = windows(query, settings["max_length"]), {c: [] for c in model.classes_}
    for label, pattern, confidence, interest in rules:
        if pattern in held:
            cohesion = len(pattern) / held[pattern] if scoring == "ma" else 1
            values[label].append(confidence * interest * cohesion)
    scores = [sum(sorted(own)[-top_k:]) for own in values.values()]
    expected = [s / sum(scores) for s in scores] if any(scores) else model.classes_ == default
    assert model.predict_proba([query])[0] == pytest.approx([float(p) for p in expected])

    if (confidence := model.classify([query]).confidence[0]) > 0:
        assert confidence == pytest.approx(max(expected))

    evidence = model.explain(query, top=100).evidence
    if evidence:
        assert sum(item.weight for item in evidence) == pytest.approx(sum(scores))
    for item in evidence:
        spelt = "".join(query[position - 1] for position in item.positions)
        assert spelt == item.pattern.replace("-x(0,)-", "")
        assert item.positions[-1] - item.positions[0] + 1 == held[spelt]


def test_the_thread_count_changes_nothing():
    records = motifier.generate_families(families=4, sequences=200, seed=1)
    one, many = (SCISClassifier(n_jobs=n).fit(records.sequences, records.labels) for n in (1, 3))
    assert one.inspect().equals(many.inspect())


@pytest.mark.parametrize(
    "setting",
    [{"scoring": "cba"}, {"min_interest": 2}, {"top_k": 0}, {"max_patterns": 3}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SCISClassifier(**setting).fit(["MKVLA", "WHEEL"], ["a", "b"])
