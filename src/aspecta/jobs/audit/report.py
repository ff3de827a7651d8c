"""`report.html` for an audit. The page draws its charts from the result's own tables."""

from pathlib import Path

import polars as pl

from aspecta.jobs.audit.classification import MARGIN
from aspecta.jobs.audit.comparison import LEAST_LEAD
from aspecta.jobs.audit.findings import findings, summary
from aspecta.jobs.audit.standings import DOING, standings
from aspecta.jobs.audit.tables import TABLES, AuditTables
from aspecta.results.pages import write_page
from aspecta.stats.ranking import FALSE_DISCOVERY_RATE

_MOST_DROPPED = 5000


def write_report(audit: AuditTables, path: Path) -> None:
    tables = {name: getattr(audit, name) for name in TABLES}
    tables["dropped"] = audit.dropped.sort("members", "class", descending=[True, False]).head(
        _MOST_DROPPED
    )
    curve = "experiment", "baseline", "label", "class"
    tables["sdtype_curves"] = audit.sdtype_curves.group_by(curve, maintain_order=True).all()
    sizes = pl.concat(table["class", "members"] for table in (audit.classes, audit.dropped))
    sizes = sizes.unique("class", keep="first").sort("members", "class", descending=True)
    write_page(
        "aspecta.jobs.audit",
        "audit.html",
        path,
        title=f"Audit of vectors on {audit.graph['name']}",
        audit=audit,
        summary=summary(audit).to_dicts(),
        standings=standings(audit),
        findings=findings(audit),
        margin=MARGIN,
        least_lead=LEAST_LEAD,
        rate=FALSE_DISCOVERY_RATE,
        data={name: table.to_dicts() for name, table in tables.items()}
        | {"tasks": DOING, "sizes": sizes.filter(pl.col("members") > 0).head(_MOST_DROPPED).rows()},
    )
