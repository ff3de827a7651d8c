"""An audit's independent pieces, run as the tasks of `aspecta.tasks`."""

import threading
import warnings
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from aspecta.tasks import task_results

Task = Callable[[], Any]
"""A `partial` of a module-level function, with all that it needs. It returns plain data."""
Results = dict[Hashable, Any]


@dataclass(frozen=True)
class Cell:
    key: Hashable
    """Names its result."""
    cost: float
    """Rough microseconds. Costs order the work and drive the progress bar."""
    draw: Callable[[], Task]
    """Called only when there is room for the task."""


def run_cells(cells: Sequence[Cell]) -> Results:
    """Run the dearest first, so that all workers finish together."""
    cells = sorted(cells, key=lambda cell: -cell.cost)
    tasks = (cell.draw() for cell in cells)
    with _QUIET:
        results = task_results("Auditing", _quietly, tasks, [cell.cost for cell in cells])
    return {cell.key: result for cell, result in zip(cells, results, strict=True)}


def _quietly(task: Task) -> Any:
    with _QUIET:
        return task()


class _Quiet:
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


_QUIET = _Quiet()
