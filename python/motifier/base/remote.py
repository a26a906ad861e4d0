"""The code that a Dask scheduler and its workers are sent.

It travels by value and imports nothing of motifier's, which they may lack, or have in another
version.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from distributed import SchedulerPlugin
from distributed.metrics import time
from distributed.protocol import to_serialize


class Job(SchedulerPlugin):
    """Holds what a job's tasks share on the scheduler, for as long as their client is there.

    Each worker asks for it, so nobody waits for a worker that does not answer. As the result of a
    task it would be sent again and again: Dask drops the copies that it thinks are spare.

    The methods in ``REQUESTS`` answer remote calls, each under the job's name and its own.
    """

    REQUESTS = ("fetch", "wait", "status", "end")

    def __init__(self, name: str, client: str, shared: bytes) -> None:
        self.name, self.client, self.shared = name, client, shared

    def start(self, scheduler: Any) -> None:
        self.scheduler, self.ended = scheduler, asyncio.Event()
        for request in self.REQUESTS:
            scheduler.handlers[f"{self.name}-{request}"] = getattr(self, request)
        if self.client not in scheduler.clients:  # It died just after sending this.
            asyncio.get_running_loop().call_soon(self.end)

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            self.end()

    def fetch(self) -> Any:
        return to_serialize(self.shared)

    async def wait(self) -> None:
        await self.ended.wait()

    def status(self, keys: list[str], silence: float) -> tuple[dict[str, int], bool, list[str]]:
        """The threads of each live worker, whether any other is silent, and the stranded tasks."""
        workers, tasks = self.scheduler.workers.values(), self.scheduler.tasks
        silent = {worker for worker in workers if time() - worker.last_seen > silence}

        def is_stranded(task: Any) -> bool:
            if task.state == "no-worker":  # Those to which it was confined may all have left.
                return bool(task.worker_restrictions)
            return silent >= (task.who_has or {task.processing_on})

        threads = {worker.address: worker.nthreads for worker in workers if worker not in silent}
        stranded = [key for key in keys if key in tasks and is_stranded(tasks[key])]
        return threads, bool(silent), stranded

    def end(self) -> None:
        self.shared = b""  # Dask caches its handlers, and so keeps this object.
        self.ended.set()
        for request in self.REQUESTS:
            del self.scheduler.handlers[f"{self.name}-{request}"]
        self.scheduler.remove_plugin(self.name)


def task_of(job: str, version: str) -> Callable[[bytes], Any]:
    """The function of a job's tasks. Dask sends a nested function by value."""

    def run(work: bytes) -> Any:
        from importlib import import_module

        from distributed import get_worker

        try:
            found = f"motifier {import_module('motifier').__version__}"
        except (ImportError, AttributeError) as error:
            found = f"no working motifier ({error})"
        if found != f"motifier {version}":
            raise ImportError(
                f"the worker {get_worker().address} has {found}: "
                f"install motifier {version}, as here, on every worker"
            )
        return import_module("motifier.base.workers").run(job, work)

    return run
