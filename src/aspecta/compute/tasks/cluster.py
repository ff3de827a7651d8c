"""Tasks on Dask distributed."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from aspecta.base.errors import InputError, require_extra
from aspecta.base.notes import log

_PATIENCE = 10
"""Seconds to wait for a scheduler to answer."""
_NO_WORKERS = 60
"""Seconds without any worker after which a job gives up."""


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._threads, self._asked, self._seen = 0, -float("inf"), time.monotonic()

    def width(self) -> int:
        """How many tasks to keep under way: enough that no worker waits for its next one."""
        now = time.monotonic()
        if now - self._asked > 1:
            self._threads, self._asked = sum(self.client.nthreads().values()), now
            if self._threads:
                self._seen = now
            elif now - self._seen > _NO_WORKERS:
                raise InputError(
                    f"The scheduler at {self.client.scheduler.address} has no workers. Start some "
                    "with `dask worker ADDRESS`, and run the same command again."
                )
        return 2 * self._threads

    @contextmanager
    def sending(
        self, run: Callable[[bytes, bytes], Any], shared: bytes
    ) -> Iterator[Callable[[bytes], Future[Any]]]:
        """Yield a function that starts `run(shared, item)` somewhere."""
        self._seen = time.monotonic()
        with self._failures_named():
            executor = self.client.get_executor(pure=False)
            # Submitted and not scattered: the scheduler can then make it again if its worker dies.
            held = self.client.submit(bytes, shared, pure=False)
            try:
                yield partial(executor.submit, run, held)
            finally:
                executor.shutdown(wait=False)

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            yield
        except Exception as error:
            # A client without its scheduler fails in many ways, whatever it was doing.
            if isinstance(error, CommClosedError) or self.client.status != "running":
                cause = "the connection to its scheduler was lost"
            elif isinstance(error, KilledWorker | CancelledError | ConnectionError):
                cause = str(error).partition(". ")[0] or "it was shut down"
            else:
                raise
            raise InputError(
                f"The cluster failed ({cause}). "
                "Check its logs and its workers' memory, then run the same command again."
            ) from error


@contextmanager
def connected(scheduler: Any) -> Iterator[Cluster]:
    """A client stays open afterwards; a connection made from an address is closed."""
    require_extra("distributed", "dask", "A scheduler")
    import dask
    from distributed import Client

    with ExitStack() as stack:
        # A task carries its sample of rows, so that it outlives any worker.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        )
        client = scheduler
        if not isinstance(scheduler, Client):
            dask_log = logging.getLogger("distributed.client")
            dask_log.addFilter(_is_news)
            stack.callback(dask_log.removeFilter, _is_news)
            client = stack.enter_context(_client(Client, scheduler))
        _check_workers(client)
        yield Cluster(client)


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs a traceback when a client is closed while it tries to reconnect."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _client(connect: Any, address: Any) -> Any:
    # Given anything else, Dask would start a cluster of its own.
    if not isinstance(address, str) or not address.strip():
        raise InputError("The scheduler must be a Dask client, or an address such as host:8786.")
    try:
        return connect(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None


def _check_workers(client: Any) -> None:
    own, theirs = version("aspecta"), client.run(version, "aspecta", on_error="return")
    for worker, found in theirs.items():
        if found != own:
            has = f"aspecta {found}" if isinstance(found, str) else "no aspecta"
            raise InputError(f"The worker {worker} has {has}. Install version {own} there.")
    log.info(f"Running on Dask at {client.scheduler.address}; workers: {len(theirs)}.")
