"""What a discovery found, and the folder that it leaves."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl
import tomli_w

from aspecta.jobs.discover.exhibits import exhibits
from aspecta.jobs.discover.study import Candidates, Proposal
from aspecta.results.display import Section, counted, score
from aspecta.results.exhibits import Exhibit
from aspecta.results.pages import write_page
from aspecta.results.result import Answer, write_json

KEPT = "kept"
ASPECT_FILE = "aspects.toml"
_NEXT_IN_PYTHON = f'aspecta.fit(graph, vectors, aspects="THIS_FOLDER/{ASPECT_FILE}")'
_AXES_SHOWN = 30
_FATES = {
    "merged": "said the same as another",
    "unmeasured": "had too few members",
    "weak": "fell short of the least κ",
    "chance": "could be chance",
    "over budget": "did not fit the budget",
}


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Answer):
    """`axes` holds the kept aspects in the aspect file's order, and `dropped` the others.

    A method adds its own parts: `paths`; `features` and `comparison`; or `proposals` and `model`.
    """

    aspect_file: str | None
    """The text of the aspect file; None if nothing was kept."""
    command: str | None = None
    """The `aspecta fit` command for that file, if the inputs' paths are known."""

    kind: ClassVar[str] = "discover"

    @property
    def exhibits(self) -> list[Exhibit]:
        return exhibits(self.tables)

    def _write(self, folder: Path) -> None:
        """Write `aspects.toml`, `discovery.json` and `report.html`."""
        document = self.to_json()
        if self.aspect_file is not None:
            (folder / ASPECT_FILE).write_text(self.aspect_file, encoding="utf-8")
        write_json(document, folder / "discovery.json")
        write_page(
            "aspecta.jobs.discover",
            "discover.html",
            folder / "report.html",
            self.exhibits,
            title=f"Aspects of {document['name']}, found by {document['method']}",
            data=document,
            next_step=self.command or _NEXT_IN_PYTHON,
            median=self.axes["kappa"].median(),
            findings=[(each.title, each.note) for each in self.sections if not each.header],
        )

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), "aspect_file"]


def discovery(
    about: dict[str, Any], table: pl.DataFrame, kept: Candidates, proposal: Proposal
) -> Discovery:
    axes = table.filter(fate=KEPT).drop("fate", "reason")
    dropped = table.filter(pl.col("fate") != KEPT).drop("rank", "explained")
    explained = axes.sort("rank")["explained"].last()
    parts = {**about, "explained": explained, "axes": axes, "dropped": dropped, **proposal.parts}
    sections = [_outcome(axes, dropped, explained), *proposal.sections]
    if not len(axes):
        return Discovery(parts, sections, None)
    tables = [proposed.table() for proposed in kept.entries]
    header = tomli_w.dumps({"name": about["name"], "class": about["class"]})
    text = "\n[[aspect]]\n".join([header, *map(tomli_w.dumps, tables)])
    return Discovery(parts, [_best(axes), *sections], text)


def _best(axes: pl.DataFrame) -> Section:
    title = counted(len(axes), "axis", "axes")
    if len(axes) > _AXES_SHOWN:
        title += f"; the {_AXES_SHOWN} that account for the most of the vectors"
    rows = axes.sort("rank").head(_AXES_SHOWN)["name", "positives", "kappa", "explained"].rows()
    return Section(title, ["axis", "have it", "κ held out", "variance so far"], rows)


def _outcome(axes: pl.DataFrame, dropped: pl.DataFrame, explained: Any) -> Section:
    fates = dropped["fate"].to_list()
    why = ", ".join(f"{fates.count(f):,} {words}" for f, words in _FATES.items() if f in fates)
    total = counted(len(axes) + len(dropped), "candidate")
    if len(axes):
        note = f"Together they account for {score(explained)} of the vectors' variance."
        return Section(
            f"Kept {len(axes):,} of {total}.", note=note + f" Of the others, {why}." * bool(why)
        )
    cause = f"Of {total}, {why}." if why else "No aspect that the graph can state was proposed."
    return Section("Nothing was kept, so there is no aspect file.", note=cause)
