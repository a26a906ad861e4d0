"""The default sequence model under a tree of classes."""

import io
from pathlib import Path

import pandas as pd
import pytest

import motifier

SAVED = Path(__file__).parents[2] / "saved"
PARENTS = {"family1": "A", "family2": "A", "family3": "B", "family4": ""}


@pytest.mark.parametrize("option", ["--hierarchy", "--parents"])
def test_train_predict_and_scan(cli, tmp_path, option):
    records = motifier.generate_families(families=4, sequences=80)
    labels, structure = list(records.labels), tmp_path / "parents.csv"
    structure.write_text("".join(f"{child},{parent}\n" for child, parent in PARENTS.items()))
    if option == "--hierarchy":
        labels, structure = [f"{PARENTS[label]}/{label}".strip("/") for label in labels], "/"
    rows = zip(records.ids, labels, records.sequences, strict=True)
    fasta, model = "".join(">{} {}\n{}\n".format(*row) for row in rows), tmp_path / "model"
    cli("train", "-", option, structure, "--alphabet", "protein", "-o", model, stdin=fasta.encode())

    def table(command, text):
        return pd.read_csv(
            io.StringIO(cli(command, model, "-", stdin=text.encode()).stdout), sep="\t"
        )

    calls = table("predict", fasta)
    assert calls.best_class.tolist() == labels
    assert calls.confidence_level_2.isna().tolist() == [label == "family4" for label in labels]

    other = next(index for index, label in enumerate(labels) if label != labels[0])
    domains = table("scan", f">fused\n{records.sequences[0]}{records.sequences[other]}\n")
    assert domains.label.tolist() == [labels[0], labels[other]]
    assert abs(domains.end[0] - len(records.sequences[0])) <= 10


def test_a_saved_calibrated_model_names_the_same_classes():
    model = motifier.load(SAVED / "calibrated.motifier")
    expected = pd.read_csv(SAVED / "calibrated.calls.tsv", sep="\t")
    calls = model.classify(expected.sequence, min_confidence=0)
    assert model.calibration is not None
    assert calls.label.tolist() == expected.label.tolist()
