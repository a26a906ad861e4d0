import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import motifier
from motifier.evaluation.folds import assign_folds, join_groups, read_groups
from motifier.evaluation.scores import forced_scores
from motifier.models.motif.model import MotifModel
from motifier.models.motif.trainer import MotifTrainer
from motifier.models.pipeline import compose

pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), min_size=1, max_size=60)


def random_sequences(count, letters="ACDEFGHIKLMNPQRSTVWY"):
    random = np.random.default_rng(0)
    return ["".join(random.choice(list(letters), 50)) for _ in range(count)]


def memoriser():
    return motifier.BSCClassifier(gap=(0, 0), max_length=12, min_density=0, min_support=0)


@pytest.mark.filterwarnings("ignore")
@given(pairs)
def test_scores_are_scikit_learns(pairs):
    truth, predicted = np.array(pairs).T
    labels = np.fromiter(((label,) for label in truth.tolist()), object)
    assert forced_scores(labels, predicted, None) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
            "mcc": metrics.matthews_corrcoef(truth, predicted),
        }
    )


@given(pairs, st.integers(2, 5))
def test_no_group_is_parted_and_no_fold_is_empty(pairs, folds):
    codes, groups = np.array(pairs).T
    if len(set(groups)) < folds:
        with pytest.raises(ValueError, match="folds must be from 2"):
            next(assign_folds(codes, groups, folds, 1, 0))
        return
    [fold_of] = assign_folds(codes, groups, folds, 1, 0)
    assert set(fold_of) == set(range(folds))
    assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))


def test_grouped_folds_are_stratified():
    codes = np.repeat([0, 1, 2], [200, 100, 20])
    [fold_of] = assign_folds(codes, np.arange(320) // 2, 5, 1, 0)
    assert [np.bincount(codes[fold_of == fold]).tolist() for fold in range(5)] == [[40, 20, 4]] * 5


def test_groupings_chain():
    groups = join_groups(5, ["a", "a", "b", None, None], ["x", "y", "y", "z", "w"])
    assert groups.tolist() == [0, 0, 0, 1, 2]


def test_the_details_are_those_of_cross_val_predict():
    X, y = load_wine(return_X_y=True)
    estimator = make_pipeline(StandardScaler(), LogisticRegression(C=0.001))
    found = motifier.evaluate(estimator, X, y, folds=4)
    folds = PredefinedSplit(found.predictions["fold"])
    probability = cross_val_predict(estimator, X, y, cv=folds, method="predict_proba")
    predicted, sure = probability.argmax(axis=1), probability.max(axis=1) >= 0.4

    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, predicted)
    assert np.allclose(found.per_class[["precision", "recall", "f1"]].T, [precision, recall, f1])
    row = found.coverage.set_index("min_confidence").loc[0.4]
    assert 0 < sure.mean() < 1
    assert row.tolist() == pytest.approx([sure.mean(), (predicted == y)[sure].mean()])


@pytest.mark.parametrize(
    ("letters", "copy"),
    [
        ("ACDEFGHIKLMNPQRSTVWY", str.lower),
        ("ACGT", lambda text: text.replace("T", "U")),
        ("ACGT", lambda text: text[::-1].translate(str.maketrans("ACGT", "TGCA"))),
    ],
)
def test_identical_sequences_share_a_fold(letters, copy):
    sequences, labels = random_sequences(40, letters), ["a", "b"] * 40
    found = motifier.evaluate(memoriser(), [*sequences, *map(copy, sequences)], labels, folds=4)
    folds = found.predictions["fold"].tolist()
    assert folds[:40] == folds[40:]


def test_copies_flatter_only_when_they_may_be_split():
    data = memoriser(), random_sequences(100) * 3, ["a", "b"] * 150
    assert motifier.evaluate(*data, folds=5)["accuracy"] < 0.65
    assert motifier.evaluate(*data, folds=5, split_identical=True)["accuracy"] > 0.85


