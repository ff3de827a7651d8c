"""Principal components."""

from dataclasses import dataclass

import numpy as np

from aspecta.compute.arrays import Floats


@dataclass(frozen=True, eq=False)
class Principal:
    """The first principal components of some points. One that they lack is zero."""

    centre: Floats
    directions: Floats
    """Dimensions × components."""
    shares: Floats
    """Of the variance."""

    @classmethod
    def of(cls, points: Floats, count: int = 2) -> Principal:
        centre = points.mean(axis=0)
        centred = np.asarray(points - centre, dtype=np.float64)
        wide = len(centred) < centred.shape[1]
        products = centred @ centred.T if wide else centred.T @ centred
        leading = np.linalg.eigh(products)[1][:, : -count - 1 : -1]
        directions = centred.T @ leading if wide else leading
        directions = np.pad(directions, ((0, 0), (0, count - directions.shape[1])))
        lengths = np.linalg.norm(directions, axis=0)
        directions = directions * (lengths > 1e-6 * lengths[0]) / (lengths + 1e-30)
        # A component's sign is arbitrary; fixing it keeps a linked lasso around the same members.
        # The largest loading would not do: opposite axes, as male and female, tie for it.
        directions *= np.sign(np.sqrt(np.arange(1, len(directions) + 1)) @ directions)
        shares = np.square(centred @ directions).sum(axis=0) / max(products.trace(), 1e-30)
        return cls(centre, directions.astype(np.result_type(points, np.float32)), shares)

    def place(self, points: Floats) -> Floats:
        """Rows × components."""
        return (points - self.centre) @ self.directions
