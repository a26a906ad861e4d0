"""CBA against pyarc, the Bayesian network against pgmpy, and SCIS.

Usage: python benchmarks/classifiers.py [cba] [bayes-net] [defaults] [scis]
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from harness import DATA, print_table, time_call
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

import motifier
from motifier import BayesNetClassifier, CBAClassifier, NaiveBayes, SCISClassifier

HEADER = ["Table", "Peer, s", "motifier, s", "Ratio", "Peer, %", "motifier, %", "Peak MiB"]


def read(name):
    return motifier.read_table(DATA / "tables" / f"{name}.arff.gz")


def nominal_split(name):
    """Both sides get the same text cells: quartiles for numbers, and a value for missing ones."""
    table = read(name)
    numeric = table.X.select_dtypes("number")
    bins = {c: pd.qcut(numeric[c], 4, labels=False, duplicates="drop") for c in numeric}
    X = table.X.assign(**bins).astype(object).fillna("?").astype(str)
    X = X.loc[:, X.nunique() > 1]
    # The most telling column comes first, so that both sides root their tree in it.
    X = X[sorted(X, key=lambda column: -mutual_info_score(X[column], table.y))]
    X.columns = [f"x{column}" for column in range(X.shape[1])]
    return train_test_split(X, table.y, test_size=0.2, random_state=0, stratify=table.y)


def with_pyarc(algorithm, X, y, queries):
    from pyarc import CBA, TransactionDB

    model = CBA(support=0.01, confidence=0.5, maxlen=4, algorithm=algorithm)
    model.fit(TransactionDB.from_DataFrame(X.assign(label=y)))
    return model.predict(TransactionDB.from_DataFrame(queries.assign(label="?")))


def with_pgmpy(X, y, queries):
    from pgmpy.estimators import TreeSearch
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteBayesianEstimator

    rows = X.assign(label=y)
    states = {c: sorted({*rows[c], *queries.get(c, ())}) for c in rows}
    tree = TreeSearch(rows, "x0", n_jobs=1).estimate("tan", "label", show_progress=False)
    estimator = DiscreteBayesianEstimator(states, prior_type="K2")
    model = DiscreteBayesianNetwork(tree.edges).fit(rows, estimator)
    return model.predict_probability(queries).idxmax(axis=1).str.removeprefix("label_").to_numpy()


def fit_and_predict(model, X, y, queries):
    return model.fit(X, y).predict(queries)


def race(model, peers, names):
    """Fit and predict with the model and with the fastest of the peers."""
    rows = []
    X, queries, y, _ = nominal_split(names[0])
    peers[0](X, y, queries)  # So that its imports are not timed.
    for name in names:
        X, queries, y, answers = nominal_split(name)
        ours = time_call(partial(fit_and_predict, model, X, y, queries))
        timings = [time_call(partial(peer, X, y, queries), repeats=1) for peer in peers]
        theirs = min(timings, key=lambda timing: timing.seconds)
        seconds = [theirs.seconds, ours.seconds, theirs.seconds / ours.seconds]
        accuracy = [100 * np.mean(timing.result == answers) for timing in (theirs, ours)]
        rows.append([name, *seconds, *accuracy, f"{theirs.peak_mib:.0f} / {ours.peak_mib:.0f}"])
    print_table(HEADER, rows)


def cba():
    peers = [partial(with_pyarc, algorithm) for algorithm in ("m1", "m2")]
    race(CBAClassifier(0.01, 0.5, 3), peers, ["diabetes", "heart", "vote", "credit-g", "segment"])


def bayes_net():
    warnings.simplefilter("ignore", FutureWarning)
    names = ["diabetes", "heart", "vote", "credit-g", "segment"]
    race(BayesNetClassifier(smoothing="laplace"), [with_pgmpy], names)


def defaults():
    """Ten-fold accuracy with default settings, on the tables as they are."""
    folds, rows = StratifiedKFold(10, shuffle=True, random_state=0), []
    for name in ["heart", "vote", "credit-g", "soybean", "segment", "leukemia", "letter"]:
        table, models = read(name), [CBAClassifier(), BayesNetClassifier(), NaiveBayes()]
        scores = [cross_val_score(model, table.X, table.y, cv=folds) for model in models]
        rows.append([name, *(100 * score.mean() for score in scores)])
    print_table(["Table", "cba", "bayes-net", "naive-bayes"], rows)


def scis():
    """Default settings, with a fifth of each training file held out, and on its first residues."""
    rows, whole = [], None
    pfam = [("pfam250.train", residues) for residues in (whole, 60, 30, 15)]
    for name, residues in [("thermophilic", whole), ("rfam13.train", whole), *pfam]:
        records = motifier.read_sequences(DATA / "sequences" / f"{name}.fasta.gz")
        sequences = [sequence[:residues] for sequence in records.sequences]
        X, queries, y, answers = train_test_split(
            sequences, list(records.labels), test_size=0.2, random_state=0
        )
        fits = [time_call(partial(SCISClassifier(scoring=s).fit, X, y), 1) for s in ("har", "ma")]
        accuracy = [100 * fit.result.score(queries, answers) for fit in fits]
        rows.append([name, residues or "all", fits[1].seconds, fits[1].peak_mib, *accuracy])
    print_table(["Set", "Residues", "Training, s", "Peak MiB", "scis-har, %", "scis-ma, %"], rows)


if __name__ == "__main__":
    parts = {"cba": cba, "bayes-net": bayes_net, "defaults": defaults, "scis": scis}
    for part in sys.argv[1:] or parts:
        parts[part]()
