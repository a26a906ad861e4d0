"""Traits: accuracy and speed against scikit-learn's k-mer TF-IDF with a linear SVM, on one thread.

Run with the names of some sections, or with none for all.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from harness import DATA, print_table, time_call
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import motifier

SETS = ["promoter-tata", "promoter-ecoli", "signal-peptide", "antimicrobial"]


def read(name):
    records = motifier.read_sequences(DATA / f"{name}.fasta.gz")
    return list(records.sequences), list(records.labels)


def rivals(sequences):
    longest = 6 if set("".join(sequences[:20])) <= set("ACGTN") else 3
    words = TfidfVectorizer(analyzer="char", ngram_range=(1, longest), lowercase=False)
    return motifier.AutoClassifier(n_jobs=1), make_pipeline(words, LinearSVC())


def planted(add):
    """Generated proteins of 100 to 300 residues, half with a motif: 600, and 2,000 to test on."""
    random, letters = np.random.default_rng(0), list("ACDEFGHIKLMNPQRSTVWY")
    noise = ("".join(random.choice(letters, random.integers(100, 301))) for _ in range(2600))
    sequences = [add(text, random) if row % 2 else text for row, text in enumerate(noise)]
    labels = ["other", "motif"] * 1300
    return (sequences[:600], labels[:600]), (sequences[600:], labels[600:])


def walker_a(text, random):
    at = random.integers(len(text) - 8)
    return f"{text[:at]}G{text[at + 1 : at + 5]}GKST{text[at + 9 :]}"


def splits():
    for name in SETS:
        yield name, read(f"traits/{name}.train"), read(f"traits/{name}.test")
    yield "generated, G-x(4)-G-K-S-T", *planted(walker_a)
    yield "generated, final K-D-E-L", *planted(lambda text, _: text[:-4] + "KDEL")


def scores(answers, calls):
    return [f"{np.mean(calls == answers):.1%}", f"{matthews_corrcoef(answers, calls):.2f}"]


def accuracy():
    rows = []
    for name, train, (queries, answers) in splits():
        calls = [model.fit(*train).predict(queries) for model in rivals(queries)]
        rows.append([name, *scores(answers, calls[0]), *scores(answers, calls[1])])
    X, y = read("sequences/thermophilic")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    ours, theirs = (cross_val_predict(model, X, y, cv=folds) for model in rivals(X))
    rows.append(["thermophilic, 10-fold", *scores(y, ours), *scores(y, theirs)])
    print_table(["Set", "Accuracy", "MCC", "SVM's accuracy", "SVM's MCC"], rows)


def timings(name, rival):
    X, y = read(name)
    model = rivals(X)[rival]
    with threadpool_limits(1):
        return time_call(lambda: model.fit(X, y), 2), time_call(lambda: model.predict(X), 2)


def speed():
    """Both train on a training file, and then predict its sequences."""
    rows = []
    for name in [*(f"traits/{name}.train" for name in SETS), "sequences/thermophilic"]:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:  # For the peak of each alone.
            (fit, predict), (their_fit, their_predict) = fresh.map(timings, [name] * 2, [0, 1])
        row = [name.split("/")[1].removesuffix(".train")]
        row += [fit.seconds, their_fit.seconds / fit.seconds]
        row += [
            1e6 * predict.seconds / len(predict.result),
            their_predict.seconds / predict.seconds,
        ]
        rows.append([*row, f"{fit.peak_mib:.0f} / {their_fit.peak_mib:.0f}"])
    header = ["Training, s", "Times the SVM's speed", "Prediction, µs", "Times the SVM's speed"]
    print_table(["Set", *header, "Peak MiB: ours / SVM's"], rows)


if __name__ == "__main__":
    for section in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[section]()
