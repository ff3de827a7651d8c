"""Finding axes by the names that people type."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from aspecta.base import names
from aspecta.base.errors import InputError, examples
from aspecta.compute.arrays import Bools
from aspecta.stats.verdicts import CHANCE

AxisNames = str | Iterable[str] | None


def named_axes(axes: pl.DataFrame, wanted: AxisNames) -> Bools:
    """A mask of the axes that these names mean. A relation stands for all of its axes."""
    mask = np.zeros(len(axes), dtype=bool)
    for name in names.listed(wanted):
        mask[_positions(axes, name)] = True
    return mask


def one_axis(axes: pl.DataFrame, name: str) -> int:
    positions = _positions(axes, name)
    if len(positions) > 1:
        choices = examples(axes["name"].gather(positions), 8)
        raise InputError(
            f"{name!r} is ambiguous: it has {len(positions)} axes. Name one: {choices}."
        )
    return positions[0]


def first_step(relation: pl.Expr) -> pl.Expr:
    """Cut a path such as "birthplace → country" down to its first relation."""
    return relation.str.split(" → ").list.first()


def _positions(axes: pl.DataFrame, name: str) -> list[int]:
    """`name` is an axis's name, a relation, a value, or "relation = value"; by id or by label."""
    table = axes.with_row_index()
    if len(exact := table.filter(pl.col("name") == name)):
        return exact["index"].to_list()
    # A path also answers to its first relation.
    first = first_step(pl.col("relation", "relation_label"))
    table = table.with_columns(first.str.strip_suffix("+").name.prefix("first_"))
    relation, equals, value = name.partition("=")
    pair = names.answers_to(relation, "relation", "relation_label") & names.answers_to(
        value, "value", "value_label"
    )
    of_relation = names.answers_to(name, "relation", "relation_label") | names.answers_to(
        name, "first_relation", "first_relation_label"
    )
    if len(found := table.filter(of_relation)):
        if found["first_relation"].n_unique() == 1:
            return found["index"].to_list()
    elif equals and len(found := table.filter(pair)) == 1:
        return found["index"].to_list()
    else:
        found = table.filter(names.answers_to(name, "value", "value_label"))
    if len(found) > 1:
        raise InputError(f"The axis {name!r} is ambiguous. Name one: {examples(found['name'], 8)}.")
    if len(found):
        return found["index"].to_list()
    return [names.resolve(name, axes["name"], axes["name"], "axis")]


def marked_names(axes: pl.DataFrame) -> pl.Series:
    """The axes' names, with a warning on those that are no better than chance."""
    marked = pl.when("at_chance").then(pl.col("name") + f" ({CHANCE})").otherwise("name")
    return axes.select(marked).to_series()
