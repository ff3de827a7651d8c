"""The members whose vectors change, with their labels, and the erasers that are fitted on them."""

from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
import polars as pl

from aspecta.aspects.labelling import Labelling
from aspecta.base.sizes import sizes
from aspecta.compute import bits
from aspecta.compute.arrays import Bools, Ints, distinct
from aspecta.compute.bits import Bits, PackedLabels
from aspecta.compute.rows import Rows
from aspecta.data.alignment import Alignment
from aspecta.jobs.erase.target import ErasureTarget
from aspecta.probes.flow import Estimator, FlowEraser
from aspecta.probes.leace import Concept, Eraser
from aspecta.stats import sampling

type Method = Literal["nonlinear", "linear"]
type AnyEraser = FlowEraser | Eraser
_FEWEST_DRAWN = 30  # of each side of a value


@dataclass(frozen=True, eq=False)
class Members:
    """The members to erase, of whom some are held out to test a trial eraser.

    That eraser sees the vectors of the `untold` but not their labels, and nothing of the `new`.
    """

    points: Rows
    concepts: list[Concept]
    """Every erased value."""
    aspects: pl.DataFrame
    packed: PackedLabels
    """Only the values that are common enough to be measured."""
    one_class: bool
    untold: Bools
    new: Bools
    seed: int

    @classmethod
    def of(cls, aligned: Alignment, target: ErasureTarget, mined: Labelling, seed: int) -> Members:
        """The members are those of `mined`, in its order."""
        size, measured = len(mined.members), target.measured()
        place = np.empty(len(aligned.graph.entities), dtype=np.int32)
        place[mined.members] = np.arange(size)
        labelled = place[target.members]
        untold, new = sampling.held_out(mined.packed, seed), np.zeros(size, dtype=bool)
        untold[labelled] = sampling.held_out(measured.packed, seed)
        new[labelled] = sampling.held_out(measured.packed, seed + 1)
        return cls(
            aligned.points(mined.members),
            target.concepts(place, size),
            measured.aspects,
            _spread(measured.packed, labelled, size),
            target.group.code is not None,
            untold,
            new & ~untold,
            seed,
        )

    def erasers(self, method: Method) -> tuple[AnyEraser, AnyEraser]:
        """Fit the trial eraser, and the one that is told everything."""
        told, everyone = ~self.untold & ~self.new, np.ones_like(self.new)
        trial, final = Eraser.fit_each(self.points, self.concepts, [told, everyone])
        if method == "linear" or not len(self.aspects):
            return trial, final
        return self._flow(trial, told, ~self.new), self._flow(final, everyone, everyone)

    def _flow(self, linear: Eraser, told: Bools, seen: Bools) -> AnyEraser:
        if not linear.variance_kept:
            return linear
        rows = self.sample(seen, sizes().group_members, self.seed)
        vectors, (positive, known) = self.points[rows].read(), self.labels(rows)
        known &= told[rows, None]
        estimator = Estimator.fit(vectors, positive & known, known, self.one_class, self.seed)
        return FlowEraser.fit(vectors, linear, estimator, self.seed)

    def labels(self, rows: Ints) -> tuple[Bools, Bools]:
        """Rows × measured values: who holds each, and who is labelled."""
        return bits.at(self.packed.positive, rows), bits.at(self.packed.known, rows)

    def sample(self, among: Bools, most: int, seed: int) -> Ints:
        """Draw about `most` members, with enough of the labelled ones and of each value's sides."""
        if np.count_nonzero(among) <= most:
            return np.flatnonzero(among)
        positive, known, rng = self.packed.positive, self.packed.known, np.random.default_rng(seed)
        each = max(most // (10 * max(len(known), 1)), _FEWEST_DRAWN)
        strata = [(side, each) for side in chain(positive, known & ~positive)]
        strata += [
            (np.bitwise_or.reduce(known), most // 2),
            (mask := np.packbits(among), most // 2),
        ]
        drawn = [sampling.sample(bits.members(own & mask), size, rng) for own, size in strata]
        return distinct(np.concatenate(drawn))


def _spread(packed: PackedLabels, places: Ints, size: int) -> PackedLabels:
    """The same labels at these places among more members, whose own are unknown."""

    def column(old: Bits) -> Bits:
        new = np.zeros(size, dtype=bool)
        new[places[bits.members(old)]] = True
        return np.packbits(new)

    parts = packed.positive, packed.known, packed.unseen
    shape = len(packed.positive), -(-size // 8)
    return PackedLabels(
        size, *(np.array([*map(column, part)], np.uint8).reshape(shape) for part in parts)
    )
