"""Literals as aspects: categories, and numbers and dates as such or in named ranges."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from aspecta.aspects.facts import Facts, text_facts
from aspecta.aspects.units import YEAR, in_full
from aspecta.base.errors import InputError
from aspecta.data.graph import Graph
from aspecta.data.ids import Ids

_FEW_VALUES = 8  # numbers with no more distinct values than this are categories


def literal_relations(graph: Graph) -> tuple[Ids, pl.Series]:
    """The ids and labels of the relations that have literal values."""
    ids = Ids(graph.literals["relation"].unique().sort())
    return ids, graph.schema_labels(ids)


def literal_facts(
    graph: Graph, relation: str, label: str, cuts: Sequence[float] | None = None
) -> Facts:
    """`cuts` bound the ranges. With none, they are the rounded quartiles over the whole graph, and
    the facts also hold the `numbers` themselves. An entity with several has their median.
    """
    rows = graph.literals.filter(pl.col("relation") == relation)
    numeric = rows.filter(pl.col("number").is_finite())
    if cuts is not None and numeric.is_empty():
        raise InputError(f"{relation} has no numbers or dates to put in ranges. Remove `ranges`.")
    if cuts is None and len(numeric) * 2 <= len(rows):
        return text_facts(relation, label, rows.select("entity", value="text"))

    dates = (numeric["kind"] == "date").all()
    numbers = numeric["number"].floor() if dates and cuts is None else numeric["number"]
    whole = None
    if cuts is None and numeric["number"].n_unique() > _FEW_VALUES:
        whole = numeric.group_by("entity").agg(pl.median("number")).sort("entity")
        whole = whole.with_columns(unit=pl.lit(YEAR if dates else None, pl.String))
    if cuts is None and numbers.n_unique() <= _FEW_VALUES:
        names = numbers.replace_strict({number: in_full(number) for number in numbers.unique()})
    else:
        cuts = sorted(set(cuts)) if cuts else _quartiles(numbers, whole=dates)
        ranges = _range_names(cuts, "before" if dates else "under")
        names = pl.Series(ranges).gather(np.searchsorted(cuts, numbers.to_numpy(), side="right"))
    facts = text_facts(relation, label, numeric.select("entity", value=names))
    return replace(facts, numbers=whole)


def threshold_facts(relation: str, label: str, numbers: pl.DataFrame) -> Facts:
    """Facts of the form "from 1950", for each octile that an entity's number reaches.

    Every entity holds the first value, which only says that it has a number.
    """
    own = numbers["number"].to_numpy()
    cuts = np.unique(np.quantile(own, np.arange(8) / 8, method="higher"))
    cuts = np.unique(own)[:2] if len(cuts) == 1 else cuts
    holders, reached = np.nonzero(own[:, None] >= cuts)
    pairs = np.column_stack([numbers["entity"].to_numpy()[holders], reached])
    ids = pl.Series([f"from {in_full(cut)}" for cut in cuts])
    short = pl.Series([f"from {in_full(float(f'{cut:.5g}'))}" for cut in cuts])
    return Facts(relation, label, pairs, ids, short)


def _quartiles(numbers: pl.Series, whole: bool) -> list[float]:
    """Quartiles, rounded to a hundredth of their spread so that the names stay short."""
    values = numbers.to_numpy()
    cuts = np.quantile(values, [0.25, 0.5, 0.75], method="higher")
    cuts = cuts[cuts > values.min()] if cuts[-1] > values.min() else np.unique(values)[1:2]
    spread = cuts[-1] - values.min() if len(cuts) == 1 else np.ptp(cuts) or np.ptp(values)
    digits = 0 if whole else 1 - int(np.floor(np.log10(spread)))
    return sorted({round(float(cut), digits) for cut in cuts})


def _range_names(cuts: Sequence[float], below: str) -> list[str]:
    shown = [in_full(cut) for cut in cuts]
    middle = [f"{low} to {below} {high}" for low, high in pairwise(shown)]
    return [f"{below} {shown[0]}", *middle, f"{shown[-1]} and up"]
