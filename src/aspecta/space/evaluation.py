"""Measuring axes. Every figure comes from a fit that never saw the entities it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta import bits, mapped
from aspecta.arrays import Bools, Floats, Ints
from aspecta.aspects.labelling import Labelling, Sides
from aspecta.bits import Bits
from aspecta.metrics.agreement import auc, confusion, kappa, kappa_interval
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import Fit, fit_each
from aspecta.rows import Rows
from aspecta.space.settings import FitSettings
from aspecta.space.uses.result import CHANCE

HELD_OUT = 0.2
FEWEST_UNSEEN = 5
"""On each side of an aspect, for `kappa_unseen` to be given."""
GRADES = {"strong": 0.8, "good": 0.6, "fair": 0.4, "weak": 0.0}
"""The least κ of each verdict."""
UNMEASURED = "not measured"


def held_out_members(labelling: Labelling, seed: int) -> Bools:
    return held_out(labelling.sides, seed)


def held_out(sides: Sides, seed: int) -> Bools:
    """A random fifth, topped up so that it has a tenth of each side of every aspect."""
    order = np.random.default_rng(seed).permutation(sides.size)
    test = np.zeros(sides.size, dtype=bool)
    test[order[: round(HELD_OUT * sides.size)]] = True
    tested = np.packbits(test)
    for columns in (sides.positive, sides.known & ~sides.positive):
        counts = bits.count(columns)
        needed = np.maximum(counts // 10, counts > 1)
        for column in np.flatnonzero(needed > bits.count(columns & tested)):
            lacking = max(0, needed[column] - bits.count(columns[column] & tested))
            test[order[np.unpackbits(columns[column] & ~tested).view(bool)[order]][:lacking]] = True
            tested = np.packbits(test)
    return test


def measure_axes(
    points: Rows, labelling: Labelling, test: Bools, settings: FitSettings
) -> pl.DataFrame:
    """Each aspect's figures."""
    trial = Trial(labelling.sides, test)
    fits = fit_each(points, trial.sides.positive, trial.trainings, settings.probe, settings.seed)
    return trial.figures(points, fits, settings.seed)


@dataclass(frozen=True, eq=False)
class Trial:
    """What the two fits that measure a class's axes train on, and what they are scored on."""

    sides: Sides
    test: Bools

    @property
    def trainings(self) -> list[Bits]:
        """All but the test members; and, for `kappa_unseen`, the facts that the vectors saw."""
        known = self.sides.known
        return [known & ~np.packbits(self.test), known & ~self.sides.unseen & self._inferable]

    def figures(self, points: Rows, fits: Sequence[Fit], seed: int) -> pl.DataFrame:
        """From the fits on `trainings`."""
        positive, known, unseen = self.sides.positive, self.sides.known, self.sides.unseen
        table, areas = tested(fits[0].probes, points, positive, known & np.packbits(self.test))
        unseen_table, _ = tested(fits[1].probes, points, positive, unseen & self._inferable)
        # With no triple of the relation in training, the held-out members are the unseen ones.
        all_unseen = (unseen == known).all(axis=1)
        unseen_table[:, all_unseen] = table[:, all_unseen]
        return _figures(table, areas, unseen_table, seed)

    @cached_property
    def _inferable(self) -> Bits:
        """All ones for an aspect with enough members on each side, both seen and unseen."""
        positive, known, unseen = self.sides.positive, self.sides.known, self.sides.unseen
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
    for columns in mapped.blocks(scores, axis=1):
        truth, wanted = bits.at(positive[columns], rows), bits.at(counted[columns], rows)
        table[:, columns] = confusion(truth, scores[:, columns] > 0, wanted)
        areas[columns] = auc(truth, scores[:, columns], wanted)
    return table, areas


def _figures(table: Ints, areas: Floats, unseen_table: Ints, seed: int) -> pl.DataFrame:
    figures = pl.DataFrame(
        {
            **_kappa_columns("kappa", table, seed),
            "auc": areas,
            **_kappa_columns("kappa_unseen", unseen_table, seed),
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


def _kappa_columns(name: str, table: Ints, seed: int) -> dict[str, Any]:
    values = kappa(table)
    measured = ~np.isnan(values)
    bounds = iter(kappa_interval(table[:, measured], seed).T.tolist())
    intervals = [next(bounds) if is_measured else None for is_measured in measured]
    return {name: values, f"{name}_interval": pl.Series(intervals, dtype=pl.List(pl.Float64))}
