"""The grid of aspects by relations, its findings in words, and its report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from aspecta.results.display import Section, counted
from aspecta.results.pages import write_page
from aspecta.results.result import Answer

LEAST_LOSS = 0.01
"""Erasing any direction costs some MRR, so a finding must lose this much more than its control."""
_IN_WORDS, _IN_TABLE = 5, 15
_FULL_COLOUR = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Reliance(Answer):
    """`cells` has a row for each aspect and relation, the largest loss first."""

    kind: ClassVar[str] = "reliance"

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        shade = (-pl.col("change") / _FULL_COLOUR).clip(0.15, 1).round(2)
        cells = self.cells.with_columns(shade=shade)
        # What has the most findings comes first, so that they gather in one corner.
        loss = (pl.col("change") * pl.col("relies") * ~pl.col("itself")).sum()
        aspects, relations = (
            cells.with_columns(loss=loss.over(key))
            .unique(key, maintain_order=True)
            .sort("loss", maintain_order=True)
            .to_dicts()
            for key in ("aspect", "relation")
        )
        write_page(
            "aspecta.jobs.reliance",
            "reliance.html",
            folder / "report.html",
            title=f"What predictions about {self.name} rely on",
            about=self.parts,
            findings=[(part.title, part.note) for part in self.sections if not part.header],
            aspects=aspects,
            relations=relations,
            cells={(cell["aspect"], cell["relation"]): cell for cell in cells.to_dicts()},
            found=_findings(cells).to_dicts(),
            least_loss=LEAST_LOSS,
        )


def reliance_result(about: dict[str, Any], cells: pl.DataFrame) -> Reliance:
    first_step = pl.col("aspect").str.split(" → ").list.first().str.strip_suffix("+")
    cells = cells.with_columns(itself=first_step == pl.col("relation"))
    cells = cells.sort("change", maintain_order=True)
    found, tried = _findings(cells), cells.filter(~pl.col("itself"))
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


def _findings(cells: pl.DataFrame) -> pl.DataFrame:
    """Leave out that a relation relies on its own values, which is no news."""
    return cells.filter(pl.col("relies") & ~pl.col("itself"))


def _in_words(cell: dict[str, Any]) -> Section:
    low, high = cell["interval"]
    return Section(
        f"Predicting “{cell['relation_label']}” relies on “{cell['aspect_label']}”.",
        note=f"Without it, the MRR falls from {cell['mrr']:.2f} by {-cell['change']:.3f} (95% "
        f"interval {-high:z.3f} to {-low:z.3f}). Erasing shuffled labels changes it by "
        f"{cell['control']:+z.3f}.",
    )
