"""Settings that every computation in a block shares: threads and the progress display."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

MAX_THREADS = 1024

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_quiet: ContextVar[bool] = ContextVar("quiet", default=False)
_reporter: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar(
    "reporter", default=None
)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """The number of threads that a computation started here will use."""
    return _threads.get() or _cores()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Run a block on ``n_jobs`` threads. Results never depend on the number.

    ``None`` keeps the enclosing setting, which by default is every core that the process may use.
    As in scikit-learn, -1 means all cores and -2 all but one.

    Examples
    --------
    >>> with threads(1):
    ...     thread_count()
    1
    """
    if n_jobs is None:
        yield
        return
    if not isinstance(n_jobs, Integral) or n_jobs == 0 or n_jobs > MAX_THREADS:
        raise ValueError(f"n_jobs must be from 1 to {MAX_THREADS}, or -1 for all; got {n_jobs!r}")
    token = _threads.set(n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs))
    try:
        yield
    finally:
        _threads.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """Keep the many inner fits of a block from each announcing what they chose."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def announce(choice: str) -> None:
    """Log a choice that training made for the user."""
    if not _quiet.get():
        logging.getLogger("motifier").info("Chose %s", choice)


def parse_size(size: object) -> float:
    """The bytes in a size such as ``"512M"`` or ``"1.5GiB"``. A bare number is in GiB.

    Examples
    --------
    >>> parse_size("512M") == parse_size(0.5) == 2**29
    True
    """
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(?:([KMGT])I?B?)?", str(size).strip().upper())
    if not match:
        raise ValueError(f"memory must be a size such as 512M or 4G; got {size!r}")
    return float(match[1]) * (1 << 10 * " KMGT".index(match[2] or "G"))


def report(stage: str, done: int, total: int | None) -> None:
    """Tell the progress display, if there is one, how far a stage has come."""
    if reporter := _reporter.get():
        reporter(stage, done, total)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw a progress bar on standard error for the long computations in a block."""
    with ExitStack() as stack:

        @cache
        def bar() -> Progress:
            # Rich loads at the first report, which a quick command never makes.
            from rich.console import Console
            from rich.progress import Progress

            progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            return stack.enter_context(progress)

        def draw(stage: str, done: int, total: int | None) -> None:
            progress = bar()
            for task in progress.tasks:
                if task.description != stage or done < task.completed:
                    progress.remove_task(task.id)
            task_id = (
                progress.task_ids[0] if progress.tasks else progress.add_task(stage, total=total)
            )
            progress.update(task_id, completed=done)

        stack.callback(_reporter.reset, _reporter.set(draw))
        yield
