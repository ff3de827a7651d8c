"""The gaps in a model's predictions, in words and tables."""

from typing import Any

import polars as pl

from aspecta.results.display import Section, counted, score, span

_RATE = "at a false-discovery rate of 5%"


def findings(parts: dict[str, Any]) -> list[Section]:
    models, relations, values = parts["models"], parts["relations"], parts["values"]
    sections = [_summary(model, relations, values) for model in models]
    values = values.with_columns(what=pl.format("{} = {}", "relation_label", "value_label"))
    relations = relations.with_columns(what="relation_label")
    title = "Gaps in how often a value is the model's first answer"
    note = "The graph's gap is in how often the value is the held-out answer."
    sections += _tables(values, models, title, note, "value")
    note = "The graph's gap is that of ranking by each group's own base rates."
    return sections + _tables(relations, models, "Gaps in MRR", note, "relation")


def _summary(model: str, relations: pl.DataFrame, values: pl.DataFrame) -> Section:
    relations, values = relations.filter(model=model), values.filter(model=model)
    amplified, unequal = int(values["finding"].sum()), int(relations["finding"].sum())
    if not amplified + unequal:
        title = f"{model} shows no gap beyond the graph's base rates."
    else:
        title = f"{model} has {counted(amplified + unequal, 'gap')} beyond the graph's base rates."
    note = (
        f"That is {amplified:,} of {len(values):,} in how often a value is predicted, and "
        f"{unequal:,} of {len(relations):,} in MRR, {_RATE}. Few held-out facts can hide a gap."
    )
    return Section(title, note=note)


def _tables(
    table: pl.DataFrame, models: list[str], title: str, note: str, noun: str
) -> list[Section]:
    """One row for each gap that is tested, the surest first, with a column for each model."""
    if table.is_empty():
        return []
    groups = table["group"].unique()
    if len(groups) > 1:
        table = table.with_columns(what=pl.format("{}, for {}", "what", "group"))
    keys = [key for key in ("group", "relation", "value") if key in table.columns]
    rows = []
    for _, same in table.group_by(keys, maintain_order=True):
        cells = {row["model"]: _cell(row) for row in same.iter_rows(named=True)}
        rows.append([same["what"][0], score(same["graph_gap"][0]), *map(cells.get, models)])
    who = groups[0] if len(groups) == 1 else "the group"
    note = f"Each is {who} less the others, with its 95% interval. {note} A star marks a finding."
    return [Section(title, [noun, "graph", *models], rows, note)]


def _cell(row: dict[str, Any]) -> str:
    return f"{score(row['gap'])}{'*' * row['finding']} ({span(row['interval'])})"
