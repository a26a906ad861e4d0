"""Input past a stated limit is refused before it takes much memory.

The limits on residues would take gigabytes to reach from here, and are tested in Rust.
"""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import numpy as np
import motifier
from motifier.data import batch
from motifier.models.motif import index, profiles

def index_profiles(count):
    one = profiles.Profiles.train(batch.pack(["MK"], None), np.zeros(1, np.uint32))
    arrays = {name: np.tile(array, count) for name, array in one._arrays().items()}
    index.PatternIndex.of_library(profiles.Profiles("protein", **arrays))

for attempt in sys.argv[1:]:
    try:
        eval(attempt)
        print("accepted", flush=True)
    except ValueError as error:
        print(error, flush=True)
"""
REFUSALS = {
    "motifier.HierarchicalNB(hierarchy='/').fit([[0], [1]], ['a/' * 101 + 'a', 'b'])": "100",
    "motifier.NaiveBayes().fit(np.arange(20000).astype(str)[:, None], np.arange(20000))": "counts",
    "motifier.mine(motifier.generate_families(2, 20).sequences, gap=(0, 30), max_length=30,"
    " min_support=0.01)": "max_patterns",
    "motifier.occurrences('AAAA', 'A' * 500, gap=(0, 50))": "instances",
    "motifier.mine(['ACGT'], n_jobs=1025)": "1024",
    "index_profiles(530_000)": "too many to index",
    "motifier.RandomForestClassifier(10**9).fit([[0], [1]], [0, 1])": "n_estimators",
}


@pytest.fixture(scope="module")
def messages():
    """One process tries them all, since starting it takes longer than they do."""
    threads = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"], "1")
    command = [sys.executable, "-c", CAPPED, *REFUSALS]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=60, env=os.environ | threads
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return dict(zip(REFUSALS, result.stdout.splitlines(), strict=True))


@pytest.mark.parametrize("attempt", REFUSALS, ids=REFUSALS.values())
def test_the_refusal_names_the_limit(messages, attempt):
    assert REFUSALS[attempt] in messages[attempt]
