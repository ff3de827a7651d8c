"""`aspecta why`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from aspecta.base.errors import refuse_unused
from aspecta.cli.asking import Count
from aspecta.cli.links import (
    Head,
    ModelGraph,
    ModelPath,
    Relation,
    TriplesPath,
    check_one_form,
    optional_graph,
)
from aspecta.cli.options import GRAPH_DEFAULTS, GraphOptions, IdsPath, Json, UnusedSeed
from aspecta.cli.printing import print_result


def why(
    model: ModelPath,
    head: Head = None,
    relation: Relation = None,
    tail: Head = None,
    /,
    *,
    triples: TriplesPath = None,
    k: Count = 4,
    space: Path | None = None,
    class_: Annotated[str | None, Parameter(name="--class")] = None,
    graph: ModelGraph = None,
    ids: IdsPath = (),
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """Name the training facts, and the named axes, that a predicted link rests on.

    Parameters
    ----------
    space
        A folder that `aspecta fit` wrote from this model. The score is split along its axes.
    class_
        Which space, if that folder has several.
    """
    check_one_form(triples, head=head, relation=relation, tail=tail)
    from aspecta.models.reading import read_model
    from aspecta.space.loading import load, load_all

    spaces = []
    if space is None:
        refuse_unused("without --space", **{"class": class_})
    else:
        spaces = [load(space, class_)] if class_ else list(load_all(space).values())
    trained, known = read_model(model, ids=ids), optional_graph(graph, reading)
    result = trained.why(head, relation, tail, triples=triples, k=k, graph=known, space=spaces)
    print_result(result, json)
