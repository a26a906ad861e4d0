import pandas as pd
import pytest

import motifier

TRAINING = "sex,unit,x,class\n" + "F,mM,1,a/p\nM,mm,2,b/q\n" * 15
QUERIES = "sex,unit,x\nM,mm,2\nm,mm,2\nMale,mm,2\nNA,,2\nM,MM,2\n"
NOTES = ["", "", "sex 'Male' was not seen in training", "", "unit 'MM' was not seen in training"]


@pytest.mark.parametrize(
    "options", [[], ["--model", "naive-bayes", "--hierarchy", "/", "--select", "relieff:2"]]
)
def test_the_command_names_an_unseen_category(cli, tmp_path, options):
    (tmp_path / "training").write_text(TRAINING)
    (tmp_path / "queries").write_text(QUERIES)
    cli("train", tmp_path / "training", "-o", tmp_path / "model", *options)
    result = cli("predict", tmp_path / "model", tmp_path / "queries", "--min-confidence", 0)
    rows = [line.split("\t") for line in result.stdout.splitlines()[1:]]
    assert [row[-1] for row in rows] == NOTES
    assert rows[0][1:] == rows[1][1:]


@pytest.mark.parametrize("dtype", [object, "category"])
def test_classify_adds_it_to_the_reason_for_no_call(dtype):
    model = motifier.NaiveBayes().fit(pd.DataFrame({"sex": ["F", "M"] * 9}), ["a", "b"] * 9)
    queries = pd.DataFrame({"sex": ["m ", "Male", None, ""]}, dtype=dtype)
    calls = model.classify(queries, min_confidence=0.9)
    unsure = "confidence below 0.9"
    assert calls.label[0] == "b"
    assert list(calls.note[1:]) == [f"{unsure}; {NOTES[2]}", unsure, unsure]
