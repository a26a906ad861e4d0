"""Time trees, forests and ReliefF against their peers, on one thread.

    python benchmarks/trees.py [c45] [cart] [random-forest] [rotation-forest] [relieff] [memory]

Both sides get the same array or sparse matrix, and class numbers for labels. Weka reads the same
rows, and is timed by its own clock once it is warm. Each table's last fifth is its test set.
"""

import os

os.environ |= {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import gzip
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
from harness import DATA, print_table, time_call
from scipy.sparse import issparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.tree import DecisionTreeClassifier
from trees_weka import J48, run_weka

import motifier

REPEATS = 15
TIMES = [f"{step} {unit}" for step in ("Fit", "Predict") for unit in ("ms", "peer", "ratio")]
COMPARISON = ["Accuracy / peer", *TIMES, "Peak MiB / peer"]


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


def numbered(labels):
    return np.unique(labels, return_inverse=True)[1]


def load(name):
    table = motifier.read_table(DATA / "tables" / f"{name}.arff.gz")
    return np.ascontiguousarray(table.X, dtype=float), numbered(table.y)


def blanked_letter():
    X, y = load("letter")
    return np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X), y


def kmers():
    """The counts of 6-mers in RNA families, in a random order."""
    records = motifier.read_sequences(DATA / "sequences" / "rfam13.train.fasta.gz")
    counter = CountVectorizer(analyzer="char", ngram_range=(6, 6), dtype=np.float32)
    X, y = counter.fit_transform(records.sequences), numbered(records.labels)
    order = np.random.default_rng(0).permutation(len(y))
    return X[order].sorted_indices(), y[order]


TABLES = {
    "letter": (lambda: load("letter"), PAIRS),
    "leukemia": (lambda: load("leukemia"), PAIRS),
    "letter, blanked": (blanked_letter, ["c45", "cart", "random-forest"]),
    "6-mers": (kmers, ["cart", "random-forest"]),
}


def measure_j48(X, y, test):
    columns = "".join(f"@attribute x{column} numeric\n" for column in range(X.shape[1]))
    classes = ",".join(map(str, np.unique(y)))
    rows = "\n".join(",".join(f"{cell:.17g}" for cell in row) for row in np.c_[X, y])
    text = f"@relation table\n{columns}@attribute class {{{classes}}}\n@data\n{rows}\n"
    with NamedTemporaryFile() as file:
        Path(file.name).write_bytes(gzip.compress(text.replace("nan", "?").encode()))
        return *run_weka(Path(file.name), J48, [test] * REPEATS).min(axis=0), "-"


def measure(estimator, X, y, test):
    """Accuracy, seconds to fit, seconds to predict, and the process's peak memory."""
    train, labels, query = X[~test], y[~test], X[test]
    is_slow = hasattr(estimator, "n_estimators") or (
        issparse(X) and hasattr(estimator, "max_depth")
    )
    fit = time_call(lambda: estimator.fit(train, labels), 2 if is_slow else REPEATS)
    predict = time_call(lambda: estimator.predict(query), REPEATS)
    return np.mean(predict.result == y[test]), fit.seconds, predict.seconds, round(fit.peak_mib)


def compared(ours, theirs):
    """The cells under `COMPARISON`, for two results of `measure`."""
    cells = [f"{ours[0]:.1%} / {theirs[0]:.1%}"]
    for index in (1, 2):
        cells += [1e3 * ours[index], 1e3 * theirs[index], theirs[index] / ours[index]]
    return [*cells, f"{ours[3]} / {theirs[3]}"]


def classifiers(models):
    rows = []
    for name, (make, suited) in TABLES.items():
        X, y = make()
        test = np.arange(len(y)) >= 0.8 * len(y)
        for model in (model for model in models if model in suited):
            estimator, peer = PAIRS[model]
            ours = measure(estimator, X, y, test)
            theirs = measure(peer(), X, y, test) if peer else measure_j48(X, y, test)
            rows.append([model, name, *compared(ours, theirs)])
    print_table(["Model", "Table", *COMPARISON], rows)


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
