"""Files named as people name them: twice, by a pattern, in the wrong order."""

import gzip
import json
import resource
import tarfile

import pytest

import motifier
from motifier.io.datasets import read_dataset


@pytest.fixture(scope="module")
def model(cli, families):
    path = families.with_name("motif.motifier")
    cli("train", families, "--model", "motif", "-o", path)
    return path


def write_fasta(path, records):
    rows = zip(records.ids, records.labels, records.sequences, strict=True)
    path.write_text("".join(">{} {}\n{}\n".format(*row) for row in rows))
    return path


def test_every_file_of_tests_and_negatives_counts(cli, families, tmp_path):
    records, others = motifier.read_sequences(families), motifier.generate_families(2, 20, seed=9)
    parts = records[:100], records[100:110], records[110:140], others[:10], others[10:], others
    train, a, b, c, d, both = (write_fasta(tmp_path / f"{n}.fa", p) for n, p in enumerate(parts))
    scores = json.loads(cli("evaluate", train, "--test", a, "--test", b, "--json").stdout)
    assert sum(row["records"] for row in scores["per_class"]) == 40
    cli("train", train, "--negatives", c, "--negatives", d, "-o", tmp_path / "two")
    cli("train", train, "--negatives", both, "-o", tmp_path / "one")
    assert (tmp_path / "two").read_bytes() == (tmp_path / "one").read_bytes()


@pytest.mark.parametrize("option", ["--labels", "--parents", "--groups"])
def test_a_second_file_does_not_replace_the_first(cli, families, option):
    result = cli("evaluate", families, option, families, f"{option}={families}", status=2)
    assert f"{option} takes one file" in result.stderr


def test_mates_may_follow_one_option(cli, model, tmp_path):
    files = [tmp_path / f"{sample}_R{end}.fa" for end in "12" for sample in "abc"]
    for path in files:
        path.write_text(f">{path.name[0]}\n{'ACGGTCATTG' * 9}\n")
    rows = cli("predict", model, *files[:3], "--mates", *files[3:]).stdout.splitlines()[1:]
    assert [(row[0], row.split("\t")[-1]) for row in rows] == [
        (path.name[0], str(path)) for path in files[:3]
    ]
    assert "its own mates" in cli("predict", model, files[0], "--mates", files[0], status=2).stderr


def test_scan_writes_the_format_that_a_suffix_names(cli, model, families, tmp_path):
    cli("scan", model, families, "-o", tmp_path / "a.gff3.gz")
    cli("scan", model, families, "-o", tmp_path / "b.gff3", "--format", "tsv")
    assert gzip.decompress((tmp_path / "a.gff3.gz").read_bytes()).startswith(b"##gff-version 3")
    assert (tmp_path / "b.gff3").read_text().startswith("id\t")


def test_what_stands_in_place_of_a_model_is_named(cli, model, families, tmp_path):
    assert "is named first" in cli("scan", families, model, status=1).stderr
    (packed := tmp_path / "model.gz").write_bytes(gzip.compress(model.read_bytes(), 1))
    with pytest.raises(ValueError, match="a model that is compressed"):
        motifier.load(packed)
    motifier.export_hmms(motifier.load(model), tmp_path / "a.hmm")
    with tarfile.open(tmp_path / "profiles.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.hmm", "a.hmm")
    with pytest.raises(ValueError, match="a tar archive: unpack it"):
        motifier.import_hmms(tmp_path / "profiles.tar.gz")


def test_a_library_may_have_any_line_ends(model, families, tmp_path):
    motifier.export_hmms(motifier.load(model), plain := tmp_path / "plain.hmm")
    (mac := tmp_path / "mac.hmm").write_bytes(plain.read_bytes().replace(b"\n", b"\r"))
    assert motifier.load(mac).scan(families).equals(motifier.load(plain).scan(families))


def test_labels_that_are_spelt_alike_are_pointed_out(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text("x,class\n1,ill\n2,Ill.\n3,well\n4,well\n")
    assert "'Ill.' and 'ill' are two" in cli("train", path, "-o", tmp_path / "model").stderr


def test_standard_input_is_read_once(cli, model):
    assert "only one input" in cli("predict", model, "-", "-", status=2).stderr


def test_a_report_is_compressed_as_its_name_says(cli, model, tmp_path):
    cli("predict", model, "-", "--report", tmp_path / "page.html.gz")
    assert gzip.decompress((tmp_path / "page.html.gz").read_bytes()).startswith(b"<!doctype")


def test_training_refuses_files_of_two_alphabets(cli, families, tmp_path):
    (genes := tmp_path / "genes.fa").write_text(f">g x\n{'ACGGTCATTG' * 9}\n")
    result = cli("train", families, genes, "-o", tmp_path / "model", status=1)
    assert f"{families} holds proteins and {genes} nucleotides" in result.stderr


def test_an_expression_that_finds_no_label_is_quoted(cli, families, tmp_path):
    result = cli("train", families, "--label-regex", "GN=(.)", "-o", tmp_path / "model", status=1)
    assert "no record has a label in the headers, by GN=(.)" in result.stderr


def test_there_may_be_more_files_than_can_be_open(tmp_path):
    paths = [tmp_path / f"{number}.fa" for number in range(300)]
    for path in paths:
        path.write_text(">a\nMKV\n")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        assert len(set(read_dataset(paths, labels="filename").y)) == 300
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
