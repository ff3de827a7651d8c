"""Facts that are probably missing from the graph, or wrong in it."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from aspecta.arrays import Ints
from aspecta.display import Section
from aspecta.errors import InputError
from aspecta.names import listed
from aspecta.space.selection import AxisNames, named_axes
from aspecta.space.uses.result import Result, check_count
from aspecta.space.uses.review_check import check_review
from aspecta.space.uses.suspects import Judge, suspects

if TYPE_CHECKING:
    from aspecta.space.space import Space

COMMON = 1 / 3
"""Relations held by a smaller share of the members are searched for gaps only if named."""


def review(
    space: "Space", on: AxisNames, k: int, confidence: float, check: bool, seed: int
) -> Result:
    """Axes that are no better than chance, or were not measured, accuse nobody."""
    check_count(k)
    if not 0.5 <= confidence < 1:
        raise InputError(f"The confidence is {confidence}. Give at least 0.5 and less than 1.")
    axes = space.axes.with_row_index("column")
    chosen = axes.filter(named_axes(space.axes, on)) if listed(on) else axes
    groups = chosen.filter(~pl.col("at_chance")).partition_by("relation")
    relations: list[Ints] = [group["column"].to_numpy().astype(np.int64) for group in groups]
    if not relations:
        raise InputError(f"None of these axes of {space.name} is better than chance.")

    judge = Judge(space.probes, space.left_out, space.labels, space.unseen, confidence, k)
    least_share = 0 if listed(on) else COMMON
    missing, wrong = suspects(judge, relations, least_share)
    parts: dict[str, Any] = {
        "space": space.name,
        "missing": _described(space, missing.strongest),
        "wrong": _described(space, wrong.strongest),
        "found": {"missing": missing.found, "wrong": wrong.found},
    }
    sections = [
        Section(
            f"Probably missing: {len(parts['missing']):,} of {missing.found:,}",
            ["member", "aspect", "probability", "calibrated on"],
            parts["missing"]["label", "axis", "probability", "calibrated_on"].rows(),
            "The graph has no value for the relation. The probability assumes that there is one."
            + " Relations that few members have are left out, unless named." * bool(least_share),
        ),
        Section(
            f"Probably wrong: {len(parts['wrong']):,} of {wrong.found:,}",
            ["member", "aspect", "probability"],
            parts["wrong"]["label", "axis", "probability"].rows(),
            "The graph says so, but the member's vector looks like those that lack it. In a clean "
            "graph, most of these are the axes' own mistakes.",
        ),
    ]
    if check:
        figures, checked = check_review(space, relations, confidence, least_share, seed)
        parts |= {"check": figures, "checked_members": checked}
        header = ["test", "facts flagged", "precision", "most frequent value"]
        note = f"Measured on {checked:,} members drawn at random." * (checked < space.members)
        sections.append(Section("How far to trust these lists", header, figures.rows(), note))
    return Result(parts, sections)


def _described(space: "Space", cells: pl.DataFrame) -> pl.DataFrame:
    axes = space.axes[cells["column"]].select("relation", "value", axis="name")
    members = pl.DataFrame({"id": space.coordinates.ids.series, "label": space.member_labels})
    return members[cells["row"]].hstack(axes).hstack(cells.drop("row", "column"))
