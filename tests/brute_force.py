"""Density, mining and BSC written straight from their definitions, as oracles."""

from collections import Counter
from math import log10


def tuples(size, length, gap):
    found = [(position,) for position in range(size)]
    for _ in range(length - 1):
        steps = range(gap[0] + 1, gap[1] + 2)
        found = [(*t, t[-1] + step) for t in found for step in steps if t[-1] + step < size]
    return found


def densities(sequence, max_length, gap):
    """The density of every pattern that occurs. X is the letter outside the alphabet."""
    result = {}
    for length in range(1, max_length + 1):
        spelt = ["".join(sequence[p] for p in t) for t in tuples(len(sequence), length, gap)]
        result |= {p: n / len(spelt) for p, n in Counter(spelt).items() if "X" not in p}
    return result


def supported(sequence, max_length, gap, min_density):
    return {p for p, d in densities(sequence, max_length, gap).items() if d >= min_density}


def mine(sequences, labels, gap, max_length, min_support, min_density):
    """Rows of label, pattern, support, confidence and contrast."""
    held = [supported(sequence, max_length, gap, min_density) for sequence in sequences]
    sizes = Counter(labels)
    inside = Counter((label, p) for label, ps in zip(labels, held, strict=True) for p in ps)
    overall = Counter(p for ps in held for p in ps)
    frequent = sorted(key for key, n in inside.items() if n / sizes[key[0]] >= min_support)
    spread = Counter(p for _, p in frequent)
    rows = []
    for label, p in frequent:
        support = inside[label, p] / sizes[label]
        contrast = support * (1 + log10(len(sizes) / spread[p]))
        rows.append((label, p, support, inside[label, p] / overall[p], contrast))
    return rows


def bsc_rules(sequences, labels, min_rule_confidence, **settings):
    """The rules that survive coverage, and the default class."""
    rules = [row for row in mine(sequences, labels, **settings) if row[3] >= min_rule_confidence]
    rules.sort(key=lambda row: (-row[3], -row[4], -len(row[1]), row[1], row[0]))
    matching = settings["max_length"], settings["gap"], settings["min_density"]
    left = [(label, supported(s, *matching)) for s, label in zip(sequences, labels, strict=True)]
    kept = []
    for rule in rules:
        rest = [(label, held) for label, held in left if label != rule[0] or rule[1] not in held]
        if len(rest) < len(left):
            kept.append(rule)
        left = rest
    uncovered = Counter(label for label, _ in left)
    return kept, max(sorted(set(labels)), key=lambda c: (uncovered[c], labels.count(c)))


def bsc_predict(rules, default, held, top_k):
    scores = {}
    for label, _, _, confidence, _ in [rule for rule in rules if rule[1] in held][:top_k]:
        scores[label] = scores.get(label, 0) + confidence
    return max(scores, key=scores.get, default=default)
