"""The facts that are probably missing from a graph, and its most doubtful ones."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Ints
from aspecta.inference.result import Inference
from aspecta.probes.calibration import logit, sigmoid

ERROR_RATE = 0.02
"""The share of a graph's facts that is taken to be wrong."""
_SCHEMA = pl.Schema(
    {"row": pl.Int64, "column": pl.Int64, "probability": pl.Float64, "evidence": pl.Float64}
)


@dataclass(frozen=True, eq=False)
class Suspects:
    strongest: pl.DataFrame
    """`evidence` is how far the log-odds lie from those of the value's frequency."""
    found: int
    """How many there are in all."""


def missing(
    inference: Inference, labels: Ints, axes: pl.DataFrame, confidence: float, most: int
) -> Suspects:
    """Unstated facts of at least this probability, on the `axes` that name their `column`."""
    parts = []
    for column, frequency in axes["column", "frequency"].rows():
        rows, chances = inference.of_axis(
            column, matrices.column(labels, column), even_if_rare=True
        )
        sure = chances >= confidence
        evidence = logit(chances[sure]) - logit(frequency)
        parts.append(_cells(rows[sure], column, chances[sure], evidence, most, descending=True))
    return _merged(parts, most, descending=True)


def wrong(
    inference: Inference, labels: Ints, axes: pl.DataFrame, confidence: float, most: int
) -> Suspects:
    """Stated facts that the rest of the graph contradicts with this confidence.

    `probability` is that the fact is true nonetheless. It assumes that ERROR_RATE of a relation's
    facts are wrong, or as many fewer as its surest cases show.
    """
    parts = []
    for _, own in axes.group_by("relation", maintain_order=True):
        doubts, contradicted, expected = [], 1.0, 1.0
        for column, frequency, false_rate in own["column", "frequency", "false_rate"].rows():
            own_labels = matrices.column(labels, column)
            rows = np.flatnonzero(own_labels != UNKNOWN)
            stated, logits = own_labels[rows] == 1, inference.logits_of(column, rows)
            odds = logits - np.log(false_rate)
            contradicted += np.count_nonzero(stated & (odds < 0))
            expected += false_rate * np.count_nonzero(odds < 0)
            # A low probability alone would mostly find the true holders of rare values.
            evidence = logit(frequency) - logits
            denied = stated & (sigmoid(np.minimum(-logits, evidence)) >= confidence)
            doubts.append((rows[denied], column, odds[denied], evidence[denied]))
        cleaner = np.log(max(expected / contradicted, 1))
        parts += [
            _cells(rows, column, sigmoid(odds + cleaner), evidence, most, descending=False)
            for rows, column, odds, evidence in doubts
        ]
    return _merged(parts, most, descending=False)


def with_rates(axes: pl.DataFrame) -> pl.DataFrame:
    """Add each axis's `column`, `frequency`, and `false_rate`: how often it is stated falsely.

    Mistakes are taken to favour common values, though less than the truth does.
    """
    positives, negatives = pl.col("positives"), pl.col("negatives")
    favour = positives.sqrt() + 1e-9
    scale = (ERROR_RATE * positives.sum() / ((favour * negatives).sum() + 1)).over("relation")
    return axes.with_row_index("column").with_columns(
        frequency=(positives + 0.5) / (positives + negatives + 1),
        false_rate=(scale * favour).clip(1e-9, 0.5),
    )


def lacks_relation(labels: Ints, cells: pl.DataFrame) -> pl.Series:
    """For each cell, whether the graph has no value at all for its relation."""
    return pl.Series(labels[cells["row"].to_numpy(), cells["column"].to_numpy()] == UNKNOWN)


def _cells(
    rows: Ints, column: int, chances: np.ndarray, evidence: np.ndarray, most: int, descending: bool
) -> Suspects:
    cells = pl.DataFrame([rows, np.full_like(rows, column), chances, evidence], _SCHEMA)
    return _merged([Suspects(cells, len(rows))], most, descending)


def _merged(parts: list[Suspects], most: int, descending: bool) -> Suspects:
    cells = pl.concat([_SCHEMA.to_frame(), *(part.strongest for part in parts)])
    ranked = cells.sort(
        "probability", "evidence", descending=[descending, True], maintain_order=True
    )
    return Suspects(ranked.head(most), sum(part.found for part in parts))
