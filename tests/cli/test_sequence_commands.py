import csv
import io
import json

import pytest

import motifier


def table(result):
    lines = (line for line in io.StringIO(result.stdout) if not line.startswith("#"))
    return list(csv.DictReader(lines, delimiter="\t"))


def test_predict_agrees_with_python(cli, families, bsc_file):
    records = motifier.read_sequences(families)
    rows = table(cli("predict", bsc_file, families))
    assert list(rows[0])[:3] == ["id", "label", "confidence"]
    assert [row["id"] for row in rows] == records.ids
    model = motifier.BSCClassifier().fit(records.sequences, records.labels)
    assert [row["label"] for row in rows] == model.predict(records.sequences).tolist()


def test_every_record_has_a_row_and_its_id_verbatim(cli, bsc_file):
    rows = table(cli("predict", bsc_file, "-", stdin=b">e\n>a\xe9|1 x\nM\n>e\n"))
    assert [row["id"] for row in rows] == ["e", "a\udce9|1", "e"]
    assert [row["label"] for row in rows] == ["", "", ""]
    assert [row["note"] for row in rows[:2]] == ["empty sequence", "too short for any pattern"]


def test_an_empty_file(cli, bsc_file, tmp_path):
    assert cli("predict", bsc_file, "-").stdout == "id\tlabel\tconfidence\tscore\tnote\n"
    assert (
        "no sequences" in cli("train", "-", "-o", tmp_path / "m", "--model", "bsc", status=1).stderr
    )


def test_dna_given_to_a_protein_model(cli, bsc_file):
    result = cli("predict", bsc_file, "-", stdin=b">a\n" + b"ACGTTGCA" * 30, status=1)
    assert "look like nucleotide sequences" in result.stderr


def test_explained_positions_spell_the_rules_that_inspect_lists(cli, families, bsc_file):
    records = motifier.read_sequences(families)
    sequences = dict(zip(records.ids, records.sequences, strict=True))
    rules = {(row["pattern"], row["label"]) for row in table(cli("inspect", bsc_file))}
    rows = [
        row
        for row in table(cli("explain", bsc_file, families, "--format", "tsv"))
        if row["pattern"]
    ]
    assert len(rows) > 250
    for row in rows:
        assert (row["pattern"], row["supports"]) in rules
        spelt = [sequences[row["id"]][int(p) - 1] for p in row["positions"].split(",")]
        assert spelt == list(filter(str.isupper, row["pattern"]))


def test_mine_lists_occurrences(cli):
    options = "--gap", "0:1", "--max-length", 2, "--min-density", 0.6, "--occurrences"
    rows = table(cli("mine", "-", *options, stdin=b">s1 x\nMKK\n>s2 x\nWGH\n"))
    found = [(row["pattern"], row["id"], row["positions"]) for row in rows]
    pair = "M-x(0,1)-K"
    assert found == [("K", "s1", "2"), ("K", "s1", "3"), (pair, "s1", "1,2"), (pair, "s1", "1,3")]


def test_evaluate_mines_inside_each_fold(cli, families):
    def accuracy(*options):
        settings = "--model", "bsc", "--gap", "0:0", "--max-length", 5, "--min-density", 0
        result = cli("evaluate", families, *settings, "--json", "--folds", 3, *options)
        return json.loads(result.stdout)["accuracy"]

    assert accuracy() > 0.8
    by_last_digit = "--label-regex", r"(\d) ", "--min-support", 0
    assert accuracy(*by_last_digit) < 0.2
    assert accuracy(*by_last_digit, "--test", families) > 0.95


def test_class_names_come_from_stockholm(cli, tmp_path):
    alignment = "# STOCKHOLM 1.0\n#=GF ID {}\n#=GF AC {}\na {}\n//\n"
    seed = alignment.format("Trp", "PF00001.1", "MWWWK") + alignment.format(
        "His", "PF00002.3", "MHHHK"
    )
    cli("train", "-", "-o", tmp_path / "m", "--model", "bsc", stdin=seed.encode())
    [row] = table(cli("predict", tmp_path / "m", "-", stdin=b">q\nMHHHK"))
    assert (row["label"], row["name"]) == ("PF00002", "His")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--gap", "x"], 2, "MIN:MAX"),
        (["--min-support", 7], 1, "min_support"),
        (["--oops"], 2, "oops"),
    ],
)
def test_bad_options(cli, families, tmp_path, options, status, message):
    result = cli("train", families, "-o", tmp_path / "m", "--model", "bsc", *options, status=status)
    assert message in result.stderr


def test_the_demo_says_that_its_data_is_generated(cli):
    assert "Generated" in cli("demo").stdout
