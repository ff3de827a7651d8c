"""Options that several commands share."""

from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from aspecta.base.errors import InputError

if TYPE_CHECKING:
    from aspecta.data.graph import Graph

GraphPath = Annotated[
    str, Parameter(help="A file or folder of triples, a PyKEEN run, or a data set's name.")
]
IdsPath = Annotated[
    tuple[Path, ...],
    Parameter(
        show_default=False,
        help="Ids for rows that have none, or only numbers. Repeat it for several maps.",
    ),
]
Json = Annotated[bool, Parameter(help="Print one JSON document.")]
Seed = Annotated[
    int, Parameter(help="Makes the run repeat.", validator=validators.Number(gte=0, lt=2**32))
]
TimeLimit = Annotated[
    float | None,
    Parameter(
        help="Seconds for training each --model. The best model by then is used.",
        validator=validators.Number(gt=0),
    ),
]
UnusedSeed = Annotated[int, Parameter(show=False)]
"""Commands with nothing random in them take --seed too, so that scripts can always pass it."""


@Parameter(name="*", group="Reading the graph")
@dataclass(frozen=True, kw_only=True)
class GraphOptions:
    edges: Annotated[tuple[Path, ...], Parameter(help="A further file of triples.")] = ()
    nodes: Annotated[
        tuple[Path, ...],
        Parameter(help="A table of each entity's id, label, types and attributes."),
    ] = ()
    types: Annotated[Path | None, Parameter(help="A table of entity and class.")] = None
    subclass: Annotated[Path | None, Parameter(help="A table of child and parent class.")] = None
    labels: Annotated[Path | None, Parameter(help="A table of id and label.")] = None
    type_prefix: Annotated[
        str | None, Parameter(help="Take classes from the ids: give :: for Gene::123.")
    ] = None
    type_relation: Annotated[
        tuple[str, ...], Parameter(help="A relation that states types, as rdf:type does.")
    ] = ()
    subclass_relation: Annotated[
        tuple[str, ...], Parameter(help="A relation that states the class hierarchy.")
    ] = ()
    label_relation: Annotated[
        tuple[str, ...], Parameter(help="A relation that states labels.")
    ] = ()
    literal_relation: Annotated[
        tuple[str, ...], Parameter(help="A relation whose tails are values, such as years.")
    ] = ()
    columns: Annotated[
        str | None, Parameter(help="The columns of head, relation and tail, such as 1,3,2.")
    ] = None
    header: Annotated[
        bool | None, Parameter(negative="--no-header", help="The triples have a header row.")
    ] = None
    separator: Annotated[str | None, Parameter(help="tab, comma, semicolon or a character.")] = None
    quoted: Annotated[
        bool | None, Parameter(negative="--no-quoted", help="Quotes enclose cells, as in CSV.")
    ] = None
    skip_rows: Annotated[int, Parameter(help="Lines to leave out at the top of the triples.")] = 0

    def read(self, source: str) -> Graph:
        from aspecta.formats import read_graph

        options: dict[str, Any] = vars(self) | {"nodes": self.nodes or None}
        return read_graph([source, *options.pop("edges")], **options)


GRAPH_DEFAULTS = GraphOptions()


def changed(*groups: Any) -> dict[str, Any]:
    """Return the options of these groups that differ from their defaults, for a printed command."""
    return {
        field.name: getattr(group, field.name)
        for group in groups
        for field in fields(group)
        if getattr(group, field.name) != field.default
    }


def free_name(name: str) -> str:
    """Return this path, numbered if it is taken, so that a printed command replaces nothing."""
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if not Path(each).exists())


def model_in(graph: str) -> Path | None:
    """A PyKEEN run holds a model beside its triples, and so gives both graph and vectors."""
    from aspecta.formats.vectors.pykeen import FILES

    folder = Path(graph).expanduser()
    return folder if any((folder / name).is_file() for name in FILES) else None


def check_time_limit(time_limit: float | None, trains: bool) -> None:
    if time_limit is not None and not trains:
        raise InputError("--time-limit bounds the training of a --model. Give both, or neither.")
