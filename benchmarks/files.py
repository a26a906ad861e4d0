"""Reading and writing files, library call against library call. Peers that are absent are left out.

python benchmarks/files.py [tables] [sequences] [queries] [writing] [domains] [predict]
"""

import gzip
import io
import sys
import tempfile
from collections import deque
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from harness import DATA, MOTIFIER, print_table, time_call, time_command
from scipy.io.arff import loadarff

import motifier
from motifier.base.runtime import threads
from motifier.io.formats import open_stream
from motifier.io.gff import write_gff
from motifier.io.hmmtables import DOMAINS, write_table
from motifier.io.sequences.reader import iter_query_batches
from motifier.io.tsv import write_tsv
from motifier.models.motif.hmmer import Pipeline

BALIFAM = DATA / "sequences" / "balifam.fasta.gz"


def compare(name, ours, peers, quick=False):
    """A row of our time, and of how many times as long each peer takes."""
    repeats = 15 if quick else 3
    row = [name, 1000 * time_call(ours, repeats).seconds]
    for package, call in peers.items():
        if call is None or find_spec(package) is None:
            row.append("")
        else:
            import_module(package)
            row.append(1000 * time_call(call, repeats).seconds / row[1])
    return row


def peak_mib(call, path):
    """Of a new process, since this one keeps the memory that the peers have used."""
    script = f"import motifier; path = {str(path)!r}; {call}"
    return time_command(sys.executable, "-c", script, repeats=1).peak_mib


def unpacked(source, folder):
    path = folder / source.stem
    path.write_bytes(gzip.decompress(source.read_bytes()))
    return path


def as_csv(name, folder, copies=1):
    """A real table's rows, several times over."""
    table = motifier.read_table(DATA / "tables" / f"{name}.arff.gz")
    text = table.X.assign(label=table.y).to_csv(index=False, float_format="%.10g")
    header, rows = text.split("\n", 1)
    path = folder / f"{name}-x{copies}.csv"
    path.write_text(f"{header}\n{rows * copies}")
    return path


def tables(folder):
    def arrow(path):
        return import_module("pyarrow.csv").read_csv(path).to_pandas()

    def polars(path):
        return import_module("polars").read_csv(path, infer_schema_length=2000)

    paths = [as_csv(name, folder) for name in ("credit-g", "letter", "leukemia", "gpcr-prints")]
    paths += [as_csv(name, folder, n) for name, n in [("letter", 50), ("credit-g", 300)]]
    paths.append(as_csv("segment", folder, 100))
    for name in ("credit-g", "letter", "leukemia", "gpcr-prints"):
        paths.append(unpacked(DATA / "tables" / f"{name}.arff.gz", folder))
    rows = []
    for path in paths:
        peers = {"pandas": pd.read_csv, "pyarrow": arrow, "polars": polars, "scipy": loadarff}
        is_arff = path.suffix == ".arff"
        calls = {
            k: partial(v, path) if (k == "scipy") == is_arff else None for k, v in peers.items()
        }
        quick = path.stat().st_size < 1e6
        row = compare(path.name, partial(motifier.read_table, path), calls, quick)
        rows.append([*row, peak_mib("motifier.read_table(path)", path)])
    print_table(["File", "ms", "pandas", "pyarrow", "polars", "SciPy", "Peak, MiB"], rows)


def needletail(path):
    records = import_module("needletail").parse_fastx_file(str(path))
    return [(record.id, record.seq) for record in records]


def pyfastx(path):
    return list(import_module("pyfastx").Fastx(str(path), comment=True))


def pyhmmer(path):
    with import_module("pyhmmer.easel").MSAFile(path, "stockholm") as alignments:
        return [(msa.accession, msa.names, msa.alignment) for msa in alignments]


