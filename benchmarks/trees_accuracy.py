"""Compare the accuracy of C4.5 and Rotation Forest with Weka's and aeon's, on the same folds.

    python benchmarks/trees_accuracy.py [REPEATS]

Each repeat is a stratified 10-fold split. Forests have 10 trees. aeon takes only numbers, so it
gets indicators for categories and the training mean for a missing value.
"""

import sys

import numpy as np
import pandas as pd
from aeon.classification.sklearn import RotationForestClassifier
from harness import DATA, print_table
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from trees_weka import J48, ROTATION_FOREST, run_weka

import motifier

TABLES = ["credit-g", "diabetes", "heart", "hypothyroid", "segment", "sonar", "soybean", "vote"]


def accuracy(make, X, y, tests):
    """The mean over folds, each with a seed of its own."""
    fitted = (make(seed).fit(X[~test], y[~test]) for seed, test in enumerate(tests))
    return np.mean(
        [model.score(X[test], y[test]) for model, test in zip(fitted, tests, strict=True)]
    )


def aeon_forest(seed):
    imputer = SimpleImputer(keep_empty_features=True)
    return make_pipeline(imputer, RotationForestClassifier(n_estimators=10, random_state=seed))


def compare(name, repeats):
    path = DATA / "tables" / f"{name}.arff.gz"
    table = motifier.read_table(path)
    X, y = table.X, np.asarray(table.y)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=0).split(X, y)
    tests = [np.isin(np.arange(len(y)), test) for _, test in folds]
    return [
        accuracy(lambda _: motifier.TreeClassifier("c45"), X, y, tests),
        run_weka(path, J48, tests)[:, 0].mean(),
        accuracy(
            lambda seed: motifier.RotationForestClassifier(10, random_state=seed), X, y, tests
        ),
        run_weka(path, ROTATION_FOREST, tests)[:, 0].mean(),
        accuracy(aeon_forest, pd.get_dummies(X, dtype=float), y, tests),
    ]


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 3
    results = {name: compare(name, repeats) for name in TABLES}
    results["Mean"] = np.mean(list(results.values()), axis=0)
    rows = [[name, *(f"{100 * value:.2f}" for value in row)] for name, row in results.items()]
    print_table(["Table", "`c45`", "J48", "`rotation-forest`", "Weka's", "aeon's"], rows)
