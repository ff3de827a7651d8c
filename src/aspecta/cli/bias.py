"""`aspecta bias`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from aspecta.base.errors import refuse_unused
from aspecta.base.folders import check_output
from aspecta.cli.asking import On, SavedSpace, SpaceName
from aspecta.cli.options import GRAPH_DEFAULTS, GraphOptions, Json, Seed, changed
from aspecta.cli.printing import print_result


def bias(
    folder: SavedSpace,
    sensitive: Annotated[str, Parameter(help="An axis, or a relation for all of its axes.")],
    /,
    *,
    model: tuple[Path, ...] = (),
    graph: str | None = None,
    on: On = (),
    out: Path | None = None,
    space: SpaceName = None,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Show how a model's predictions differ between groups, or which axes lean on a group.

    Parameters
    ----------
    model
        Measure this model's predictions. Repeat it to compare the same model after `erase`.
    graph
        The model's graph, with facts that were held out of training.
    out
        A folder for the report and the tables.
    """
    from aspecta.space.loading import load

    if out:
        check_output(out, "bias")
    if graph is None:
        refuse_unused("without --graph", **changed(reading))
    facts = None if graph is None else reading.read(graph)
    result = load(folder, space).bias(sensitive, on=on, model=model, graph=facts, seed=seed)
    if out:
        result.save(out)
    print_result(result, json, out)
