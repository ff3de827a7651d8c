"""A job's independent pieces: run on this machine's cores or on Dask, and kept for a rerun.

A task is a function of the module level, or a `partial` of one, and an item. It returns its result
and changes nothing, so that it may run anywhere, twice, or not at all.
"""

from aspecta.compute.tasks.blocks import fill_rows
from aspecta.compute.tasks.checkpoints import checkpointable
from aspecta.compute.tasks.running import job, run_tasks, task_results

__all__ = ["checkpointable", "fill_rows", "job", "run_tasks", "task_results"]
