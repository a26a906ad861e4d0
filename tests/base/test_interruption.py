"""Ctrl-C stops work that would otherwise go on for minutes."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")

# The delay is in processor time, of which a busy machine gives no more.
INTERRUPTING = """
import os, signal, sys, threading, time
import numpy as np
import motifier.estimators.baselines, motifier.base.runtime
from motifier import BSCClassifier, CBAClassifier, SCISClassifier, compare, mine, tune

random = np.random.default_rng(0)
dna = ["".join(random.choice(list("ACGT"), 3000)) for _ in range(12)], ["a", "b"] * 6
table = random.integers(0, 2, (20_000, 200)), random.integers(0, 2, 20_000)
endless = {"max_length": 200, "min_support": 1, "max_patterns": 10**15}
bsc = BSCClassifier(gap=(0, 30), min_density=1e-30, **endless)

def interrupt():
    global sent
    time.sleep(0.5)
    sent = time.process_time()
    os.kill(os.getpid(), signal.SIGINT)

for attempt in sys.argv[1:]:
    try:
        work = eval(f"lambda: {attempt}")
        threading.Thread(target=interrupt).start()
        with motifier.base.runtime.threads(1):
            work()
        sys.exit(f"{attempt} was not interrupted")
    except KeyboardInterrupt:
        print(time.process_time() - sent, flush=True)
os._exit(0)  # As the commands do, since the SVM is still at work.
"""
ATTEMPTS = {
    "mine": "mine(*dna, (0, 30), min_density=1e-30, **endless)",
    "bsc": "bsc.fit(*dna)",
    "scis": "SCISClassifier(**endless).fit(*dna)",
    "cba": "CBAClassifier(0, 1, max_conditions=6, bins=2).fit(*table)",
    "tune": "tune(bsc, *dna, {'top_k': [1, 2]}, folds=2, inner_folds=2)",
    "compare": "compare({'bsc': bsc}, {'dna': dna}, folds=2)",
    "svm": "compare(['svm'], {'table': table}, folds=2)",
    "mlp": "compare(['mlp'], {'table': table}, folds=2)",
}


@pytest.fixture(scope="module")
def delays():
    """One process tries them all, since starting it takes longer than they do."""
    command = [sys.executable, "-c", INTERRUPTING, *ATTEMPTS.values()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return dict(zip(ATTEMPTS, map(float, result.stdout.split()), strict=True))


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_ctrl_c_stops_it_within_a_second(delays, attempt):
    assert delays[attempt] < 1
