"""Every model and command, from Python and from the shell, on generated inputs of three sizes.

Each cell is seconds and peak MiB. Each input is the start of the next, so a time that grows much
more than tenfold is a fault. Run with the names of some models or commands, or with none for all.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from harness import MOTIFIER, print_table, time_call, time_command
from sklearn.datasets import make_classification

import motifier
from motifier.base.registry import MODELS
from motifier.models.pipeline import as_estimator, compose

SIZES = 300, 3_000, 30_000


def sequences(folder, size):
    records = motifier.generate_families(100, SIZES[-1])[:size]
    path = folder / f"{size}.fasta"
    path.write_text(
        "".join(map(">{} {}\n{}\n".format, records.ids, records.labels, records.sequences))
    )
    return path, records.sequences, records.labels


def table(folder, size):
    X, y = make_classification(SIZES[-1], 20, n_informative=8, n_classes=4, random_state=0)
    frame, path = pd.DataFrame(X[:size].round(3)).add_prefix("x"), folder / f"{size}.csv"
    labels = [f"{label // 2}/{label}" for label in y[:size]]
    frame.assign(label=labels).to_csv(path, index=False)
    return path, frame, labels


def shell(*arguments):
    return time_command(*MOTIFIER, *arguments, repeats=1)


def python(function, *arguments, **settings):
    return time_call(partial(function, *arguments, **settings), repeats=2)


def model_timings(name, path, X, y):
    estimator, model = as_estimator(compose(name)), path.with_suffix(".motifier")
    yield f"{name}: fit", python(estimator.fit, X, y)
    yield f"{name}: classify", python(estimator.classify, X)
    yield f"{name}: motifier train", shell("train", path, "-o", model, "--model", name)
    yield f"{name}: motifier predict", shell("predict", model, path)


def command_timings(wanted, sequences, table):
    """Each other command, and the same job in Python."""
    (fasta, texts, families), (csv, X, y) = sequences, table
    path, model = fasta.with_suffix(".motifier"), motifier.MotifClassifier().fit(texts, families)
    model.save(path)
    tree, bayes, folds = motifier.TreeClassifier(), motifier.NaiveBayes(), ("--folds", 3)
    jobs = {
        "scan": ((path, fasta), lambda: model.scan(texts)),
        "explain": ((path, fasta), lambda: sum(1 for _ in model.explanations(texts))),
        "inspect": ((path,), model.inspect),
        "mine": ((fasta, "--gap", "0:0"), lambda: motifier.mine(texts, families, gap=(0, 0))),
        "evaluate": (
            (csv, *folds, "--model", "c45"),
            lambda: motifier.evaluate(tree, X, y, folds=3),
        ),
        "tune": (
            (csv, *folds, "--model", "naive-bayes"),
            lambda: motifier.tune(bayes, X, y, folds=3),
        ),
        "compare": (
            (csv, *folds, "--models", "c45,naive-bayes"),
            lambda: motifier.compare(["c45", "naive-bayes"], {"table": (X, y)}, folds=3),
        ),
    }
    for name in filter(wanted, jobs):
        yield name, python(jobs[name][1])
        yield f"motifier {name}", shell(name, *jobs[name][0])
    others = {
        "read_sequences": lambda: motifier.read_sequences(fasta),
        "read_table": lambda: motifier.read_table(csv),
        "PatternVectorizer": lambda: motifier.PatternVectorizer(gap=(0, 0)).fit_transform(texts),
        "ReliefF": lambda: motifier.ReliefF().fit(X, y),
        "HierarchicalClassifier": lambda: (
            motifier.HierarchicalClassifier(bayes).fit(X, y).classify(X)
        ),
    }
    for name in filter(wanted, others):
        yield name, python(others[name])


def main(folder):
    def wanted(name):
        return name in sys.argv[1:] or not sys.argv[1:]

    rows = {}
    for size in SIZES:
        inputs = {"sequences": sequences(folder, size), "table": table(folder, size)}
        names = [name for name, entry in MODELS.items() if wanted(name) and not entry.is_baseline]
        timings = [t for name in names for t in model_timings(name, *inputs[MODELS[name].takes])]
        for step, timing in [*timings, *command_timings(wanted, **inputs)]:
            rows.setdefault(step, []).append(f"{timing.seconds:.3g} s, {timing.peak_mib:.0f} MiB")
    print_table(
        ["Step", *(f"{size:,} records" for size in SIZES)], [[k, *v] for k, v in rows.items()]
    )

    commands = [*MOTIFIER, "--help"], [sys.executable, "-c", "import numpy"]
    print_table(
        ["--help s", "import numpy s"], [[time_command(*c, repeats=9).seconds for c in commands]]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
