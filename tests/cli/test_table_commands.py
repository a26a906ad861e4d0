import csv
import io
import json

import numpy as np
import pytest

import motifier
from motifier.evaluation.validation import evaluate
from motifier.models.pipeline import as_estimator, compose

MOTIFS = {"A/x": "WCHWMC", "A/y": "YFYPPH", "B/z": "MMHCCW"}


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout), delimiter="\t"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Generated files. In the table, nothing tells A/x from A/y."""
    folder, random = tmp_path_factory.mktemp("tables"), np.random.default_rng(0)
    labels = list(MOTIFS) * 12
    lines = [f"r{i},{label[0].lower()},{i // 3},{label}\n" for i, label in enumerate(labels)]
    (folder / "table.csv").write_text("id,kind,size,class\n" + "".join(lines))
    flanks = ["".join(random.choice(list("ADEGKLRS"), 12)) for _ in labels]
    records = [f">s{i} {label}\n{flanks[i]}{MOTIFS[label]}\n" for i, label in enumerate(labels)]
    (folder / "train.fasta").write_text("".join(records))
    return folder


def test_a_flat_model_stops_where_it_is_unsure(cli, folder, tmp_path):
    model = tmp_path / "m"
    cli("train", folder / "table.csv", "-o", model, "--model", "naive-bayes", "--hierarchy", "/")
    queries = b"size;name;kind\n3,5;q;a\n1;r;b\n"
    assert [row["label"] for row in rows(cli("predict", model, "-", stdin=queries))] == ["A", "B/z"]
    assert "kind = b" in cli("explain", model, "-", stdin=queries).stdout
    assert "B/z\t12\tkind = b" in cli("inspect", model).stdout
    assert cli("predict", model, "-").stdout.count("\n") == 1
    assert "column 'kind'" in cli("predict", model, "-", stdin=b"size,z\n1,2\n", status=1).stderr


def test_genes_in_rows_are_selected_and_classified(cli, tmp_path):
    genes, labels, model = tmp_path / "genes.tsv", tmp_path / "labels.tsv", tmp_path / "m"
    genes.write_text("gene\ts1\ts2\ts3\ts4\nflat\t5\t4\t5\t4\nMYC\t1.5\t2\t8\t9\n")
    labels.write_text("s1\tALL\ns2\tALL\ns3\tAML\ns4\tAML\n")
    options = "--transpose", "--labels", labels, "--select", "relieff:1", "--model", "naive-bayes"
    cli("train", genes, "-o", model, *options)
    calls = rows(cli("predict", model, "-", "--transpose", stdin=b"gene,new,old\nMYC,8.5,1\n"))
    assert [(row["id"], row["label"]) for row in calls] == [("new", "AML"), ("old", "ALL")]


def test_evaluate_gives_hierarchical_figures(cli, folder, tmp_path):
    table = folder / "table.csv"
    scores = json.loads(cli("evaluate", table, "--model", "gmnb", "--test", table, "--json").stdout)
    assert scores["hierarchical_precision"] == scores["accuracy_level_1"] == 1
    assert scores["hierarchical_recall"] == pytest.approx(2 / 3)

    (parents := tmp_path / "parents.tsv").write_text("A/x\tclan\nA/y\tclan\nB/z\t\n")
    scores = json.loads(cli("evaluate", table, "--parents", parents, "--json").stdout)
    assert scores["accuracy_level_1"] == 1 > scores["accuracy_level_2"]


def test_a_table_model_trains_straight_from_fasta(cli, folder, tmp_path):
    model = tmp_path / "m"
    cli("train", folder / "train.fasta", "-o", model, "--model", "gmnb-useful", "--max-length", 3)
    calls = rows(cli("predict", model, "-", stdin=b">q\nLLYFYPPH\n>none\nQQQQQQ\n"))
    assert [row["label"] for row in calls] == ["A/y", ""]
    assert motifier.load(model).explain("LLYFYPPH").marked <= set(range(3, 9))
    assert motifier.load(model).explain("LLYFYPPH").marked


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--model", "bsc"], 1, "takes sequences, not a table"),
        (["--model", "gmnb", "--gap", "1"], 2, "no option --gap for this input"),
        (["--select", "best"], 1, "relieff:N"),
        (["--min-class-size", "5"], 1, "needs a hierarchy"),
    ],
)
def test_options_that_do_not_fit(cli, folder, tmp_path, options, status, message):
    result = cli("train", folder / "table.csv", "-o", tmp_path / "m", *options, status=status)
    assert message in result.stderr


def test_a_record_with_two_labels_stays_in_one_fold_and_either_counts():
    X, y = np.tile(np.eye(2), (5, 1)), ["1.1.1.1; 2.7.1.2", "3.1.1.1"] * 5
    assert evaluate(compose("naive-bayes"), X, y, folds=5)["accuracy"] == 1


@pytest.mark.parametrize("name", ["random-forest", "c45", "rotation-forest", "top-down-nb"])
def test_every_part_composes_on_sequences(folder, tmp_path, name):
    records = motifier.read_sequences(folder / "train.fasta")
    estimator = as_estimator(compose(name, holds="sequences", hierarchy="/", select="relieff:20"))
    estimator.fit(records.sequences, records.labels).save(tmp_path / "m")
    model = motifier.load(tmp_path / "m")
    assert model.predict(records.sequences).tolist() == records.labels
    assert model.explain(records.sequences[0]).label == "A/x"
