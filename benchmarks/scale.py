"""Training and prediction at the size of Pfam's seed, on generated families.

Run with the names of some sections, or with none for all.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import peers
from harness import DATA, MOTIFIER, print_table, time_call, time_command

import motifier

FAMILIES, SEQUENCES, QUERIES = 18_000, 1_100_000, 10_000


def generated(families, training, queries):
    """Training sequences and labels, then queries of the same families and their labels."""
    records = motifier.generate_families(families, training + queries)
    sequences, labels = np.array(records.sequences, object), np.array(records.labels, object)
    known = training + np.flatnonzero(
        np.isin(labels[training:].astype(str), records.labels[:training])
    )
    return sequences[:training], labels[:training], sequences[known], labels[known]


def hardness(folder):
    """Whether generated families are about as hard as pfam250, whose sizes these are."""
    sequences, labels, queries, answers = generated(250, 24_887, 11_543)
    calls = [
        motifier.MotifClassifier().fit(sequences, labels).predict(queries),
        peers.hmmsearch(peers.build_hmms(sequences, labels), queries),
        peers.diamond(folder, sequences, labels, queries)[1],
        motifier.BSCClassifier().fit(sequences, labels).predict(queries),
    ]
    errors = [f"{np.mean(labels != answers):.2%}" for labels in calls]
    print_table(["Error: motif", "HMMER", "DIAMOND", "BSC"], [errors])


def size(folder):
    rows, model = [], folder / "model"
    for part, options in [(10, ()), (1, ("--memory", "2.4G")), (1, ())]:
        sequences, labels, queries, answers = generated(
            FAMILIES // part, SEQUENCES // part, QUERIES
        )
        fasta = peers.write_fasta(folder / "seed.fasta", sequences, labels)
        training = time_command(*MOTIFIER, "train", fasta, "-o", model, *options, repeats=1)
        loaded = motifier.load(model)
        with motifier.threads(1):
            ours = time_call(partial(loaded.predict, queries), repeats=1)
        costs = training.seconds, training.peak_mib, model.stat().st_size / 2**20
        results = f"{np.mean(ours.result != answers):.2%}", 1e6 * ours.seconds / len(queries)
        rows.append((FAMILIES // part, " ".join(options), *costs, *results))
    header = "Families", "Options", "Training s", "Peak MiB", "Model MiB", "Error", "µs per query"
    print_table(header, rows)

    sample = np.isin(labels.astype(str), [f"family{n}" for n in range(1, FAMILIES, 200)])
    hmms = peers.build_hmms(sequences[sample], labels[sample])
    hmmer = time_call(partial(peers.hmmsearch, hmms, queries), repeats=1)
    small = folder / "small"
    time_command(
        *MOTIFIER, "train", DATA / "sequences/pfam250.train.fasta.gz", "-o", small, repeats=1
    )
    one = peers.write_fasta(folder / "one.fasta", queries[:1])
    starts = [
        time_command(*MOTIFIER, "predict", path, one, repeats=5).seconds for path in (model, small)
    ]
    proteins = list(map("".join, queries[:3000].reshape(-1, 3)))
    with motifier.threads(1):
        scan = time_call(partial(loaded.scan, proteins), repeats=1)
    ratio = hmmer.seconds * FAMILIES / len(hmms) / ours.seconds
    header = (
        f"Against hmmsearch, scaled from {len(hmms)} families",
        "One sequence s",
        "With pfam250 s",
    )
    print_table(
        [*header, "Scan, µs per protein of 3 domains"], [(ratio, *starts, 1e3 * scan.seconds)]
    )


def streaming(folder):
    balifam, model, rows = DATA / "sequences/balifam.fasta.gz", folder / "balifam", []
    training = time_command(*MOTIFIER, "train", balifam, "-o", model, repeats=1)
    rows.append(("Training", training.seconds, training.peak_mib))
    for copies in (1, 10):
        with subprocess.Popen(["cat", *[balifam] * copies], stdout=subprocess.PIPE) as cat:
            command = *MOTIFIER, "predict", model, "-", "-o", folder / "calls.tsv"
            timing = time_command(*command, repeats=1, stdin=cat.stdout)
        rows.append((f"Predicting {copies} from a pipe", timing.seconds, timing.peak_mib))
    print_table(["balifam", "s", "Peak MiB"], rows)


if __name__ == "__main__":
    for section in (hardness, size, streaming):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                section(Path(scratch))
