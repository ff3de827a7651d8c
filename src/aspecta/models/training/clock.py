"""When to stop: the time limit, and a Ctrl-C that lets the present step finish."""

import math
import signal
import threading
import time
from typing import Literal, Self

from aspecta.base.notes import log

_SECONDS_AFTER_CTRL_C = 3.0
_SECONDS_TO_EXIT = 0.8  # Python's own start, and its end with PyTorch loaded


class Clock:
    """As a context, it turns the first Ctrl-C into a request to stop; a second aborts."""

    def __init__(self, limit: float | None, started: float | None = None) -> None:
        self.limit = math.inf if limit is None else limit - min(_SECONDS_TO_EXIT, limit / 4)
        self.interrupted = False
        self._start = time.monotonic() if started is None else started
        self._listening = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return self.limit - self.elapsed

    def reason_to_stop(self, needed: float) -> Literal["interrupted", "time_limit"] | None:
        """Why work that needs so many seconds should not start."""
        if self.interrupted:
            return "interrupted"
        return "time_limit" if self.left < needed else None

    def __enter__(self) -> Self:
        self._listening = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if self._listening:
            signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_: object) -> None:
        if self._listening:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _interrupt(self, *_: object) -> None:
        self.__exit__()
        self.interrupted = True
        self.limit = min(self.limit, self.elapsed + _SECONDS_AFTER_CTRL_C)
        log.warning("Stopping with the best model so far. Press Ctrl-C again to abort.")
