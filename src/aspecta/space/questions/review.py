"""Facts that are probably missing from the graph, or wrong in it."""

from typing import Any

import polars as pl

from aspecta.aspects.kinds import NUMBER, YES_NO
from aspecta.aspects.selection import AxisNames, named_axes
from aspecta.base.errors import InputError, check_k, examples
from aspecta.base.folders import StrPath
from aspecta.base.names import listed
from aspecta.inference import suspects
from aspecta.inference.result import RARE, UNPREDICTED
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.data import SpaceData
from aspecta.space.questions.review_numbers import review_numbers

_USUAL = 0.8
"""A value that is this frequent needs no model, and is proposed only if its relation is named."""


def review(
    space: SpaceData,
    on: AxisNames,
    k: int,
    confidence: float,
    check: bool,
    seed: int,
    to: StrPath | None,
) -> Answer:
    check_k(k)
    if not 0.5 <= confidence < 1:
        raise InputError(f"The confidence is {confidence}. Give at least 0.5 and less than 1.")
    if to is not None:
        from aspecta.space.questions.review_file import check_target, write_review

        check_target(to)
    chosen = named_axes(space.axes, on) if listed(on) else True
    inference = space.inference
    axes = suspects.with_rates(space.axes.hstack(inference.axes)).filter(chosen)
    numbers, axes = axes.filter(kind=NUMBER), axes.filter(kind=YES_NO)
    of_numbers, number_sections = review_numbers(space, numbers["column"].to_list(), k)
    worthwhile = ~pl.col("rare") & (pl.col("frequency") < _USUAL)
    searched = axes if listed(on) else axes.filter(worthwhile)

    missing = suspects.missing(inference, space.labels, searched, confidence, k)
    wrong = suspects.wrong(inference, space.labels, axes, confidence, k)
    first_value = suspects.lacks_relation(space.labels, missing.strongest)
    untold = axes.filter(pl.col("source").is_null().all().over("relation"))
    untold = untold.vstack(numbers.filter(pl.col("at_chance").fill_null(True)))
    untold = untold.unique("relation", maintain_order=True)
    parts: dict[str, Any] = {
        "space": space.name,
        "missing": _described(space, axes, missing.strongest, first_value),
        "wrong": _described(space, axes, wrong.strongest),
        "found": {"missing": missing.found, "wrong": wrong.found},
        "cannot_tell": untold["relation"].to_list(),
        **of_numbers,
    }
    note = f"A further value assumes that the graph lacks {inference.omitted:.0%} of such facts."
    if len(searched) < len(axes):
        note += " Rare relations, and values that nearly all have, are left out unless named."
    elif axes["rare"].any():
        note += f" {RARE}"
    sections = [
        Section(
            f"Probably missing: {len(parts['missing']):,} of {missing.found:,}",
            ["member", "aspect", "as a", "probability", "frequency", "from"],
            parts["missing"]["label", "axis", "kind", "probability", "frequency", "source"].rows(),
            note,
        ),
        Section(
            f"Most doubtful: {len(parts['wrong']):,} of {wrong.found:,}",
            ["member", "aspect", "true nonetheless"],
            parts["wrong"]["label", "axis", "probability"].rows(),
            "The graph says so, but the member's other links speak against it. The probability "
            f"assumes that up to {suspects.ERROR_RATE:.0%} of the facts are wrong. In a clean "
            "graph, most of these are true exceptions.",
        ),
    ]
    sections = sections * bool(len(axes)) + number_sections
    if len(untold):
        title = f"Cannot tell for {examples(untold['relation_label'], 8)}."
        sections.append(Section(title, note=UNPREDICTED))
    if check:
        from aspecta.space.questions.review_check import check_review

        figures, checked = check_review(space, axes, searched, confidence, seed)
        parts |= {"check": figures, "checked_members": checked}
        header = ["test", "facts flagged", "stated", "precision", "by frequency alone"]
        note = f"Measured on {checked:,} members drawn at random." * (checked < space.members)
        sections.append(Section("How far to trust these lists", header, figures.rows(), note))
    if to is not None:
        lists = {
            action: pl.concat([parts[name], parts[f"{name}_numbers"]], how="diagonal")
            if len(numbers)
            else parts[name]
            for action, name in (("add", "missing"), ("remove", "wrong"))
        }
        write_review(lists, space.triples, to)
    return Answer(parts, sections)


def _described(
    space: SpaceData, axes: pl.DataFrame, cells: pl.DataFrame, first_value: pl.Series | None = None
) -> pl.DataFrame:
    """Name each cell's member and axis. `first_value` is given for missing facts."""
    members = pl.DataFrame({"id": space.coordinates.ids.series, "label": space.member_labels})
    about = axes.select("column", "relation", "value", "frequency", "source", axis="name")
    table = members[cells["row"]].hstack(cells.join(about, on="column", maintain_order="left"))
    table = table.select(
        "id", "label", "relation", "value", "axis", "probability", "evidence", "frequency", "source"
    )
    if first_value is None:
        return table.drop("source")
    return table.with_columns(
        kind=pl.when(first_value).then(pl.lit("first value")).otherwise(pl.lit("further value")),
        source=pl.when(first_value).then("source").otherwise(pl.lit("links")),
        calibrated_on=pl.lit("unseen facts"),
    )
