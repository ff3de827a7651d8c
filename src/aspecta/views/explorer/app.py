"""The explorer's addresses. Each only reads, and none takes a path to a file."""

import json
import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import numpy as np
from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from aspecta.aspects.selection import marked_names
from aspecta.base.errors import InputError
from aspecta.compute.arrays import Bools, Floats
from aspecta.space.charts import telling_axes
from aspecta.space.space import Space, Spaces
from aspecta.views.explorer import colours, lasso, members
from aspecta.views.explorer.planes import Plane, Planes
from aspecta.views.explorer.sampling import showable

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
_MOST_NEIGHBOURS = 100


class _Answers:
    """What the page asks about one space."""

    def __init__(self, space: Space) -> None:
        self.space, self.planes, self.finder = space, Planes(space), members.Finder(space)

    def axes(self, _: QueryParams) -> Response:
        space = self.space
        axes = space.axes.select(
            "name", "relation", "relation_label", "value_label", "kappa", "at_chance", "verdict"
        ).with_columns(marked=marked_names(space.axes))
        return JSONResponse({"axes": axes.to_dicts(), "telling": telling_axes(space)})

    def points(self, query: QueryParams) -> Response:
        plane = self._plane(query)
        about = {"titles": plane.titles, "bounds": plane.bounds, "bulk": plane.bulk}
        return _packed(about, plane.points)

    def colours(self, query: QueryParams) -> Response:
        if "relation" in query:
            legend, codes = colours.by_relation(self.space, query["relation"])
        else:
            legend, codes = colours.by_axis(self.space, query.get("axis", ""))
        return _packed(legend, codes)

    def search(self, query: QueryParams) -> Response:
        return JSONResponse(self.finder.search(query.get("text", "")))

    def member(self, query: QueryParams) -> Response:
        row = _whole(query, "row", 0, self.space.members - 1)
        return JSONResponse(members.named(self.space, np.array([row]))[0])

    def entity(self, query: QueryParams) -> Response:
        return JSONResponse(members.entity(self.space, query.get("entity", "")))

    def neighbours(self, query: QueryParams) -> Response:
        name, k = query.get("entity", ""), _whole(query, "k", 1, _MOST_NEIGHBOURS)
        if query.get("among") == "original":
            return JSONResponse(members.original_neighbours(self.space, name, k))
        factors = _numbers(query, "factors")
        if len(factors) != len(self.space.axes) or factors.min() < 0:
            raise InputError("Give each axis a factor from 0 up.")
        return JSONResponse(members.neighbours(self.space, name, factors, k))

    def selection(self, query: QueryParams) -> Response:
        inside = self._inside(query)
        return _packed(lasso.summary(self.space, inside), inside)

    def export(self, query: QueryParams) -> Response:
        name = re.sub(r"[^A-Za-z0-9]+", "-", f"{self.space.name} selection").strip("-")
        return StreamingResponse(
            lasso.as_csv(self.space, self._inside(query)),
            media_type="text/csv",
            headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
        )

    def _plane(self, query: QueryParams) -> Plane:
        return self.planes.get(query.get("plane", "axes"), query.get("x", ""), query.get("y", ""))

    def _inside(self, query: QueryParams) -> Bools:
        return lasso.inside(self._plane(query).points, _numbers(query, "lasso"))


def application(spaces: Spaces) -> Starlette:
    """The page, and its questions about these spaces."""
    answers = {class_id: _Answers(showable(space)) for class_id, space in spaces.items()}
    listing = [
        {"id": id_, "name": s.name, "members": answers[id_].space.members, "of": s.members}
        for id_, s in spaces.items()
    ]

    def about_a_space(question: str) -> Callable[[QueryParams], Response]:
        def answer(query: QueryParams) -> Response:
            space = spaces[query.get("space", "")]
            return getattr(answers[space.class_id], question)(query)

        return answer

    questions = [name for name in vars(_Answers) if not name.startswith("_")]
    routes = [_route(f"/api/{name}", about_a_space(name)) for name in questions]
    routes.append(_route("/api/spaces", lambda _: JSONResponse(listing)))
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


def _packed(about: dict[str, Any], array: np.ndarray[Any, Any]) -> Response:
    """A length in four bytes, that much JSON, then the array, aligned for a typed view."""
    head = json.dumps(about).encode()
    head += b" " * (-len(head) % 4)
    body = b"".join([len(head).to_bytes(4, "little"), head, array.tobytes()])
    return Response(body, media_type="application/octet-stream")


def _numbers(query: QueryParams, name: str) -> Floats:
    try:
        numbers = np.array(query.get(name, "").split(","), dtype=np.float64)
    except ValueError:
        numbers = np.array([np.nan])
    if not np.isfinite(numbers).all():
        raise InputError(f"The link's {name} is not a list of numbers. Copy the whole link again.")
    return numbers


def _whole(query: QueryParams, name: str, least: int, most: int) -> int:
    text = query.get(name, "")
    if not (re.fullmatch("[0-9]{1,12}", text) and least <= int(text) <= most):
        raise InputError(f"{name} is {text!r}. Give a whole number from {least} to {most:,}.")
    return int(text)
