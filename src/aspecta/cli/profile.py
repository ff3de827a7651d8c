"""`aspecta profile`."""

from typing import Annotated

from cyclopts import Parameter, validators

from aspecta.cli.mining import MINING_DEFAULTS, Classes, MiningOptions
from aspecta.cli.options import (
    GRAPH_DEFAULTS,
    GraphOptions,
    GraphPath,
    Json,
    UnusedSeed,
    changed,
    free_name,
)
from aspecta.cli.printing import print_next, print_result
from aspecta.results.display import command_line


def profile(
    graph: GraphPath,
    /,
    *,
    classes: Classes = (),
    relation: str | None = None,
    top: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 15,
    mining: MiningOptions = MINING_DEFAULTS,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """List a graph's classes, a class's relations and values, and the candidate aspects.

    Parameters
    ----------
    relation
        Show only this relation, with more of its values and their types.
    top
        How many rows each table shows.
    """
    from aspecta.jobs import profile as job

    result = job.profile(reading.read(graph), classes, relation=relation, top=top, **vars(mining))
    print_result(result, json)
    usable = tuple(detail.id for detail in result.details if len(detail.candidates))
    if usable and not json:
        options = changed(reading, mining)
        print_next(command_line("fit", graph, class_=usable, **options, out=free_name("space")))
