"""The default classifier against HMMER and DIAMOND on pfam250, and on other kinds of class.

Run with the names of some sections, or with none for all.
"""

import csv
import gzip
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from harness import DATA, MOTIFIER, print_table, time_call, time_command

import motifier


@cache
def read(name):
    records = motifier.read_sequences(DATA / f"sequences/{name}.fasta.gz")
    return np.array(records.sequences, object), np.array(records.labels, object)


@cache
def trained():
    """The timings of training our default model and HMMER's, whose results are the models."""
    with motifier.threads(1):
        ours = time_call(lambda: motifier.AutoClassifier().fit(*read("pfam250.train")))
    return ours, time_call(lambda: peers.build_hmms(*read("pfam250.train")), repeats=1)


def percent(flags):
    return f"{np.mean(flags):.2%}"


def shuffled(sequence, random):
    return random.permutation(np.frombuffer(sequence.encode(), np.uint8)).tobytes().decode()


def unrelated(random, shortest, longest):
    """A function that gives stretches of shuffled training residues."""
    pool = shuffled("".join(read("pfam250.train")[0]), random)

    def stretch():
        start = random.integers(len(pool) - longest)
        return pool[start : start + random.integers(shortest, longest + 1)]

    return stretch


def speed():
    (queries, answers), (ours, theirs) = read("pfam250.test"), trained()
    predictions = []
    for threads in (1, 2):
        with motifier.threads(threads):
            predictions.append(time_call(partial(ours.result.predict, queries), repeats=7))
    hmmer = time_call(partial(peers.hmmsearch, theirs.result, queries), repeats=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        diamond, best = peers.diamond(folder, *read("pfam250.train"), queries)
        ours.result.save(folder / "model")
        files = folder / "model", folder / "queries.fasta"
        command = time_command(*MOTIFIER, "predict", *files, "--threads", 1)
    pairs = {
        "Training against FAMSA with hmmbuild": (ours, theirs),
        "Prediction against hmmsearch": (predictions[0], hmmer),
        "Whole predict command against DIAMOND's": (command, diamond),
        "Two threads against one": predictions[::-1],
    }
    rows = [
        (name, a.seconds, b.seconds, b.seconds / a.seconds, a.peak_mib, b.peak_mib)
        for name, (a, b) in pairs.items()
    ]
    print_table(["Measure", "Ours s", "Peer s", "Ratio", "Ours MiB", "Peer MiB"], rows)
    results = predictions[0].result, hmmer.result, best
    print_table(["Error", "HMMER", "DIAMOND"], [[percent(r != answers) for r in results]])


def accuracy():
    (queries, answers), (ours, theirs) = read("pfam250.test"), trained()
    random = np.random.default_rng(0)
    flank = unrelated(random, 100, 300)
    starts = [random.integers(len(query) - len(query) // 2 + 1) for query in queries]
    halves = [q[start : start + len(q) // 2] for q, start in zip(queries, starts, strict=True)]
    rows = []
    for name, texts, truth, filters in [
        ("Inside 100 to 300 residues", [flank() + q + flank() for q in queries], answers, True),
        ("Random halves", halves, answers, True),
        ("Every 16th, HMMER's filters off", queries[::16], answers[::16], False),
    ]:
        calls = ours.result.predict(texts), peers.hmmsearch(theirs.result, texts, filters)
        rows.append([name, *(percent(labels != truth) for labels in calls)])
    print_table(["Test domains", "Our error", "HMMER's error"], rows)


def decoys(random, count=3000):
    """Generated sequences that belong to no family."""
    letters = list("ACDEFGHIKLMNPQRSTVWY")

    def draw(pool, shortest, longest):
        return "".join(random.choice(list(pool), random.integers(shortest, longest + 1)))

    def membrane():
        spans = range(random.integers(2, 9))
        return "".join(draw("LLLIIVVAAFFGMWST", 19, 25) + draw("KRDEGSPNTQ", 3, 20) for _ in spans)

    return {
        "Low-complexity": [draw(draw(letters, 1, 5), 40, 400) for _ in range(count)],
        "Short-period repeat": [
            draw(letters, 2, 8) * random.integers(10, 40) for _ in range(count)
        ],
        "Membrane-like": [membrane() for _ in range(count)],
    }


def confidence():
    (sequences, labels), (queries, answers) = read("pfam250.train"), read("pfam250.test")
    model, random = motifier.AutoClassifier().fit(sequences, labels), np.random.default_rng(0)
    calls = model.classify(queries).label
    rows = [
        ("Test set called", percent(calls.notna())),
        ("Calls right", percent((calls == answers)[calls.notna()])),
    ]
    non_members = {"Shuffled": [shuffled(query, random) for query in queries]} | decoys(random)
    for name, texts in non_members.items():
        rows.append((f"{name} sequences called", percent(model.classify(texts).label.notna())))

    left_out = random.choice(np.unique(labels), 50, replace=False)
    kept = ~pd.Series(labels).isin(left_out).to_numpy()
    model.fit(sequences[kept], labels[kept])
    with gzip.open(DATA / "sequences/Pfam-A.clans.tsv.gz", "rt") as file:
        clan = {row[0]: row[1] or row[0] for row in csv.reader(file, delimiter="\t")}
    clans = pd.Series([clan.get(answer, answer) for answer in answers])
    related = clans.isin({clan.get(label, label) for label in labels[kept]}).to_numpy()
    called = model.classify(queries).label.notna().to_numpy()
    relatives = related & pd.Series(answers).isin(left_out).to_numpy()
    rows.append(("Left-out families with no clan relative called", percent(called[~related])))
    rows.append(("Left-out families with a clan relative called", percent(called[relatives])))
    forced = model.classify(queries, min_confidence=0)
    excess = forced.confidence - (forced.label == answers)
    bins = np.minimum(forced.confidence * 15, 14).astype(int)
    error = np.abs(np.bincount(bins, excess)).sum() / len(queries)
    print_table(["Measure", "Value"], [*rows, ("Expected calibration error, 15 bins", error)])


def scanning(count=1500):
    (domains, families), (ours, theirs) = read("pfam250.test"), trained()
    random = np.random.default_rng(0)
    linker, proteins, truth = unrelated(random, 10, 100), [], []
    for index in range(count):
        protein = linker()
        for chosen in random.integers(len(domains), size=random.integers(2, 6)):
            truth.append(
                (index, families[chosen], len(protein) + 1, len(protein + domains[chosen]))
            )
            protein += domains[chosen] + linker()
        proteins.append(protein)
    columns = ["sequence", "label", "start", "end"]

    def f1(found):
        pairs = pd.DataFrame(truth, columns=columns).merge(
            pd.DataFrame(found, columns=columns), on=columns[:2], suffixes=("", "_found")
        )
        shared = np.minimum(pairs.end, pairs.end_found) - np.maximum(pairs.start, pairs.start_found)
        right = pairs[2 * (shared + 1) >= pairs.end - pairs.start + 1]
        return f"{2 * len(right.drop_duplicates(columns)) / (len(truth) + len(found)):.4f}"

    with motifier.threads(1):
        scan = time_call(partial(ours.result.scan, proteins))
    hmmer = time_call(partial(peers.hmmsearch_domains, theirs.result, proteins), repeats=1)
    chance = len(ours.result.scan([shuffled(protein, random) for protein in proteins]))
    row = f1(scan.result), f1(hmmer.result), hmmer.seconds / scan.seconds, 100 * chance / count
    print_table(["Scan F1", "HMMER's F1", "Speed ratio", "Domains per 100 shuffled"], [row])


def real_proteins():
    """Whole proteins, whose true domains are unknown: how far our scan and HMMER's agree."""
    proteins, (ours, theirs) = read("thermophilic")[0].tolist(), trained()
    with motifier.threads(1):
        scan = time_call(partial(ours.result.scan, proteins))
    hmmer = time_call(partial(peers.hmmsearch_domains, theirs.result, proteins), repeats=1)
    found = set(zip(scan.result.sequence, scan.result.label, strict=True))
    known = {domain[:2] for domain in hmmer.result}
    row = len(found & known), len(found - known), len(known - found), hmmer.seconds / scan.seconds
    print_table(["Families found by both", "Only by us", "Only by HMMER", "Speed ratio"], [row])


def scarce_splits(sizes):
    """Sets with few training sequences per class: a name, then the training and the test part."""
    (sequences, labels), (queries, answers) = read("pfam250.train"), read("pfam250.test")
    place = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    for size in sizes:
        few = sequences[place < size], labels[place < size]
        yield f"pfam250, {size} per family", few, (queries[::3], answers[::3])

    domains, paths = read("scop40")
    for level, depth in [("family", 4), ("superfamily", 3)]:
        classes = pd.Series([".".join(path.split(".")[:depth]) for path in paths])
        order, large = (
            classes.sample(frac=1, random_state=0),
            classes.map(classes.value_counts()) > 5,
        )
        place = order.groupby(order).cumcount().sort_index()
        for size in sizes:
            parts = large & (place < size), large & (place >= 5) & (place < 10)
            yield (
                f"scop40, {size} per {level}",
                *((domains[p], classes[p].to_numpy()) for p in parts),
            )


def errors(splits, step=1, filters=True):
    rows = []
    for name, training, (queries, answers) in splits:
        queries, answers = queries[::step], answers[::step]
        ours = motifier.MotifClassifier().fit(*training).predict(queries)
        theirs = peers.hmmsearch(peers.build_hmms(*training), queries, filters)
        rows.append((name, len(queries), percent(ours != answers), percent(theirs != answers)))
    print_table(["Training set", "Queries", "Our error", "HMMER's error"], rows)


def scarce():
    errors(scarce_splits((1, 2, 5)))


def unfiltered():
    """HMMER at its most sensitive, on the most remote relatives."""
    errors((s for s in scarce_splits((1, 5)) if "superfamily" in s[0]), step=3, filters=False)


def identity():
    """Error by the identity of the nearest training sequence that DIAMOND finds."""
    (queries, answers), (ours, theirs) = read("pfam250.test"), trained()
    with tempfile.TemporaryDirectory() as scratch:
        timing, _ = peers.diamond(Path(scratch), *read("pfam250.train"), queries, "--sensitive")
    nearest = np.zeros(len(queries))
    for cells in map(str.split, timing.result.splitlines()):
        nearest[int(cells[0])] = float(cells[2])
    wrong = [
        c != answers
        for c in (ours.result.predict(queries), peers.hmmsearch(theirs.result, queries))
    ]
    rows = []
    for name, low, high in [
        ("No hit", -1, 0),
        ("To 35%", 0, 35),
        ("35-50%", 35, 50),
        ("Over 50%", 50, 100),
    ]:
        band = (low < nearest) & (nearest <= high)
        rows.append((name, band.sum(), *(percent(errors[band]) for errors in wrong)))
    print_table(["Nearest training sequence", "Queries", "Our error", "HMMER's error"], rows)


def other_classes():
    rows = []
    for estimator in (motifier.AutoClassifier(), motifier.BSCClassifier()):
        results = [
            motifier.evaluate(estimator, *read("pfam250.train"), test=read("pfam250.test")),
            motifier.evaluate(estimator, *read("rfam13.train"), test=read("rfam13.test")),
            motifier.evaluate(estimator, *read("thermophilic")),
        ]
        rows.append([type(estimator).__name__, *(f"{r['accuracy']:.2%}" for r in results)])
    print_table(["Accuracy", "pfam250", "rfam13", "thermophilic, 10-fold"], rows)


if __name__ == "__main__":
    against_hmmer = speed, accuracy, scanning, real_proteins, scarce, unfiltered, identity
    for section in (*against_hmmer, confidence, other_classes):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