def biopython(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        if path.suffix == ".fastq":
            return list(import_module("Bio.SeqIO.QualityIO").FastqGeneralIterator(file))
        return list(import_module("Bio.SeqIO.FastaIO").SimpleFastaParser(file))


def sequence_files(folder):
    """balifam in each format, smaller files, and six Pfam seeds repeated to a million rows."""
    records = motifier.read_sequences(BALIFAM)
    triples = list(zip(records.ids, records.labels, records.sequences, strict=True))

    def wrap(sequence):
        return "\n".join(sequence[start : start + 60] for start in range(0, len(sequence), 60))

    downloads = DATA / "as-downloaded"
    seeds = (downloads / "Pfam-A.seed.9families.sto").read_text("latin-1")
    seeds = seeds.split("//\n", 3)[-1]  # The third's rows differ in length, which pyhmmer refuses.
    texts = {
        "balifam-wrapped.fasta": "".join(f">{i} {c}\n{wrap(s)}\n" for i, c, s in triples),
        "balifam.fastq": "".join(f"@{i} {c}\n{s}\n+\n{'I' * len(s)}\n" for i, c, s in triples),
        "balifam.csv": "id,label,sequence\n" + "".join(",".join(t) + "\n" for t in triples),
        "seeds-x1.sto": seeds,
        "seeds-x2400.sto": seeds * 2400,
    }
    yield unpacked(downloads / "uniprotkb_BCL2_human.fasta.gz", folder)
    yield unpacked(DATA / "sequences" / "rrna16s.train.fasta.gz", folder)
    yield unpacked(BALIFAM, folder)
    yield BALIFAM
    del records, triples
    for name in list(texts):
        (folder / name).write_text(texts.pop(name), "utf-8")
        yield folder / name


def sequences(folder):
    fastx = {"needletail": needletail, "pyfastx": pyfastx, "Bio": biopython}
    packages = ["needletail", "pyfastx", "Bio", "pyhmmer", "pandas"]
    rows = []
    for path in list(sequence_files(folder)):
        quick = path.stat().st_size < 1e7
        others = {".sto": {"pyhmmer": pyhmmer}, ".csv": {"pandas": pd.read_csv}}
        peers = others.get(path.suffix, fastx)
        calls = {name: partial(peers[name], path) if name in peers else None for name in packages}
        row = compare(path.name, partial(motifier.read_sequences, path), calls, quick)
        rows.append([*row, peak_mib("motifier.read_sequences(path)", path)])
    path = folder / BALIFAM.stem
    row = compare("in batches", lambda: sum(map(len, motifier.iter_sequences(path))), {})
    rows.append([*row, *[""] * 5, peak_mib("sum(map(len, motifier.iter_sequences(path)))", path)])
    peers = ["needletail", "pyfastx", "Biopython", "pyhmmer", "pandas"]
    print_table(["File", "ms", *peers, "Peak, MiB"], rows)


def queries(folder):
    """From a file to packed batches on one thread, against peers that only step through it."""

    def ours(path, alphabet):
        with threads(1):
            for batch in iter_query_batches(open_stream(path)):
                batch.for_model(alphabet)

    def needletail(path):
        deque(import_module("needletail").parse_fastx_file(str(path)), maxlen=0)

    def pyfastx(path):
        deque(import_module("pyfastx").Fastx(str(path)), maxlen=0)

    proteome = gzip.decompress((DATA / "genomes" / "ecoli.faa.gz").read_bytes())
    reads = gzip.decompress((DATA / "as-downloaded" / "miseq_sam1F.fastq.gz").read_bytes())
    rows = []
    for name, text, copies, alphabet in [
        ("ecoli.faa", proteome, 100, "protein"),
        ("miseq.fastq", reads, 300, "dna"),
    ]:
        (path := folder / name).write_bytes(text * copies)
        peers = {"needletail": partial(needletail, path), "pyfastx": partial(pyfastx, path)}
        row = compare(f"{name}, {copies} times", partial(ours, path, alphabet), peers)
        rows.append([*row, sum(len(batch.ids) for batch in iter_query_batches(open_stream(path)))])
    print_table(["File", "ms", "needletail", "pyfastx", "Records"], rows)


def writing(_):
    """Generated columns like those of `motifier predict`."""

    def ours(columns):
        write_tsv(io.BytesIO(), [columns])

    def pandas(columns):
        pd.DataFrame(columns).to_csv(io.BytesIO(), sep="\t", index=False, float_format="%.6g")

    def arrow(columns):
        csv, table = import_module("pyarrow.csv"), import_module("pyarrow").table(columns)
        csv.write_csv(table, io.BytesIO(), csv.WriteOptions(delimiter="\t", quoting_style="none"))

    def polars(columns):
        lists = {k: v.tolist() if k == "label" else v for k, v in columns.items()}
        import_module("polars").DataFrame(lists).write_csv(io.BytesIO(), separator="\t")

    rows, random = [], np.random.default_rng(0)
    for count in (1000, 1_000_000):
        labels = np.array([f"PF{number:05}" for number in range(250)], dtype=object)
        columns = {
            "id": [f"A0A{number:07}_HUMAN/1-250" for number in range(count)],
            "label": random.choice(labels, count),
            "confidence": random.random(count),
            "score": 300 * random.random(count),
        }
        peers = {"pandas": pandas, "pyarrow": arrow, "polars": polars}
        calls = {package: partial(call, columns) for package, call in peers.items()}
        rows.append(compare(f"{count:,} rows", partial(ours, columns), calls, count == 1000))
    print_table(["Table", "ms", "pandas", "pyarrow", "polars"], rows)


def domains(_):
    """The rows of a real scan, repeated to a million, in each format."""
    model = motifier.load(DATA / "libraries" / "pfam100.hmm.gz")
    records = motifier.read_sequences(DATA / "genomes" / "ecoli.faa.gz")
    batch = model.pack(records)[1]
    pipeline = Pipeline(model=model, by_sequence=True)
    named = pipeline.named(model.domains(batch, detailed=True), records.ids, (), batch.lengths)
    table, found = pipeline.tables(named, len(batch))[1], model.domains(batch)
    found["length"] = batch.lengths[found.pop("sequence")]
    table, found = ({k: np.resize(v, 10**6) for k, v in part.items()} for part in (table, found))
    found["id"] = [f"NP_{row // 2:07}.1" for row in range(10**6)]
    writers = {
        "tsv": lambda: write_tsv(io.BytesIO(), [found]),
        "gff3": lambda: write_gff(io.BytesIO(), [found]),
        "domtblout": lambda: write_table(io.BytesIO(), DOMAINS, table),
    }
    print_table(["Format", "s"], [[k, time_call(v, 2).seconds] for k, v in writers.items()])


def predict(folder):
    """The whole command on a million records, beside the model's share of it."""
    records = motifier.read_sequences(BALIFAM)
    motifier.MotifClassifier().fit(records.sequences[::50], records.labels[::50]).save(folder / "s")
    letters, rows = as_csv("letter", folder, 50), []
    table = motifier.read_table(letters)
    motifier.NaiveBayes().fit(table.X[:20_000], table.y[:20_000]).save(folder / "t")
    for model, inputs, X in [
        ("s", [BALIFAM] * 3, records.sequences * 3),
        ("t", [letters], table.X),
    ]:
        whole = time_command(
            *MOTIFIER, "predict", folder / model, *inputs, "-o", folder / "calls.tsv", repeats=2
        )
        own = time_call(partial(motifier.load(folder / model).calls, X), repeats=2)
        rows.append([inputs[0].name, len(X), whole.seconds, whole.peak_mib, own.seconds])
    print_table(["Input", "Records", "Command, s", "Peak, MiB", "Model alone, s"], rows)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (tables, sequences, queries, writing, domains, predict)
    }
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
