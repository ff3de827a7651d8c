"""`aspecta reliance`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from aspecta.base.folders import check_output
from aspecta.cli.asking import SavedSpace, SpaceName
from aspecta.cli.links import ModelPath
from aspecta.cli.options import GRAPH_DEFAULTS, GraphOptions, IdsPath, Json, Seed
from aspecta.cli.printing import print_result


def reliance(
    folder: SavedSpace,
    /,
    *,
    model: ModelPath,
    graph: str,
    out: Path,
    on: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    space: SpaceName = None,
    ids: IdsPath = (),
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Measure which aspects each relation's predictions rely on.

    Parameters
    ----------
    graph
        The model's graph, with facts that it was not trained on.
    out
        The folder for the report.
    on
        Erase only this axis or relation; repeat it for several.
    """
    check_output(out, "reliance")
    from aspecta.jobs.reliance import job
    from aspecta.models.reading import read_model
    from aspecta.space.loading import load

    inputs = load(folder, space), read_model(model, ids=ids), reading.read(graph)
    result = job.reliance(*inputs, on=on, seed=seed)
    result.save(out)
    print_result(result, json, out)
