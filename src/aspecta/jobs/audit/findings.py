"""An audit in a few sentences, each read off one of its tables."""

import polars as pl

from aspecta.jobs.audit.standings import Finding, listing
from aspecta.jobs.audit.tables import BEATS, MATCHES, SAW_TYPES, SHORT, AuditTables, Row
from aspecta.results.display import counted, score
from aspecta.stats.verdicts import GRADES

_NAMED = 3
_NOTABLE = 0.05
_SHOWN_K = 10


def summary(audit: AuditTables) -> pl.DataFrame:
    """Sum up each source's verdicts in a row."""
    verdict = pl.col("verdict")
    counts = (
        audit.verdicts.drop_nulls("verdict")
        .group_by("source")
        .agg(
            beats=(verdict == BEATS).sum(),
            ahead=(verdict == SAW_TYPES).sum(),
            matches=(verdict == MATCHES).sum(),
            short=(verdict == SHORT).sum(),
            f1=pl.col("f1").mean(),
            graph_f1=pl.col("graph_f1").mean(),
        )
    )
    return audit.sources.join(counts, on="source", how="left", maintain_order="left")


def findings(audit: AuditTables) -> list[Finding]:
    """Describe each source on its own, or only the last of a series, and then what all share."""
    table = summary(audit)
    described = (table.tail(1) if audit.settings.series else table).to_dicts()
    found = [
        *(tell(audit, own) for own in described for tell in _ABOUT_A_SOURCE),
        _baselines(table),
        _types_seen(table),
        _health(audit),
    ]
    return [finding for finding in found if finding]


def _verdicts(audit: AuditTables, own: Row) -> Finding | None:
    rows = audit.verdicts.filter(source=own["source"]).drop_nulls("verdict")
    if not len(rows):
        return None
    classes, guessed = counted(len(rows), "class", "classes"), rows.filter("at_chance")
    sentences = [f"Mean F1 is {score(own['f1'])}, and the graph's {score(own['graph_f1'])}."]
    if len(guessed) == len(rows):
        return f"{own['source']} is no better than chance on all {classes}.", sentences[0]
    lead = f"beats the graph on {own['beats']} of {classes}"
    if own["ahead"]:
        lead = f"leads the graph on {own['ahead']} of {classes} (but saw types)"
    rest = f"matches it on {own['matches']} and falls short on {own['short']}"
    if len(guessed):
        rest += f"; it is no better than chance on {len(guessed)}"
    ahead = rows.filter(pl.col("verdict").is_in([BEATS, SAW_TYPES]))
    for opening, chosen in (
        ("Ahead on", ahead.sort("difference_low", descending=True)),
        ("Behind on", rows.filter(verdict=SHORT).sort("difference_high")),
    ):
        named = [
            f"{label} ({score(f1)} against {score(graph)})"
            for label, f1, graph in chosen["label", "f1", "graph_f1"].head(_NAMED).rows()
        ]
        more = [f"{len(chosen) - _NAMED} more"] * (len(chosen) > _NAMED)
        sentences += [f"{opening} {listing(named + more)}."] if named else []
    return f"{own['source']} {lead}, {rest}.", " ".join(sentences)


def _levels(audit: AuditTables, own: Row) -> Finding | None:
    """Speak only if F1 falls, and by more than the classes' sizes explain."""
    rows = audit.verdicts.filter(source=own["source"]).drop_nulls("f1")
    rows = rows.join(audit.experiments, left_on="experiment", right_on="name")
    means = rows.group_by("level").agg(pl.col("f1", "graph_f1", "chance_f1", "at_chance").mean())
    levels = means.with_columns(gain=_gain("f1", "chance_f1")).sort("level").to_dicts()
    if not levels or levels[0]["at_chance"]:
        return None
    top, bottom = levels[0], levels[-1]
    if min(top[name] - bottom[name] for name in ("f1", "gain")) < _NOTABLE:
        return None
    return (
        f"Finer classes are harder for {own['source']}.",
        f"Its mean F1 goes from {score(top['f1'])} at level {top['level']} to "
        f"{score(bottom['f1'])} at level {bottom['level']}, and the graph's from "
        f"{score(top['graph_f1'])} to {score(bottom['graph_f1'])}.",
    )


def _aspects(audit: AuditTables, own: Row) -> Finding | None:
    rows, good = audit.aspects.filter(source=own["source"]).drop_nulls("kappa"), GRADES["good"]
    if not len(rows):
        return None
    stored = rows.filter(pl.col("kappa") >= good, pl.col("kappa_low") > 0)
    both = rows.drop_nulls("kappa_unseen")
    unseen = "Too few members were kept from training to give κ on unseen facts."
    if len(both):
        kappa, kappa_unseen = both["kappa", "kappa_unseen"].median().row(0)
        unseen = (
            f"On the {len(both):,} with enough unseen members it is {score(kappa)}, and "
            f"{score(kappa_unseen)} on those members."
        )
    [median] = rows.select("kappa").median().row(0)
    return (
        f"{own['source']} stores {len(stored):,} of {counted(len(rows), 'aspect')} well "
        f"(κ from {good}).",
        f"The median κ of all {len(rows):,} is {score(median)}. {unseen}",
    )


def _neighbours(audit: AuditTables, own: Row) -> Finding | None:
    rows = audit.neighbours.filter(source=own["source"], k=_SHOWN_K).drop_nulls("overlap")
    if not len(rows):
        return None
    [row] = rows.with_columns(gain=_gain("overlap", "chance")).to_dicts()
    if row["overlap_low"] <= row["chance_high"]:
        words = "no more often than by chance"
    elif row["gain"] < _NOTABLE:
        words = "barely more often than by chance"
    else:
        words = "most of the time" if row["gain"] > 0.5 else "some of the time"
    return (
        f"In {own['source']}, near vectors are similar entities {words}.",
        f"An entity's {_SHOWN_K} nearest vectors hold {row['overlap']:.1%} of its {_SHOWN_K} most "
        f"similar entities in the graph, where chance gives {row['chance']:.1%}.",
    )


_ABOUT_A_SOURCE = (_verdicts, _levels, _aspects, _neighbours)


def _gain(figure: str, chance: str) -> pl.Expr:
    """Give a figure as a share of the way from chance to 1."""
    return (pl.col(figure) - pl.col(chance)) / (1 - pl.col(chance))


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


def _health(audit: AuditTables) -> Finding:
    faults = [
        f"{name}: {'; '.join(problems)}."
        for name, problems in audit.health["source", "problems"].rows()
        if problems
    ]
    if faults:
        return "The health check found faults.", " ".join(faults)
    return "The health check found nothing.", "No collapse, zero rows or dominant dimension."
