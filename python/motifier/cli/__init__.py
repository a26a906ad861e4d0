"""The command line. Each command has a module, which imports what it needs only when it runs."""

from __future__ import annotations

import atexit
import gc
import logging
import os
import sys
import warnings
from typing import NoReturn

import click

from motifier.base.signals import ending_cleanly
from motifier.cli.command import drop_output
from motifier.cli.compare import compare
from motifier.cli.demo import demo
from motifier.cli.evaluate import evaluate
from motifier.cli.explain import explain
from motifier.cli.hmmer import hmmscan, hmmsearch
from motifier.cli.inspect import inspect
from motifier.cli.libraries import export, import_
from motifier.cli.mine import mine
from motifier.cli.predict import predict
from motifier.cli.scan import scan
from motifier.cli.train import train
from motifier.cli.tune import tune


@click.group(
    commands=[
        *(train, predict, scan, explain, inspect, demo),
        *(import_, export, hmmsearch, hmmscan),
        *(evaluate, tune, compare, mine),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="motifier", prog_name="motifier")
def motifier() -> None:
    """Search and classify protein and DNA sequences by their gapped patterns.

    Try `motifier demo`. Inputs may be compressed, and `-` is standard input.
    """


class _Messages(logging.Handler):
    """Prints to the standard error of the moment, which a progress bar may have replaced."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    """Run a command. Bad input ends it with one line and status 1."""
    # Commands make many objects and few cycles. Collecting less often shortens their start-up, and
    # freezing spares the last collection.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Or OpenBLAS starts a thread on each core as NumPy loads, and each spins for a while. The
    # baselines, which alone have use for them, ask for their own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    log = logging.getLogger("motifier")
    log.addHandler(_Messages())
    warnings.showwarning = lambda message, *_, **__: log.warning("Warning: %s", message)
    try:
        with ending_cleanly():
            motifier(prog_name="motifier")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}")
    except MemoryError:
        _fail("out of memory")
    except (ValueError, ImportError) as error:
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        drop_output()
    sys.exit(1)
