from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import motifier
from motifier.models.pipeline import as_estimator, compose
from motifier.report import pages, plots

LABELS = ["<b>x", "$a$", "β-蛋白 & \\beta_{"]


@pytest.fixture(scope="module")
def records():
    records = motifier.generate_families(families=3, sequences=90, seed=3)
    renamed = dict(zip(sorted(set(records.labels)), LABELS, strict=True))
    records.labels[:] = map(renamed.get, records.labels)
    return records


@pytest.fixture(scope="module")
def fasta(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "<b>set.fasta"
    rows = enumerate(zip(records.labels, records.sequences, strict=True))
    path.write_text("".join(f"><img{i} {label}\n{text}\n" for i, (label, text) in rows))
    return path


@pytest.fixture(scope="module")
def model_file(records, fasta):
    motifier.MotifClassifier().fit(records.sequences, records.labels).save(fasta.with_name("m"))
    return fasta.with_name("m")


@pytest.fixture
def report(cli, browse, tmp_path):
    def run(*command, **options):
        cli(*command, "--report", tmp_path / "page.html", **options)
        return browse(tmp_path / "page.html")

    return run


def test_evaluate(report, fasta):
    page = report("evaluate", fasta, "--folds", 2)
    assert len(page["plots"]) == 3
    assert set(LABELS) <= set(page["drawn"]) & set(page["cells"])


def test_tune(report, fasta):
    grid = "--grid", "gap=0:0,0:1", "--grid", "max-length=2,4"
    page = report("tune", fasta, "--model", "bsc", "--min-density", 0, "--folds", 2, *grid)
    assert len(page["plots"]) == 5
    assert {"gap", "0:1", "max_length", "Seconds to fit"} <= set(page["drawn"])


def test_compare(report):
    table = "set," + ",".join(LABELS) + "\n" + "<b>s,3,2,1\n" * 9
    page = report("compare", "--scores", "-", stdin=table.encode())
    assert {f"{label} ({rank}.00)" for rank, label in enumerate(LABELS, 1)} <= set(page["drawn"])
    assert "<b>s" in page["cells"]


def test_a_comparison_lists_its_failures(browse, records, tmp_path):
    found = motifier.compare(["motif", "oops"], {"generated": records}, folds=2)
    pages.write_comparison(tmp_path / "page.html", found)
    text = browse(tmp_path / "page.html")["text"]
    assert "there is no model 'oops'" in text and "A test needs two models" in text


def test_inspect(report, model_file):
    page = report("inspect", model_file)
    assert sorted(page["headings"]) == sorted(LABELS) and len(page["plots"]) == 3
    assert set(motifier.load(model_file).inspect()["pattern"]) <= set(page["cells"])
    chosen = report("inspect", model_file, "--class", "$a$")
    assert chosen["headings"] == ["$a$"] and "1 of 3 classes" in chosen["text"]


def test_explain(report, model_file, records):
    sequence = records.sequences[0]
    page = report("explain", model_file, "-", stdin=b"><b>\xe9\n%b\n>empty\n" % sequence.encode())
    marked = sorted(motifier.load(model_file).explain(sequence).marked)
    assert marked and "".join(page["marks"]) == "".join(sequence[at - 1] for at in marked)
    assert page["headings"][0].startswith("<b>") and "empty sequence" in page["text"]


def test_thousands_of_classes_stay_readable(browse, tmp_path):
    labels = [f"family {number}" for number in range(3000)]
    X = np.arange(3000.0)[:, None]
    swapped = X.copy()
    swapped[[7, 2900]] = X[[2900, 7]]
    found = motifier.evaluate(compose("knn", {"n_neighbors": 1}), X, labels, test=(swapped, labels))
    pages.write_evaluation(tmp_path / "page.html", found)
    page = browse(tmp_path / "page.html")
    rows = {name: box for name, box in page["ticks"] if "%" not in name}
    assert {"family 7", "family 2900", "2,975 others"} <= set(rows)
    assert all(above["bottom"] <= below["top"] for above, below in pairwise(rows.values()))
    assert min(box["height"] for box in rows.values()) >= 10
    assert "first 1000 of 3000 rows" in page["text"]


@pytest.mark.parametrize("name", ["bsc", "density", "c45", "random-forest", "gmnb"])
def test_every_kind_of_model_has_a_page(records, tmp_path, name):
    labels = [f"top/{label}" for label in records.labels]
    fitted = as_estimator(compose(name, holds="sequences", hierarchy="/")).fit(
        records.sequences, labels
    )
    pages.write_model(tmp_path / "page.html", fitted.model_)
    assert "<td" in (tmp_path / "page.html").read_text()


def test_a_box_is_drawn_where_it_lies_in_the_window(tmp_path):
    random = np.random.default_rng(0)
    windows = ["".join(random.choice(list("ACGT"), 120)) for _ in range(400)]
    for row, at in enumerate(random.integers(88, 93, 200)):
        windows[row] = windows[row][:at] + "TATAAAA" + windows[row][at + 7 :]
    model = motifier.AutoClassifier().fit(windows, ["promoter"] * 200 + ["other"] * 200).model_
    ax = plots.plot_logo(model, "promoter", Figure().add_subplot(), max_columns=120)
    assert ax.get_xlim() == (0.5, 120.5)
    points = np.concatenate([patch.get_path().vertices for patch in ax.patches])
    tall = points[points[:, 1] > 1.5, 0]
    assert (tall.min(), tall.max()) == pytest.approx((90.5, 97.5), abs=1.2)
    pages.write_model(tmp_path / "page.html", model)
    assert (tmp_path / "page.html").read_text().count("<svg") == 2  # None for the other class.


def test_bars_join_only_models_that_do_not_differ():
    scores = pd.DataFrame({"a": [4, 3] * 10, "b": [3, 4] * 10, "c": [2, 1] * 10, "d": [1, 2] * 10})
    ax = plots.plot_critical_difference(motifier.compare(scores=scores), Figure().add_subplot())
    bars = [line.get_xdata().mean() for line in ax.lines if line.get_linewidth() == 4]
    assert bars == pytest.approx([1.5, 3.5])


def test_a_logo_spells_its_family():
    families = {"x": "WHCMYKDPFG", "y": "AAEELLRRSS"}
    model = motifier.MotifClassifier().fit([*families.values()] * 30, [*families] * 30)
    ax = plots.plot_logo(model, "x", Figure().add_subplot())
    tops = [patch.get_path().vertices for patch in ax.patches]
    tallest = max(tops, key=lambda points: points[:, 1].max())
    column = round(tallest[tallest[:, 1].argmax(), 0])
    assert families["x"][column - 1] in "WC"  # The rarest letters carry the most bits.


def test_trees_are_drawn_through_their_wrappers(cli, records, model_file, tmp_path):
    estimator = as_estimator(compose("c45", holds="sequences", hierarchy="/", select="relieff:30"))
    estimator.fit(records.sequences, records.labels).save(tmp_path / "m")
    assert "<b>x" in cli("inspect", tmp_path / "m", "--format", "text").stdout
    assert cli("inspect", tmp_path / "m", "--format", "dot").stdout.startswith("digraph")
    assert "draws trees" in cli("inspect", model_file, "--format", "dot", status=1).stderr


def test_highlighting_leaves_the_carets_in_place(model_file, records):
    explanation = motifier.load(model_file).explain(records.sequences[0])
    lines = explanation.text(str.lower).splitlines()[-2:]
    residues, carets = (line[11:] for line in lines)
    assert "^" in carets and "".join(" ^"[c.islower()] for c in residues).rstrip() == carets
