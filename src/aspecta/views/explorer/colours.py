"""Colouring the members: a legend, and each member's place in it as one byte."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.kinds import NUMBER
from aspecta.aspects.selection import marked_names
from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Ints
from aspecta.results.display import short_names
from aspecta.space.numbers import Number
from aspecta.space.space import Space
from aspecta.stats.verdicts import CHANCE

Legend = dict[str, Any]

_VALUE_COLOURS = ("blue", "orange", "green", "purple", "red", "cyan", "gold", "pink")
_BAND_COLOURS = ("blue", "cyan", "green", "gold", "red")
_LEGEND_WIDTH = 40


def by_axis(space: Space, name: str) -> tuple[Legend, Ints]:
    """What the graph says of each member; where it is silent, what can be inferred."""
    axis = space.axis_position(name)
    if axis in space.scales:
        return _by_number(Number(space, axis))
    labels = matrices.column(space.labels, axis)
    codes = np.where(labels == UNKNOWN, 4, 1 - labels)
    rows, chances = space.inference.of_axis(axis, labels)
    codes[rows] = 2 + (chances < 0.5)
    entries = [
        ("the graph states it", "blue"),
        ("the graph lists other values", "orange"),
        ("inferred to have it", "green"),
        ("inferred not to", "slate"),
        ("cannot tell", "grey"),
    ]
    source = space.inference.axes["source"][axis]
    note = f"Inferred from the {source}." if len(rows) and source else ""
    return _counted(marked_names(space.axes)[axis], entries, codes, note)


def by_relation(space: Space, relation: str) -> tuple[Legend, Ints]:
    """The relation's commonest values in the graph. A member with several shows the rarest."""
    axes = space.axes.with_row_index().filter(relation=relation)
    if axes.is_empty():
        raise InputError(f"{space.name} has no relation {relation!r}. Choose another colour.")
    if len(numbers := axes.filter(kind=NUMBER)):
        return _by_number(Number(space, numbers["index"][0]))
    axes = axes.with_columns(short=pl.Series(short_names(axes["value_label"], _LEGEND_WIDTH)))
    shown = axes.sort("positives", descending=True, maintain_order=True).head(len(_VALUE_COLOURS))
    labels = matrices.columns(space.labels, shown["index"])
    codes = len(shown) + 1 - (labels != UNKNOWN).any(axis=1)
    entries = []
    for code, axis in enumerate(shown.iter_rows(named=True)):
        codes[labels[:, code] == 1] = code
        mark = f" ({CHANCE})" if axis["at_chance"] else ""
        entries.append((axis["short"] + mark, _VALUE_COLOURS[code]))
    spare = (*_VALUE_COLOURS, "slate")[len(shown)]
    overlap = np.count_nonzero(labels == 1) > np.count_nonzero(codes < len(shown))
    note = "Those with several values count under the rarest." if overlap else ""
    entries += [("another value", spare), ("not stated", "grey")]
    return _counted(f"{shown['relation_label'][0]}, as the graph states it", entries, codes, note)


def _by_number(number: Number) -> tuple[Legend, Ints]:
    """The stated values in bands of about equal size, from cold to warm."""
    stated, bands = number.stated, len(_BAND_COLOURS)
    starts = np.unique(np.nanquantile(stated, np.arange(bands) / bands, method="higher"))
    codes = np.where(np.isnan(stated), len(starts), starts.searchsorted(stated, "right") - 1)
    entries = [
        (f"from {number.text(at)}", own) for at, own in zip(starts, _BAND_COLOURS, strict=False)
    ]
    title = f"{number.axis['name']}, as the graph states it"
    return _counted(title, [*entries, ("not stated", "grey")], codes, "")


def _counted(
    title: str, entries: list[tuple[str, str]], codes: Ints, note: str
) -> tuple[Legend, Ints]:
    counts = np.bincount(codes, minlength=len(entries)).tolist()
    legend = [
        {"text": text, "colour": colour, "members": members}
        for (text, colour), members in zip(entries, counts, strict=True)
    ]
    return {"title": title, "legend": legend, "note": note}, codes.astype(np.uint8)
