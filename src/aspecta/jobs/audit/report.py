"""`report.html` for an audit."""

from pathlib import Path

from aspecta.jobs.audit.classification import MARGIN
from aspecta.jobs.audit.comparison import LEAST_LEAD
from aspecta.jobs.audit.exhibits import exhibits
from aspecta.jobs.audit.findings import findings, summary
from aspecta.jobs.audit.standings import standings
from aspecta.jobs.audit.tables import AuditTables
from aspecta.results.pages import write_page
from aspecta.stats.ranking import FALSE_DISCOVERY_RATE


def write_report(audit: AuditTables, path: Path) -> None:
    write_page(
        "aspecta.jobs.audit",
        "audit.html",
        path,
        exhibits(audit),
        title=f"Audit of vectors on {audit.graph['name']}",
        audit=audit,
        summary=summary(audit).to_dicts(),
        standings=standings(audit),
        findings=findings(audit),
        margin=MARGIN,
        least_lead=LEAST_LEAD,
        rate=FALSE_DISCOVERY_RATE,
    )
