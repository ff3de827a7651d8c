"""What a search starts from: members or new vectors, and the axes along which it is steered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from aspecta.aspects.selection import AxisNames, marked_names
from aspecta.base.errors import InputError
from aspecta.base.names import listed
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.data.vectors import Vectors
from aspecta.space.data import SpaceData
from aspecta.space.numbers import Number
from aspecta.space.questions.transform import check_same_model

type Example = str | Vectors | ArrayLike
"""A member's id or label, or one vector from the model that the space was fitted on."""


@dataclass(frozen=True, eq=False)
class Query:
    """Some examples, and the point whose neighbours are wanted."""

    examples: list[dict[str, Any]]
    """The `id` and `label` of each."""
    rows: Ints
    """The positions of those that are members."""
    vectors: Floats
    """The original vectors of the others."""
    point: Floats
    allowed: Bools | None = None
    """The members that lie in the direction of the steering, if there is any."""
    steering: tuple[str, ...] = ()

    @classmethod
    def of_member(cls, space: SpaceData, row: int) -> Query:
        rows, example = np.array([row]), (space.coordinates.ids[row], space.member_labels[row])
        none = np.empty((0, space.vectors.dim), np.float32)
        return cls([_named(*example)], rows, none, space.metric.rows(rows)[0])

    @classmethod
    def of(cls, space: SpaceData, examples: Sequence[Example]) -> Query:
        """Start from the mean of the examples' coordinates."""
        each = [_example(space, example) for example in examples]
        each = list({(*q.rows, q.vectors.tobytes()): q for q in each}.values())
        return cls(
            [query.examples[0] for query in each],
            np.concatenate([query.rows for query in each]),
            np.concatenate([query.vectors for query in each]),
            np.mean([query.point for query in each], axis=0),
        )

    @property
    def label(self) -> str:
        return " and ".join(example["label"] for example in self.examples)

    def number(self, space: SpaceData, column: int) -> tuple[float | None, float | None]:
        """On an axis that is a number, the one example's stated value, and the examples' median."""
        own = Number(space, column, self.rows)
        new = space.scales[column].estimate(space.probes.scores(self.vectors)[:, column])
        values = pl.Series(np.append(own.values, new if own.is_predicted else []), nan_to_null=True)
        is_one_member = len(self.examples) == len(self.rows) == 1
        return own.table["stated"][0] if is_one_member else None, cast(
            "float | None", values.median()
        )

    def steered(self, space: SpaceData, more: AxisNames, less: AxisNames) -> Query:
        """Allow only the members that lie beyond the examples on these axes, and move there."""
        up, down = ({space.axis_position(name) for name in listed(names)} for names in (more, less))
        if not up | down:
            return self
        if both := up & down:
            name = space.axes["name"][both.pop()]
            raise InputError(f"The axis {name!r} is under both more and less. Keep one.")
        point, allowed = self.point.copy(), np.ones(space.members, dtype=bool)
        allowed[self.rows] = False
        goals, steering = {}, []
        for axis in sorted(up | down):
            sign, word = (1, "more") if axis in up else (-1, "less")
            steering.append(f"{word} {marked_names(space.axes)[axis]}")
            beyond, goals[axis] = _beyond(space, self, axis, sign)
            allowed &= beyond
            if not allowed.any():
                wanted = " and ".join(steering)
                raise InputError(
                    f"No member of {space.name} has {wanted} than {self.label}. Steer along "
                    "other axes, or use `find`."
                )
            # Otherwise "male" would hold back a search for "more female".
            point += (goals[axis] - point[axis]) * space.metric.overlaps.slopes(axis)
        point[list(goals)] = list(goals.values())
        return replace(self, point=point, allowed=allowed, steering=tuple(steering))


def _beyond(space: SpaceData, query: Query, axis: int, sign: int) -> tuple[Bools, float]:
    """Mark the members that lie past the examples on an axis, and give their typical coordinate."""
    values = sign * matrices.column(space.metric.coordinates, axis)
    labels, start = matrices.column(space.labels, axis), float(query.point[axis])
    beyond = (values > sign * start) & np.where(labels == UNKNOWN, values > 0, labels == (sign > 0))
    if axis in space.scales:
        if (own := query.number(space, axis)[1]) is None:
            name, reason = space.axes["name"][axis], Number(space, axis).reason
            raise InputError(f"Nothing tells the {name} of {query.label}. {reason}")
        beyond = sign * Number(space, axis).values > sign * own
    return beyond, sign * float(np.median(values[beyond])) if beyond.any() else start


def _example(space: SpaceData, example: Example) -> Query:
    if not isinstance(example, Vectors) and np.ndim(example) == 0:
        return Query.of_member(space, space.member_position(str(example)))
    given = example if isinstance(example, Vectors) else _unnamed(example)
    if len(given) != 1:
        raise InputError(f"An example is one vector, not {len(given):,}. Give others with `like`.")
    check_same_model(space, given)
    point, id_ = space.probes.decide(given.matrix)[0], given.ids[0]
    if given is not example:
        return Query([_named(None, id_)], np.arange(0), given.matrix, point)
    if id_ in space.coordinates.ids:
        return Query.of_member(space, space.member_position(id_))
    label = id_ if given.labels is None else given.labels[0]
    return Query([_named(id_, label)], np.arange(0), given.matrix, point)


def _unnamed(vector: ArrayLike) -> Vectors:
    matrix = np.atleast_2d(vector)
    if matrix.dtype.kind not in "fiuc" or len(matrix) != 1:
        raise InputError("An example is one id, label or vector. Give others with `like`.")
    return Vectors(["the given vector"], matrix, name="The given vector")


def _named(id_: str | None, label: str | None) -> dict[str, Any]:
    return {"id": id_, "label": label or id_}
