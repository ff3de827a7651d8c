"""One entity's profile, or a pair's."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.kinds import NUMBER, YES_NO
from aspecta.aspects.selection import marked_names
from aspecta.compute.arrays import UNKNOWN
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.data import SpaceData
from aspecta.space.numbers import ESTIMATE_SCHEMA, RANGE, Number
from aspecta.space.questions.query import Query
from aspecta.space.questions.similar import compared, told
from aspecta.space.units import to_units

_TOLD = 12


def explain(space: SpaceData, entity: str, other: str | None) -> Answer:
    rows = [space.member_position(name) for name in (entity, other) if name is not None]
    entities = [
        {"id": space.coordinates.ids[row], "label": space.member_labels[row]} for row in rows
    ]
    parts: dict[str, Any] = {"space": space.name, "entity": entities[0]}
    parts["axes"] = profile(space, rows[0])
    if other is None:
        return Answer(parts, _profile_sections(space, entities[0]["label"], parts["axes"]))
    pair = compared(
        space, Query.of_member(space, rows[0]), np.array(rows[1:]), space.metric.weights()
    )
    parts |= {"other": entities[1], "other_axes": profile(space, rows[1])}
    parts |= pair.drop("id", "label").row(0, named=True)
    return Answer(parts, [told(f"{entities[0]['label']} beside", pair, _TOLD)])


def profile(space: SpaceData, row: int) -> pl.DataFrame:
    """A member on every axis: the known aspects first, then the others by their probability.

    The `status` is "known" if the graph states the aspect. If not, it is "inferred" or "inferred
    not" for a `probability` from or below a half, "not stated" if the graph lists other values,
    and otherwise "cannot tell", with a `reason`. A number is "known" if it is `stated`, and else
    "inferred" if it has an `estimate`, which lies between `low` and `high`.
    """
    rows = np.array([row])
    labels, coordinates = (
        space.metric.reader.gather(matrix, rows)
        for matrix in (space.labels, space.metric.coordinates)
    )
    label, probability = pl.Series(labels[0]), pl.col("probability")
    numbers = {column: Number(space, column, rows) for column in space.scales}
    estimates, reasons = [(None,) * 4] * len(label), space.inference.reasons
    for column, number in numbers.items():
        estimates[column], reasons[column] = number.table.row(0), number.reason
    is_yes_no = pl.col("kind") == YES_NO
    chances = pl.Series(space.inference.of_members(rows, labels)[0], nan_to_null=True)
    cases: dict[str, Any] = {
        "known": (label == 1) | pl.col("stated").is_not_null(),
        "inferred": (probability >= 0.5) | pl.col("estimate").is_not_null(),
        "inferred not": probability < 0.5,
        "not stated": label != UNKNOWN,
        "cannot tell": pl.lit(True),
    }
    return (
        space.axes.select(
            axis="name",
            coordinate=pl.Series(to_units(coordinates, space.scales)[0], dtype=pl.Float64),
            probability=pl.when(is_yes_no).then(chances),
            frequency=pl.when(is_yes_no).then(pl.Series(space.frequencies)),
            kind="kind",
            kappa="kappa",
            spearman="spearman",
            at_chance="at_chance",
            relation_label="relation_label",
        )
        .hstack(pl.DataFrame(estimates, ESTIMATE_SCHEMA, orient="row"))
        .with_columns(status=pl.coalesce(pl.when(c).then(pl.lit(w)) for w, c in cases.items()))
        .with_columns(reason=pl.when(status="cannot tell").then(reasons))
        .sort(
            pl.col("status") == "known",
            "probability",
            "coordinate",
            descending=True,
            nulls_last=True,
            maintain_order=True,
        )
    )


def _profile_sections(space: SpaceData, label: str, table: pl.DataFrame) -> list[Section]:
    known = table.with_columns(axis=marked_names(table.rename({"axis": "name"})))
    sections = [
        Section(
            f"{label} in {space.name}: known from the graph",
            ["axis", "coordinate", "κ"],
            known.filter(status="known", kind=YES_NO)["axis", "coordinate", "kappa"].rows(),
        )
    ]
    if rows := _number_rows(space, table):
        header = ["number", "the graph", "the vectors", RANGE, "Spearman"]
        sections.append(Section("Numbers", header, rows))
    if rows := table.filter(status="inferred", kind=YES_NO)[
        "axis", "probability", "frequency"
    ].rows():
        title = "Inferred: the graph does not state it"
        sections.append(Section(title, ["axis", "probability", "frequency in the class"], rows))
    untold = table.filter(pl.col("reason").is_not_null().all().over("relation_label"))
    untold = untold.sort("reason").unique("relation_label", keep="first", maintain_order=True)
    for (reason,), axes in untold.group_by("reason", maintain_order=True):
        relations = axes["relation_label"].sort()
        named = ", ".join(relations.head(_TOLD)) + " and more" * (len(relations) > _TOLD)
        sections.append(Section(f"Cannot tell: {named}.", note=str(reason)))
    return sections


def _number_rows(space: SpaceData, table: pl.DataFrame) -> list[tuple[Any, ...]]:
    rows = []
    for own in table.filter(pl.col("reason").is_null(), kind=NUMBER).to_dicts():
        number = Number(space, space.axis_position(own["axis"]))
        texts = number.text(own["stated"]), number.text(None, own["estimate"])
        bounds = number.range_text(own["low"], own["high"])
        rows.append((marked_names(space.axes)[number.column], *texts, bounds, own["spearman"]))
    return rows
