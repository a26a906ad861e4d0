"""What commands import to read a file, and how they end while a thread is reading ahead."""

import signal
import subprocess
import sys

import pytest

import motifier

CSV = "id,size,colour,class\na,1,red,x\nb,5,blue,y\nc,2,red,x\nd,6,blue,y\n"
ARFF = (
    "@relation r\n@attribute size real\n@attribute colour {red,blue}\n@attribute class {x,y}\n"
    "@data\n1,red,x\n5,blue,y\n2,red,x\n6,blue,y\n"
)
# Several batches.
FASTA = (b">a\n" + b"MKVW" * 100 + b"\n") * 8000


def python(*arguments):
    return [sys.executable, *map(str, arguments)]


@pytest.mark.parametrize("content", [CSV, ARFF], ids=["csv", "arff"])
def test_tables_are_read_without_pandas(tmp_path, content):
    (table := tmp_path / "table").write_text(content)
    model = tmp_path / "model"
    for arguments in (
        ["train", table, table, "-o", model, "--model", "naive-bayes"],
        ["predict", model, table],
    ):
        command = python("-X", "importtime", "-m", "motifier", *arguments)
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert "numpy" in modules and "pandas" not in modules
    assert [row.split("\t")[1] for row in result.stdout.splitlines()] == ["label", *"xyxy"]


def test_several_tables_train_as_their_rows_together(cli, tmp_path):
    files = {
        "first": CSV,
        "second": "class;colour;size\nz;green;9\n",
        "whole": CSV + "e,9,green,z\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    first, second, whole = (tmp_path / name for name in files)
    cli("train", first, second, "-o", tmp_path / "a", "--model", "naive-bayes")
    cli("train", whole, "-o", tmp_path / "b", "--model", "naive-bayes")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("ahead") / "model"
    motifier.BSCClassifier().fit(["MKVWMKVW", "GHEEGHEE"] * 3, ["x", "y"] * 3).save(path)
    return path


def test_a_late_fault_is_reported_after_the_rows_before_it(cli, model):
    result = cli("predict", model, "-", "--threads", 2, stdin=FASTA + b"%\n", status=1)
    assert "standard input, line 16001: '%'" in result.stderr
    assert result.stdout.count("\n") > 7000


@pytest.mark.parametrize("ending", ["Ctrl-C", "closed pipe"])
def test_a_command_ends_while_its_input_is_silent(model, ending):
    command = python("-m", "motifier", "predict", model, "-", "--threads", 2)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        try:
            if ending == "closed pipe":
                process.stdout.close()
            process.stdin.write(FASTA[: 3 << 19])
            process.stdin.flush()
            if ending == "Ctrl-C":
                process.stdout.readline()
                process.send_signal(signal.SIGINT)
                process.stdout.read()
            assert process.wait(timeout=30) == (1 if ending == "Ctrl-C" else 128 + signal.SIGPIPE)
            assert process.stderr.read().strip() in (b"", b"Aborted!")
        finally:
            process.kill()
