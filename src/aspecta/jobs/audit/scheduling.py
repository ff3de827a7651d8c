"""Runs an audit's independent pieces of work through `compute.tasks`."""

import threading
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from aspecta.compute.tasks import task_results


@dataclass(frozen=True, eq=False)
class Task:
    cost: float
    """Rough microseconds. Costs order the work and drive the progress bar."""
    work: Callable[[], Any]
    """A `partial` of a module-level function, with all that it needs. It returns plain data."""
    columns: dict[str, Any] = field(default_factory=dict)
    """The columns to add to each row that it returns."""


Results = dict[Task, Any]


def run_all(tasks: Iterable[Task]) -> Results:
    """Run the costliest tasks first, so that all workers finish together."""
    tasks = sorted(tasks, key=lambda task: -task.cost)
    work, costs = [task.work for task in tasks], [task.cost for task in tasks]
    with _QUIET:
        return dict(zip(tasks, task_results("Auditing", _quietly, work, costs), strict=True))


def _quietly(work: Callable[[], Any]) -> Any:
    with _QUIET:
        return work()


class _WarningFilter:
    """Hides scikit-learn's warnings until the last thread has left.

    Separate classes give spectral clustering a disconnected graph, and duplicates give k-means
    too few points; the scores and the health check say all there is to say. Filters belong to the
    whole process, so threads that each used `catch_warnings` would undo one another's.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._filters = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._filters.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"sklearn\.", category=UserWarning)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._filters.close()


_QUIET = _WarningFilter()
