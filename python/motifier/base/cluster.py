"""Spreads work over a Dask cluster, or does the same work here. Only a cluster imports Dask."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from distributed import Client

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
            if find_spec("distributed") is None:
                raise ImportError("a cluster needs Dask: pip install 'motifier[cluster]'")
            from motifier.base.workers import connect

            client = stack.enter_context(connect(client))
        stack.callback(_client.reset, _client.set(client))
        yield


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
    if (client := _client.get()) is None:
        return (function(shared, item) for item in items)
    from motifier.base.workers import spread_on

    return spread_on(client, function, shared, items)
