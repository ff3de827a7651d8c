"""The planned columns of delimited text, with every row checked against the plan."""

from collections.abc import Iterator

import polars as pl

from aspecta.errors import InputError, examples
from aspecta.formats.headers import COMMENT, Plan
from aspecta.formats.sheet import Sheet

_CELLS = pl.col("cells")


def select_columns(sheet: Sheet, plan: Plan, names: list[str]) -> tuple[pl.DataFrame, pl.Series]:
    """The planned columns and each row's line, once every row is seen to fit the plan."""
    tables, lines, _ = zip(*selected_blocks(sheet, plan, names), strict=True)
    return pl.concat(tables), pl.concat(lines)


def selected_blocks(
    sheet: Sheet, plan: Plan, names: list[str]
) -> Iterator[tuple[pl.DataFrame, pl.Series, int]]:
    """The same in blocks, each with how many comments and repeated headers it has dropped."""
    yield pl.DataFrame(schema=dict.fromkeys(names, pl.String)), sheet.first_rows["line"].clear(), 0
    count = _CELLS.list.len()
    spacing = [] if plan.header or plan.width > max(plan.positions) + 1 else range(plan.width)
    empty = [i for i in spacing if i not in plan.positions and not any(_column(sheet, plan, i))]
    for block in sheet.blocks(plan.start):
        size = len(block)
        odd = block if empty else block.filter(count != plan.width)
        is_comment = _CELLS.list.first().str.contains(COMMENT) & (count < plan.width)
        extra = pl.concat_str(
            _CELLS.list.slice(plan.width).list.join(""),
            *(_CELLS.list.get(i, null_on_oob=True).fill_null("") for i in empty),
        )
        bad = odd.filter((count < plan.width) | (extra != ""), ~is_comment)
        if len(bad):
            line, cells = bad.row(0)
            raise InputError(
                f"{sheet.path}, line {line}: expected {plan.width} columns, but found "
                f"{len(cells)}: {examples((cell[:60] for cell in cells), 5)}. "
                + (
                    "Complete or delete the row."
                    if len(cells) < plan.width
                    else f"Put a name that holds {sheet.separator!r} in double quotes."
                )
            )
        if len(odd):
            block = block.filter(~is_comment)
        if plan.header:  # files that were joined end to end repeat it
            same = (_CELLS.list.get(i, null_on_oob=True) == cell for i, cell in _filled(plan))
            block = block.filter(~pl.all_horizontal(same))
        table = nulled([block["cells"].list.get(i) for i in plan.positions], names)
        yield table, block["line"], size - len(block)


def _filled(plan: Plan) -> list[tuple[int, str]]:
    return [(i, cell) for i, cell in enumerate(plan.header or ()) if i in plan.positions]


def _column(sheet: Sheet, plan: Plan, position: int) -> list[str]:
    return [cells[position] for cells in sheet.top[plan.start :] if position < len(cells)]


def nulled(columns: list[pl.Series], names: list[str]) -> pl.DataFrame:
    table = pl.DataFrame(dict(zip(names, columns, strict=True)))
    return table.select(pl.when(pl.nth(i) != "").then(pl.nth(i)) for i in range(len(names)))
