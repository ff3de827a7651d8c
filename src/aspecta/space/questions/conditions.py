"""What `find` may ask of a member: an aspect, or a range of a number, as in "age>=30"."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from aspecta.aspects.kinds import NUMBER, YES_NO_NAME
from aspecta.aspects.selection import marked_names, named_axes, one_axis
from aspecta.aspects.units import DAYS, YEAR
from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.space.data import SpaceData
from aspecta.space.numbers import Number

_COMPARISON = re.compile(r"(.+?)\s*(<=|>=|<|>|=)\s*([^<>=]*)")
_DATE = re.compile(r"(-?\d+)(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?")


@dataclass(frozen=True)
class Condition:
    """An axis, or a range on it: from the first of the `bounds`, to below the second."""

    column: int
    name: str
    bounds: tuple[float, float] | None = None

    def marked(self, space: SpaceData) -> str:
        return marked_names(space.axes[self.column].with_columns(name=pl.lit(self.name)))[0]

    def margins(self, space: SpaceData, rows: Ints) -> Floats:
        """How clearly the vectors agree, which orders members of equal probability."""
        scores = matrices.column(space.left_out, self.column, rows)
        if self.bounds:
            scale = space.scales[self.column]
            ends = np.interp(self.bounds, scale.medians, scale.scores)
            low, high = np.where(np.isinf(self.bounds), self.bounds, ends)
            scores = np.minimum(scores - low, high - scores)
        return scores * space.probes.slope[self.column]


def conditions(space: SpaceData, text: str, several: bool) -> list[Condition]:
    """Read a range or an axis's name; if `several` may be meant, also a relation's.

    A number's bare name means its upper half.
    """
    axes = space.axes
    if found := _range(axes, text):
        return [found]
    columns = np.flatnonzero(named_axes(axes, text)).tolist() if several else [one_axis(axes, text)]
    names = axes.select(YES_NO_NAME).to_series()
    return [Condition(column, names[column], _upper_half(space, column)) for column in columns]


def judge(
    space: SpaceData, column: int, asked: dict[Condition, bool]
) -> tuple[Ints, Floats, Bools]:
    """Judge each member on what is asked of one axis. A number's ranges are taken together.

    Returns the graph's word (1, 0 or UNKNOWN), the probability, and whether anything can tell.
    """
    own = [(each.bounds, wanted) for each, wanted in asked.items() if each.column == column]
    labels = matrices.column(space.labels, column)
    known = labels != UNKNOWN
    if column in space.scales:
        number, meets = Number(space, column), known.copy()
        for bounds, wanted in own:
            assert bounds
            meets &= ((number.stated >= bounds[0]) & (number.stated < bounds[1])) == wanted
        return np.where(known, meets, labels), number.chances(meets), known | number.can_tell
    [(_, wanted)], told = own, known.copy()
    chances = np.where(known, labels, np.float32(space.frequencies[column]))
    rows, inferred = space.inference.of_axis(column, labels)
    chances[rows], told[rows] = inferred, True
    return np.where(known, labels == wanted, labels), chances if wanted else 1 - chances, told


def _upper_half(space: SpaceData, column: int) -> tuple[float, float] | None:
    if column not in space.scales:
        return None
    return Number(space, column).stated[matrices.column(space.labels, column) == 1].min(), np.inf


def _range(axes: pl.DataFrame, text: str) -> Condition | None:
    """Read text as a comparison, unless it names a yes/no axis or starts with no number's name."""
    if text in axes["name"] or not (parts := _COMPARISON.fullmatch(text.strip())):
        return None
    relation, sign, limits = parts.groups()
    try:
        [axis] = axes.with_row_index().filter(named_axes(axes, relation), kind=NUMBER).to_dicts()
    except InputError, ValueError:
        return None
    try:
        spans = [_span(limit.strip(), axis["unit"]) for limit in limits.split("..", sign == "=")]
    except ValueError:
        low, high = ("1950", "1959-06") if axis["unit"] == YEAR else ("30", "40")
        raise InputError(
            f"{text!r} is no range. Write '{relation}>={low}', '{relation}<{high}' or "
            f"'{relation}={low}..{high}'."
        ) from None
    start, stop = min(spans)[0], max(spans)[1]
    bounds = {
        "=": (start, stop),
        "<": (-np.inf, start),
        "<=": (-np.inf, stop),
        ">": (stop, np.inf),
        ">=": (start, np.inf),
    }
    return Condition(axis["index"], f"{axis['name']} {sign} {limits}", bounds[sign])


def _span(text: str, unit: str | None) -> tuple[float, float]:
    """The values that a limit covers, to below the second. "1950" covers a date's whole year."""
    if unit != YEAR:
        if not np.isfinite(number := float(text)):
            raise ValueError(text)
        return number, float(np.nextafter(number, np.inf))
    if not (date := _DATE.fullmatch(text)):
        raise ValueError(text)
    year, month, day = date.groups()
    # Half a day early, so that rounding cannot put a date on the wrong side.
    first = int(year) * DAYS + (int(month or 1) - 1) * (DAYS // 12) + int(day or 1) - 1.5
    return first / DAYS, (first + (1 if day else DAYS // 12 if month else DAYS)) / DAYS
