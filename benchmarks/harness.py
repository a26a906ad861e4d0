"""What the benchmarks share: the data folder, timing with peak memory, and table output."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(os.environ.get("MOTIFIER_DATA", Path(__file__).parents[2] / "shared" / "data"))
MOTIFIER = (sys.executable, "-m", "motifier")


@dataclass(frozen=True)
class Timing:
    """The fastest of several runs, the process's peak resident memory, and the last result."""

    seconds: float
    peak_mib: float
    result: Any


def time_call(call: Callable[[], Any], repeats: int = 3) -> Timing:
    """Time a library call in this process. Its peak includes what the process held before."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        best = min(best, time.perf_counter() - start)
    status = Path("/proc/self/status").read_text()
    return Timing(best, int(status.split("VmHWM:")[1].split()[0]) / 1024, result)


def time_command(*command: object, repeats: int = 3, stdin: Any = None) -> Timing:
    """Time a whole command, start-up included. The result is its standard output."""
    with tempfile.NamedTemporaryFile("r") as peak:
        measured = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
        timing = time_call(
            lambda: subprocess.run(
                measured, stdin=stdin, capture_output=True, text=True, check=True
            ),
            repeats,
        )
        return Timing(timing.seconds, int(peak.read()) / 1024, timing.result.stdout)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, with floats to three significant digits."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{float(f'{c:.3g}'):g}" if isinstance(c, float) else str(c) for c in row)
        print("|", " | ".join(cells), "|")
    print(flush=True)