def test_clusters_keep_relatives_from_flattering(cli, tmp_path):
    fasta, clusters = tmp_path / "a.fasta", tmp_path / "clusters.tsv"
    members = [(i, end, text) for i, text in enumerate(random_sequences(100)) for end in "AGW"]
    fasta.write_text("".join(f">s{i}{end} c{i % 2}\n{text}{end}\n" for i, end, text in members))
    clusters.write_text("".join(f"s{i}A\ts{i}{end}\n" for i, end, _ in members))
    command = "evaluate", fasta, "--model", "knn", "--min-support", 0, "--folds", 5, "--json"
    flattered = json.loads(cli(*command).stdout)
    honest = json.loads(cli(*command, "--groups", clusters).stdout)
    assert honest["accuracy"] < 0.65 < 0.85 < flattered["accuracy"]
    assert [(row["label"], row["records"]) for row in honest["per_class"]] == [
        ("c0", 150),
        ("c1", 150),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1\t1\n1\tP2\nNA\tNA\n",
        "id,group\r\n1,NA\r\nsp|P2|X,NA\r\nNA,1\r\n",
        "\ufeff1;a\nP2;a\nNA;b",
    ],
)
def test_groups_are_read_in_either_order(tmp_path, text):
    (path := tmp_path / "groups").write_bytes(text.encode())
    first, second, third, absent = read_groups(path, ["1", "sp|P2|X", "NA", "new"])
    assert first == second != third and third and absent is None


@pytest.mark.parametrize(
    ("text", "message"), [("x\ty\n", "two columns"), ("a\tx\na\ty\nb\tx\n", "several groups")]
)
def test_bad_groups(tmp_path, text, message):
    (path := tmp_path / "groups").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_groups(path, ["a", "b"])


def test_a_call_of_an_ancestor_is_precise():
    X, y = np.repeat(np.eye(2), 20, axis=0), ["A/x", "A/y"] * 10 + ["B/z"] * 20
    found = motifier.evaluate(compose("naive-bayes", hierarchy="/"), X, y, folds=5)
    assert found["accuracy"] < 0.8 and found["called"] == found["called_precision"] == 1


def test_a_test_set_that_repeats_training_is_reported(caplog):
    sequences = random_sequences(12)
    motifier.evaluate(memoriser(), sequences[:8], [0, 1] * 4, test=(sequences[6:], [0, 1] * 3))
    assert "2 of 6 test sequences" in caplog.text


@pytest.mark.parametrize(
    "model", [motifier.MotifClassifier(), motifier.BSCClassifier(gap=(0, 0), max_length=5)]
)
def test_the_calls_are_those_of_predict_and_classify(model):
    records = motifier.generate_families(families=3, sequences=60)
    queries = [*records.sequences[40:], *random_sequences(5), "", "M"]
    training, truth = (records.sequences[:40], records.labels[:40]), records.labels[:27]
    found = motifier.evaluate(model, *training, test=(queries, truth)).predictions
    calls = model.fit(*training).classify(queries)
    assert found["predicted"].tolist() == model.predict(queries).tolist()
    assert found["confidence"].tolist() == calls["confidence"].tolist()
    assert found["called"].tolist() == calls["label"].notna().tolist()
    assert 0 < found["called"].mean() < 1


def test_evaluating_a_sequence_model_does_without_scikit_learn_and_scipy(
    cli, tmp_path, monkeypatch
):
    texts = enumerate(random_sequences(8) * 2)
    (path := tmp_path / "a.fasta").write_text("".join(f">{i} c{i % 2}\n{s}\n" for i, s in texts))
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    lines = cli("evaluate", path, "--model", "bsc", "--folds", 2).stderr.splitlines()
    modules = {line.rpartition("|")[2].strip() for line in lines}
    assert "pandas" in modules
    assert not modules & {"sklearn", "scipy", "matplotlib"}


@pytest.mark.parametrize("hierarchy", [None, "/"])
def test_a_fold_is_trained_once_and_each_query_is_searched_once(hierarchy, monkeypatch):
    trained, searched = [], []
    learn, rank = MotifTrainer._learn, MotifModel._rank
    monkeypatch.setattr(MotifTrainer, "_learn", lambda *all: trained.append(1) or learn(*all))
    monkeypatch.setattr(
        MotifModel, "_rank", lambda m, b, top: searched.append(len(b)) or rank(m, b, top)
    )
    records = motifier.generate_families(families=4, sequences=80)
    labels = [f"{int(label[-1]) % 2}/{label}" for label in records.labels]
    trainer = compose("motif", holds="sequences", hierarchy=hierarchy)
    negatives = random_sequences(10)
    scores = motifier.evaluate(trainer, records.sequences, labels, negatives=negatives, folds=2)
    assert {"false_calls", "left_out_called"} < scores.keys()
    assert (len(trained), sum(searched)) == (2, 80 + 10)
