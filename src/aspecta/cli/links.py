"""Options of the commands that ask a model about links."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from aspecta.base.errors import InputError, refuse_unused
from aspecta.cli.options import GraphOptions, changed

if TYPE_CHECKING:
    from aspecta.data.graph import Graph

ModelPath = Annotated[
    Path, Parameter(help="A folder from `aspecta embed` or PyKEEN, or a LibKGE checkpoint.")
]
ModelGraph = Annotated[
    str | None,
    Parameter(help="The model's graph, for labels, known facts and any missing training triples."),
]
Head = Annotated[str | None, Parameter(help="An entity's id or label.")]
Relation = Annotated[
    str | None, Parameter(help="A relation's id or label. With ^ before it, it is read backwards.")
]
TriplesPath = Annotated[
    Path | None, Parameter(help="A table of head, relation and tail, in place of one question.")
]


def check_one_form(triples: Path | None, **names: str | None) -> None:
    """Raise unless there are either all the names, or a file of triples."""
    given = [name is not None for name in names.values()]
    if any(given) if triples else not all(given):
        raise InputError(f"Give either {' '.join(names).upper()} or --triples FILE.")


def optional_graph(source: str | None, reading: GraphOptions) -> Graph | None:
    if source is None:
        refuse_unused("without --graph", **changed(reading))
        return None
    return reading.read(source)
