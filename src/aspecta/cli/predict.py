"""`aspecta predict`."""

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


def predict(
    model: ModelPath,
    head: Head = None,
    relation: Relation = None,
    /,
    *,
    triples: TriplesPath = None,
    k: Count = 10,
    graph: ModelGraph = None,
    ids: IdsPath = (),
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """Rank the answers to a question, or score a file of triples."""
    check_one_form(triples, head=head, relation=relation)
    from aspecta.models.reading import read_model

    trained, known = read_model(model, ids=ids), optional_graph(graph, reading)
    if head is None or relation is None:
        print_result(trained.score(triples, graph=known), json)
    else:
        print_result(trained.predict(head, relation, k=k, graph=known), json)
