"""Measuring axes. Every figure comes from a fit that never saw the entities it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute import bits, matrices
from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.compute.bits import Bits, PackedLabels
from aspecta.compute.rows import Rows
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import Fit, fit_each
from aspecta.stats.agreement import auc, confusion, kappa, kappa_interval
from aspecta.stats.sampling import held_out
from aspecta.stats.verdicts import CHANCE, GRADES, UNMEASURED

FEWEST_UNSEEN = 5
"""On each side of an aspect, for `kappa_unseen` to be given."""


def measure_axes(points: Rows, packed: PackedLabels, probe: str, seed: int) -> pl.DataFrame:
    """Fit probes without some held-out members, and return each aspect's figures on those."""
    trial = Trial(packed, held_out(packed, seed))
    return trial.figures(
        points, fit_each(points, packed.positive, trial.trainings, probe, seed), seed
    )


@dataclass(frozen=True, eq=False)
class Trial:
    """What the two fits that measure a class's axes train on, and what they are scored on."""

    packed: PackedLabels
    test: Bools

    @property
    def trainings(self) -> list[Bits]:
        """All but the test members; and, for `kappa_unseen`, the facts that the vectors saw."""
        known = self.packed.known
        return [known & ~np.packbits(self.test), known & ~self.packed.unseen & self._inferable]

    def figures(self, points: Rows, fits: Sequence[Fit], seed: int) -> pl.DataFrame:
        """From the fits on `trainings`."""
        positive, known, unseen = self.packed.positive, self.packed.known, self.packed.unseen
        table, areas = tested(fits[0].probes, points, positive, known & np.packbits(self.test))
        unseen_table, _ = tested(fits[1].probes, points, positive, unseen & self._inferable)
        # With no triple of the relation in training, the held-out members are the unseen ones.
        all_unseen = (unseen == known).all(axis=1)
        unseen_table[:, all_unseen] = table[:, all_unseen]
        return _figures(table, areas, unseen_table, seed)

    @cached_property
    def _inferable(self) -> Bits:
        """All ones for an aspect with enough members on each side, both seen and unseen."""
        positive, known, unseen = self.packed.positive, self.packed.known, self.packed.unseen
        counts = [
            bits.count(side & group)
            for side in (positive, ~positive)
            for group in (known & ~unseen, unseen)
        ]
        return np.where(np.min(counts, axis=0) >= FEWEST_UNSEEN, 255, 0).astype(np.uint8)[:, None]


def tested(probes: Probes, points: Rows, positive: Bits, counted: Bits) -> tuple[Ints, Floats]:
    """Each learnt aspect's confusion table and AUC, on its `counted` members."""
    counted = counted * (np.array(probes.kinds) != "none")[:, None]
    rows, scores = probes.decide_where(points, counted)
    table, areas = np.zeros((4, len(counted)), dtype=np.int64), np.empty(len(counted))
    for columns in matrices.blocks(scores, axis=1):
        truth, wanted = bits.at(positive[columns], rows), bits.at(counted[columns], rows)
        table[:, columns] = confusion(truth, scores[:, columns] > 0, wanted)
        areas[columns] = auc(truth, scores[:, columns], wanted)
    return table, areas


def _figures(table: Ints, areas: Floats, unseen_table: Ints, seed: int) -> pl.DataFrame:
    figures = pl.DataFrame(
        {
            **kappa_columns("kappa", table, seed),
            "auc": areas,
            **kappa_columns("kappa_unseen", unseen_table, seed),
            "tested": table.sum(axis=0),
            "tested_unseen": unseen_table.sum(axis=0),
        }
    ).fill_nan(None)
    at_chance = pl.col("kappa_interval").list.first() <= 0
    grades = (
        pl.when(pl.col("kappa") >= least).then(pl.lit(word)) for word, least in GRADES.items()
    )
    verdict = pl.coalesce(pl.when(at_chance).then(pl.lit(CHANCE)), *grades, pl.lit(UNMEASURED))
    return figures.with_columns(at_chance=at_chance, verdict=verdict)


def kappa_columns(name: str, table: Ints, seed: int) -> dict[str, Any]:
    """Return κ and its interval from confusion tables, as the columns of a frame."""
    values = kappa(table)
    measured = ~np.isnan(values)
    bounds = iter(kappa_interval(table[:, measured], seed).T.tolist())
    intervals = [next(bounds) if is_measured else None for is_measured in measured]
    return {name: values, f"{name}_interval": pl.Series(intervals, dtype=pl.List(pl.Float64))}
