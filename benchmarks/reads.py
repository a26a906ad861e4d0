"""Genomes, reads and pairs against HMMER and DIAMOND, as whole commands on one thread.

    python benchmarks/reads.py FOLDER LIBRARY.hmm [PART...]

The parts are genome, library, trained, random, memory and pairs.

FOLDER keeps the models and the truth, which take minutes to make, between runs. Settings
were chosen on the first half of the genome, so reads are generated from the second. Needs
biopython, pyrodigal, pyhmmer, pyfamsa, hmmsearch and diamond.
"""

import io
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import ecoli
import numpy as np
import pandas as pd
import peers
from harness import DATA, MOTIFIER, print_table, time_command

import motifier

ONE = "--threads", 1, "--quiet"
LIBRARY_READS, TRAINED_READS, RANDOM_READS = 2_000, 100_000, 50_000


def made(path, *command):
    """A file, which a command makes unless it is there."""
    if not path.exists():
        subprocess.run([*map(str, command)], check=True, capture_output=True)
    return path


def imported(folder, library):
    path = folder / f"{library.stem}.motifier"
    return made(path, *MOTIFIER, "import", library, "-o", path)


def trained(folder, name):
    path, training = folder / f"{name}.motifier", DATA / f"sequences/{name}.train.fasta.gz"
    return made(path, *MOTIFIER, "train", training, "--model", "motif", "-o", path), training


def run(*arguments):
    timing = time_command(*MOTIFIER, *arguments, *ONE, repeats=1)
    return timing, pd.read_csv(io.StringIO(timing.result), sep="\t", dtype={"label": str})


def hmmsearch(folder, library, proteins, *options):
    """The command that writes the table which the last of the ``options`` names."""
    return (
        "hmmsearch",
        "--cpu",
        0,
        "--noali",
        "-o",
        folder / "hmmer.txt",
        *options,
        library,
        proteins,
    )


def rows_of(table):
    return [line.split() for line in table.read_text().splitlines() if not line.startswith("#")]


def random_calls(folder, model):
    """Calls in 10,000 random reads."""
    reads = peers.write_fasta(folder / "random.fasta", ecoli.random_reads(RANDOM_READS))
    return float(run("predict", model, reads)[1].label.count() * 1e4 / RANDOM_READS)


