"""The question itself: which groups are meant, and the answer with its report."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from aspecta.aspects.selection import AxisNames, named_axes
from aspecta.base.errors import InputError, refuse_unused
from aspecta.compute.arrays import UNKNOWN, Ints
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.data import SpaceData
from aspecta.space.questions.bias.leans import leans

if TYPE_CHECKING:
    from aspecta.results.exhibits import Exhibit

_TOLD = 20


class Bias(Answer):
    """Its `shown` sections are whole, and its text has only their first rows."""

    kind = "bias"
    width = 80

    @property
    def sections(self) -> list[Section]:
        return [replace(section, rows=section.rows[:_TOLD]) for section in self.shown]

    @property
    def exhibits(self) -> list[Exhibit]:
        from aspecta.space.questions.bias.exhibits import exhibits

        return exhibits(self.parts, self.shown)

    def _write(self, folder: Path) -> None:
        from aspecta.results.pages import write_page

        super()._write(folder)
        write_page(
            "aspecta.space",
            "bias.html",
            folder / "report.html",
            self.exhibits,
            title=f"Bias by {self.sensitive} in {self.space}",
            findings=[(each.title, each.note) for each in self.shown if not each.header],
        )


def bias(
    space: SpaceData, sensitive: str, on: AxisNames, model: Any, graph: Any, seed: int
) -> Bias:
    groups = _groups(space, sensitive)
    name = space.axes["name" if len(groups) == 1 else "relation_label"][groups[0]]
    models = list(model) if isinstance(model, list | tuple) else [model] * (model is not None)
    if not models:
        refuse_unused("without a model", graph=graph)
        parts, sections = leans(space, groups, name, on)
    elif graph is None:
        raise InputError("A model's bias is measured on its graph's held-out facts. Give --graph.")
    else:
        from aspecta.space.questions.bias.findings import findings
        from aspecta.space.questions.bias.predictions import prediction_gaps

        parts = prediction_gaps(space, groups, models, graph, on, seed)
        sections = findings(parts)
    return Bias({"space": space.name, "sensitive": name} | parts, sections)


def _groups(space: SpaceData, sensitive: str) -> list[int]:
    """The axes whose holders are each compared with the other labelled members."""
    columns = np.flatnonzero(named_axes(space.axes, sensitive)).tolist()
    # A relation does not stand for the paths that start with it, if it has axes of its own.
    relations = space.axes["relation"].gather(columns)
    shortest = min(relations, key=len)
    columns = [column for column, own in zip(columns, relations, strict=True) if own == shortest]
    # Either value of a two-valued relation, such as gender, tells the same story.
    two_valued = len(columns) == 2 and _exclusive(*(space.labels[:, a] for a in columns))
    return columns[-1:] if two_valued else columns


def _exclusive(first: Ints, second: Ints) -> bool:
    """Whether nearly all who are known on both axes have exactly one of the two."""
    return bool((first != second)[(first != UNKNOWN) & (second != UNKNOWN)].mean() > 0.98)
