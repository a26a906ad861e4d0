"""Spreads work over a Dask cluster, or does the same work here. Only a cluster imports Dask."""

from __future__ import annotations

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from motifier.runtime import threads

if TYPE_CHECKING:
    from distributed import Client, Future

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_client: ContextVar[Client | None] = ContextVar("client", default=None)


@contextmanager
def use_cluster(client: Client | str | None) -> Iterator[None]:
    """Run a block's training, prediction, scanning and evaluation on a Dask cluster.

    The results are the same bytes as on one machine, also if a worker dies.

    Parameters
    ----------
    client : distributed.Client, or a scheduler's address
        The workers need the same version of motifier. ``None`` computes here.
    """
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(client))
        stack.callback(_client.reset, _client.set(client))
        yield


def _connect(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("a cluster needs Dask: pip install 'motifier[cluster]'") from None
    try:
        return Client(address, set_as_default=False)
    except OSError as error:
        raise OSError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def on_cluster() -> bool:
    """Whether `spread` would send work elsewhere."""
    return _client.get() is not None


def spread(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
) -> Iterator[Result]:
    """``function(shared, item)`` for each item, in order.

    On a cluster, ``shared`` reaches each worker once, and only a few items per worker thread are
    read ahead. The scheduler keeps all inputs, so it can repeat what a lost worker was doing.
    """
    client = _client.get()
    if client is None:
        yield from (function(shared, item) for item in items)
        return

    from distributed.protocol.pickle import dumps

    def submit(task: Callable[..., Any], value: object, *arguments: object) -> Future[Any]:
        # Pickled here, or Dask would search every list for futures.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(task, dumps(value), *arguments, pure=False)

    resident = submit(pickle.loads, shared)
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(submit(_run, (function, item), resident))
        while len(running) > 3 * max(1, sum(client.nthreads().values())):
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _run(work: bytes, shared: object) -> Any:
    function, item = pickle.loads(work)
    with threads(1):  # Dask already runs a task on each of the worker's threads.
        return function(shared, item)
