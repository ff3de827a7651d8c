"""Starting and stopping the explorer's server."""

import asyncio
import errno
import socket
import sys
import threading
import webbrowser
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlencode

from aspecta.base.errors import InputError, refuse_unused, require_extra
from aspecta.base.notes import log
from aspecta.views.explorer.fits import Latest, Source

if TYPE_CHECKING:
    from aspecta.views.explorer.answers import Fit

HOST = "127.0.0.1"
USUAL_PORT = 8642  # tried first, so that links outlive a restart
_LONGEST_REQUEST = 1 << 20  # a request carries a factor for each axis


class Explorer:
    """A running explorer, at `url`. `close` stops it, and so does leaving a `with` block."""

    def __init__(self, latest: Latest[Fit], first: str | None, port: int | None) -> None:
        import uvicorn

        from aspecta.views.explorer.app import application

        spaces = latest.get()[1].spaces
        view = "" if first is None else "#" + urlencode({"space": spaces[first].class_id})
        config = uvicorn.Config(
            application(latest),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
            h11_max_incomplete_event_size=_LONGEST_REQUEST,
        )
        # The socket already listens, so a request that comes before the thread is up just waits.
        listener = _listen(port)
        self.port: int = listener.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}/{view}"
        self._server = uvicorn.Server(config)
        self._stopped = threading.Event()
        # Its own thread and event loop leave a notebook's loop, and Ctrl-C, to the caller.
        threading.Thread(target=self._serve, args=(listener,), name="explorer", daemon=True).start()

    def wait(self) -> None:
        """Serve until Ctrl-C, then stop."""
        try:
            while not self._stopped.wait(0.5):  # on Windows, Ctrl-C cannot end an endless wait
                pass
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        """Stop serving and free the port."""
        self._server.should_exit = True
        self._stopped.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Explorer({self.url!r}{', closed' if self._stopped.is_set() else ''})"

    def _repr_html_(self) -> str:
        url = escape(self.url)
        return f'The explorer is at <a href="{url}" target="_blank" rel="noopener">{url}</a>'

    def _serve(self, listener: socket.socket) -> None:
        try:
            with listener:
                self._server.run([listener])
        finally:
            self._stopped.set()


def explore(
    source: Source,
    *,
    space: str | None = None,
    model: Any = None,
    graph: Any = None,
    port: int | None = None,
    browser: bool = True,
    block: bool | None = None,
) -> Explorer:
    """Look around a space in the browser. It is served on 127.0.0.1 only.

    Args:
        source: A space, several, or a folder that `fit` wrote.
        space: The class or name of the space to show first, where there are several.
        model: The model that the space was fitted on, or its path, for a member's predicted links.
        graph: That model's graph. By default the facts that were saved with the space serve.
        port: By default 8642, or any free one if that is taken. 0 takes any free one.
        browser: Open the page.
        block: Serve until Ctrl-C before returning. By default a script does, lest it end at
            once, and a notebook or a prompt does not.
    """
    for module in ("starlette", "uvicorn"):
        require_extra(module, "explore", "The explorer")
    from aspecta.views.explorer.answers import Fit

    if model is None:
        refuse_unused("without --model", graph=graph)
    explorer = Explorer(Latest(source, partial(Fit, model=model, graph=graph)), space, port)
    if block is None:
        block = not _is_interactive()
    if block:
        log.warning("The explorer is at %s\nCtrl-C stops it.", explorer.url)
    if browser:
        # Some browsers keep their caller waiting until they are closed.
        threading.Thread(target=webbrowser.open, args=(explorer.url,), daemon=True).start()
    if block:
        explorer.wait()
    return explorer


def _is_interactive() -> bool:
    try:
        asyncio.get_running_loop()  # a notebook runs its cells inside one
    except RuntimeError:
        return hasattr(sys, "ps1") or bool(sys.flags.interactive)
    return True


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"There is no port {port}. Give a number from 0 to 65535.")
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({error.strerror})"
        raise InputError(
            f"Port {port} {cause}. Choose another with --port, or leave it out to get a free one."
        ) from error
    # Connections inherit this; without it each small answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
