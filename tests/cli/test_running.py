import multiprocessing
import resource
import signal
import subprocess
import sys
import time

import pytest

import motifier

MOTIFIER = [sys.executable, "-m", "motifier"]


@pytest.mark.parametrize("model", ["bsc", "auto", "density"])
def test_one_thread_or_many_give_the_same_bytes(cli, families, tmp_path, model):
    outputs = set()
    for threads in (1, 5):
        path = tmp_path / f"{threads}.motifier"
        cli("train", families, "-o", path, "--model", model, "--threads", threads)
        outputs.add(
            (path.read_bytes(), cli("predict", path, families, "--threads", threads).stdout)
        )
    assert len(outputs) == 1


def count_patterns():
    return len(motifier.mine(["MKVW", "MKVH"]))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_compute_after_its_parent():
    expected = count_patterns()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_patterns).get(timeout=60) == expected


def test_ctrl_c_stops_an_endless_search():
    endless = "motifier.mine(['ACGT' * 999], None, (0, 9), 200, 1, 1e-30, max_patterns=10**15)"
    script = f"import motifier, pandas; motifier.mine; print(flush=True); {endless}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


def test_a_full_disk_leaves_the_previous_model_whole(families, bsc_file, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(bsc_file.read_bytes())
    result = subprocess.run(
        [*MOTIFIER, "train", families, "-o", path, "--model", "bsc", "--quiet"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.startswith("Error: cannot write")
    assert path.read_bytes() == bsc_file.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_a_closed_pipe_is_silent(families, bsc_file):
    command = [*MOTIFIER, "predict", bsc_file, *[families] * 50]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"id\t")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 128 + signal.SIGPIPE


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *MOTIFIER[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in lines.splitlines()}


def test_help_and_predict_import_only_what_they_need(families, bsc_file):
    assert "numpy" not in imported("--help") | imported("train", "--help")
    modules = imported("predict", bsc_file, families)
    assert "numpy" in modules
    assert not modules & {"sklearn", "pandas", "scipy", "dask"}


@pytest.mark.parametrize(
    "options",
    [[], ["--model", "density"], ["--model", "c45", "--select", "relieff:20", "--hierarchy", "/"]],
)
def test_training_does_without_scikit_learn(families, tmp_path, options):
    modules = imported("train", families, "-o", tmp_path / "m", *options)
    assert "motifier.base.trainer" in modules
    assert not modules & {"sklearn", "pandas"}


def test_tuning_does_without_scikit_learn(families, tmp_path):
    options = ["--model", "c45", "--n-patterns", "50", "--hierarchy", "/", "--folds", "2"]
    grid = ["--grid", "max-depth=1,2,3", "--candidates", "2", "--inner-folds", "2"]
    assert "sklearn" not in imported("tune", families, "-o", tmp_path / "m", *options, *grid)


def test_no_output_replaces_an_input_or_another_output(cli, families, bsc_file, tmp_path):
    (copy := tmp_path / "copy.fasta").write_bytes(families.read_bytes())
    for arguments in [
        ("train", copy, "-o", copy),
        ("train", families, "--labels", copy, "-o", copy),
        ("predict", bsc_file, copy, "-o", tmp_path / ".." / tmp_path.name / copy.name),
        ("evaluate", families, "-o", tmp_path / "new", "--report", tmp_path / "new"),
    ]:
        assert "is named twice" in cli(*arguments, status=2).stderr
    assert copy.read_bytes() == families.read_bytes()
    assert "standard output" in cli("train", copy, "-o", "-", status=2).stderr


def start_writing(command, folder):
    """A process that has opened its output in a folder, and waits for its standard input."""
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    while not any(folder.iterdir()) and process.poll() is None:
        time.sleep(0.02)
    return process


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("from_python", [False, True])
def test_a_signal_to_end_leaves_no_partial_output(bsc_file, tmp_path, number, from_python):
    script = "import sys, motifier.base.atomic as a\nwith a.replacing(sys.argv[1]): input()"
    command = (
        [sys.executable, "-c", script]
        if from_python
        else [*MOTIFIER, "predict", bsc_file, "-", "-o"]
    )
    with start_writing([*command, tmp_path / "calls.tsv.gz"], tmp_path) as process:
        process.send_signal(number)
        assert process.wait(timeout=20) == -number
        assert b"Traceback" not in process.stderr.read()
    assert not list(tmp_path.iterdir())


def test_under_nohup_a_hangup_is_ignored(families, bsc_file, tmp_path):
    command = ["nohup", *MOTIFIER, "predict", bsc_file, "-", "-o", tmp_path / "calls.tsv"]
    with start_writing(command, tmp_path) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(families.read_bytes(), timeout=20)
    assert len((tmp_path / "calls.tsv").read_text().splitlines()) == 301
