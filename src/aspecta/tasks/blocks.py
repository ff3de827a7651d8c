"""A matrix that is made from another, with a task for each block of rows."""

from collections.abc import Callable
from typing import Any

from aspecta import mapped
from aspecta.arrays import Floats, row_blocks
from aspecta.rows import TASK_ROWS
from aspecta.tasks.running import run_tasks


def fill_rows(
    description: str,
    out: Floats,
    work: Callable[[Any], Floats],
    item: Callable[[slice], Any],
    most: int,
) -> Floats:
    """Set each block of rows in `out` to `work(item(block))`. No block has over `most` rows."""
    step = min(TASK_ROWS, most, max(1, mapped.BLOCK_BYTES * len(out) // max(1, out.nbytes)))
    blocks = row_blocks(len(out), step)
    places = iter(blocks)

    def put(found: Floats) -> None:
        place = out[next(places)]
        place[:] = found
        mapped.release(place)

    run_tasks(description, work, map(item, blocks), [1] * len(blocks), put)
    return out
