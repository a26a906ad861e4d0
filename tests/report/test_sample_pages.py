import pandas as pd
import pytest

import motifier
from motifier.report import pages, tracks

LABELS = ["<b>x", "$a$", "_β-蛋白"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A model, and two samples: one of single domains, and one of a protein with three."""
    folder, records = tmp_path_factory.mktemp("samples"), motifier.generate_families(3, 120, seed=3)
    labels = [LABELS[int(label[-1]) - 1] for label in records.labels]
    motifier.MotifClassifier().fit(records.sequences, labels).save(folder / "model")
    three = [records.sequences[labels.index(label)] for label in LABELS]
    (folder / "<b>one.fa").write_text("".join(f">s\n{text}\n" for text in [*three, "MKV"]))
    (folder / "two.fa").write_text(f"><img>\n{''.join(three)}\n")
    return folder / "model", folder / "<b>one.fa", folder / "two.fa"


def test_predict(cli, browse, files, tmp_path):
    cli("predict", *files[:2], "--report", tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert {*LABELS, "<b>one", "3 of 4"} <= set(page["drawn"])
    assert page["cells"][-2:] == ["Unassigned", "1"] and len(page["plots"]) == 1


def test_scan(cli, browse, files, tmp_path):
    cli("scan", *files, "--report", tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert len(page["plots"]) == 5 and page["drawn"][-4].startswith(f"{files[2]}: <img>")
    assert set(page["drawn"][-3:]) == set(LABELS) and "first" not in page["text"].split("Counts")[0]


def test_pages_of_nothing(cli, browse, files, tmp_path):
    for command in ("predict", "scan"):
        cli(command, files[0], "-", "--report", tmp_path / "page.html")
        assert "Nothing was assigned" in browse(tmp_path / "page.html")["text"]


def test_a_chromosome_is_wrapped_and_cut_short(browse, tmp_path):
    starts = pd.Series(range(14_501, 9_000_000, 15_000))
    columns = {"label": starts % 17, "start": starts, "end": starts + 999, "strand": "-"}
    domains = pd.DataFrame({"sequence": "chr", **columns, "score": 50.0, "evalue": 1e-9})
    first, second, *_ = tracks.lines(domains, {})
    boxes = [(round(box.left), round(box.width)) for box in first.boxes + second.boxes]
    assert boxes == [(870, 30), (0, 30), (870, 30)] and second.start == 15_001
    pages.write_domains(tmp_path / "page.html", domains)
    page = browse(tmp_path / "page.html")
    assert "first 400 lines" in page["text"] and "5 more" in page["drawn"]


def test_a_legend_says_each_name_once_and_ends_a_lineage_with_its_taxon(browse, tmp_path):
    lineage = "Bacteria;Bacteroidetes;Bacteroidia;Bacteroidales;Bacteroidaceae;Bacteroides"
    counts = pd.DataFrame({"gut": [3, 2, 1]}, [lineage, "TIGR1", "PF1"])
    pages.write_composition(tmp_path / "page.html", counts, names={"TIGR1": "TIGR1", "PF1": "ABC"})
    assert {"…Bacteroides", "TIGR1", "PF1 ABC"} <= set(browse(tmp_path / "page.html")["drawn"])


def test_domains_are_not_added_to_the_sequences_without_one(cli, browse, files, tmp_path):
    cli("scan", *files[:2], "--report", tmp_path / "page.html")
    page = browse(tmp_path / "page.html")
    assert "3" in page["drawn"] and "3 of 4" not in page["drawn"]
    assert "sequences without one" in page["text"]
