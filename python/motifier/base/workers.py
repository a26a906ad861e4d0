"""The Dask side of `motifier.base.cluster`."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any
from uuid import uuid4

from distributed import Client, WorkerPlugin, get_worker
from distributed.protocol.pickle import dumps, loads

from motifier.base.runtime import threads

_TASKS_PER_THREAD = 3


class _Resident(WorkerPlugin):
    """A value that stays on every worker, also on one that joins later.

    As the result of a task it would not: Dask drops copies that it thinks are spare.
    """

    def __init__(self, value: object) -> None:
        self.value = value


def connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except OSError as error:
        raise OSError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def spread_on(
    client: Client, function: Callable[[Any, Any], Any], shared: object, items: Iterable[Any]
) -> Iterator[Any]:
    name, running = f"motifier-{uuid4()}", deque[Any]()
    client.register_plugin(_Resident(shared), name=name)
    try:
        for item in items:
            # Pickled here, or Dask would search every list for futures.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                running.append(client.submit(_run, name, dumps((function, item)), pure=False))
            while len(running) > _TASKS_PER_THREAD * max(1, sum(client.nthreads().values())):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        # A worker that is going away cannot answer, and takes its copy with it.
        with suppress(OSError, RuntimeError):
            client.unregister_worker_plugin(name)


def _run(name: str, work: bytes) -> Any:
    function, item = loads(work)
    with threads(1):  # Dask already runs a task on each of the worker's threads.
        return function(get_worker().plugins[name].value, item)
