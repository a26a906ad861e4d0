"""The comparison of Hu, Duan, Li and Han (2018), with the default model beside theirs.

Run ``python benchmarks/comparison.py [REPORT.html]``. Every model has its default settings.
"""

import sys
from collections import defaultdict

import numpy as np
from harness import DATA, print_table

import motifier
from motifier.report.pages import write_comparison

MODELS = ["bsc", "scis-har", "scis-ma", "c45", "naive-bayes", "auto"]
FOLDS = 5


def read(name):
    return motifier.read_sequences(DATA / "sequences" / f"{name}.fasta.gz")


def subset(records, classes, size):
    """``size`` random sequences from each of the first classes, by name, that have as many."""
    members = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(records)):
        members[records.labels[row]].append(records.sequences[row])
    chosen = sorted(label for label in members if len(members[label]) >= size)[:classes]
    sequences = [sequence for label in chosen for sequence in members[label][:size]]
    return sequences, np.repeat(chosen, size)


def main():
    sets = {
        "thermophilic": read("thermophilic"),
        "Pfam, 10 families": subset(read("pfam250.train"), 10, 100),
        "Rfam, 13 types": subset(read("rfam13.train"), 13, 100),
    }
    found = motifier.compare(MODELS, sets, folds=FOLDS)
    ranks = found.mean_ranks
    rows = [[name, *map("{:.1%}".format, found.scores[name]), ranks[name]] for name in ranks.index]
    print_table(["Accuracy", *sets, "Mean rank"], rows)
    times = found.runs.groupby("model")["fit_seconds"].agg(list)
    print_table(["Seconds to fit", *sets], [[name, *times[name]] for name in ranks.index])
    print(f"Friedman's test: p = {found.test.p:.3g}")
    print(found.test.pairs[found.test.pairs["significant"]].to_string(index=False))
    if sys.argv[1:]:
        write_comparison(sys.argv[1], found)


if __name__ == "__main__":
    main()
