"""A real scheduler and worker processes on loopback give the same bytes as one machine."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from subprocess import PIPE

import pytest

import motifier
from motifier.base.cluster import spread
from motifier.data import shards

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")

MOTIFIER = [sys.executable, "-m", "motifier"]
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
BSC = {"gap": (0, 1), "max_length": 4, "min_density": 0.001}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, **LOOPBACK) as cluster,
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
    command = [*MOTIFIER, *arguments, "--cluster", client.scheduler.address]
    with subprocess.Popen(command, stdout=PIPE, text=True) as process:
        # The pipe holds only a few batches, so most of the work is still to come.
        early = process.stdout.read(20_000)
        os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        assert early + process.stdout.read() == cli(*arguments).stdout
    assert process.returncode == 0


@pytest.mark.parametrize("knock", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_a_worker_lost_while_the_shared_value_is_sent(client, knock, tmp_path, monkeypatch):
    monkeypatch.setattr("motifier.base.workers._SILENT_SECONDS", 2)
    client.wait_for_workers(2)

    def arrive():
        with suppress(FileExistsError):
            (tmp_path / "victim").symlink_to(str(os.getpid()))
            os.kill(os.getpid(), knock)
        return 100

    class Shared:
        def __reduce__(self):
            return arrive, ()

    try:
        with motifier.use_cluster(client):
            sums = list(spread(lambda shared, item: shared + item, Shared(), range(30)))
    finally:
        with suppress(ProcessLookupError):
            os.kill(int((tmp_path / "victim").readlink().name), signal.SIGCONT)
    assert sums == list(range(100, 130))


def left_on(client):
    """What the scheduler and the workers hold of motifier's jobs."""

    def held():
        return list(getattr(sys.modules.get("motifier.base.workers"), "_held", []))

    scheduler = client.cluster.scheduler
    names = [*scheduler.plugins, *scheduler.worker_plugins, *scheduler.handlers, *scheduler.tasks]
    names += [job for jobs in client.run(held).values() for job in jobs]
    return [name for name in names if "motifier" in name]


def test_a_killed_client_leaves_nothing_behind(client, families, bsc_file):
    command = [*MOTIFIER, "predict", bsc_file, *[families] * 150]
    with subprocess.Popen(
        [*command, "--cluster", client.scheduler.address], stdout=PIPE
    ) as process:
        process.stdout.read(20_000)
        assert left_on(client)
        process.kill()
    deadline = time.monotonic() + 20
    while left_on(client) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not left_on(client)


@pytest.mark.parametrize(
    ("package", "found"),
    [("__version__ = '0.1.0'", "motifier 0.1.0"), ("import absent", "no working motifier")],
)
def test_waiting_for_a_worker_of_another_version(families, bsc_file, tmp_path, package, found):
    (tmp_path / "motifier.py").write_text(package)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        command = [*MOTIFIER, "predict", bsc_file, families, "--cluster", address]
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as process:
            assert process.stderr.readline() == f"Waiting for workers at {address}\n"
            options = ["--no-dashboard", "--host", "127.0.0.1"]
            with subprocess.Popen([*start, *options], cwd=tmp_path) as worker:
                try:
                    [line] = process.communicate(timeout=60)[1].splitlines()
                finally:
                    worker.kill()
                    process.kill()
    assert process.returncode == 1
    assert f"has {found}" in line
    assert f"install motifier {motifier.__version__}" in line


def test_an_empty_address_is_refused(cli, families, bsc_file):
    assert "is empty" in cli("predict", bsc_file, families, "--cluster", "", status=1).stderr


def test_without_dask_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(ImportError, match=r"motifier\[cluster\]"),
        motifier.use_cluster("127.0.0.1:1"),
    ):
        pass
