"""Says who is ahead, on what and how surely, from the tables that compare the models."""

import polars as pl

from aspecta.jobs.audit.contests import FEWEST
from aspecta.jobs.audit.tables import CLASSES, INFERRED, STORED, TRENDS, AuditTables, Row
from aspecta.results.display import counted
from aspecta.stats.ranking import FALSE_DISCOVERY_RATE

type Finding = tuple[str, str]
"""A headline and its detail."""
DOING = {
    CLASSES: "telling classes apart",
    STORED: "storing trained facts",
    INFERRED: "inferring hidden facts",
}


def standings(audit: AuditTables) -> list[Finding]:
    """Set the best source against each other one, or a series' last against its first and best."""
    sources = audit.sources["source"].to_list()
    if len(sources) < 2:
        return []
    if not len(audit.comparisons):
        return [
            (
                "The models could not be compared.",
                f"No class or aspect has {FEWEST} members on each side. Lower --min-count.",
            )
        ]
    best, *others = sorted(
        sources, key=lambda source: -audit.standings.filter(source=source)["auc"].sum()
    )
    if audit.settings.series:
        found = [_pair(audit, sources[-1], s) for s in sources[:-1] if s in (sources[0], best)]
        found += [_checkpoints(audit), _seeds(audit)]
    else:
        found = [_pair(audit, best, other) for other in others]
    if INFERRED not in audit.comparisons["task"] and len(audit.aspects):
        detail = f"No aspect has {FEWEST} facts on each side that every model was kept from."
        found.append(("Inferring was not compared.", detail))
    elif assumed := audit.sources.filter(trained_on="train split")["source"].to_list():
        headline = f"Only the train split is assumed to have been seen by {listing(assumed)}."
        found.append((headline, "Training on the other facts would pass for inferring them."))
    return found


def listing(words: list[str]) -> str:
    """Join words as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _pair(audit: AuditTables, one: str, other: str) -> Finding:
    both = pl.col("first").is_in([one, other]) & pl.col("second").is_in([one, other])
    rows, clauses = audit.comparisons.filter(both).to_dicts(), []
    for winner, loser in ((one, other), (other, one)):
        if tasks := [DOING[row["task"]] for row in rows if row["ahead"] == winner]:
            clauses.append(f"{winner} is ahead of {loser} at {listing(tasks)}")
    if not clauses:
        clauses = [f"Neither {one} nor {other} is clearly ahead overall"]
    elif ties := [DOING[row["task"]] for row in rows if not row["ahead"]]:
        clauses.append(f"neither is clearly ahead at {listing(ties)}")
    details = [_task(row, one, audit.differences.filter(both, task=row["task"])) for row in rows]
    saw_types = audit.sources.filter(pl.col("source").is_in([one, other]), saw_types="no")
    if len(saw_types) == 1 and rows[0]["task"] == CLASSES:
        fair = saw_types["source"].item()
        details[0] += f" That is unfair to {fair}, which alone saw no type triples."
    return "; ".join(clauses) + ".", " ".join(details)


def _task(row: Row, one: str, differences: pl.DataFrame) -> str:
    """Put a row of `comparisons` into words, from the side of the source `one`."""
    own, other, sign = ("first", "second", 1) if row["first"] == one else ("second", "first", -1)
    low, high = sorted(sign * row[f"difference_{end}"] for end in ("low", "high"))
    leads = []
    for side in (own, other):
        if len(won := differences.filter(ahead=row[side])):
            clearest = won.sort("q", pl.col("difference").abs().neg())["name"][0]
            leads.append(f"{row[side]} leads on {len(won):,} (most surely “{clearest}”)")
    nouns = ("class", "classes") if row["task"] == CLASSES else ("aspect",)
    return (
        f"{DOING[row['task']].capitalize()}: mean AUC {row[f'{own}_auc']:.3f} against "
        f"{row[f'{other}_auc']:.3f} (95% interval of the difference: {low:+z.3f} to {high:+z.3f}); "
        f"of {counted(row['compared'], *nouns)}, {listing(leads or ['neither leads on any'])}."
    )


def _checkpoints(audit: AuditTables) -> Finding:
    sentences, rate = [], FALSE_DISCOVERY_RATE
    for (task,), rows in audit.series.group_by("task", maintain_order=True):
        counts = [f"{n:,} {trend}" for trend in TRENDS if (n := len(rows.filter(trend=trend)))]
        sentences.append(f"{DOING[task].capitalize()}: {listing(counts)}.")
    sentences.append(
        f"“Forgotten” includes partial losses. The false-discovery rate is {rate:.0%}."
    )
    return f"Read as {len(audit.sources)} checkpoints, in the order given.", " ".join(sentences)


def _seeds(audit: AuditTables) -> Finding:
    auc = pl.col("auc")
    spreads = audit.standings.group_by("task", maintain_order=True).agg(
        low=auc.min(), high=auc.max(), sd=auc.std()
    )
    sentences = [
        f"{DOING[task].capitalize()}: mean AUC runs from {low:.3f} to {high:.3f}, with a standard "
        f"deviation of {sd:.3f}."
        for task, low, high, sd in spreads.rows()
    ]
    sentences.append("Another model's lead within that range may be only its seed's.")
    return f"Read as {len(audit.sources)} seeds of one model.", " ".join(sentences)
