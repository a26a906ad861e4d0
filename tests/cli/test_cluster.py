"""A real scheduler and worker processes on loopback give the same bytes as one machine."""

import json
import os
import signal
import subprocess
import sys

import pytest

import motifier
from motifier.base.cluster import spread
from motifier.data import shards

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")

BSC = {"gap": (0, 1), "max_length": 4, "min_density": 0.001}


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("model", [motifier.MotifClassifier(), motifier.BSCClassifier(**BSC)])
def test_python_in_many_shards(client, model, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_RESIDUES", 15_000)
    records = motifier.generate_families(families=12, sequences=500)

    def results():
        model.fit(records.sequences, records.labels).save(tmp_path / "model")
        tables = [model.classify(records.sequences, top=2)]
        tables += [model.scan(records.sequences)] if hasattr(model, "scan") else []
        return (tmp_path / "model").read_bytes(), [table.to_csv() for table in tables]

    with motifier.use_cluster(client), distributed.get_task_stream(client) as stream:
        remote = results()
    assert len(stream.data) > 8
    assert remote == results()


def test_max_patterns_counts_over_all_shards(client, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_RESIDUES", 5_000)
    records = motifier.generate_families(families=12, sequences=200)
    data = records.sequences, records.labels, (0, 0), 2
    found = len(motifier.mine(*data))
    with motifier.use_cluster(client):
        assert len(motifier.mine(*data, max_patterns=found)) == found
        with pytest.raises(ValueError, match="max_patterns"):
            motifier.mine(*data, max_patterns=found - 1)


def test_the_commands(cli, client, families, tmp_path):
    def outputs(*cluster):
        model = tmp_path / "model"
        cli("train", families, "-o", model, *cluster)
        return model.read_bytes(), [
            cli("predict", model, families, families, *cluster).stdout,
            cli("scan", model, families, *cluster).stdout,
            cli("evaluate", families, "--folds", 2, *cluster).stdout,
        ]

    assert outputs("--cluster", client.scheduler.address) == outputs()


def test_compare_runs_its_folds_on_the_workers(cli, client, families):
    def tables(*cluster):
        models = "--model", "bsc gap=0:0 max-length=3 min-density=0", "--model", "c45,knn"
        found = json.loads(
            cli("compare", families, *models, "--folds", 3, "--json", *cluster).stdout
        )
        for row in found["scores"]:
            assert row.pop("fit_seconds") and row.pop("predict_seconds") and not row["error"]
        return found

    with distributed.get_task_stream(client) as stream:
        remote = tables("--cluster", client.scheduler.address)
    assert len(stream.data) == 9
    assert remote == tables()


def test_the_shared_value_is_loaded_once_per_worker(client):
    with motifier.use_cluster(client):
        copies = set(spread(lambda shared, _: (os.getpid(), id(shared)), [0] * 1000, range(40)))
    assert len(copies) == len({process for process, _ in copies})


def test_a_worker_killed_midway(cli, client, families, bsc_file):
    arguments = "predict", bsc_file, *[families] * 150
    command = [sys.executable, "-m", "motifier", *arguments, "--cluster", client.scheduler.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        # The pipe holds only a few batches, so most of the work is still to come.
        early = process.stdout.read(20_000)
        os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        assert early + process.stdout.read() == cli(*arguments).stdout
    assert process.returncode == 0


def test_without_dask_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(ImportError, match=r"motifier\[cluster\]"),
        motifier.use_cluster("127.0.0.1:1"),
    ):
        pass
