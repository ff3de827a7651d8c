"""Notes and progress. Both go to standard error, so standard output holds only results."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("aspecta")
"""`info` says what was read or decided; `warning` also shows in Python by default."""

_SECONDS_A_LINE = 10


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar, or off a terminal notes the progress now and then."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield _noted(description, total)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)


def _noted(description: str, total: float) -> Callable[[float], None]:
    start = last = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, last
        done += amount
        if (now := time.monotonic()) - last > _SECONDS_A_LINE and 0 < done < total:
            last, left = now, (now - start) * (total - done) / done
            log.info(f"{description}: {done / total:.0%}, about {left:,.0f} s left.")

    return advance
