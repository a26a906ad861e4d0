import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background jobs ignore Ctrl-C, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--require-data", action="store_true", help="fail a test of real data that is skipped"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    is_required = item.config.getoption("require_data") and "data" in item.fixturenames
    if is_required and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"This test must run. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MOTIFIER_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}: set MOTIFIER_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def cli():
    """Run the command line in a new process, and check its exit status."""

    def run(*arguments, stdin=b"", status=0):
        command = [sys.executable, "-m", "motifier", *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, timeout=300)
        result.stdout = result.stdout.decode(errors="surrogateescape")
        result.stderr = result.stderr.decode(errors="replace")
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run
