"""The fit on show. A folder may be fitted again while a page that shows it is open."""

import secrets
import threading
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from aspecta.base.folders import StrPath
from aspecta.space.loading import load_all
from aspecta.space.space import Space, Spaces
from aspecta.space.storage import INDEX

type Source = Space | Spaces | StrPath


class Latest[Shown]:
    """What `prepare` makes of a source's spaces. It is made anew after each fit of a folder."""

    def __init__(self, source: Source, prepare: Callable[[Spaces], Shown]) -> None:
        if isinstance(source, Space):
            source = Spaces({source.class_id: source})
        self._source = Spaces(source) if isinstance(source, dict) else Path(source).absolute()
        self._prepare, self._lock = prepare, threading.Lock()
        self._token = secrets.token_hex(8)
        self._held: tuple[str, Shown] | None = None

    def stamp(self) -> str:
        """Return a name for the present fit. A folder's fit keeps its name across restarts."""
        if isinstance(self._source, Spaces):
            return self._token
        try:
            file = (self._source / INDEX).stat()
        except OSError:
            return "missing"
        return sha256(f"{file.st_ino} {file.st_mtime_ns} {file.st_size}".encode()).hexdigest()[:16]

    def get(self) -> tuple[str, Shown]:
        """Return the present fit's stamp, and what was prepared from that very fit."""
        with self._lock:
            # The stamp is read again after loading, since a fit may end meanwhile.
            while self._held is None or self._held[0] != self.stamp():
                stamp, source = self.stamp(), self._source
                spaces = source if isinstance(source, Spaces) else load_all(source)
                self._held = stamp, self._prepare(spaces)
            return self._held
