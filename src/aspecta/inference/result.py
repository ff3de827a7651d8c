"""What can be inferred about a class's members, and how it reads beside the graph's own word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.probes.calibration import sigmoid

FURTHER_SCHEMA = pl.Schema({"row": pl.Int64, "column": pl.Int64, "probability": pl.Float64})
UNPREDICTED = (
    "Neither the graph's other links, nor the vectors on facts that they never saw, do better than "
    "the values' frequencies. To make it measurable, add links to the graph, or train vectors with "
    "`aspecta embed --withhold RELATION` and fit again."
)
INAPPLICABLE = "Members with such links seldom have the relation, so it may not apply."
RARE = "Few members have the relation, and they may be no fair sample of the others."


@dataclass(frozen=True, eq=False)
class Inference:
    """Probabilities that were calibrated on facts which their source never saw."""

    logits: Floats
    """Members × axes: the log-odds of each aspect, judged without the member's facts of that
    relation. NaN where nothing can tell, or where the relation probably does not apply."""
    axes: pl.DataFrame
    """Each axis's `source` ("links", "vectors", "links and vectors", or null), and whether its
    relation is so `rare` that its holders may not speak for the other members."""
    further: pl.DataFrame
    """The probable values of members for whom the graph lists only others, as FURTHER_SCHEMA."""
    omitted: float
    """The share of a many-valued relation's facts that the graph is taken to lack."""

    @cached_property
    def can_tell(self) -> Bools:
        """The axes on which something can be said of members who lack the relation."""
        return (self.axes["source"].is_not_null() & ~self.axes["rare"]).to_numpy()

    @property
    def reasons(self) -> pl.Series:
        """For each axis, why a member who lacks the relation may have no probability."""
        untold = pl.when(pl.col("source").is_null()).then(pl.lit(UNPREDICTED))
        reason = untold.when("rare").then(pl.lit(RARE)).otherwise(pl.lit(INAPPLICABLE))
        return self.axes.select(reason).to_series()

    def logits_of(self, column: int, rows: Ints) -> Floats:
        return matrices.column(self.logits, column, rows).astype(np.float32)

    def of_members(self, rows: Ints, labels: Ints) -> Floats:
        """For these members and their labels, each unstated fact's probability or NaN."""
        logits = matrices.gather(self.logits, rows, np.float64)
        found = np.where((labels == UNKNOWN) & self.can_tell, sigmoid(logits), np.nan)
        asked = pl.DataFrame({"row": rows.tolist()}, {"row": pl.Int64}).with_row_index()
        at, _, columns, chances = (c.to_numpy() for c in asked.join(self.further, on="row"))
        found[at, columns] = chances
        return found

    def of_axis(self, column: int, labels: Ints, even_if_rare: bool = False) -> tuple[Ints, Floats]:
        """For an axis and its labels, the members who have such a probability, and its value."""
        asked = even_if_rare or self.can_tell[column]
        rows = np.flatnonzero(labels == UNKNOWN) if asked else np.arange(0)
        found = sigmoid(self.logits_of(column, rows))
        further, told = self.further.filter(column=column), ~np.isnan(found)
        return np.append(rows[told], further["row"]), np.append(found[told], further["probability"])
