"""The grid of aspects by relations, its findings in words, and its report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from aspecta.aspects.selection import first_step
from aspecta.jobs.reliance.exhibits import IS_FINDING, exhibits
from aspecta.results.display import Section, counted
from aspecta.results.exhibits import Exhibit
from aspecta.results.pages import write_page
from aspecta.results.result import Answer

LEAST_LOSS = 0.01
"""Erasing any direction costs some MRR, so a finding must lose this much more than its control."""
_IN_WORDS, _IN_TABLE = 5, 15


@dataclass(frozen=True, eq=False, repr=False)
class Reliance(Answer):
    """`cells` has a row for each aspect and relation, the largest loss first."""

    kind: ClassVar[str] = "reliance"

    @property
    def exhibits(self) -> list[Exhibit]:
        return exhibits(self.cells)

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        write_page(
            "aspecta.jobs.reliance",
            "reliance.html",
            folder / "report.html",
            self.exhibits,
            title=f"What predictions about {self.name} rely on",
            about=self.parts,
            findings=[(part.title, part.note) for part in self.sections if not part.header],
            least_loss=LEAST_LOSS,
        )


def reliance_result(about: dict[str, Any], cells: pl.DataFrame) -> Reliance:
    first = first_step(pl.col("aspect")).str.strip_suffix("+")
    cells = cells.with_columns(itself=first == pl.col("relation"))
    cells = cells.sort("change", maintain_order=True)
    found, tried = cells.filter(IS_FINDING), cells.filter(~pl.col("itself"))
    summary = Section(
        f"{len(found):,} of {counted(len(tried), 'pair')} of an aspect and another relation show "
        "reliance.",
        note=f"Such a pair loses clearly over {LEAST_LOSS} more MRR than with shuffled labels.",
    )
    sections = [summary, *map(_in_words, found.head(_IN_WORDS).to_dicts())]
    if len(found):
        columns = "relation_label", "aspect_label", "mrr", "change", "control"
        header = "relation", "without", "MRR", "change", "shuffled"
        sections.append(Section("The largest losses", header, found[:_IN_TABLE, columns].rows()))
    return Reliance(about | {"cells": cells}, sections)


def _in_words(cell: dict[str, Any]) -> Section:
    low, high = cell["interval"]
    return Section(
        f"Predicting “{cell['relation_label']}” relies on “{cell['aspect_label']}”.",
        note=f"Without it, the MRR falls from {cell['mrr']:.2f} by {-cell['change']:.3f} (95% "
        f"interval {-high:z.3f} to {-low:z.3f}). Erasing shuffled labels changes it by "
        f"{cell['control']:+z.3f}.",
    )
