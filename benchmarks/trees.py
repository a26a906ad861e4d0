"""Time trees, forests and ReliefF against their peers, on one thread.

    python benchmarks/trees.py [c45] [cart] [random-forest] [rotation-forest] [relieff] [memory]

Both sides get the same array, and class numbers for labels. Weka reads the same rows, and is timed
by its own clock once it is warm. Each table's last fifth is its test set.
"""

import os

os.environ |= {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import sys
from pathlib import Path

import numpy as np
from harness import DATA, print_table, time_call
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from trees_weka import J48, run_weka

import motifier

REPEATS = 15


def aeon_forest():
    from aeon.classification.sklearn import RotationForestClassifier

    return RotationForestClassifier(n_estimators=10, random_state=0)


PAIRS = {
    "c45": (motifier.TreeClassifier("c45"), None),
    "cart": (motifier.TreeClassifier("cart"), lambda: DecisionTreeClassifier(random_state=0)),
    "random-forest": (
        motifier.RandomForestClassifier(100),
        lambda: RandomForestClassifier(100, random_state=0),
    ),
    "rotation-forest": (motifier.RotationForestClassifier(10), aeon_forest),
}


def path(name):
    return DATA / "tables" / f"{name}.arff.gz"


def load(name):
    table = motifier.read_table(path(name))
    return np.ascontiguousarray(table.X, dtype=float), np.unique(table.y, return_inverse=True)[1]


def measure(estimator, X, y, test):
    """Accuracy, seconds to fit, seconds to predict, and the process's peak memory."""
    train, labels, query = X[~test], y[~test], X[test]
    fit = time_call(
        lambda: estimator.fit(train, labels), 3 if hasattr(estimator, "n_estimators") else REPEATS
    )
    predict = time_call(lambda: estimator.predict(query), REPEATS)
    return np.mean(predict.result == y[test]), fit.seconds, predict.seconds, round(fit.peak_mib)


def classifiers(models):
    rows = []
    for name in ("letter", "leukemia"):
        X, y = load(name)
        test = np.arange(len(y)) >= 0.8 * len(y)
        for model in models:
            estimator, peer = PAIRS[model]
            ours = measure(estimator, X, y, test)
            if peer:
                theirs = measure(peer(), X, y, test)
            else:
                theirs = (*run_weka(path(name), J48, [test] * REPEATS).min(axis=0), "-")
            rows.append([model, name, f"{ours[0]:.1%} / {theirs[0]:.1%}"])
            for index in (1, 2):
                rows[-1] += [1e3 * ours[index], 1e3 * theirs[index], theirs[index] / ours[index]]
            rows[-1].append(f"{ours[3]} / {theirs[3]}")
    times = [f"{step} {unit}" for step in ("Fit", "Predict") for unit in ("ms", "peer", "ratio")]
    print_table(["Model", "Table", "Accuracy / peer", *times, "Peak MiB / peer"], rows)


def relieff():
    from fast_select import ReliefF

    generated = np.random.default_rng(0).normal(size=(2000, 5000))
    tables = {
        "leukemia": (*load("leukemia"), 20),
        "generated, 2,000 by 5,000": (generated, generated[:, :5].sum(axis=1) > 0, 2),
    }
    rows = []
    for name, (X, y, repeats) in tables.items():
        ours, theirs = (
            time_call(lambda selector=selector, X=X, y=y: selector.fit(X, y), repeats)
            for selector in (motifier.ReliefF(), ReliefF(n_neighbors=10, backend="cpu", n_jobs=1))
        )
        gap = abs(ours.result.feature_importances_ - theirs.result.feature_importances_).max()
        times = [1e3 * ours.seconds, 1e3 * theirs.seconds, theirs.seconds / ours.seconds]
        rows.append([name, *times, gap, f"{ours.peak_mib:.0f} / {theirs.peak_mib:.0f}"])
    print_table(["ReliefF", "ms", "peer", "ratio", "Largest difference", "Peak MiB / peer"], rows)


def memory():
    """A million generated rows, of which a tenth have a random label."""
    rng = np.random.default_rng(0)
    idle = int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    rows = []
    for dtype in (np.float32, np.float64):
        X = rng.random((1_000_000, 50), dtype=dtype)
        y = np.where(rng.random(len(X)) < 0.1, rng.random(len(X)) < 0.5, X[:, :5].sum(axis=1) > 2.5)
        fit = time_call(lambda X=X, y=y: motifier.TreeClassifier().fit(X, y), repeats=1)
        size = X.nbytes / 2**20
        peaks = [fit.peak_mib, fit.peak_mib / size, (fit.peak_mib - idle) / size]
        rows.append([dtype.__name__, fit.seconds, size, *peaks])
        del X, y, fit
    header = ["c45", "Seconds", "Table MiB", "Peak MiB", "Peak / table", "Without Python's own"]
    print_table(header, rows)


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["memory", *PAIRS, "relieff"]
    with motifier.threads(1):
        if "memory" in chosen:
            memory()
        if models := [name for name in chosen if name in PAIRS]:
            classifiers(models)
        if "relieff" in chosen:
            relieff()
