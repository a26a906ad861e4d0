"""Lets the signals that ask a process to end clean up as Ctrl-C does."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# From kill, from a closed terminal, and from batch systems as a job's time runs out.
_NAMES = ("SIGTERM", "SIGHUP", "SIGXCPU", "SIGUSR1", "SIGUSR2")


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Have such a signal interrupt a block, and end the process only once the block has unwound.

    A signal that the program handles itself, or ignores as under ``nohup``, is left alone.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # A hangup often comes twice, and must not stop the cleaning.
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in _NAMES if is_main and hasattr(signal, name)]
    fatal = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in fatal:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
