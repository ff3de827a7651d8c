"""Measuring axes. No member's own label shapes the probe that it is scored by."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute import bits, matrices
from aspecta.compute.arrays import Bools, Floats, Ints, strided
from aspecta.compute.bits import Bits, PackedLabels
from aspecta.compute.rows import Rows
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import Fit, fit_each
from aspecta.stats.agreement import auc, confusion, kappa, kappa_interval
from aspecta.stats.ranking import Ranking
from aspecta.stats.verdicts import CHANCE, FEWEST_UNSEEN, GRADES, UNMEASURED

_MOST_RANKED = 50_000  # of each side, for the AUC of a large group


def measure_axes(points: Rows, packed: PackedLabels, probe: str, seed: int) -> pl.DataFrame:
    """Fit probes, and return each aspect's figures."""
    evaluation = Evaluation(packed)
    trainings = [packed.known, evaluation.seen]
    final, on_seen = fit_each(points, packed.positive, trainings, probe, seed, cross_fit=True)
    left_out = final.leave_out(final.probes.decide(points)) if final.is_sampled else None
    return evaluation.figures(points, final, left_out, on_seen, seed)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a class's axes are measured: on all members, and on those whose facts are unseen."""

    packed: PackedLabels

    @property
    def seen(self) -> Bits:
        """What the fit behind `kappa_unseen` trains on: the members whose facts the vectors saw."""
        return self.packed.known & ~self.packed.unseen & self._inferable

    def figures(
        self, points: Rows, final: Fit, left_out: Floats | None, on_seen: Fit, seed: int
    ) -> pl.DataFrame:
        """Measure the cross-fitted `final` fit, and the one that trained on `seen`."""
        positive, known, unseen = self.packed.positive, self.packed.known, self.packed.unseen
        table, areas = measure_cross_fitted(final, self.packed, left_out)
        unseen_table, _ = measure_held_out(
            on_seen.probes, points, positive, unseen & self._inferable
        )
        # With no triple of the relation in training, every member is an unseen one.
        all_unseen = (unseen == known).all(axis=1)
        unseen_table[:, all_unseen] = table[:, all_unseen]
        return _figures(table, areas, unseen_table, all_unseen, seed)

    @cached_property
    def _inferable(self) -> Bits:
        """A mask of the aspects with enough members on each side, both seen and unseen."""
        positive, known, unseen = self.packed.positive, self.packed.known, self.packed.unseen
        counts = [
            bits.count(side & group)
            for side in (positive, ~positive)
            for group in (known & ~unseen, unseen)
        ]
        return bits.whole_columns(np.min(counts, axis=0) >= FEWEST_UNSEEN)


def measure_cross_fitted(
    fit: Fit, packed: PackedLabels, left_out: Floats | None, ranked: bool = True
) -> tuple[Ints, Floats]:
    """Return each aspect's confusion table on all labelled members, and its AUC if `ranked`.

    `left_out` is needed only for a sampled fit, whose other members it scores.
    """
    assert fit.folds is not None
    width = len(packed.known)
    table, areas = np.zeros((4, width), dtype=np.int64), np.full(width, np.nan)
    for group, part in fit.parts:
        scores, folds = part.solution.cross_fitted, fit.folds[part.rows]
        truth = bits.at(packed.positive[part.columns], part.rows)
        if left_out is None or len(part.rows) == bits.count(packed.known[group.columns[0]]):
            table[:, part.columns] = confusion(truth, scores > 0, np.ones_like(truth))
            # Folds may differ in their probe, so only members of one fold are compared.
            for at, column in enumerate(part.columns if ranked else ()):
                areas[column] = Ranking.of(scores[:, at], truth[:, at], ~truth[:, at], folds).auc
            continue
        for column, sampled in zip(part.columns, scores.T, strict=True):
            own = matrices.column(left_out, column)
            yes, no = packed.positive[column], packed.known[column] & ~packed.positive[column]
            some = [strided(bits.members(side), _MOST_RANKED) for side in (yes, no)]
            first = np.arange(sum(map(len, some))) < len(some[0])
            areas[column] = Ranking.of(own[np.concatenate(some)], first, ~first).auc
            own[part.rows] = sampled
            called = np.packbits(own > 0)
            cells = (yes & called, no & called, yes & ~called, no & ~called)
            table[:, column] = bits.count(np.array(cells))
    # A side's only member is left out against no other, which measures nothing.
    alone = np.minimum(table[0] + table[2], table[1] + table[3]) < 2
    table[:, alone], areas[alone] = 0, np.nan
    return table, areas


def measure_held_out(
    probes: Probes, points: Rows, positive: Bits, counted: Bits
) -> tuple[Ints, Floats]:
    """Return each learnt aspect's confusion table and AUC, on its `counted` members."""
    counted = counted * (np.array(probes.kinds) != "none")[:, None]
    rows, scores = probes.decide_where(points, counted)
    table, areas = np.zeros((4, len(counted)), dtype=np.int64), np.empty(len(counted))
    for columns in matrices.blocks(scores, axis=1):
        truth, wanted = bits.at(positive[columns], rows), bits.at(counted[columns], rows)
        table[:, columns] = confusion(truth, scores[:, columns] > 0, wanted)
        areas[columns] = auc(truth, scores[:, columns], wanted)
    return table, areas


def _figures(
    table: Ints, areas: Floats, unseen_table: Ints, all_unseen: Bools, seed: int
) -> pl.DataFrame:
    figures = pl.DataFrame(
        {
            **kappa_columns("kappa", table, seed, left_out=True),
            "auc": areas,
            **kappa_columns("kappa_unseen", unseen_table, seed),
            "tested": table.sum(axis=0),
            "tested_unseen": unseen_table.sum(axis=0),
        }
    ).fill_nan(None)
    figures = figures.with_columns(
        kappa_unseen_interval=pl.when(all_unseen)
        .then("kappa_interval")
        .otherwise("kappa_unseen_interval")
    )
    return with_verdicts(figures, "kappa")


def with_verdicts(figures: pl.DataFrame, *judged: str) -> pl.DataFrame:
    """Set `at_chance` and `verdict` from the first of the `judged` figures that each axis has."""
    at_chance = pl.coalesce(f"{name}_interval" for name in judged).list.first() <= 0
    grades = (
        pl.when(pl.coalesce(judged) >= least).then(pl.lit(word)) for word, least in GRADES.items()
    )
    verdict = pl.coalesce(pl.when(at_chance).then(pl.lit(CHANCE)), *grades, pl.lit(UNMEASURED))
    return figures.with_columns(at_chance=at_chance, verdict=verdict)


def kappa_columns(name: str, table: Ints, seed: int, left_out: bool = False) -> dict[str, Any]:
    """Return κ and its interval from confusion tables, as the columns of a frame."""
    values = kappa(table)
    measured = ~np.isnan(values)
    bounds = iter(kappa_interval(table[:, measured], seed, left_out).T.tolist())
    intervals = [next(bounds) if is_measured else None for is_measured in measured]
    return {name: values, f"{name}_interval": pl.Series(intervals, dtype=pl.List(pl.Float64))}
