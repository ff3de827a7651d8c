"""What the graph states and the vectors estimate on an axis that is a number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.units import number_text
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.probes.scale import COVERAGE, score_bins
from aspecta.space.data import SpaceData

ESTIMATE_SCHEMA = pl.Schema(dict.fromkeys(["stated", "estimate", "low", "high"], pl.Float64))
RANGE = f"{COVERAGE:.0%} range"
_NEAR = 0.1  # the share of the members that may lie between two values that count as near
_CHANCE_REASON = "The vectors do not predict this number better than chance."


@dataclass(frozen=True, eq=False)
class Number:
    """One such axis, for all members or for those in `rows`."""

    space: SpaceData
    column: int
    rows: Ints | slice = slice(None)

    @cached_property
    def axis(self) -> dict[str, Any]:
        return self.space.axes.row(self.column, named=True)

    @cached_property
    def stated(self) -> Floats:
        """The graph's values, with NaN where it has none."""
        space = self.space
        assert space.numbers is not None
        return matrices.column(space.numbers, list(space.scales).index(self.column), self.rows)

    @cached_property
    def scores(self) -> Floats:
        return matrices.column(self.space.left_out, self.column, self.rows)

    @property
    def is_predicted(self) -> bool:
        return self.axis["at_chance"] is False

    @property
    def reason(self) -> str:
        """Why a member who lacks the number may have no estimate."""
        return self.space.inference.reasons[self.column] if self.is_predicted else _CHANCE_REASON

    @cached_property
    def can_tell(self) -> Bools:
        """Mark the members who have the number, or might, if the vectors predict it."""
        inference = self.space.inference
        applies = ~np.isnan(matrices.column(inference.logits, self.column, self.rows))
        applies &= inference.can_tell[self.column]
        return (applies | ~np.isnan(self.stated)) & self.is_predicted

    @cached_property
    def table(self) -> pl.DataFrame:
        """ESTIMATE_SCHEMA. No estimate has seen the member's own value, and it may be null."""
        scale = self.space.scales[self.column]
        told = np.where(self.can_tell, self.scores, np.nan)
        columns = [self.stated, scale.estimate(told), *scale.bounds(told)]
        return pl.DataFrame(columns, ESTIMATE_SCHEMA, orient="col").fill_nan(None)

    @property
    def values(self) -> Floats:
        """The stated values, or else the estimates, or else NaN."""
        return self.table["stated"].fill_null(self.table["estimate"]).to_numpy()

    def chances(self, inside: Bools) -> Floats:
        """Each member's probability of lying in a range, given which stated values are `inside`.

        Without a value, that is the share among members with like scores, or else among all.
        """
        known = ~np.isnan(self.stated)
        scores, hits = self.scores[known], inside[known]
        middles, shares = np.transpose(
            [
                (scores[rows].mean(), (hits[rows].sum() + hits.mean()) / (len(rows) + 1))
                for rows in score_bins(scores)
            ]
        )
        guessed = np.where(self.can_tell, np.interp(self.scores, middles, shares), hits.mean())
        return np.where(known, inside, guessed)

    def beside(self, stated: float | None, estimate: float | None) -> tuple[list[str], list[str]]:
        """Compare each member with a value: "near", "apart" or "cannot tell", and both as text."""
        medians = self.space.scales[self.column].medians
        values = np.append(np.array(estimate if stated is None else stated, float), self.values)
        places = np.interp(values, medians, np.linspace(0, 1, len(medians)))
        gaps = np.abs(places[1:] - places[0])
        verdicts = np.select([gaps <= _NEAR, gaps > _NEAR], ["near", "apart"], "cannot tell")
        others = (self.text(*own) for own in self.table["stated", "estimate"].rows())
        return verdicts.tolist(), [f"{self.text(stated, estimate)} and {own}" for own in others]

    def text(self, stated: float | None, estimate: float | None = None) -> str | None:
        """The stated value in full, or else the estimate to the digits that it deserves."""
        if stated is not None:
            return number_text(stated, self.axis["unit"])
        if estimate is None:
            return None
        scale = self.space.scales[self.column]
        width = np.interp(estimate, scale.medians, np.subtract(scale.highs, scale.lows))
        return f"about {number_text(estimate, self.axis['unit'], float(width) / 4)}"

    def range_text(self, low: float | None, high: float | None) -> str | None:
        if low is None or high is None:
            return None
        return " to ".join(
            number_text(end, self.axis["unit"], (high - low) / 4) for end in (low, high)
        )