def genome(folder, library):
    truth, genes, model = folder / "refseq.domtbl", ecoli.genes(), imported(folder, library)
    proteins = motifier.read_sequences(ecoli.PROTEINS)
    refseq = folder / "refseq.faa"
    refseq.write_text("".join(map(">{}\n{}\n".format, proteins.ids, proteins.sequences)))
    made(truth, *hmmsearch(folder, library, refseq, "--cut_ga", "--domtblout", truth))
    domains = [
        (r[4].split(".")[0], genes[r[0]].strand, *genes[r[0]].span(int(r[17]), int(r[18])))
        for r in rows_of(truth)
    ]

    def recall(found, wanted):
        spans = defaultdict(list)
        for row in found.itertuples():
            spans[row.label, row.strand].append((row.start, row.end))
        return 100 * np.mean([
            any(2 * (min(end, e) - max(start, s)) >= end - start for s, e in spans[label, strand])
            for label, strand, start, end in wanted
        ])  # fmt: skip

    bases, called = peers.write_fasta(folder / "genome.fna", [ecoli.genome()]), folder / "genes.faa"
    steps = [
        (sys.executable, "-m", "pyrodigal", "-i", bases, "-a", called),
        hmmsearch(folder, library, called, "--cut_ga", "--domtblout", folder / "genes.domtbl"),
    ]
    timings = [time_command(*step, repeats=1) for step in steps]
    seconds = sum(timing.seconds for timing in timings)
    rows = [["pyrodigal, hmmsearch", "", "", "", seconds, 1.0, max(t.peak_mib for t in timings)]]
    later = [domain for domain in domains if domain[2] > len(ecoli.genome()) // 2]
    starts, ends = np.array([domain[2:] for domain in domains]).T
    bits = np.array([float(row[13]) for row in rows_of(truth)])
    is_beaten = (
        (starts[:, None] <= ends) & (ends[:, None] >= starts) & (bits[:, None] < bits)
    ).any(1)
    unrivalled = [domain for domain, lost in zip(domains, is_beaten, strict=True) if not lost]
    for options in [("--keep-overlaps",), ()]:
        timing, found = run("scan", model, bases, *options)
        shares = recall(found, domains), recall(found, later), recall(found, unrivalled)
        speed = timing.seconds, seconds / timing.seconds, timing.peak_mib
        rows.append([" ".join(["scan", *options]), *shares, *speed])
    found = f"Of {len(domains)} domains, %", "In the second half, %", "Without a better rival, %"
    print_table(["Genome", *found, "Seconds", "Speed", "MiB"], rows)


def library(folder, hmms):
    reads, table = ecoli.generate_reads(LIBRARY_READS, half=1)[0], folder / "reads.tbl"
    orfs, model = ecoli.write_orfs(folder / "orfs.faa", reads), imported(folder, hmms)
    peer = time_command(*hmmsearch(folder, hmms, orfs, "-E", 1e-5, "--tblout", table), repeats=1)
    hits = {(int(row[0].split("_")[0]), row[3].split(".")[0]) for row in rows_of(table)}
    rows = [["six-frame hmmsearch", "", "", peer.seconds, 1.0, peer.peak_mib]]
    fasta = peers.write_fasta(folder / "reads.fasta", reads)
    for command, *options in [("scan", "--keep-overlaps"), ("scan",), ("predict",)]:
        timing, found = run(command, model, fasta, *options)
        shared = hits & set(zip(found.id, found.label, strict=True))
        shares = 100 * len(shared) / len(hits), 100 * len(dict(shared)) / len(dict(hits))
        speed = timing.seconds, peer.seconds / timing.seconds, timing.peak_mib
        rows.append([" ".join([command, *options]), *shares, *speed])
    found = f"Of {len(hits)} hits, %", f"Of their {len(dict(hits))} reads, %"
    print_table([f"{len(reads)} reads", *found, "Seconds", "Speed", "MiB"], rows)


def labelled_stretches(folder, name, training):
    """Each protein, a label of it, and the residues that have it."""
    proteins = motifier.read_sequences(ecoli.PROTEINS)
    if name == "enzymes":
        table = pd.read_csv(DATA / "genomes/ecoli.ec.tsv.gz", sep="\t").dropna().to_numpy()
        lengths = dict(zip(proteins.ids, map(len, proteins.sequences), strict=True))
        return [(id_, label, 1, lengths[id_]) for id_, text in table for label in text.split("; ")]
    if not (path := folder / f"{name}.json").exists():
        hmms = peers.build_hmms(training.sequences, training.labels, most=60)
        found = peers.hmmsearch_domains(hmms, proteins.sequences)
        path.write_text(json.dumps([(proteins.ids[index], *rest) for index, *rest in found]))
    return json.loads(path.read_text())


def judge(stretches, known, starts):
    """Precision and recall of calls. One is right if a gene under its read has its label.

    A read is to be found if half of it lies in a stretch whose label is ``known``.
    """
    right, wanted, ends = defaultdict(set), set(), starts + ecoli.READ_LENGTH
    for protein, label, first, last in stretches:
        gene = ecoli.genes()[protein]
        for read in np.flatnonzero((starts <= gene.bases.max()) & (ends > gene.bases.min())):
            right[read].add(label)
        start, end = gene.span(first, last)
        shared = np.minimum(ends, end) - np.maximum(starts, start - 1)
        wanted.update(np.flatnonzero((2 * shared >= ecoli.READ_LENGTH) & (label in known)))

    def measures(calls):
        good = {read for read, call in calls.items() if right[read] & set(call.split("; "))}
        return 100 * len(good) / len(calls), 100 * len(good & wanted) / len(wanted)

    return measures


def trained_models(folder, _):
    reads, starts = ecoli.generate_reads(TRAINED_READS, half=1)
    fasta, rows = peers.write_fasta(folder / "reads.fasta", reads), []
    for name in ("pfam250", "enzymes"):
        (model, source), database = trained(folder, name), folder / f"{name}.dmnd"
        training = motifier.read_sequences(source)
        known = {label for text in training.labels for label in text.split("; ")}
        measures = judge(labelled_stretches(folder, name, training), known, starts)
        made(database, "diamond", "makedb", "--in", source, "--db", database)
        search = "diamond", "blastx", "--db", database, "--query", fasta, "-k", 1
        peer = time_command(*search, *ONE, repeats=1)
        labels = dict(zip(training.ids, training.labels, strict=True))
        calls = {int(row[0]): labels[row[1]] for row in map(str.split, peer.result.splitlines())}
        rows.append([name, "diamond blastx", *measures(calls), peer.seconds, 1.0, peer.peak_mib])
        for options in [(), ("--min-confidence", "0.8"), ("--min-confidence", "0.2")]:
            timing, found = run("predict", model, fasta, *options)
            speed = timing.seconds, peer.seconds / timing.seconds, timing.peak_mib
            command = " ".join(["predict", *options])
            rows.append([name, command, *measures(found.label.dropna().to_dict()), *speed])
    print_table(["Model", "Method", "Precision", "Recall", "Seconds", "Speed", "MiB"], rows)


def random(folder, library):
    models = [imported(folder, library), *(trained(folder, n)[0] for n in ("pfam250", "enzymes"))]
    rows = [[model.stem, random_calls(folder, model)] for model in models]
    print_table(["Model", "Calls in 10,000 random reads"], rows)


def memory(folder, _):
    halves = [read[:75] for read in ecoli.generate_reads(100_000, half=1)[0]]
    reads = peers.write_fasta(folder / "piped.fasta", halves)
    asked, rows = ("-o", folder / "calls.tsv", "--counts", folder / "counts.tsv", *ONE), []
    for copies in (10, 100):
        with subprocess.Popen(["cat", *[reads] * copies], stdout=subprocess.PIPE) as cat:
            command = *MOTIFIER, "predict", trained(folder, "pfam250")[0], "-", *asked
            timing = time_command(*command, repeats=1, stdin=cat.stdout)
        rows.append([f"{copies * 100_000:,}", timing.peak_mib])
    (folder / "calls.tsv").unlink()
    print_table(["75-base reads from a pipe", "MiB"], rows)


def pairs(folder, _):
    first, second = (DATA / f"as-downloaded/miseq_sam1{end}.fastq.gz" for end in "FR")
    references = {
        "dada2": (DATA / "as-downloaded/dada2_train_set.fa.gz", ";"),
        "rrna16s": (DATA / "sequences/rrna16s.train.fasta.gz", "/"),
    }
    rows = []
    for name, (source, separator) in references.items():
        model = folder / f"{name}.motifier"
        made(model, *MOTIFIER, "train", source, "--hierarchy", separator, "-o", model)
        inputs = [first], [second], [first, "--mates", second]
        labels = (run("predict", model, *reads)[1].label.dropna() for reads in inputs)
        rows.append([name, *(int((calls.str.count(separator) >= 5).sum()) for calls in labels)])
    print_table(["Genus calls", "First mate", "Second mate", "Pair"], rows)


PARTS = {"trained": trained_models} | {
    f.__name__: f for f in (genome, library, random, memory, pairs)
}

if __name__ == "__main__":
    folder, hmms = map(Path, sys.argv[1:3])
    folder.mkdir(exist_ok=True)
    for part in sys.argv[3:] or PARTS:
        PARTS[part](folder, hmms)
