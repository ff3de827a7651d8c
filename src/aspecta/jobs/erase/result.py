"""Erased vectors, their folder and its report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute.matrices import save_npy
from aspecta.jobs.erase import findings
from aspecta.jobs.erase.exhibits import exhibits
from aspecta.jobs.erase.saved import SavedEraser
from aspecta.models.model import Model
from aspecta.models.storage import write_model
from aspecta.results.display import Section
from aspecta.results.exhibits import Exhibit
from aspecta.results.result import Answer, Result, write_json

SOURCE_TABLE = "source_table.npy"


class Erased(Model, Result):
    """A model without the erased aspects. `figures` says what that achieved and what it cost."""

    kind = "erase"

    def __init__(self, model: Model, eraser: SavedEraser, figures: Answer) -> None:
        super().__init__(model, model._weights, model.layout)
        self.eraser, self.figures = eraser, figures

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return self.figures.tables

    @property
    def sections(self) -> Sequence[Section]:
        return self.figures.sections

    @property
    def exhibits(self) -> list[Exhibit]:
        return exhibits(self.figures.parts)

    def to_json(self) -> dict[str, Any]:
        return self.figures.to_json()

    @property
    def has_source_table(self) -> bool:
        """Whether the vectors came from a training tool's model, and can go back into it."""
        return self.layout == "interleaved" or (self.layout is not None and self.can_predict)

    def _write(self, folder: Path) -> None:
        """Write a folder that `read_model` opens. It is for sharing, so it has no eraser."""
        from aspecta.results.pages import write_page

        figures = self.figures.parts
        tested = findings.tested_values(figures)
        write_json(self.to_json() | {"erased": tested.to_dicts()}, folder / "erase.json")
        if self.has_source_table:
            save_npy(folder / SOURCE_TABLE, np.asarray(self.source_table(), np.float32))
        write_model(self, folder)
        write_page(
            "aspecta.jobs.erase",
            "erase.html",
            folder / "report.html",
            self.exhibits,
            title=f"What was erased from {figures['name']}",
            figures=self.to_json(),
            findings=[(each.title, each.note) for each in findings.findings(figures)],
        )
