"""An audit in a few sentences, for the report and the terminal alike."""

import polars as pl

from aspecta.jobs.audit.tables import BEATS, MATCHES, SAW_TYPES, SHORT, AuditTables, Row
from aspecta.results.display import counted, score

Finding = tuple[str, str]
"""A headline and its detail."""
_NAMED = 3
_NOTABLE = 0.05
SHOWN_K = 10


def summary(audit: AuditTables) -> pl.DataFrame:
    """Sum up each source in a row. Its two κ are medians over the aspects that have both."""
    verdict, unseen = pl.col("verdict"), pl.col("kappa_unseen")
    parts = [
        audit.verdicts.group_by("source").agg(
            beats=(verdict == BEATS).sum(),
            ahead=(verdict == SAW_TYPES).sum(),
            matches=(verdict == MATCHES).sum(),
            short=(verdict == SHORT).sum(),
            at_chance=pl.col("at_chance").sum(),
            f1=pl.col("f1").mean(),
            graph_f1=pl.col("graph_f1").mean(),
        ),
        audit.neighbours.filter(k=SHOWN_K).select("source", "overlap", "chance"),
        audit.aspects.group_by("source").agg(
            pl.col("kappa").filter(unseen.is_not_null() | unseen.is_null().all()).median(),
            unseen.median(),
        ),
        audit.health.select("source", "problems"),
    ]
    table = audit.sources
    for part in parts:
        table = table.join(part, on="source", how="left", maintain_order="left")
    return table


def findings(audit: AuditTables) -> list[Finding]:
    table = summary(audit)
    found = [
        *(_verdicts(audit, row) for row in table.drop_nulls("f1").to_dicts()),
        _baselines(table),
        _types_seen(table),
        _levels(audit),
        _neighbours(table),
        _aspects(table),
        _health(table),
    ]
    return [finding for finding in found if finding]


def _verdicts(audit: AuditTables, own: Row) -> Finding:
    rows = audit.verdicts.filter(source=own["source"]).drop_nulls("verdict")
    classes = counted(len(rows), "class", "classes")
    lead = f"beats the graph on {own['beats']} of {classes}"
    if own["ahead"]:
        lead = f"leads the graph on {own['ahead']} of {classes} (but saw types)"
    rest = f"matches it on {own['matches']} and falls short on {own['short']}"
    sentences = [f"Mean F1 is {score(own['f1'])}, and the graph's {score(own['graph_f1'])}."]
    ahead = rows.filter(pl.col("verdict").is_in([BEATS, SAW_TYPES]))
    for opening, chosen in (
        ("Ahead on", ahead.sort("difference_low", descending=True)),
        ("Behind on", rows.filter(verdict=SHORT).sort("difference_high")),
        ("No better than chance on", rows.filter("at_chance")),
    ):
        named = [
            f"{label} ({score(f1)} against {score(graph)})"
            for label, f1, graph in chosen["label", "f1", "graph_f1"].head(_NAMED).rows()
        ]
        if named:
            more = f" and {len(chosen) - _NAMED} more" if len(chosen) > _NAMED else ""
            sentences.append(f"{opening} {', '.join(named)}{more}.")
    return f"{own['source']} {lead}, {rest}.", " ".join(sentences)


def _baselines(table: pl.DataFrame) -> Finding | None:
    if table["baseline"].n_unique() == 1:
        return None
    each = "; ".join(
        f"{source} with “{baseline}” ({triples:,} triples)"
        for source, baseline, triples in table["source", "baseline", "baseline_triples"].rows()
    )
    return (
        "The models were trained on different triples.",
        f"Each is compared with a baseline that sees its own: {each}.",
    )


def _types_seen(table: pl.DataFrame) -> Finding | None:
    words = {"yes": "was", "probably": "was probably"}
    seen = [
        f"{source} {words[answer]} trained on type triples"
        for source, answer in table["source", "saw_types"].rows()
        if answer in words
    ]
    if not seen:
        return None
    return (
        "; ".join(seen) + ".",
        "The baselines saw no type, so a lead may show storing rather than inferring, and does "
        "not count as beating the graph. --model trains without type triples.",
    )


def _levels(audit: AuditTables) -> Finding | None:
    rows = audit.verdicts.drop_nulls("f1").join(
        audit.experiments, left_on="experiment", right_on="name"
    )
    levels = rows.group_by("level").agg(pl.col("f1", "graph_f1").mean()).sort("level").rows()
    if len(levels) < 2 or levels[0][1] - levels[-1][1] < _NOTABLE:
        return None
    (top, own, graph), (bottom, own_below, graph_below) = levels[0], levels[-1]
    return (
        "Finer classes are harder.",
        f"The vectors' mean F1 goes from {score(own)} at level {top} to {score(own_below)} at "
        f"level {bottom}, and the graph's from {score(graph)} to {score(graph_below)}.",
    )


def _neighbours(table: pl.DataFrame) -> Finding | None:
    rows = table.drop_nulls("overlap")
    if not len(rows):
        return None
    each = ", ".join(
        f"{overlap:.1%} for {name} (chance is {chance:.1%})"
        for name, overlap, chance in rows["source", "overlap", "chance"].rows()
    )
    return (
        "Near vectors are "
        + ("mostly" if (rows["overlap"] > 0.5).all() else "often not")
        + " similar entities.",
        f"Of an entity's {SHOWN_K} most similar entities in the graph, its {SHOWN_K} nearest "
        f"vectors hold {each}.",
    )


def _aspects(table: pl.DataFrame) -> Finding | None:
    rows = table.drop_nulls("kappa")
    if not len(rows):
        return None
    each = "; ".join(
        f"{name} {score(kappa)}" + ("" if unseen is None else f", and {score(unseen)} unseen")
        for name, kappa, unseen in rows["source", "kappa", "kappa_unseen"].rows()
    )
    gaps = (rows["kappa"] - rows["kappa_unseen"]).drop_nulls()
    if not len(gaps):
        headline = "Too few facts were kept from training to tell storing from inferring."
    elif (gaps > _NOTABLE).any():
        headline = "Facts seen in training are recovered better than unseen ones."
    else:
        headline = "Unseen facts are recovered about as well as seen ones."
    return headline, f"Median κ on mined aspects: {each}."


def _health(table: pl.DataFrame) -> Finding:
    faults = [
        f"{name}: {'; '.join(problems)}."
        for name, problems in table["source", "problems"].rows()
        if problems
    ]
    if faults:
        return "The health check found faults.", " ".join(faults)
    return "The health check found nothing.", "No collapse, zero rows or dominant dimension."
