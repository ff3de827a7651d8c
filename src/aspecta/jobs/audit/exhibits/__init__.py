"""The charts and tables of an audit, in the order of its report."""

from aspecta.jobs.audit.exhibits import checks, classes, models
from aspecta.jobs.audit.tables import AuditTables
from aspecta.results.exhibits import Exhibit


def exhibits(audit: AuditTables) -> list[Exhibit]:
    panels = [
        (models.comparisons, audit.comparisons),
        (models.series, audit.series),
        (models.differences, audit.differences),
        (classes.verdicts, audit.verdicts),
        (classes.levels, audit.verdicts),
        (classes.experiments, audit.verdicts),
        (checks.checks, audit.health),
        (checks.aspects, audit.aspects),
        (classes.sizes, audit.verdicts),
    ]
    return [panel(audit) for panel, needed in panels if len(needed)]
