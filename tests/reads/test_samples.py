"""Reads, pairs and samples through the commands, and the pages of ``predict`` and ``scan``."""

import gzip
import io

import pandas as pd
import pytest
from Bio.Seq import reverse_complement

import motifier
from motifier.io import streams
from motifier.io.formats import open_stream
from motifier.io.sequences.mates import iter_pairs

TAXA = ["Bacteria/A/x", "Bacteria/A/y", "Bacteria/B/z"]


def fastq(path, reads, suffix=""):
    text = "".join(f"@r{i}{suffix}\n{read}\n+\n{'I' * len(read)}\n" for i, read in enumerate(reads))
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t")


@pytest.fixture
def samples(families, dna, tmp_path):
    reads = [dna.gene(protein) for protein in families.proteins[:12]] + [dna.bases(150)] * 2
    parts = {"gut.fastq.gz": reads[:5], "none.fq": [], "soil.fq": reads[5:]}
    return [fastq(tmp_path / name, part) for name, part in parts.items()]


@pytest.mark.parametrize("command", ["predict", "scan"])
def test_rows_name_their_file_and_are_counted(cli, families, samples, tmp_path, command):
    counted = tmp_path / "counts.tsv"
    rows = table(cli(command, families.path, *samples, "--counts", counted).stdout)
    assert rows.columns[-1] == "source" and rows.source[[0, 5]].tolist() == [
        *map(str, samples[::2])
    ]
    assert "source" not in table(cli(command, families.path, samples[0]).stdout)
    counts = pd.read_csv(counted, sep="\t", index_col=0)
    assert counts.sum().to_dict() == {"gut": 5, "none": 0, "soil": 9}
    assert counts.index[-1] == "Unassigned" and counts.soil["Unassigned"] == 2
    assert (
        counts.sum(axis=1)[:-1].to_dict()
        == pd.Series(families.labels[:12]).value_counts().to_dict()
    )
    if command == "predict":
        calls = dict(zip(counts, map(families.trained.classify, samples), strict=True))
        assert motifier.count_labels(calls).to_csv(sep="\t") == counted.read_text()


def test_biom_reads_the_counts(cli, families, samples, tmp_path):
    biom = pytest.importorskip("biom")
    cli("predict", families.path, *samples, "--counts", tmp_path / "counts.tsv")
    read = biom.load_table(tmp_path / "counts.tsv")
    assert dict(zip(read.ids(), read.sum("sample"), strict=True)) == {
        "gut": 5,
        "none": 0,
        "soil": 9,
    }


def test_a_hierarchy_of_pairs_by_level_and_for_qiime(cli, dna, tmp_path):
    genes, path, counted = [dna.bases(400) for _ in TAXA], tmp_path / "m", tmp_path / "counts.tsv"
    model = motifier.HierarchicalClassifier(motifier.MotifClassifier(), "/").fit(
        genes * 4, TAXA * 4
    )
    model.save(path)
    genes.append(dna.bases(400))
    first = fastq(tmp_path / "s_R1.fq.gz", [gene[:220] for gene in genes], "/1")
    second = fastq(tmp_path / "s_R2.fq", [reverse_complement(gene)[:220] for gene in genes], "/2")
    asked = "--mates", second, "--format", "qiime", "--counts", counted, "--level"
    text = cli("predict", path, first, *asked, 2).stdout
    assert text.startswith("Feature ID\tTaxon\tConfidence\nr0\tBacteria;A;x\t")
    assert table(text).Taxon.tolist()[1:] == ["Bacteria;A;y", "Bacteria;B;z", "Unassigned"]
    assert counted.read_text() == "label\ts_R1\nBacteria/A\t2\nBacteria/B\t1\nUnassigned\t1\n"
    taxonomy = motifier.taxonomy_table(model.classify(first, mates=second), model.model_.hierarchy)
    assert taxonomy.to_csv(sep="\t", float_format="%.6g") == text
    assert "level must be from 1 to 3" in cli("predict", path, first, *asked, 4, status=1).stderr


def test_mates_stay_in_step_across_blocks_of_different_sizes(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_SIZE", 500)
    reads = ["ACGTTGCA" * (1 + i % 7) for i in range(200)]
    first, second = (
        fastq(tmp_path / "1.fq", ["GATC"] * 200, ".1"),
        fastq(tmp_path / "2.fq", reads, ".2"),
    )

    def pairs(*paths):
        batches = iter_pairs(*map(open_stream, paths))
        return [pair for a, b in batches for pair in zip(a.ids, b.sequences, strict=True)]

    assert pairs(first, second) == [(f"r{i}", read) for i, read in enumerate(reads)]
    short = fastq(tmp_path / "short.fq", reads[:199], ".2")
    for paths in [(first, short), (short, first)]:
        with pytest.raises(
            ValueError, match=r"record 200 of .*1.fq, 'r199.1', has no mate in .*sh"
        ):
            pairs(*paths)
    second.write_text(second.read_text().replace("@r150.", "@r151."))
    with pytest.raises(ValueError, match=r"record 151: 'r150.1' in .*1.fq, and 'r151.2' in"):
        pairs(first, second)


def test_what_cannot_be_done_is_refused(cli, families, samples, tmp_path):
    (proteins := tmp_path / "p.faa").write_text(f">p\n{families.proteins[0]}\n")
    gut, _, soil = samples
    for message, status, *arguments in [
        ("once for each INPUT", 2, "predict", gut, soil, "--mates", gut),
        ("separate runs", 1, "predict", gut, proteins),
        (
            "needs a model whose labels form",
            1,
            "predict",
            gut,
            "--level",
            1,
            "--counts",
            tmp_path / "c",
        ),
        ("named twice", 2, "predict", gut, "--counts", gut),
        ("is for proteins", 1, "scan", gut, "--format", "domtblout"),
    ]:
        assert message in cli(arguments[0], families.path, *arguments[1:], status=status).stderr


def test_gff3_and_explanations_of_a_contig(cli, families, dna):
    gene = reverse_complement(dna.gene(families.proteins[0], table=4))
    contig = f">contig\n{dna.bases(99)}{gene}\n".encode()
    asked = families.path, "-", "--genetic-code", 4
    [row] = families.trained.scan(contig.split()[1].decode(), genetic_code=4).itertuples()
    _, region, line = cli("scan", *asked, "--format", "gff3", stdin=contig).stdout.splitlines()
    assert region == f"##sequence-region contig 1 {99 + len(gene)}"
    cells = line.split("\t")
    assert cells[2:5] == ["protein_match", str(row.start), str(row.end)] and cells[6] == "-"
    assert ";frame=-1;" in cells[8] and "frame -1" in cli("explain", *asked, stdin=contig).stdout
