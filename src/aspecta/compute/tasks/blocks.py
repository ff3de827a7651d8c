"""A matrix that is made from another, with a task for each block of rows."""

from collections.abc import Callable
from typing import Any

from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, row_blocks
from aspecta.compute.tasks.running import run_tasks


def fill_rows(
    description: str,
    out: Floats,
    work: Callable[[Any], Floats],
    item: Callable[[slice], Any],
    most: int,
) -> Floats:
    """Set each block of rows in `out` to `work(item(block))`. No block has over `most` rows."""
    step = min(sizes().task_rows, most, matrices.rows_per_block(out[:1].nbytes))
    blocks = row_blocks(len(out), step)
    places = iter(blocks)

    def put(found: Floats) -> None:
        matrices.put(out, next(places), found)

    run_tasks(description, work, map(item, blocks), [1] * len(blocks), put)
    return out
