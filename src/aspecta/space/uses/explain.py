"""One entity's profile, or a pair's."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from aspecta.arrays import UNKNOWN
from aspecta.display import Section
from aspecta.probes.linear import ridge
from aspecta.probes.problem import standardised
from aspecta.space.uses.result import Result, marked_names
from aspecta.space.uses.similar import compared, told

if TYPE_CHECKING:
    from aspecta.space.space import Space

_SAMPLE = 3000
_TOLD = 12


def explain(space: "Space", entity: str, other: str | None) -> Result:
    rows = [space.member_position(name) for name in (entity, other) if name is not None]
    overall, shares = accounted_for(space, rows)
    entities = [
        {
            "id": space.coordinates.ids[row],
            "label": space.member_labels[row],
            "accounted_for": share,
        }
        for row, share in zip(rows, shares, strict=True)
    ]
    parts: dict[str, Any] = {"space": space.name, "entity": entities[0]}
    parts |= {"axes": profile(space, rows[0]), "accounted_for": overall}
    if other is None:
        sections = _profile_sections(space, entities[0]["label"], parts["axes"])
    else:
        pair = compared(space, rows[0], np.array(rows[1:]), space.metric.weights())
        parts |= {"other": entities[1], "other_axes": profile(space, rows[1])}
        parts |= pair.drop("id", "label").row(0, named=True)
        sections = [told(f"{entities[0]['label']} beside", pair, _TOLD)]
    each = " and ".join(f"{e['accounted_for']:.0%} of {e['label']}'s" for e in entities)
    note = f"they account for {each} original vector, and {overall:.0%} across {space.name}."
    return Result(parts, [*sections, Section("What the axes hold:", note=note)])


def profile(space: "Space", row: int) -> pl.DataFrame:
    """A member on every axis, the most probable first.

    `probability` is judged without the member's own label. `status` is "known" or "known not"
    where the graph has a label, and "inferred" or "inferred not" where only the axis speaks.
    """
    labels, coordinates, left_out = (
        space.metric.pages.rows(matrix, np.array([row]))[0]
        for matrix in (space.labels, space.coordinates.matrix, space.left_out)
    )
    has = np.where(labels == UNKNOWN, coordinates > 0, labels == 1)
    status = np.array(["known not", "known", "inferred not", "inferred"])[
        2 * (labels == UNKNOWN) + has
    ]
    return space.axes.select(
        axis="name",
        coordinate=pl.Series(coordinates, dtype=pl.Float64),
        probability=pl.Series(space.probes.probabilities(left_out), dtype=pl.Float64),
        status=pl.Series(status),
        kappa="kappa",
        at_chance="at_chance",
    ).sort("probability", descending=True, maintain_order=True)


def accounted_for(space: "Space", rows: list[int]) -> tuple[float, list[float]]:
    """The share of the centred original vectors that a linear map recovers from the coordinates.

    Given for the class, and for each of `rows`. No member's vector helps to fit its own map.
    """
    spread = np.arange(0, space.members, max(1, space.members // _SAMPLE))
    sample = np.union1d(spread, rows)
    original = space.original(sample)
    original -= original.mean(axis=0)
    _, _, rebuilt = ridge(standardised(space.metric.rows(sample))[0], original)
    lost, whole = (np.square(part).sum(axis=1) for part in (original - rebuilt, original))
    shares = 1 - lost / np.maximum(whole, 1e-30)
    overall = 1 - lost.sum() / max(whole.sum(), 1e-30)
    return max(float(overall), 0.0), shares[np.searchsorted(sample, rows)].clip(0).tolist()


def _profile_sections(space: "Space", label: str, table: pl.DataFrame) -> list[Section]:
    table = table.with_columns(axis=marked_names(table.rename({"axis": "name"})))
    status = pl.col("status")
    groups = {
        f"{label} in {space.name}: known from the graph": status == "known",
        "Inferred, if the relation applies at all: the graph has no value for it": status
        == "inferred",
        "Likely, though the graph does not say so": (status == "known not")
        & (pl.col("probability") > 0.5),
    }
    header = ["axis", "coordinate", "probability", "kappa"]
    sections = [
        Section(title, [*header[:3], "κ"], table.filter(which).select(header).rows())
        for title, which in groups.items()
    ]
    return [sections[0], *(section for section in sections[1:] if section.rows)]
