"""How far the motif model's calls can be trusted, beside DIAMOND, SINTAX and HMMER.

Usage: python benchmarks/calls.py [alleles] [lactamases] [enzymes] [several] [proteomes] [amplicons]
                                  [non_members] [rivals] [rna] [genomes]

``proteomes`` needs MOTIFIER_PFAM, the path of a Pfam library. With MOTIFIER_MODELS, a folder,
the trained models are kept there for the next run.
"""

import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, MOTIFIER, print_table, time_call, time_command
from peers import digitize, write_fasta

import motifier

RANDOM = np.random.default_rng(0)
ADAPTERS = "TCGTCGGCAGCGTCAGATGTGTATAAGAGACAG", "CTGTCTCTTATACACATCTCCGAGCCCACGAGAC"
WHOLE_EC = re.compile(r"\d+\.\d+\.\d+\.n?\d+")


def path(name):
    return DATA / "sequences" / f"{name}.fasta.gz"


def read(name):
    return motifier.read_sequences(path(name))


def trained(folder, name, *options):
    """The file of a model with the default settings, which is kept for the other benchmarks."""
    if not (model := folder / f"{name}.motifier").exists():
        time_command(*MOTIFIER, "train", path(name), *options, "-o", model, repeats=1)
    return model


def mutant(sequence, rate, letters):
    """With about this share of the residues changed."""
    changed = RANDOM.random(len(sequence)) < rate * len(letters) / (len(letters) - 1)
    return "".join(np.where(changed, RANDOM.choice(list(letters), len(sequence)), list(sequence)))


def f1(called, true):
    """Precision, recall and F1 of two sets, in percent."""
    right = 100 * len(called & true)
    return [right / max(len(called), 1), right / len(true), 2 * right / (len(called) + len(true))]


def alleles(_):
    gene, rows = read("lactamases.train").sequences[0], []

    def allele(letter, count):
        mutants = (mutant(gene, 0.02, "ACDEFGHIKLMNPQRSTVWY") for _ in range(count))
        return [text[:100] + letter + text[101:] for text in mutants]

    for common in (20, 100, 500):
        labels = ["A"] * common + ["W"] * 20
        model = motifier.AutoClassifier().fit(allele("A", common) + allele("W", 20), labels)
        right = (100 * (model.classify(allele(name, 200)).label == name).mean() for name in "AW")
        rows.append([f"{common}:20", *right])
    print_table(["Sizes", "Common allele called, %", "Rare allele called, %"], rows)


def diamond_hits(folder, reference, queries, *options):
    """The timing of ``diamond blastp``, and its hits, best first."""
    database = "--db", folder / reference, "--threads", 1, "--quiet"
    time_command("diamond", "makedb", "--in", path(reference), *database, repeats=1)
    columns = ["qseqid", "sseqid", "pident", "scovhsp"]
    command = "diamond", "blastp", "--query", queries, *database, "--outfmt", 6, *columns
    timing = time_command(*command, *options, repeats=1)
    hits = pd.DataFrame([line.split() for line in timing.result.splitlines()], columns=columns)
    return timing, hits.astype({"pident": float, "scovhsp": float})


def lactamases(folder):
    model, rows = motifier.load(trained(folder, "lactamases.train")), []
    for name in ("lactamases.test", "lactamases.relatives"):
        calls, (_, hits) = (
            model.classify(read(name)),
            diamond_hits(folder, "lactamases.train", path(name)),
        )
        rows.append(
            [name, len(calls), calls.label.notna().sum(), hits[hits.pident >= 80].qseqid.nunique()]
        )
    print_table(["Queries", "In all", "Called", "By DIAMOND at 80% identity"], rows)


def whole_numbers(labels):
    """Each pair of an id and one of its whole EC numbers."""
    return {(name, number) for name, label in labels for number in WHOLE_EC.findall(str(label))}


def enzymes(folder):
    reference, proteome = read("enzymes.train"), DATA / "genomes" / "ecoli.faa.gz"
    label_of = dict(zip(reference.ids, reference.labels, strict=True))
    known = {number for _, number in whole_numbers(label_of.items())}
    table = pd.read_csv(DATA / "genomes" / "ecoli.ec.tsv.gz", sep="\t")
    true = {pair for pair in whole_numbers(table.to_numpy()) if pair[1] in known}

    model = trained(folder, "enzymes.train", "--hierarchy", ".")
    ours = time_command(*MOTIFIER, "predict", model, proteome, "--threads", 1, repeats=2)
    called = whole_numbers(line.split("\t")[:2] for line in ours.result.splitlines())
    rows = [["motifier", *f1(called, true), ours.seconds, 1, ours.peak_mib]]
    for options in ([], ["--sensitive"]):
        peer, hits = diamond_hits(folder, "enzymes.train", proteome, *options)
        scores = {}
        for least in range(30, 80, 5):
            best = hits[(hits.scovhsp >= 70) & (hits.pident >= least)].drop_duplicates("qseqid")
            labels = zip(best.qseqid, best.sseqid.map(label_of), strict=True)
            scores[least] = f1(whole_numbers(labels), true)
        least = max(scores, key=lambda least: scores[least][2])
        name, ratio = " ".join(["DIAMOND", *options, f"at {least}%"]), peer.seconds / ours.seconds
        rows.append([name, *scores[least], peer.seconds, ratio, peer.peak_mib])
    print_table(
        ["Tool", "Precision", "Recall", "F1", "Seconds", "Ours, times as fast", "MiB"], rows
    )
    print(f"The model takes {model.stat().st_size / 2**20:.0f} MiB.\n")


