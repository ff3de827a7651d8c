"""The public result of an audit: its tables, with their text and their report."""

from pathlib import Path

import polars as pl

from aspecta.jobs.audit.exhibits import exhibits
from aspecta.jobs.audit.findings import findings
from aspecta.jobs.audit.report import write_report
from aspecta.jobs.audit.standings import standings
from aspecta.jobs.audit.tables import TABLES, AuditTables
from aspecta.results.display import Section
from aspecta.results.exhibits import Exhibit
from aspecta.results.result import Result

_MOST_VERDICTS = 24


class Audit(AuditTables, Result):
    """What `audit` measured, as Polars frames. A figure that could not be measured is null."""

    kind = "audit"

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name) for name in ("verdicts", *TABLES)}

    @property
    def sections(self) -> list[Section]:
        shown = [Section(headline, note=detail) for headline, detail in standings(self)]
        if len(self.standings):
            means = self.standings.pivot("task", index="source", values="auc")
            shown.append(Section("Mean AUC", means.columns, means.rows(), "Chance gives 0.5."))
        shown += [Section(headline, note=detail) for headline, detail in findings(self)]
        if len(self.experiments):
            scores = self.classification.pivot(
                "method", index=["experiment", "source"], values="f1"
            )
            note = "How well each method tells the classes apart. A source `graph` uses no vectors."
            shown.append(Section("Weighted F1", scores.columns, scores.rows(), note))
        if 0 < len(self.verdicts) <= _MOST_VERDICTS:
            rows = self.verdicts["label", "members", "source", "f1", "graph_f1", "verdict"].rows()
            header = ["class", "members", "source", "F1", "graph", "verdict"]
            shown.append(Section("Verdicts", header, rows))
        if dropped := len(self.dropped):
            note = "dropped.csv gives each one's reason."
            shown.append(Section(f"Dropped classes: {dropped:,}.", note=note))
        return shown

    @property
    def exhibits(self) -> list[Exhibit]:
        return exhibits(self)

    def _write(self, folder: Path) -> None:
        """Write `audit.json`, each table as CSV, and `report.html`."""
        super()._write(folder)
        write_report(self, folder / "report.html")
