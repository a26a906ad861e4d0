import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare
from sklearn.datasets import load_iris, load_wine

import motifier
from motifier.evaluation.significance import shaffer_divisors
from motifier.io.tables.scores import read_scores
from motifier.models.pipeline import as_estimator, compose

# The hF columns of Table II in Silla and Freitas (2009).
TABLE_II = """\
Databases,LMNBwU,GMNB,GMNBwU
GPCR-Interpro,67.90,77.01,78.27
GPCR-Pfam,61.32,64.40,63.53
GPCR-Prints,66.99,75.38,76.51
GPCR-Prosite,58.11,61.14,59.89
EC-Interpro,76.64,90.53,92.65
EC-Pfam,76.47,88.72,92.13
EC-Prints,79.79,87.98,89.92
EC-Prosite,83.20,90.70,92.01
"""
SETS = {"iris": load_iris(return_X_y=True), "wine": load_wine(return_X_y=True)}


def test_table_ii_gives_table_iii(cli):
    pairs = json.loads(cli("compare", "--scores", "-", "--json", stdin=TABLE_II.encode()).stdout)
    assert [
        (pair["better"], pair["worse"], f"{pair['p']:.3g}", round(pair["critical"], 4))
        for pair in pairs["pairs"]
    ] == [
        ("GMNBwU", "LMNBwU", "0.000465", 0.0167),
        ("GMNB", "LMNBwU", "0.0124", 0.05),
        ("GMNBwU", "GMNB", "0.317", 0.05),
    ]
    assert [pair["significant"] for pair in pairs["pairs"]] == [True, True, False]


@pytest.mark.parametrize(
    "text",
    [
        TABLE_II.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "\ufeffTable II\n\n" + TABLE_II.replace(",", "\t"),
        "".join(line.partition(",")[2] for line in TABLE_II.splitlines(keepends=True)),
    ],
)
def test_scores_as_people_save_them(tmp_path, text):
    (path := tmp_path / "scores").write_bytes(text.encode())
    clean = pd.read_csv(io.StringIO(TABLE_II), index_col=0)
    assert read_scores(path).to_dict("list") == clean.to_dict("list")


def test_a_cell_that_is_no_score_is_named(tmp_path):
    (path := tmp_path / "scores").write_text(TABLE_II.replace("64.40", "64.4 ± 2"))
    with pytest.raises(ValueError, match=r"line 3: '64\.4 ± 2' is not a score"):
        read_scores(path)


@pytest.mark.parametrize("seed", range(5))
def test_friedman_with_ties_is_scipys(seed):
    scores = np.random.default_rng(seed).integers(0, 4, (9, 3 + seed))
    test = motifier.compare(scores=pd.DataFrame(scores)).test
    assert (test.statistic, test.p) == pytest.approx(tuple(friedmanchisquare(*scores.T)))


@pytest.mark.parametrize("models", range(2, 7))
def test_shaffer_against_every_way_for_models_to_be_equal(models):
    ways = np.array(list(product(range(models), repeat=models)))
    equal = set(((ways[:, :, None] == ways[:, None]).sum(axis=(1, 2)) - models) // 2)
    lefts = range(models * (models - 1) // 2, 0, -1)
    assert shaffer_divisors(models) == [max(n for n in equal if n <= left) for left in lefts]


def test_errors_rank_the_other_way():
    scores = pd.DataFrame({"a": [1, 1, np.nan], "b": [2, 2, 0]})
    found = motifier.compare(scores=scores, lower_is_better=True)
    assert found.mean_ranks.to_dict() == {"a": 1, "b": 2}
    assert found.notes == ["Left out of the ranks, for a missing score: 2"]


def test_models_share_folds_and_a_failure_stops_nothing():
    found = motifier.compare(["c45", "bsc", "svm"], SETS, folds=3, seed=5)
    for name, model in product(SETS, ["c45", "svm"]):
        alone = motifier.evaluate(compose(model), *SETS[name], folds=3, seed=5)
        assert found.scores.loc[name, model] == alone["accuracy"]
    assert found.runs["error"].dropna().str.contains("takes sequences").tolist() == [True, True]
    assert list(found.ranks) == ["c45", "svm"] and found.test is not None


def test_the_command_takes_a_models_options(cli, tmp_path):
    for name, (X, y) in SETS.items():
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    models = "--model", "cart,knn", "--model", "cart max-depth=1"
    result = cli("compare", *sorted(tmp_path.iterdir()), *models, "--folds", 3)
    runs, ranks, *_ = (pd.read_table(io.StringIO(part)) for part in result.stdout.split("\n\n"))
    assert runs["dataset"].tolist() == ["iris"] * 3 + ["wine"] * 3
    assert ranks.iloc[-1].tolist() == ["cart max-depth=1", 3]


@pytest.mark.parametrize("name", ["svm", "mlp", "knn"])
def test_baselines_scale_impute_and_encode(name):
    X, y = SETS["wine"]
    table = pd.DataFrame(X * 10.0 ** np.arange(13)).add_prefix("x")
    table.iloc[::9, 0] = np.nan
    table = table.assign(empty=np.nan, colour=np.resize(["red", None, "white"], len(y)))
    results = []
    for count in (1, 2):
        with motifier.threads(count):
            results.append(motifier.evaluate(compose(name), table, y, folds=3))
    assert results[0]["accuracy"] > 0.92
    pd.testing.assert_frame_equal(results[0].predictions, results[1].predictions)


@pytest.mark.parametrize("name", ["svm", "mlp", "knn"])
def test_baselines_read_sequences_but_do_not_save(name, tmp_path):
    records = motifier.generate_families(families=3, sequences=90)
    estimator = as_estimator(compose(name, {"n_patterns": 300}, holds="sequences"))
    assert motifier.evaluate(estimator, records.sequences, records.labels, folds=2)["mcc"] > 0.7
    with pytest.raises(ValueError, match="neither explains nor saves"):
        as_estimator(compose(name)).fit(*SETS["iris"]).save(tmp_path / "m")


@pytest.mark.parametrize("command", ["train", "tune"])
def test_commands_refuse_to_save_a_baseline(cli, tmp_path, command):
    result = cli(command, "-", "--model", "svm", "-o", tmp_path / "m", status=2)
    assert "svm is a scikit-learn baseline" in result.stderr


def test_summary_rows_are_no_data_sets(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("set,a,b\nheart,1,2\nsonar,3,5\nMean,2,3.5\nAvg. rank,2,1\n")
    assert read_scores(path).index.tolist() == ["heart", "sonar"]
