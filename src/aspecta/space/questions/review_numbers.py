"""Numbers that a graph lacks, and those that lie far from what the vectors expect."""

import numpy as np
import polars as pl

from aspecta.compute.arrays import Floats
from aspecta.results.display import Section
from aspecta.space.data import SpaceData
from aspecta.space.numbers import ESTIMATE_SCHEMA, RANGE, Number

_FAR = 4
"""Times the reach of the estimate's range. Normal errors get so far once in three million."""
_SCHEMA = pl.Schema(
    {**ESTIMATE_SCHEMA, "row": pl.Int64(), "column": pl.Int64(), "key": pl.Float64()}
)


def review_numbers(
    space: SpaceData, columns: list[int], k: int
) -> tuple[dict[str, pl.DataFrame], list[Section]]:
    """List k missing numbers, those of the best axis first, and the k most doubtful ones."""
    numbers = {column: Number(space, column) for column in columns}
    missing, wrong = [_SCHEMA.to_frame()], [_SCHEMA.to_frame()]
    for column, number in numbers.items():
        if not number.is_predicted:
            continue
        table = number.table.with_columns(
            row=pl.int_range(pl.len()), column=pl.lit(column, pl.Int64)
        )
        lacks, gaps = np.isnan(number.stated) & number.can_tell, _gaps(number)
        missing.append(table.with_columns(key=-number.axis["spearman"]).filter(lacks))
        wrong.append(table.with_columns(key=gaps).filter(gaps >= _FAR))

    def listed(title: str, note: str, table: pl.DataFrame) -> tuple[pl.DataFrame, Section]:
        first, rows = table.head(k), []
        for stated, estimate, low, high, row, column, _ in first.rows():
            number = numbers[column]
            texts = number.text(stated), number.text(None, estimate), number.range_text(low, high)
            rows.append((space.member_labels[row], number.axis["name"], *texts))
        header = ["member", "number", "stated", "estimate", RANGE]
        section = Section(f"{title}: {len(first):,} of {len(table):,}", header, rows, note)
        return _described(space, first), section

    found = {
        "missing_numbers": listed(
            "Missing numbers",
            "Each estimate assumes that the member has such a number at all, which may not be so. "
            "The ranges were measured on the members that have a value.",
            pl.concat(missing).sort("key", maintain_order=True),
        ),
        "wrong_numbers": listed(
            "Doubtful numbers",
            "These lie far outside the range that the vectors expect. Some are true exceptions.",
            pl.concat(wrong).sort("key", descending=True, maintain_order=True),
        ),
    }
    sections = [section for _, section in found.values() if columns]
    return {name: table for name, (table, _) in found.items()}, sections


def _gaps(number: Number) -> Floats:
    """How far each stated value lies from its estimate, in reaches of the range on that side.

    The lesser of the gaps on a plain and on a logarithmic scale counts, since a skewed number has
    many true values far above the rest.
    """
    values = number.table.to_numpy().T
    unit = np.nanmin(np.abs(values[0, values[0] != 0]))
    logarithms, gaps = np.sign(values) * (np.log(np.abs(values) + unit) - np.log(unit)), []
    for stated, estimate, low, high in (values, logarithms):
        errors = np.abs(stated - estimate)
        usual = np.median(errors[errors > 0]) if (errors > 0).any() else 1
        reach = np.where(stated > estimate, high - estimate, estimate - low)
        gaps.append(errors / np.maximum(reach, 2 * usual))
    return np.minimum(*gaps)


def _described(space: SpaceData, cells: pl.DataFrame) -> pl.DataFrame:
    members = pl.DataFrame({"id": space.coordinates.ids.series, "label": space.member_labels})
    axes = space.axes.select("relation", axis="name")[cells["column"]]
    return members[cells["row"]].hstack(axes).hstack(cells.select(ESTIMATE_SCHEMA.names()))
