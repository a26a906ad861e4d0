"""Hierarchical classifiers and table readers against their peers.

Usage: python benchmarks/hierarchy.py [paper] [speed] [reading]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from harness import DATA, print_table, time_call
from sklearn.model_selection import StratifiedKFold

import motifier
from motifier import HierarchicalClassifier, HierarchicalNB, NaiveBayes, TopDownNB
from motifier.data.schema import Schema
from motifier.data.table import take_rows
from motifier.evaluation.hierarchical import hierarchical_scores

# Table II of Silla and Freitas (2009): hP, hR and hF on GPCR-Pfam and on GPCR-Prints.
TOP_DOWN = ("66.5 / 59.2 / 61.3", "70.1 / 66.3 / 67.0")
MODELS = {
    "gmnb": (HierarchicalNB(), ("77.2 / 57.5 / 64.4", "87.1 / 69.4 / 75.4")),
    "gmnb-useful": (HierarchicalNB(usefulness=True), ("70.4 / 60.1 / 63.5", "83.0 / 73.0 / 76.5")),
    "top-down-nb": (TopDownNB(), TOP_DOWN),
    "top-down-nb --smoothing laplace": (TopDownNB(smoothing="laplace"), TOP_DOWN),
    "naive-bayes --hierarchy .": (HierarchicalClassifier(NaiveBayes()), ("", "")),
}


def read(name):
    return motifier.read_table(DATA / "tables" / f"{name}.arff.gz")


def ten_folds(y):
    return list(StratifiedKFold(10, shuffle=True, random_state=0).split(y, y))


def fit_and_predict(model, X, y, queries):
    return model.fit(X, y).predict(queries)


def cross_validate(model, X, y, folds, repeats=1):
    """The predictions, the seconds in fit and predict, and the peak memory."""
    predicted, seconds, peak = np.empty_like(y), 0.0, 0.0
    for train, test in folds:
        parts = take_rows(X, train), y[train], take_rows(X, test)
        timing = time_call(partial(fit_and_predict, model, *parts), repeats)
        predicted[test] = timing.result
        seconds, peak = seconds + timing.seconds, max(peak, timing.peak_mib)
    return predicted, seconds, peak


def percent(y, predicted, part="f"):
    return f"{100 * hierarchical_scores(y, predicted)[f'hierarchical_{part}']:.1f}"


def paper():
    tables, rows = [read("gpcr-pfam"), read("gpcr-prints")], []
    for name, (model, published) in MODELS.items():
        rows.append([f"`{name}`"])
        for table, theirs in zip(tables, published, strict=True):
            predicted, *_ = cross_validate(model, table.X, table.y, ten_folds(table.y))
            parts = (percent(table.y, predicted, part) for part in ("precision", "recall", "f"))
            rows[-1] += [" / ".join(parts), theirs]
    print_table(["Model", "GPCR-Pfam", "Paper", "GPCR-Prints", "Paper"], rows)


def speed():
    from hiclass import LocalClassifierPerParentNode
    from sklearn.naive_bayes import BernoulliNB

    rows = []
    for name in ("gpcr-prints", "ec-interpro-leaf"):
        table = read(name)
        y, folds = table.y, ten_folds(table.y)
        # BernoulliNB needs each bin of the two binned columns as a column of its own.
        binned = [column for column in table.X if len(table.X[column].cat.categories) > 2]
        binary = pd.get_dummies(table.X, columns=binned)
        array = np.ascontiguousarray(Schema.of(binary).encode(binary).matrix)
        levels = np.array([(label.split(".")[1:] + [""] * 3)[:4] for label in y])

        peer = LocalClassifierPerParentNode(BernoulliNB())
        paths, peer_seconds, peak = cross_validate(peer, array, levels, folds)
        labels = [".".join(["R", *filter(None, path)]) for path in paths]
        rows.append([name, "HiClass, array", percent(y, labels), peer_seconds, 1, peak])
        for form, X in {"array": array, "data frame": table.X}.items():
            labels, seconds, peak = cross_validate(HierarchicalNB(), X, y, folds, repeats=3)
            ratio = peer_seconds / seconds
            rows.append([name, f"motifier, {form}", percent(y, labels), seconds, ratio, peak])
    print_table(["Set", "Tool and input", "hF", "Seconds", "Times as fast", "Peak MiB"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (paper, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
