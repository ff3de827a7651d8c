"""What the page asks about a fit. Each question only reads, and none takes a path to a file."""

import json
import re
from typing import Any

import numpy as np
import polars as pl
from starlette.datastructures import QueryParams
from starlette.responses import JSONResponse, Response, StreamingResponse

from aspecta.aspects.kinds import NUMBER, YES_NO_NAME
from aspecta.aspects.selection import marked_names
from aspecta.aspects.units import error_text
from aspecta.base.errors import InputError
from aspecta.compute.arrays import Bools, Floats
from aspecta.formats import read_graph
from aspecta.models.reading import read_model
from aspecta.results.display import short_names
from aspecta.space.charts import telling_axes
from aspecta.space.space import Space, Spaces
from aspecta.views.explorer import colours, lasso, members
from aspecta.views.explorer.links import Links, saved_graph
from aspecta.views.explorer.planes import Plane, Planes
from aspecta.views.explorer.sampling import showable
from aspecta.views.explorer.search import Directory

_MOST_NEIGHBOURS = 100
_MENU_WIDTH = 26
_AXIS_COLUMNS = (
    *("name", "relation", "relation_label", "value_label", "at_chance", "reading"),
    *("kappa", "kappa_untrained", "kappa_unseen", "auc_unseen", "auc_graph", "against_graph"),
    *("kind", "spearman", "spearman_untrained", "spearman_graph"),
)


class Fit:
    """The spaces of one fit, each with its answers. `model` and `graph` are as in `explore`."""

    def __init__(self, spaces: Spaces, model: Any = None, graph: Any = None) -> None:
        self.spaces = spaces
        shown = Spaces({class_id: showable(space) for class_id, space in spaces.items()})
        directory, links = Directory(shown), {}
        if model is not None:
            model, first = read_model(model), next(iter(spaces.values()))
            graph = saved_graph(first, model) if graph is None else read_graph(graph)
            links = {id_: Links(space, model, graph) for id_, space in spaces.items()}
        self.has_model = model is not None
        self._answers = {id_: Answers(s, directory, links.get(id_)) for id_, s in shown.items()}
        self.listing = [
            {"id": id_, "name": space.name, "members": shown[id_].members, "of": space.members}
            for id_, space in spaces.items()
        ]

    def about(self, space: str) -> Answers:
        return self._answers[self.spaces[space].class_id]


class Answers:
    """Each public method answers one question about a space."""

    def __init__(self, space: Space, directory: Directory, links: Links | None) -> None:
        self.space, self.planes, self.directory = space, Planes(space), directory
        self._links = links

    def axes(self, _: QueryParams) -> Response:
        axes = self.space.axes.with_columns(
            value_label=pl.when(kind=NUMBER).then("name").otherwise("value_label"),
            stated_as=YES_NO_NAME,
        )
        values = pl.Series(short_names(axes["value_label"], _MENU_WIDTH))
        table = axes.select(
            *_AXIS_COLUMNS,
            "stated_as",
            error=pl.Series(
                [error_text(*own) for own in axes["error", "unit"].rows()], dtype=pl.String
            ),
            marked=marked_names(axes),
            short=pl.when(pl.col("name").str.len_chars() <= _MENU_WIDTH)
            .then("name")
            .otherwise(values),
            relation_short=pl.Series(short_names(axes["relation_label"], _MENU_WIDTH)),
        )
        return JSONResponse({"axes": table.to_dicts(), "telling": telling_axes(self.space)})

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
        return JSONResponse(self.directory.search(query.get("text", ""), self.space.class_id))

    def member(self, query: QueryParams) -> Response:
        row = _whole(query, "row", 0, self.space.members - 1)
        return JSONResponse(members.named(self.space, np.array([row]))[0])

    def entity(self, query: QueryParams) -> Response:
        """Describe a member. Of another space's member, say only who and where it is."""
        name = query.get("entity", "")
        entry = self.directory.entry(name)
        if entry is not None and self.space.class_id not in entry["spaces"]:
            return JSONResponse(entry)
        member = members.entity(self.space, self.space.member_position(name))
        return JSONResponse(member | (entry or self.directory.entry(member["id"]) or {}))

    def neighbours(self, query: QueryParams) -> Response:
        name, k = query.get("entity", ""), _whole(query, "k", 1, _MOST_NEIGHBOURS)
        if query.get("among") == "original":
            return JSONResponse(members.original_neighbours(self.space, name, k))
        factors = _numbers(query, "factors")
        if len(factors) != len(self.space.axes) or factors.min() < 0:
            raise InputError("Give each axis a factor from 0 up.")
        return JSONResponse(members.neighbours(self.space, name, factors, k))

    def links(self, query: QueryParams) -> Response:
        return JSONResponse(self._model.predicted(query.get("entity", ""), query.get("relation")))

    def why(self, query: QueryParams) -> Response:
        link = (query.get(part, "") for part in ("entity", "relation", "answer"))
        return JSONResponse(self._model.why(*link))

    def selection(self, query: QueryParams) -> Response:
        inside = self._inside(query)
        return _packed(lasso.summary(self.space, inside), inside)

    def selected(self, query: QueryParams) -> Response:
        start = _whole(query, "start", 0, self.space.members)
        return JSONResponse(lasso.listed(self.space, self._inside(query), start))

    def export(self, query: QueryParams) -> Response:
        name = re.sub(r"[^A-Za-z0-9]+", "-", f"{self.space.name} selection").strip("-")
        return StreamingResponse(
            lasso.as_csv(self.space, self._inside(query)),
            media_type="text/csv",
            headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
        )

    @property
    def _model(self) -> Links:
        if self._links is None:
            raise InputError("To see predicted links, start the explorer with --model.")
        return self._links

    def _plane(self, query: QueryParams) -> Plane:
        return self.planes.get(query.get("plane", "axes"), query.get("x", ""), query.get("y", ""))

    def _inside(self, query: QueryParams) -> Bools:
        return lasso.inside(self._plane(query).points, _numbers(query, "lasso"))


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