def several(folder):
    records = read("enzymes-multi")
    calls = motifier.load(trained(folder, "enzymes-multi", "--hierarchy", ".")).classify(records)
    exact = [
        set(str(call).split("; ")) == set(label.split("; "))
        for call, label in zip(calls.label, records.labels, strict=True)
    ]
    estimator = motifier.HierarchicalClassifier(motifier.MotifClassifier(), ".")
    scores = motifier.evaluate(estimator, records, records.labels, folds=3)
    row = [100 * np.mean(exact), 100 * scores["exact_match"], 100 * scores["label_f1"]]
    print_table(["Own sequences given exactly their numbers, %", "Held out, %", "Their F1"], [row])


def proteomes(folder):
    """Pairs of a protein and a family, among the families that the library has too."""
    import pyhmmer

    model, rows = motifier.load(trained(folder, "pfam250.train")), []
    with pyhmmer.plan7.HMMFile(os.environ["MOTIFIER_PFAM"]) as library:
        hmms = [hmm for hmm in library if hmm.accession.split(".")[0] in model.classes]
    families = {hmm.accession.split(".")[0] for hmm in hmms}
    for source in (DATA / "genomes" / "ecoli.faa.gz", path("swissprot3k")):
        proteins = list(motifier.read_sequences(source).sequences)
        found = pyhmmer.hmmsearch(hmms, digitize(proteins), cpus=1, bit_cutoffs="gathering")
        true = {
            (int(hit.name), hits.query.accession.split(".")[0]) for hits in found for hit in hits
        }
        domains = model.scan(proteins).query("label in @families")
        called = set(zip(domains.sequence, domains.label, strict=True))
        rows.append([source.name, len(families), len(true), *f1(called, true)[:2]])
    print_table(["Proteins", "Families", "GA hits", "Precision", "Recall"], rows)


def sintax_calls(folder, reference, queries):
    """The timing of ``vsearch --sintax``, and its calls."""
    lineages = (zip("dpcofg", label.split("/"), strict=False) for label in reference.labels)
    headers = [";tax=" + ",".join(map(":".join, lineage)) + ";" for lineage in lineages]
    database = write_fasta(folder / "sintax.fasta", reference.sequences, headers)
    options = "--sintax_cutoff", 0.8, "--strand", "both", "--threads", 1, "--randseed", 1
    files = "--sintax", queries, "--db", database, "--tabbedout", folder / "sintax.tsv"
    timing = time_command("vsearch", *files, *options, "--notrunclabels", repeats=1)
    cells = (line.split("\t") for line in files[-1].read_text().splitlines())
    return timing, [re.sub(r",?\b[dpcofg]:", "/", "".join(row[3:]))[1:] for row in cells]


def amplicons(folder):
    """F1 of the genus. Recall counts only the queries whose genus is in the reference."""
    reference, v4, whole = read("rrna16s.train"), read("rrna16s.v4"), read("rrna16s.test")
    model, genera = trained(folder, "rrna16s.train", "--hierarchy", "/"), set(reference.labels)

    def ours(queries):
        timing = time_command(*MOTIFIER, "predict", model, queries, "--threads", 1, repeats=1)
        return timing, [line.split("\t")[1] for line in timing.result.splitlines()[1:]]

    sintax = partial(sintax_calls, folder, reference)
    sets = {
        "V4": (v4.sequences, v4.labels),
        "With adapters": ([text.join(ADAPTERS) for text in v4.sequences], v4.labels),
        "Mates joined by Ns": ([s[:125] + "N" * 10 + s[125:] for s in v4.sequences], v4.labels),
        "Whole, 2% errors": ([mutant(s, 0.02, "ACGT") for s in whole.sequences], whole.labels),
    }
    rows = []
    for name, (sequences, labels) in sets.items():
        queries, rows = write_fasta(folder / "queries.fasta", sequences), [*rows, [name]]
        true = {pair for pair in enumerate(labels) if pair[1] in genera}
        for _, calls in (ours(queries), sintax(queries)):
            rows[-1] += f1({pair for pair in enumerate(calls) if pair[1] in genera}, true)[::2]
    print_table(["Queries", "Precision", "F1", "SINTAX's precision", "SINTAX's F1"], rows)

    reads = [mutant(text, 0.002, "ACGT") for text in v4.sequences * 10]
    (one, _), (peer, _) = (tool(write_fasta(queries, reads)) for tool in (ours, sintax))
    predicted = motifier.load(model).predict(whole.sequences)
    hf = motifier.hierarchical_scores(whole.labels, predicted, "/")["hierarchical_f"]
    row = [len(reads), one.seconds, peer.seconds, peer.seconds / one.seconds, one.peak_mib]
    header = ["V4 reads", "Seconds", "SINTAX's", "Times as fast", "Peak MiB", "SINTAX's"]
    print_table([*header, "hF of whole genes"], [[*row, peer.peak_mib, f"{100 * hf:.2f}"]])


