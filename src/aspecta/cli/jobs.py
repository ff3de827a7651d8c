"""What the commands that can take long share: a cluster, and resuming."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Scheduler = Annotated[
    str | None, Parameter(help="Run on the Dask cluster at this address, such as tcp://host:8786.")
]


@contextmanager
def writing_to(out: Path, scheduler: str | None = None) -> Iterator[None]:
    """Working files and checkpoints go beside the output, whose disk must have room anyway."""
    from aspecta.compute.mapping import working_in
    from aspecta.compute.tasks import job

    out = out.expanduser().resolve()
    nearest = next(folder for folder in out.parents if folder.exists())
    with working_in(nearest), job(scheduler, out.with_name(f".{out.name}.unfinished")):
        yield
