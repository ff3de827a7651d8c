"""Running independent pieces of NumPy work side by side."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache

from threadpoolctl import ThreadpoolController

_MOST_THREADS = 8  # beyond this they mostly wait for the interpreter, and each needs memory
_worker = threading.local()


@cache
def _blas() -> ThreadpoolController:
    import numpy  # noqa: F401 (loads the library to be controlled)

    return ThreadpoolController().select(user_api="blas")


def inside_task() -> bool:
    """Whether this thread is already one of several that share the cores."""
    return getattr(_worker, "busy", False)


@contextmanager
def as_task() -> Iterator[None]:
    """Mark a thread that is not ours, such as a Dask worker's, as one of those."""
    before, _worker.busy = inside_task(), True
    try:
        yield
    finally:
        _worker.busy = before


@contextmanager
def pool(items: int) -> Iterator[tuple[ThreadPoolExecutor, int]]:
    """Threads for this many items, on as many cores as BLAS may use, and their number.

    Small decompositions gain nothing from BLAS's own threads, so those are shared out among the
    items instead.
    """
    cores = max((library["num_threads"] for library in _blas().info()), default=_MOST_THREADS)
    threads, context = min(cores, items, _MOST_THREADS), copy_context()

    def start() -> None:
        _worker.busy = True
        for variable, value in context.items():
            variable.set(value)

    with _blas().limit(limits=cores // threads):
        executor = ThreadPoolExecutor(threads, initializer=start)
        try:
            yield executor, threads
        finally:
            executor.shutdown(cancel_futures=True)


def parallel_map[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`work` of each item, in order. A call from inside a worker runs in that worker.

    Put the largest items first.
    """
    if len(items) < 2 or inside_task():
        return [work(item) for item in items]
    with pool(len(items)) as (executor, _):
        return list(executor.map(work, items))
