"""`report.html` for a fit."""

from pathlib import Path

from aspecta.results.display import counted
from aspecta.results.pages import write_page
from aspecta.space.data import SpacesData
from aspecta.space.exhibits import exhibits
from aspecta.space.findings import Summary, findings
from aspecta.stats.verdicts import FEWEST_UNSEEN


def write_report(spaces: SpacesData, path: Path) -> None:
    first = next(iter(spaces.values()))
    subject = first.name if len(spaces) == 1 else counted(len(spaces), "class", "classes")
    write_page(
        "aspecta.space",
        "fit.html",
        path,
        exhibits(spaces),
        title=f"What the vectors store and infer: {subject}",
        origin=first.origin,
        settings=first.settings,
        summary=Summary.of(spaces),
        findings=findings(spaces),
        fewest_unseen=FEWEST_UNSEEN,
    )
