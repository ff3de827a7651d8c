"""Tests which of each two models is ahead, and follows a series of checkpoints or seeds."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.stats import false_discovery_control

from aspecta.jobs.audit.tables import EARLY, FORGOTTEN, LATE, NOT_LEARNT, TASKS, UNCHANGED, Row
from aspecta.stats.intervals import with_ends
from aspecta.stats.paired import CHANCE, PairedAucs
from aspecta.stats.ranking import FALSE_DISCOVERY_RATE

LEAST_LEAD = 0.005
"""A smaller difference in AUC is a tie, however certain it is."""
_MOSTLY = 0.75  # of what a series gains, for it to count as learnt by the middle checkpoint

type Answers = Sequence[tuple[Row, PairedAucs]]


def comparison_rows(answers: Answers, sources: list[str], series: bool) -> dict[str, list[Row]]:
    """Return the rows of the tables that compare. In a series, each source meets only the last."""
    last = len(sources) - 1
    pairs = [(last, n) for n in range(last)] if series else [*combinations(range(last + 1), 2)]
    parts = {task: [aucs for about, aucs in answers if about["task"] == task] for task in TASKS}
    means = [
        ({"task": task, "compared": len(own)}, PairedAucs.mean(own))
        for task, own in parts.items()
        if own
    ]
    aucs, differences = _aucs(answers, sources), _differences(answers, sources, pairs)
    comparisons = _differences(means, sources, pairs)
    for row in comparisons:
        key = row["task"], row["first"], row["second"]
        ahead = [d["ahead"] for d in differences if (d["task"], d["first"], d["second"]) == key]
        row |= {f"{side}_leads": ahead.count(row[side]) for side in ("first", "second")}
    courses = [
        about | _course(aucs[n * len(sources) :][: len(sources)], differences[n * last :][:last])
        for n, (about, _) in enumerate(answers if series else ())
    ]
    return {
        "comparisons": comparisons,
        "differences": differences,
        "standings": _aucs(means, sources),
        "aucs": aucs,
        "series": courses,
    }


def _aucs(answers: Answers, sources: list[str]) -> list[Row]:
    rows = []
    for about, aucs in answers:
        for number, source in enumerate(sources):
            estimate, p = aucs.estimate(number)
            rows.append(about | {"source": source, "p": p} | with_ends("auc", estimate))
    return [row | {"at_chance": row["q"] > FALSE_DISCOVERY_RATE} for row in _with_q(rows)]


def _differences(answers: Answers, sources: list[str], pairs: list[tuple[int, int]]) -> list[Row]:
    rows = []
    for about, aucs in answers:
        for first, second in pairs:
            estimate, p = aucs.difference(first, second)
            rows.append(
                about
                | {"first": sources[first], "first_auc": aucs.values[first]}
                | {"second": sources[second], "second_auc": aucs.values[second]}
                | {"p": p, **with_ends("difference", estimate)}
            )
    return [row | {"ahead": _ahead(row)} for row in _with_q(rows)]


def _with_q(rows: list[Row]) -> list[Row]:
    """Add Benjamini and Hochberg's q: the least false-discovery rate at which a row stands."""
    qs = false_discovery_control([row["p"] for row in rows]).tolist()
    return [row | {"q": q} for row, q in zip(rows, qs, strict=True)]


def _ahead(row: Row) -> str | None:
    if row["q"] > FALSE_DISCOVERY_RATE or abs(row["difference"]) < LEAST_LEAD:
        return None
    return row["first" if row["difference"] > 0 else "second"]


def _course(aucs: list[Row], against_last: list[Row]) -> Row:
    """Describe one class or aspect over a series, from its AUCs and its tests against the last."""
    curve, last = np.array([row["auc"] for row in aucs]), aucs[-1]
    ahead, middle = [row["ahead"] for row in against_last], (len(curve) - 1) // 2
    start = max(curve[0], CHANCE)
    if set(ahead) - {None, last["source"]}:
        trend = FORGOTTEN
    elif last["at_chance"]:
        trend = NOT_LEARNT
    elif ahead[middle] and curve[middle] - start < _MOSTLY * (curve[-1] - start):
        trend = LATE
    else:
        trend = EARLY if ahead[0] else UNCHANGED
    figures = {"first_auc": curve[0], "best_auc": curve.max(), "last_auc": curve[-1]}
    return {"trend": trend, **figures, "mean_auc": curve.mean(), "sd": curve.std(ddof=1)}
