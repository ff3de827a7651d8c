"""The public face of a space: its data, with the questions, text and saving that go with it."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from aspecta.aspects.selection import AxisNames
from aspecta.base import names
from aspecta.base.folders import StrPath
from aspecta.data.vectors import Vectors
from aspecta.results.display import Section
from aspecta.results.result import Answer, Result
from aspecta.space.approximate import build
from aspecta.space.data import SpaceData
from aspecta.space.findings import findings, overview
from aspecta.space.questions import transform
from aspecta.space.questions.bias.question import bias
from aspecta.space.questions.explain import explain
from aspecta.space.questions.find import find
from aspecta.space.questions.parts import Parts
from aspecta.space.questions.query import Example, Query
from aspecta.space.questions.review import review
from aspecta.space.questions.similar import similar
from aspecta.space.storage import write_spaces

if TYPE_CHECKING:
    from aspecta.results.exhibits import Exhibit


class Space(SpaceData, Result):
    """The named axes of one class, and its members on them."""

    kind = "fit"

    def transform(self, vectors: Vectors | StrPath, *, probabilities: bool = False) -> Vectors:
        """Coordinates for any entities embedded by the same model, seen in the fit or not."""
        return transform.transform(self, vectors, probabilities=probabilities)

    def parts(self, vectors: Vectors) -> Parts:
        """Split members' vectors along the axes, for `Model.why`. Another model's are refused."""
        transform.check_same_model(self, vectors)
        return self._parts

    @cached_property
    def _parts(self) -> Parts:
        return Parts(self)

    def left_out_coordinates(self) -> Vectors:
        """`left_out` with ids and names: features that do not give the members' labels away."""
        return transform.left_out_coordinates(self)

    def probabilities(self) -> Vectors:
        """Each member's calibrated probability of each aspect, judged without its own label."""
        return transform.probabilities(self)

    def similar(
        self,
        entity: Example,
        *,
        like: str | Iterable[Example] = (),
        more: AxisNames = (),
        less: AxisNames = (),
        on: AxisNames = (),
        ignore: AxisNames = (),
        weights: Mapping[str, float] | None = None,
        k: int = 10,
        original: bool = False,
        approximate: bool = False,
    ) -> Answer:
        """The k nearest members, each with its reasons.

        Args:
            entity: An id or a label, or a new entity's vector from the same model.
            like: Further examples. The search starts from the mean of all.
            more: List only members that lie higher than the examples on these axes.
            less: List only members that lie lower on these.
            on: Use only these axes. A relation stands for all of its axes.
            ignore: Leave out these axes or relations.
            weights: Factors for the default weights of these axes or relations.
            original: Also list the nearest members among the original vectors.
            approximate: Search the space's index, which is quicker but may miss a neighbour.
                With other weights than the default ones, the search stays exact.
        """
        chosen = self.metric.weights(on, ignore, weights)
        examples = [entity, *([like] if isinstance(like, str | Vectors) else like)]
        query = Query.of(self, examples).steered(self, more, less)
        return similar(self, query, chosen, k, original, approximate)

    def indexed(self, *, seed: int = 0) -> Space:
        """This space with an index for `similar(approximate=True)`, which `save` keeps.

        Its `index.figures` hold the recall, measured on members that `seed` draws.
        """
        return replace(self, index=build(self.metric, seed))

    def explain(self, entity: str, other: str | None = None) -> Answer:
        """An entity's profile, marking what is known and what is inferred; or a pair's."""
        return explain(self, entity, other)

    def find(self, with_: AxisNames = (), without: AxisNames = (), *, k: int = 10) -> Answer:
        """The k members most likely to have all the aspects `with_`, and none of `without`.

        A number takes a range: "age>=30", "age<40" or "born=1950..1959".
        """
        return find(self, with_, without, k)

    def cluster(
        self, k: int = 8, *, on: AxisNames = (), ignore: AxisNames = (), seed: int = 0
    ) -> Answer:
        """Split the members into k clusters, each named by the axes that set it apart."""
        from aspecta.space.questions.clusters import cluster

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
    ) -> Answer:
        """The k facts most likely missing from the graph, and the k most likely wrong.

        Args:
            on: Review only these axes or relations.
            confidence: The least probability with which the graph must be contradicted.
            check: Also measure the precision, by hiding facts, planting errors and asking again.
            to: Also write the lists: as a table to .csv or .parquet, or as triples to .tsv.
        """
        return review(self, on, k, confidence, check, seed, to)

    def bias(
        self,
        sensitive: str,
        *,
        on: AxisNames = (),
        model: Any = (),
        graph: Any = None,
        seed: int = 0,
    ) -> Answer:
        """How a `model`'s predictions differ between groups, or else how the other axes lean.

        A list of models compares one before and after erasing. They need their `graph`.
        """
        return bias(self, sensitive, on, model, graph, seed)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {"axes": self.axes, "simtop": self.simtop}

    @property
    def sections(self) -> list[Section]:
        return self._alone().sections

    @property
    def exhibits(self) -> list[Exhibit]:
        return self._alone().exhibits

    def _write(self, folder: Path) -> None:
        self._alone()._write(folder)

    def _alone(self) -> Spaces:
        return Spaces({self.class_id: self})

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (_states([self])[0],)

    def __repr__(self) -> str:
        return f"Space({self.name!r}, {self.members:,} members, {len(self.axes):,} axes)"


class Spaces(dict[str, Space], Result):
    """Spaces by class id. A space's name, in any letter case, finds it too."""

    kind = "fit"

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

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        axes = (space.axes.select(pl.all(), space=pl.lit(id_)) for id_, space in self.items())
        return {"axes": pl.concat(axes)}

    @property
    def sections(self) -> list[Section]:
        return [*overview(self), *(Section(title, note=note) for title, note in findings(self))]

    @property
    def exhibits(self) -> list[Exhibit]:
        from aspecta.space.exhibits import exhibits

        return exhibits(self)

    def _write(self, folder: Path) -> None:
        """Write the spaces and their `report.html`."""
        from aspecta.space.report import write_report

        write_spaces(self, folder)
        write_report(self, folder / "report.html")

    def __reduce__(self) -> tuple[Any, ...]:
        return _all_unpickled, (dict(zip(self, _states(self.values()), strict=True)),)


def _states(spaces: Iterable[Space]) -> list[dict[str, Any]]:
    """Each space's fields, for a pickle. Open files cannot travel, so the facts are read now."""
    read: dict[int, Any] = {}

    def once(value: Any) -> Any:
        if id(value) not in read:
            read[id(value)] = value.collect() if isinstance(value, pl.LazyFrame) else value
        return read[id(value)]

    return [{f.name: once(getattr(space, f.name)) for f in fields(space)} for space in spaces]


def _unpickled(state: dict[str, Any]) -> Space:
    return Space(**state | {"triples": state["triples"].lazy()})


def _all_unpickled(states: dict[str, dict[str, Any]]) -> Spaces:
    return Spaces({name: _unpickled(state) for name, state in states.items()})
