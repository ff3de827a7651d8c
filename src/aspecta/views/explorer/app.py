"""The explorer's addresses: its page, and its questions about the fit that the page loaded."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import PurePath

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from aspecta.base.errors import InputError
from aspecta.views.explorer.answers import Answers, Fit
from aspecta.views.explorer.fits import Latest

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # the next explorer on this port may show another space
}
_MEDIA = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_OTHER_FIT = 409


def application(latest: Latest[Fit]) -> Starlette:
    """Serve the page and its questions. One about any fit but the latest is refused."""

    def spaces(_: QueryParams) -> Response:
        stamp, fit = latest.get()
        return JSONResponse({"fit": stamp, "spaces": fit.listing, "hasModel": fit.has_model})

    def ask(question: Callable[[Answers, QueryParams], Response], query: QueryParams) -> Response:
        # Looking at the stamp first spares an old page the wait for the new fit to load.
        if query.get("fit") == latest.stamp():
            stamp, fit = latest.get()
            if query["fit"] == stamp:
                return question(fit.about(query.get("space", "")), query)
        return Response(status_code=_OTHER_FIT)

    questions = {name: each for name, each in vars(Answers).items() if not name.startswith("_")}
    questions["check"] = lambda *_: JSONResponse({})
    routes = [_route(f"/api/{name}", partial(ask, each)) for name, each in questions.items()]
    routes.append(_route("/api/spaces", spaces))
    shared = files("aspecta.results.pages") / "templates"
    own = (files("aspecta.views.explorer") / "static").iterdir()
    for file in (*own, shared / "style.css", shared / "elements.js"):
        if media := _MEDIA.get(PurePath(file.name).suffix):
            routes.append(_file(file.name.removesuffix("index.html"), file.read_bytes(), media))
    # A site that points its own name at 127.0.0.1 still sends that name, and is refused.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(routes=routes, middleware=[hosts])


def _route(path: str, answer: Callable[[QueryParams], Response]) -> Route:
    def endpoint(request: Request) -> Response:
        try:
            response = answer(request.query_params)
        except InputError as error:
            response = JSONResponse({"error": str(error)}, 400)
        response.headers.update(_HEADERS)
        return response

    return Route(path, endpoint)


def _file(name: str, content: bytes, media: str) -> Route:
    return _route(f"/{name}", lambda _: Response(content, media_type=media))
