"""Scoring facts as missing or wrong, from left-out scores and labels alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from aspecta import mapped
from aspecta.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.probes.calibration import fit_sigmoid, sigmoid
from aspecta.probes.fitted import Probes
from aspecta.space.uses.distance import lowest

_FEWEST_UNSEEN = 10  # positives and negatives that a relation needs for a calibration of its own
MOST_CALIBRATED = 1_000_000
"""A relation with more unseen labels is calibrated on an evenly spaced part of them."""
_SCHEMA = pl.Schema(
    {"row": pl.Int64, "column": pl.Int64, "probability": pl.Float64, "evidence": pl.Float64}
)


@dataclass(frozen=True, eq=False)
class Suspects:
    strongest: pl.DataFrame
    found: int
    """How many there are in all."""


@dataclass(frozen=True, eq=False)
class Judge:
    """Members × axes of labels, with the scores that were fitted without them.

    It reads one axis at a time, and keeps the `most` strongest suspects of each.
    """

    probes: Probes
    left_out: Floats
    labels: Ints
    unseen: Bools
    confidence: float
    most: int

    def missing(self, columns: Ints, least_share: float) -> Iterator[Suspects]:
        """Unknown members that probably have an aspect. `columns` are axes of one relation.

        Vectors store the facts that they were trained on, so scores calibrated on those overstate
        what can be inferred for a member without any. Where the relation has enough unseen
        members, the probabilities are calibrated again on them.
        """
        known, stated, unseen, unseen_stated = np.transpose(
            [
                [
                    np.count_nonzero(m)
                    for m in (labels != UNKNOWN, labels == 1, new, labels[new] == 1)
                ]
                for _, labels, new in self._axes(columns)
            ]
        )
        common = known.mean() / len(self.labels) >= least_share
        on_unseen = min(unseen_stated.sum(), (unseen - unseen_stated).sum()) >= _FEWEST_UNSEEN
        slope, intercept = self._calibration(columns, unseen.sum()) if on_unseen else (1, 0)
        # A few dozen examples cannot vouch for odds of a thousand to one.
        caps = np.log1p(np.maximum(unseen_stated if on_unseen else stated, _FEWEST_UNSEEN))
        basis = pl.lit("unseen facts" if on_unseen else "all facts")
        for (column, labels, _), cap in zip(self._axes(columns), caps, strict=True):
            rows = np.flatnonzero((labels == UNKNOWN) & common)
            logits = slope * self._logits(rows, column) + intercept
            capped = np.minimum(logits, cap)
            sure = sigmoid(capped) >= self.confidence
            cells = self._strongest(rows[sure], column, capped[sure], logits[sure])
            yield Suspects(cells.with_columns(calibrated_on=basis), int(sure.sum()))

    def wrong(self, columns: Ints) -> Iterator[Suspects]:
        """Facts in the graph that their axis denies.

        `evidence` is the log of how much likelier the score is without the aspect than with it.
        A low probability alone would mostly find the true members of rare aspects.
        """
        for column, labels, _ in self._axes(columns):
            rows = np.flatnonzero(labels == 1)
            logits = self._logits(rows, column)
            evidence = np.log((len(rows) + 1) / (np.count_nonzero(labels == 0) + 1)) - logits
            denied = sigmoid(np.minimum(-logits, evidence)) >= self.confidence
            cells = self._strongest(rows[denied], column, logits[denied], evidence[denied])
            yield Suspects(cells, int(denied.sum()))

    def _calibration(self, columns: Ints, unseen: int) -> tuple[Floats, Floats]:
        step, logits, truth = -(-unseen // MOST_CALIBRATED), [], []
        for column, labels, new in self._axes(columns):
            rows = np.flatnonzero(new)[::step]
            logits.append(self._logits(rows, column))
            truth.append(labels[rows] == 1)
        return fit_sigmoid(np.concatenate(logits)[:, None], np.concatenate(truth)[:, None])

    def _axes(self, columns: Ints) -> Iterator[tuple[int, Ints, Bools]]:
        """Each axis with its labels and which of them are unseen."""
        for column in columns.tolist():
            labels, unseen = self.labels[:, column], self.unseen[:, column]
            yield column, labels, unseen
            mapped.release(labels, unseen, self.left_out[:, column])

    def _logits(self, rows: Ints, column: int) -> Floats:
        scores = self.left_out[:, column][rows]
        return self.probes.slope[column] * scores + self.probes.intercept[column]

    def _strongest(self, rows: Ints, column: int, logits: Floats, evidence: Floats) -> pl.DataFrame:
        best = lowest(-evidence, self.most) if len(rows) > self.most else slice(None)
        cells = [
            rows[best],
            np.full_like(rows[best], column),
            sigmoid(logits[best]),
            evidence[best],
        ]
        return pl.DataFrame(cells, schema=_SCHEMA)


def suspects(judge: Judge, relations: list[Ints], least_share: float) -> tuple[Suspects, Suspects]:
    """The missing and the wrong, the strongest first. `relations` holds each one's axes.

    Facts are called missing only for relations that `least_share` of the members have. Those who
    have a rare relation, such as ethnic group, are no fair sample of those who lack it.
    """

    def merged(parts: list[Suspects], *order: str) -> Suspects:
        cells = pl.concat(part.strongest for part in parts)
        ranked = cells.sort(order, descending=True, maintain_order=True)
        return Suspects(ranked.head(judge.most), sum(part.found for part in parts))

    missing = [part for columns in relations for part in judge.missing(columns, least_share)]
    wrong = list(judge.wrong(np.concatenate(relations)))
    return merged(missing, "probability", "evidence"), merged(wrong, "evidence")
