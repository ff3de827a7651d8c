"""What a space holds: named, measured axes, and a class's members on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.selection import one_axis
from aspecta.base import names
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks
from aspecta.data.vectors import Vectors
from aspecta.inference.result import Inference
from aspecta.probes.fitted import Probes
from aspecta.probes.scale import NumberScale
from aspecta.space.approximate import Index
from aspecta.space.distance import Metric
from aspecta.space.units import InUnits

MOST_AXES_FOR_EQUAL = 12
"""With more axes, hardly any two members have all labels equal, and graded likeness leads."""


@dataclass(frozen=True, eq=False, repr=False)
class SpaceData:
    """The axes of one class. Every members × axes array follows `coordinates`."""

    name: str
    class_id: str
    axes: pl.DataFrame
    """One row an axis, with its figures and their controls."""
    coordinates: Vectors
    """The members' decision values on the final axes, which were fitted on all of them. A number
    is in its own units."""
    left_out: Floats
    """`scores`, but each labelled member's comes from a fit without that member."""
    labels: Ints
    """What the graph says: 1, 0, or -1 for unknown. For a number, 1 marks its upper half."""
    unseen: Bools
    """Labels of relations of which the vectors saw no triple of that member in training."""
    held_out: Bools
    """The members on which simtop's held-out figure was measured."""
    simtop: pl.DataFrame
    probes: Probes
    vectors: Vectors
    """Original vectors, among them those of all members."""
    triples: pl.LazyFrame
    """The graph's facts, among them all about the members: `head`, `relation`, `tail`, each with
    its `_label`. A literal has only a `tail_label`."""
    settings: dict[str, Any]
    origin: dict[str, Any]
    """What the space was fitted from: the graph's size and classes, and the class's relations."""
    scales: dict[int, NumberScale] = field(default_factory=dict)
    """For the column of each axis that is a number, what puts its scores in its units."""
    numbers: Floats | None = None
    """Members × those axes: what the graph says, or NaN."""
    index: Index | None = None
    """What `similar(approximate=True)` searches: see `indexed`."""
    saved_inference: Inference | None = None
    saved_rows: Ints | None = None
    """These two are `inference` and `original_rows`, where they need not be worked out."""

    @property
    def members(self) -> int:
        return len(self.coordinates)

    @property
    def scores(self) -> Vectors:
        """`coordinates`, but a number is its predicted rank, on the scale of the other axes."""
        coordinates = self.coordinates
        return coordinates.scores if isinstance(coordinates, InUnits) else coordinates

    @property
    def likeness(self) -> str:
        """The simtop mode that suits this many axes."""
        return "equal" if len(self.axes) <= MOST_AXES_FOR_EQUAL else "graded"

    @cached_property
    def inference(self) -> Inference:
        """The probabilities of facts that the graph does not state."""
        if self.saved_inference is not None:
            return self.saved_inference
        from aspecta.inference.infer import ClassKnowledge, infer
        from aspecta.inference.links import MemberLinks

        links = MemberLinks.of(self.triples, self.coordinates.ids.series)
        known = ClassKnowledge(
            links,
            self.axes["relation"],
            self.labels,
            self.unseen,
            self.left_out,
            self.probes.slope,
            list(self.scales),
        )
        return infer(known, self.settings["seed"])

    @cached_property
    def frequencies(self) -> Floats:
        """For each axis, the share of its labelled members who have the aspect."""
        positives, negatives = self.axes["positives"], self.axes["negatives"]
        return (positives / (positives + negatives).clip(1)).to_numpy()

    @cached_property
    def metric(self) -> Metric:
        """The weighted distance that `similar`, `explain` and `cluster` share."""
        return Metric(self.axes, self.scores.unverified)

    @property
    def member_labels(self) -> pl.Series:
        labels = self.coordinates.labels
        return self.coordinates.ids.series if labels is None else labels

    def member_position(self, name: str) -> int:
        """The row of the member with this id or label, in any letter case."""
        kind = f"member of {self.name}"
        return names.resolve(name, self.coordinates.ids.series, self.member_labels, kind)

    def axis_position(self, name: str) -> int:
        """The column of the axis with this name, or with this value, in any letter case."""
        return one_axis(self.axes, name)

    @cached_property
    def original_rows(self) -> Ints:
        """Where each member stands in `vectors`."""
        if self.saved_rows is not None:
            return self.saved_rows
        return self.vectors.ids.positions(self.coordinates.ids)

    def original(self, members: Ints) -> Floats:
        """The original vectors of the members at these positions."""
        return self.vectors.rows(self.original_rows[members])

    def original_blocks(self) -> Iterator[tuple[Ints, Floats]]:
        """All members' positions and original vectors, a block at a time in their file's order."""
        order = np.argsort(self.original_rows, kind="stable")
        step = matrices.rows_per_block(4 * self.vectors.dim)
        for part in row_blocks(self.members, step):
            yield order[part], self.original(order[part])

    def simtop10(self, alike: str = "equal") -> dict[str, dict[str, float | None]]:
        """Euclidean simtop-10 by kind of neighbours, each as {"all", "held_out"}."""
        rows = self.simtop.filter(k=10, distance="euclidean", alike=alike)
        found = {
            space: {"all": everyone, "held_out": held_out}
            for space, everyone, held_out in rows.select("neighbours", "all", "held_out").rows()
        }
        found.setdefault("pca", {"all": None, "held_out": None})
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "class": self.class_id,
            "members": self.members,
            "held_out": int(np.count_nonzero(self.held_out)),
            "axes": self.axes.to_dicts(),
            "simtop10": self.simtop10(),
            "simtop10_graded": self.simtop10("graded"),
            "simtop": self.simtop.to_dicts(),
        }


SpacesData = Mapping[str, SpaceData]
"""The spaces of one fit, by class id."""
