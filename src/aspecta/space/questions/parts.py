"""A member's vector as a sum of one part for each axis, and a rest."""

import numpy as np
import polars as pl

from aspecta.compute.arrays import Floats, Ints, strided
from aspecta.space.data import SpaceData

_ENOUGH_MEMBERS = 10_000
_RIDGE = 0.1
"""Beside correlations of 1. Axes that say the same then share a part, and do not cancel."""


class Parts:
    """Each axis's direction comes from a ridge regression of the vectors on all the axes."""

    def __init__(self, space: SpaceData) -> None:
        self._space = space
        self._used = np.flatnonzero(~space.axes["at_chance"].to_numpy())
        members = strided(np.arange(space.members), _ENOUGH_MEMBERS)
        values, points = self._values(members), space.original(members)
        self._usual, spread = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-6)
        scaled = (values - self._usual) / spread
        gram = scaled.T @ scaled + _RIDGE * len(members) * np.eye(len(spread))
        self._directions = np.linalg.solve(gram, scaled.T @ points) / spread[:, None]

    def of(self, entity: str) -> tuple[pl.DataFrame, Floats] | None:
        """Return the axes with the entity's `probability` of each, and a row of its vector's part
        for each. A part is what sets it apart from the mean member. Non-members have none.
        """
        member = self._space.coordinates.ids.positions([entity])
        if member[0] < 0:
            return None
        values = self._values(member)[0]
        axes = self._space.axes[self._used].select(
            axis="name", probability=values, above_usual=values > self._usual
        )
        return axes, (values - self._usual)[:, None] * self._directions

    def _values(self, members: Ints) -> Floats:
        space = self._space
        values = space.probes.probabilities(space.scores.rows(members))
        return values[:, self._used].astype(float)
