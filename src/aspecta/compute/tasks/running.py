"""Handing out tasks, a few at a time, and taking their results in order."""

import io
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aspecta.base.folders import StrPath
from aspecta.base.notes import progress
from aspecta.compute import threads
from aspecta.compute.tasks.checkpoints import Checkpoints, pickle_into

if TYPE_CHECKING:
    from aspecta.compute.tasks.cluster import Cluster


@dataclass(frozen=True)
class _Job:
    cluster: Cluster | None = None
    checkpoints: Checkpoints | None = None


_ALONE = _Job()
_current = ContextVar("job", default=_ALONE)


@contextmanager
def job(scheduler: Any = None, checkpoints: StrPath | None = None) -> Iterator[None]:
    """Say where the tasks inside run, and where they are kept until all has gone well.

    Args:
        scheduler: A Dask client, or a scheduler's address.
        checkpoints: A folder. What is left out stays as the enclosing job has it.
    """
    settings = _current.get()
    with ExitStack() as stack:
        if scheduler is not None:
            from aspecta.compute.tasks.cluster import connected

            settings = replace(settings, cluster=stack.enter_context(connected(scheduler)))
        kept = None if checkpoints is None else Checkpoints(Path(checkpoints))
        stack.callback(
            _current.reset,
            _current.set(replace(settings, checkpoints=kept or settings.checkpoints)),
        )
        yield
        if kept:
            kept.clear()


def task_results[Item, Result](
    description: str, work: Callable[[Item], Result], items: Iterable[Item], costs: Sequence[float]
) -> list[Result]:
    """`run_tasks`, with the results in a list."""
    results: list[Result] = []
    run_tasks(description, work, items, costs, results.append, all_kept=True)
    return results


def run_tasks[Item, Result](
    description: str,
    work: Callable[[Item], Result],
    items: Iterable[Item],
    costs: Sequence[float],
    receive: Callable[[Result], object],
    *,
    all_kept: bool = False,
) -> None:
    """Pass `work` of each item to `receive`, in order and in this thread.

    An item is drawn only when there is room for it, so a generator bounds the memory. A call from
    inside a task runs there; so does a lone item, whose own tasks are then shared out instead.

    Args:
        description: For the progress bar.
        work: Sent to the workers once. Bind to it what all items share.
        costs: One for each item, in any unit. Put the costliest items first.
        all_kept: `receive` keeps every result, so any number may wait behind a slow task.
    """
    if len(costs) < 2 or threads.inside_task():
        for item in items:
            receive(work(item))
        return
    cluster, checkpoints = _current.get().cluster, _current.get().checkpoints
    file_of = checkpoints.for_work(work) if checkpoints else None
    running: dict[Future[tuple[Result, float]], tuple[int, Path | None]] = {}
    finished: dict[int, Result] = {}
    waiting, turn = enumerate(items), 0
    with (
        progress(description, sum(costs)) as advance,
        _starting(work, len(costs), cluster) as (start, width),
    ):
        while turn < len(costs):
            has_room = len(running) <= width() and (all_kept or len(finished) <= 2 * width())
            if has_room and (drawn := next(waiting, None)):
                number, item = drawn
                file = file_of(item) if file_of else None
                if checkpoints and file and (kept := checkpoints.read(file)):
                    [finished[number]] = kept
                    advance(costs[number])
                else:
                    running[start(item)] = number, file
            else:
                for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    number, file = running.pop(future)
                    finished[number], seconds = future.result()
                    if checkpoints and file:
                        checkpoints.write(file, finished[number], seconds)
                    advance(costs[number])
            while turn in finished:
                receive(finished.pop(turn))
                turn += 1


@contextmanager
def _starting[Item](
    work: Callable[[Item], Any], count: int, cluster: Cluster | None
) -> Iterator[tuple[Callable[[Item], Future[Any]], Callable[[], int]]]:
    """Yield a function that starts a task, and one that says how many may run at once."""
    if cluster:
        with cluster.sending(_unpickled, _pickled(work)) as send:
            yield lambda item: send(_pickled(item)), cluster.width
    else:
        with threads.pool(count) as (pool, width):
            yield lambda item: pool.submit(_timed, work, item), lambda: width


def _timed[Item, Result](work: Callable[[Item], Result], item: Item) -> tuple[Result, float]:
    start = time.perf_counter()
    with threads.as_task():
        return work(item), time.perf_counter() - start


def _pickled(value: object) -> bytes:
    stream = io.BytesIO()
    pickle_into(stream.write, value)
    return stream.getvalue()


def _unpickled(work: bytes, item: bytes) -> tuple[Any, float]:
    return _timed(pickle.loads(work), pickle.loads(item))
