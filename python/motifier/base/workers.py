"""The Dask side of `motifier.base.cluster`: the client's part, and then a worker's."""

from __future__ import annotations

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from dataclasses import dataclass
from math import inf
from threading import Lock
from time import monotonic
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, KilledWorker, get_worker
from distributed.comm import CommClosedError
from distributed.protocol.pickle import dumps, loads
from distributed.utils import sync

from motifier._core import __version__
from motifier.base import remote
from motifier.base.runtime import threads

log = logging.getLogger(__name__)

cloudpickle.register_pickle_by_value(remote)

# More keeps workers busier, and holds more input in memory.
_TASKS_PER_THREAD = 3
# How often the scheduler is asked about its workers.
_POLL_SECONDS = 1.0
# A worker that has sent no heartbeat for this long loses its tasks. Less would repeat more of the
# work of one that is only busy. Dask itself waits for five minutes.
_SILENT_SECONDS = 10.0
# A task may itself silence each worker that runs it, so after this many moves it is left to Dask.
_MAX_MOVES = 3


def connect(address: str) -> Client:
    if not address.strip():
        raise ValueError("the cluster's address is empty: has its scheduler started?")
    try:
        return Client(address, set_as_default=False)
    except OSError as error:
        raise OSError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def spread_on(
    client: Client, function: Callable[[Any, Any], Any], shared: object, items: Iterable[Any]
) -> Iterator[Any]:
    address = client.scheduler.address
    try:
        with closing(_Tasks(client, shared)) as tasks:
            for item in items:
                # Pickled here, or Dask would search every list for futures.
                tasks.add(dumps((function, item)))
                while tasks.are_enough():
                    yield tasks.next_result()
            while tasks.running:
                yield tasks.next_result()
    except KilledWorker:
        raise OSError("one task has killed several workers: they may need more memory") from None
    except (CancelledError, CommClosedError):
        raise ConnectionError(f"lost the Dask scheduler at {address}") from None


@dataclass
class _Task:
    work: bytes
    future: Any
    moves: int = 0


class _Tasks:
    """A job's tasks, in order. Dask repeats a dead worker's, and this class a hung worker's.

    Futures are released by hand: a timeout's traceback keeps one until the next garbage collection.
    """

    def __init__(self, client: Client, shared: object) -> None:
        self.client, self.job = client, f"motifier-{uuid4()}"
        self.running = deque[_Task]()
        self._threads: dict[str, int] = {}
        self._some_are_silent = self._is_waiting = False
        self._polled = -inf
        client.register_plugin(remote.Job(self.job, client.id, dumps(shared)), name=self.job)

    def add(self, work: bytes) -> None:
        self._poll()
        self.running.append(_Task(work, self._submit(work, self._some_are_silent)))

    def are_enough(self) -> bool:
        return len(self.running) > _TASKS_PER_THREAD * max(1, sum(self._threads.values()))

    def next_result(self) -> Any:
        task, patience = self.running[0], _POLL_SECONDS
        while task.future.status != "error":
            with suppress(TimeoutError):
                result = task.future.result(patience)
                self.running.popleft().future.release()
                return result
            # A large result needs longer to arrive.
            patience = 2 * patience if task.future.done() else _POLL_SECONDS
            self._poll()
        return task.future.result()

    def close(self) -> None:
        while self.running:
            self.running.pop().future.release()
        if self.client.status == "running":  # Or else the scheduler has ended the job itself.
            with suppress(OSError):
                self._ask("end")

    def _submit(self, work: bytes, only_to_live: bool) -> Any:
        workers = list(self._threads) if only_to_live else []
        run = remote.task_of(self.job, __version__)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(run, work, key=f"motifier-{uuid4()}", workers=workers or None)

    def _poll(self) -> None:
        """Learn which workers are alive, and give them the tasks of the others."""
        if monotonic() - self._polled < _POLL_SECONDS:
            return
        movable = {task.future.key: task for task in self.running if task.moves < _MAX_MOVES}
        status = self._ask("status", keys=list(movable), silence=_SILENT_SECONDS)
        (self._threads, self._some_are_silent, stranded), self._polled = status, monotonic()
        if not self._threads and not self._is_waiting:
            log.warning("Waiting for workers at %s", self.client.scheduler.address)
        self._is_waiting = not self._threads
        for task in map(movable.__getitem__, stranded if self._threads else []):
            task.moves += 1
            task.future.release()
            task.future = self._submit(task.work, task.moves < _MAX_MOVES)

    def _ask(self, request: str, **arguments: Any) -> Any:
        if self.client.status != "running":
            raise CommClosedError
        return self.client.sync(_request(self.client, self.job, request), **arguments)


def _request(asker: Any, job: str, request: str) -> Any:
    """The remote call by which a client or a worker reaches a `remote.Job`."""
    return getattr(asker.scheduler, f"{job}-{request}")


_held: dict[str, Any] = {}
"""On a worker, what the tasks of each current job share."""
_fetching = Lock()


def run(job: str, work: bytes) -> Any:
    """Run a task on a worker."""
    function, item = loads(work)
    with threads(1):  # Dask already runs a task on each of the worker's threads.
        return function(_shared_by(job), item)


def _shared_by(job: str) -> Any:
    worker = get_worker()

    async def drop_at_end() -> None:
        with suppress(OSError, KeyError):  # The scheduler or the job is gone already.
            await _request(worker, job, "wait")()
        del _held[job]

    with _fetching:
        with suppress(KeyError):
            return _held[job]
        fetched = sync(worker.loop, _request(worker, job, "fetch"))
        # Within one process Dask passes the bytes on in the wrapper that they were sent in.
        _held[job] = shared = loads(getattr(fetched, "data", fetched))
        worker.loop.add_callback(drop_at_end)
        return shared
