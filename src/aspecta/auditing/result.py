"""The public result of an audit: its tables, with a method that saves them."""

import json

import polars as pl

from aspecta.auditing.report import write_report
from aspecta.auditing.tables import TABLES, TEXTS, AuditTables
from aspecta.folders import StrPath, output_folder
from aspecta.formats import write_csv


class Audit(AuditTables):
    """What `audit` measured, as Polars frames. A figure that could not be measured is null."""

    def save(self, path: StrPath) -> None:
        """Write `report.html`, `audit.json` and each table as CSV."""
        with output_folder(path, "audit") as folder:
            for name in TABLES:
                table = getattr(self, name).with_columns(pl.col(TEXTS).list.join("; "))
                write_csv(table, folder / f"{name}.csv")
            document = json.dumps(self.to_json(), indent=1, allow_nan=False)
            (folder / "audit.json").write_text(document, encoding="utf-8")
            write_report(self, folder / "report.html")
