"""A fitted space: named, measured axes, and a class's members on them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from aspecta import mapped, names
from aspecta.arrays import UNKNOWN, Bools, Floats, Ints, row_blocks, strided
from aspecta.errors import InputError, examples
from aspecta.folders import StrPath
from aspecta.inference.result import Inference
from aspecta.probes.calibration import sigmoid
from aspecta.probes.fitted import Probes
from aspecta.space.selection import AxisNames, one_axis
from aspecta.vectors import Vectors

if TYPE_CHECKING:
    from aspecta.space.uses.approximate import Index
    from aspecta.space.uses.distance import Metric
    from aspecta.space.uses.result import Result

MOST_AXES_FOR_EQUAL = 12
"""With more axes, hardly any two members have all labels equal, and graded likeness leads."""
_COMPARED = 1000
_ROUNDING = 0.1  # how far one model's vector may move in a file, as a share of the vectors' spread


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    """The axes of one class. Every members × axes array follows `coordinates`."""

    name: str
    class_id: str
    axes: pl.DataFrame
    """One row an axis, with its held-out figures."""
    coordinates: Vectors
    """The members' decision values on the final axes, which were fitted on all of them."""
    left_out: Floats
    """The same, but each labelled member's value comes from a fit without that member."""
    labels: Ints
    """What the graph says: 1, 0, or -1 for unknown."""
    unseen: Bools
    """Labels of relations of which the vectors saw no triple of that member in training."""
    held_out: Bools
    """The members on which `kappa` and `auc` were measured."""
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
    index: "Index | None" = None
    """What `similar(approximate=True)` searches: see `indexed`."""
    saved_inference: Inference | None = None

    @property
    def members(self) -> int:
        return len(self.coordinates)

    @property
    def likeness(self) -> str:
        """The simtop mode that suits this many axes."""
        return "equal" if len(self.axes) <= MOST_AXES_FOR_EQUAL else "graded"

    def transform(self, vectors: Vectors | StrPath, *, probabilities: bool = False) -> Vectors:
        """Coordinates for any entities embedded by the same model, seen in the fit or not."""
        from aspecta.formats import read_vectors

        vectors = read_vectors(vectors)
        if vectors.dim != self.vectors.dim:
            raise InputError(
                f"{vectors.name} has {vectors.dim} dimensions, but this space was fitted on "
                f"{self.vectors.name}, which has {self.vectors.dim}. Use that model's vectors."
            )
        self._check_same_model(vectors)
        scores = self.probes.decide(vectors.matrix)
        if probabilities:
            members = self.coordinates.ids.positions(vectors.ids)
            for part in mapped.blocks(scores):
                block, rows = self.probes.probabilities(scores[part]), members[part]
                block[rows >= 0] = self._probabilities(rows[rows >= 0])
                scores[part] = block
        return self._on_axes(vectors, scores)

    def left_out_coordinates(self) -> Vectors:
        """`left_out` with ids and names: features that do not give the members' labels away."""
        by_row = mapped.new_matrix(self.left_out.shape, np.float32)
        for part in mapped.blocks(by_row, self.left_out):
            by_row[part] = self.left_out[part]
        return self._on_axes(self.coordinates, by_row)

    def probabilities(self) -> Vectors:
        """Each member's calibrated probability of each aspect, judged without its own label."""
        found = mapped.new_matrix(self.labels.shape, np.float32)
        for part in mapped.blocks(found):
            found[part] = self._probabilities(np.arange(*part.indices(self.members)))
        return self._on_axes(self.coordinates, found)

    @cached_property
    def inference(self) -> Inference:
        """The probabilities of facts that the graph does not state."""
        if self.saved_inference is not None:
            return self.saved_inference
        from aspecta.inference.infer import Known, infer
        from aspecta.inference.links import Links

        links = Links.of(self.triples, self.coordinates.ids.series)
        known = Known(
            links, self.axes["relation"], self.labels, self.unseen, self.left_out, self.probes.slope
        )
        return infer(known, self.settings["seed"])

    @cached_property
    def frequencies(self) -> Floats:
        """For each axis, the share of its labelled members who have the aspect."""
        positives, negatives = self.axes["positives"], self.axes["negatives"]
        return (positives / (positives + negatives).clip(1)).to_numpy()

    def similar(
        self,
        entity: str,
        *,
        on: AxisNames = (),
        ignore: AxisNames = (),
        weights: Mapping[str, float] | None = None,
        k: int = 10,
        original: bool = False,
        approximate: bool = False,
    ) -> "Result":
        """The k nearest members, each with its reasons.

        Args:
            entity: An id or a label.
            on: Use only these axes. A relation stands for all of its axes.
            ignore: Leave out these axes or relations.
            weights: Factors for the default weights of these axes or relations.
            original: Also list the nearest members among the original vectors.
            approximate: Search the space's index, which is quicker but may miss a neighbour.
                With other weights than the default ones, the search stays exact.
        """
        from aspecta.space.uses.similar import similar

        chosen = self.metric.weights(on, ignore, weights)
        return similar(self, entity, chosen, k, original, approximate)

    def indexed(self, *, seed: int = 0) -> "Space":
        """This space with an index for `similar(approximate=True)`, which `save` keeps.

        Its `index.figures` hold the recall, measured on members that `seed` draws.
        """
        from aspecta.space.uses.approximate import build

        return replace(self, index=build(self.metric, seed))

    def explain(self, entity: str, other: str | None = None) -> "Result":
        """An entity's profile, marking what is known and what is inferred; or a pair's."""
        from aspecta.space.uses.explain import explain

        return explain(self, entity, other)

    def find(self, with_: AxisNames = (), without: AxisNames = (), *, k: int = 10) -> "Result":
        """The k members most likely to have all the aspects `with_`, and none of `without`."""
        from aspecta.space.uses.find import find

        return find(self, with_, without, k)

    def cluster(
        self, k: int = 8, *, on: AxisNames = (), ignore: AxisNames = (), seed: int = 0
    ) -> "Result":
        """Split the members into k clusters, each named by the axes that set it apart."""
        from aspecta.space.uses.clusters import cluster

        return cluster(self, k, self.metric.weights(on, ignore), seed)

    def review(
        self,
        *,
        on: AxisNames = (),
        k: int = 20,
        confidence: float = 0.8,
        check: bool = False,
        seed: int = 0,
        to: StrPath | None = None,
    ) -> "Result":
        """The k facts most likely missing from the graph, and the k most likely wrong.

        Args:
            on: Review only these axes or relations.
            confidence: The least probability with which the graph must be contradicted.
            check: Also measure the precision, by hiding facts, planting errors and asking again.
            to: Also write the lists: as a table to .csv or .parquet, or as triples to .tsv.
        """
        from aspecta.space.uses.review import review

        return review(self, on, k, confidence, check, seed, to)

    def bias(self, sensitive: str, *, on: AxisNames = ()) -> "Result":
        """How far each other axis leans on a sensitive one, beside how far the graph does."""
        from aspecta.space.uses.bias import bias

        return bias(self, sensitive, on)

    @cached_property
    def metric(self) -> "Metric":
        """The weighted distance that `similar`, `explain` and `cluster` share."""
        from aspecta.space.uses.distance import Metric

        return Metric(self.axes, self.coordinates.unverified)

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
        return self.vectors.ids.positions(self.coordinates.ids)

    def original(self, members: Ints) -> Floats:
        """The original vectors of the members at these positions."""
        return self.vectors.rows(self.original_rows[members])

    def original_blocks(self) -> Iterator[tuple[Ints, Floats]]:
        """All members' positions and original vectors, a block at a time in their file's order."""
        order = np.argsort(self.original_rows, kind="stable")
        step = max(1, mapped.BLOCK_BYTES // (4 * self.vectors.dim))
        for part in row_blocks(self.members, step):
            yield order[part], self.original(order[part])

    def simtop10(self, alike: str = "equal") -> dict[str, dict[str, float | None]]:
        """Euclidean simtop-10, as {"original" | "aspect" | "random": {"all", "held_out"}}."""
        rows = self.simtop.filter(k=10, distance="euclidean", alike=alike)
        return {
            space: {"all": everyone, "held_out": held_out}
            for space, everyone, held_out in rows.select("neighbours", "all", "held_out").rows()
        }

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

    def save(self, path: StrPath) -> None:
        """Write the space and its `report.html` to a folder, whole or not at all."""
        Spaces({self.class_id: self}).save(path)

    def __reduce__(self) -> tuple[Any, ...]:
        from aspecta.space.pickling import space_from, states

        return space_from, tuple(states([self]))

    def __repr__(self) -> str:
        return f"Space({self.name!r}, {self.members:,} members, {len(self.axes):,} axes)"

    def _repr_html_(self) -> str:
        from aspecta.space.uses.result import axes_overview

        return axes_overview(self.name, self.members, self.axes)._repr_html_()

    def _probabilities(self, rows: Ints) -> Floats:
        """The probes' own calibration holds only for facts that the vectors were trained on."""
        labels, unseen, scores, logits = (
            mapped.gather(matrix, rows)
            for matrix in (self.labels, self.unseen, self.left_out, self.inference.logits)
        )
        told = ~np.isnan(logits) & (unseen | self.inference.can_tell)
        inferred = np.where(told, sigmoid(logits.astype(np.float32)), self.frequencies)
        return np.where(unseen | (labels == UNKNOWN), inferred, self.probes.probabilities(scores))

    def _check_same_model(self, vectors: Vectors) -> None:
        """Raise if entities that both have are in other places, as after another training."""
        own = self.vectors.ids.positions(vectors.ids)
        shared = strided(np.flatnonzero(own >= 0), _COMPARED)
        spread = self.original(strided(np.arange(self.members), _COMPARED)).var(axis=0).sum()
        gaps = np.square(vectors.rows(shared) - self.vectors.rows(own[shared])).sum(axis=1)
        moved = shared[gaps > _ROUNDING**2 * spread]
        if 5 * len(moved) > len(shared):
            raise InputError(
                f"{vectors.name} is not the model that this space was fitted on: "
                f"{examples(vectors.ids.take(moved))} have other vectors in {self.vectors.name}. "
                "Another seed, training run or order of columns needs a fit of its own."
            )

    def _on_axes(self, entities: Vectors, matrix: Floats) -> Vectors:
        columns = self.coordinates.columns
        return Vectors(
            entities.ids, matrix, name=self.name, columns=columns, labels=entities.labels
        )


class Spaces(dict[str, Space]):
    """Spaces by class id. A space's name, in any letter case, finds it too."""

    def __missing__(self, name: str) -> Space:
        labels = pl.Series([space.name for space in self.values()], dtype=pl.String)
        position = names.resolve(name, pl.Series(list(self), dtype=pl.String), labels, "space")
        return list(self.values())[position]

    def to_json(self) -> dict[str, Any]:
        first = next(iter(self.values()))
        return {
            "graph": first.origin["graph"],
            "vectors": first.origin["vectors"],
            "settings": first.settings,
            "spaces": [space.to_json() for space in self.values()],
        }

    def save(self, path: StrPath) -> None:
        """Write the spaces and their `report.html` to a folder, whole or not at all."""
        from aspecta.space.storage import save

        save(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        from aspecta.space.pickling import spaces_from, states

        return spaces_from, (dict(zip(self, states(self.values()), strict=True)),)