def non_members(folder):
    """Whole commands on queries of which few have a class, and the calls that the screen loses."""
    ecoli = motifier.read_sequences(DATA / "genomes" / "ecoli.faa.gz").sequences
    proteins = [*ecoli, *read("swissprot3k").sequences, *read("enzymes.test").sequences]
    [genome] = motifier.read_sequences(DATA / "genomes" / "ecoli.fna.gz").sequences
    reads = [
        genome[start : start + 150] for start in RANDOM.integers(len(genome) - 150, size=20_000)
    ]
    rows = []
    for name, sequences, options in [
        ("lactamases.train", proteins, ()),
        ("pfam250.train", proteins, ()),
        ("rrna16s.train", reads, ("--hierarchy", "/")),
    ]:
        model, queries = (
            trained(folder, name, *options),
            write_fasta(folder / "any.fasta", sequences),
        )
        ours = time_command(*MOTIFIER, "predict", model, queries, "--threads", 1, repeats=2)
        if sequences is reads:
            peer, _ = sintax_calls(folder, read(name), queries)
        else:
            peer, _ = diamond_hits(folder, name, queries)
        called = sum(bool(line.split("\t")[1]) for line in ours.result.splitlines()[1:])
        unscreened = sum(
            call is not None for call in motifier.load(model).outcomes(sequences)["call"]
        )
        costs = (
            ours.seconds,
            peer.seconds,
            peer.seconds / ours.seconds,
            ours.peak_mib,
            peer.peak_mib,
        )
        rows.append([name, len(sequences), called, unscreened, *costs])
    header = ["Reference", "Queries", "Called", "Without the screen", "Seconds", "The peer's"]
    print_table([*header, "Times as fast", "Peak MiB", "The peer's"], rows)


def rivals(folder):
    """pfam250's forced error, alone and with 100 members of each further family of balifam."""
    train, test, further = read("pfam250.train"), read("pfam250.test"), read("balifam")
    table = pd.DataFrame({"sequence": further.sequences, "label": further.labels})
    table = table[~table.label.isin(train.labels)].groupby("label").head(100)
    sequences, labels = [*train.sequences, *table.sequence], [*train.labels, *table.label]
    models = (
        motifier.load(trained(folder, "pfam250.train")),
        motifier.MotifClassifier().fit(sequences, labels),
    )
    rows = [
        [len(m.classes_), 100 * (m.predict(test.sequences) != test.labels).mean()] for m in models
    ]
    print_table(["Families", "Forced error, %"], rows)


def rna(folder):
    model, test = motifier.load(trained(folder, "rfam13.train")), read("rfam13.test")
    units = ["".join(RANDOM.choice(list("ACGT"), 1 + number % 8)) for number in range(1000)]
    repeats = [mutant((unit * 200)[:200], RANDOM.uniform(0, 0.1), "ACGT") for unit in units]
    error = 100 * (model.predict(test.sequences) != test.labels).mean()
    row = [model.training["profiles"], error, 100 * model.classify(repeats).label.notna().mean()]
    print_table(["Profiles", "Forced error, %", "Simple repeats called, %"], [row])


def genomes(_):
    """The E. coli chromosome in pieces, each with a generated strain that is 3% apart."""
    [genome], rows = motifier.read_sequences(DATA / "genomes" / "ecoli.fna.gz").sequences, []
    for size, count in ((12_000, 100), (1_000_000, 2)):
        pieces = [genome[start : start + size] for start in range(0, size * count, size)]
        sequences = pieces + [mutant(piece, 0.03, "ACGT") for piece in pieces]
        estimator = motifier.AutoClassifier(n_jobs=1)
        timing = time_call(lambda: estimator.fit(sequences, [*range(count)] * 2), repeats=1)  # noqa: B023
        rows.append([2 * count, size, timing.seconds / (2e-6 * size * count), timing.peak_mib])
    print_table(["Genomes", "Bases in each", "Seconds per Mb", "Peak MiB"], rows)


if __name__ == "__main__":
    parts = [alleles, lactamases, enzymes, several, proteomes, amplicons]
    parts += [non_members, rivals, rna, genomes]
    chosen = {part.__name__: part for part in parts}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or chosen:
            chosen[name](Path(os.environ.get("MOTIFIER_MODELS", scratch)))
