"""Measuring what an eraser left of the erased values, and what else it changed."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.compute.rows import Rows
from aspecta.jobs.erase.attacks import TOO_RARE, Attack, judged
from aspecta.jobs.erase.costs import neighbour_changes
from aspecta.jobs.erase.members import AnyEraser, Members
from aspecta.jobs.erase.target import ErasureTarget
from aspecta.probes.leace import Eraser

_MOST_ATTACKED = 12_000


def what_is_left(
    members: Members, target: ErasureTarget, trial: AnyEraser, erased: Rows
) -> dict[str, Any]:
    """Attack the original vectors, the `erased` ones, and those of the `trial` eraser."""
    # This sample is not the eraser's own, which in a large class would flatter it.
    rows = members.sample(np.ones_like(members.new), _MOST_ATTACKED, members.seed + 1)
    untold, new = members.untold[rows], members.new[rows]
    before, after = members.points[rows].read(), erased[rows].read()
    tried = trial.apply(before)
    moved = np.square(after - before).mean() / (before.var(axis=0).mean() or 1)
    if isinstance(trial, Eraser) and not trial.variance_kept:
        # Attackers on identical vectors would rank rounding errors.
        after, tried = np.zeros_like(after), np.zeros_like(tried)
    attack = Attack(members.aspects, *members.labels(rows), members.seed)
    attacks = pl.concat(
        [
            attack.figures(before, {"original": untold | new}),
            attack.figures(after, {"told": untold | new}),
            attack.figures(tried, {"untold": untold, "new": new}),
        ]
    )
    within = attack.linear_within(tried, new).rename({"auc": "new_members_auc"})
    named = members.aspects.select("name", "relation", "value")
    found = _by_value(named, attacks).join(within, on="name", how="left").drop("name")
    values = target.aspects.select("name", "relation", "value").join(
        found, on=["relation", "value"], how="left", maintain_order="left"
    )
    return {
        "moved": float(moved),
        "attackers_trained_on": int(np.count_nonzero(attack.known.any(axis=1) & ~untold & ~new)),
        "erased": values.with_columns(pl.col("verdict", "verdict_new").fill_null(TOO_RARE)),
        "attacks": attacks,
        "neighbours": neighbour_changes(before, after, attack.positive, attack.known, members.seed),
    }


def _by_value(values: pl.DataFrame, attacks: pl.DataFrame) -> pl.DataFrame:
    """Add each value's verdicts, and its strongest attack on each kind of member."""

    def on(*kinds: str) -> pl.DataFrame:
        return judged(attacks.filter(pl.col("members").is_in(kinds)))

    parts = [
        on("told", "untold").select("name", "verdict"),
        *(
            on(kind).select("name", pl.col("auc").alias(f"auc_{kind}"))
            for kind in ("original", "told", "untold", "new")
        ),
        on("new").select("name", verdict_new="verdict"),
        *(
            attacks.filter(attacker=probe, members=kind).select(
                "name", pl.col("auc").alias(f"{probe}_auc_{when}")
            )
            for probe in ("linear", "kernel")
            for kind, when in (("original", "before"), ("untold", "after"))
        ),
    ]
    for part in parts:
        values = values.join(part, on="name", how="left")
    return values
