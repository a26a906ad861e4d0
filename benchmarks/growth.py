"""Every model and command, from Python and from the shell, on generated inputs of three sizes.

Each cell is seconds and peak MiB. A time that grows much more than tenfold from one size to the
next is a fault. Run with the names of some models or commands, or with none for all.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from harness import MOTIFIER, print_table, time_call, time_command
from sklearn.datasets import make_classification

import motifier
from motifier.registry import MODELS, estimator_of

SIZES = 300, 3_000, 30_000
BASELINES = "svm", "mlp", "knn"


def sequences(folder, size):
    records, path = motifier.generate_families(10, size), folder / f"{size}.fasta"
    path.write_text(
        "".join(map(">{} {}\n{}\n".format, records.ids, records.labels, records.sequences))
    )
    return path, records.sequences, records.labels


def table(folder, size):
    X, y = make_classification(size, 20, n_informative=8, n_classes=4, random_state=0)
    frame, path = pd.DataFrame(X.round(3)).add_prefix("x"), folder / f"{size}.csv"
    labels = [f"{label // 2}/{label}" for label in y]
    frame.assign(label=labels).to_csv(path, index=False)
    return path, frame, labels


def shell(*arguments):
    return time_command(*MOTIFIER, *arguments, repeats=1)


def model_timings(name, path, X, y):
    entry, model = MODELS[name], path.with_suffix(".motifier")
    estimator = estimator_of(entry.trainer)(**entry.preset)
    yield f"{name}: fit", time_call(partial(estimator.fit, X, y), repeats=1)
    yield f"{name}: classify", time_call(partial(estimator.classify, X), repeats=1)
    yield f"{name}: motifier train", shell("train", path, "-o", model, "--model", name)
    yield f"{name}: motifier predict", shell("predict", model, path)


def command_timings(wanted, fasta, csv):
    model = fasta.with_suffix(".motifier")
    commands = {
        "scan": (model, fasta),
        "explain": (model, fasta),
        "inspect": (model,),
        "mine": (fasta, "--gap", "0:0"),
        "evaluate": (csv, "--folds", 3, "--model", "c45"),
        "tune": (csv, "--folds", 3, "--model", "naive-bayes"),
        "compare": (csv, "--folds", 3, "--models", "c45,naive-bayes"),
    }
    shell("train", fasta, "-o", model)
    for name in filter(wanted, commands):
        yield f"motifier {name}", shell(name, *commands[name])
    yield "read_sequences", time_call(partial(motifier.read_sequences, fasta))
    yield "read_table", time_call(partial(motifier.read_table, csv))


def main(folder):
    def wanted(name):
        return name in sys.argv[1:] or not sys.argv[1:]

    rows = {}
    for size in SIZES:
        inputs = {"sequences": sequences(folder, size), "table": table(folder, size)}
        names = [name for name in MODELS if wanted(name) and name not in BASELINES]
        timings = [t for name in names for t in model_timings(name, *inputs[MODELS[name].takes])]
        timings += command_timings(wanted, inputs["sequences"][0], inputs["table"][0])
        for step, timing in timings:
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
