"""Training keeps within the memory that the process may use."""

import os
import subprocess
import sys

import pytest

import motifier
from motifier.base import memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these limits")

MIB = 2**20


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/job/step", {"job/memory.max": 64 * MIB, "job/step/memory.max": "max"}),
        ("0::/", {"memory.max": 64 * MIB}),
        ("5:cpu:/a\n4:memory:/docker/b", {"memory/memory.limit_in_bytes": 64 * MIB}),
    ],
)
def test_the_limit_of_a_group_above_the_process_counts(groups, files, tmp_path, monkeypatch):
    for name, text in {"cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "_PROCESS", tmp_path)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.free_bytes() == 64 * MIB
    sequences = motifier.generate_families(2, 20).sequences
    with pytest.raises(ValueError, match="No more fit in this process's memory"):
        motifier.mine(sequences, gap=(0, 30), max_length=30)


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_what_a_ulimit_leaves_can_be_allocated(limit):
    script = (
        f"import resource, numpy; resource.setrlimit(resource.{limit}, (2**30, 2**30))\n"
        "from motifier.base.memory import free_bytes\n"
        "print(len(room := numpy.empty(int(free_bytes()), 'u1'))); import scipy.optimize"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=60)
    assert 400 * MIB < int(output) < 1024 * MIB
