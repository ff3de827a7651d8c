"""A NetworkX graph of any kind."""

from datetime import date
from numbers import Real
from typing import Any

from aspecta.formats.delimited import TableOptions
from aspecta.formats.frames import comes_from
from aspecta.formats.graphs.parts import GraphTables, text_table
from aspecta.formats.graphs.properties import property_graph
from aspecta.formats.roles import find_named

_TYPE_KEYS = {"type", "types", "class", "classes", "labels", "kind", "node_type"}


def claims(source: Any) -> bool:
    return comes_from(source, "networkx") and hasattr(source, "edges")


def read(graph: Any, options: TableOptions) -> GraphTables:
    if graph.is_multigraph():
        edges = list(graph.edges(keys=True, data=True))
    else:
        edges = [(head, tail, None, data) for head, tail, data in graph.edges(data=True)]
    keys = sorted({key for *_, data in edges for key in data if isinstance(key, str)})
    position = find_named(keys, "relation")
    triples: list[tuple[str, ...]] = []
    for head, tail, key, data in edges:
        relation = data.get(keys[position]) if position is not None else None
        if relation is None:
            relation = key if isinstance(key, str) else "linked to"
        triples.append((str(head), str(relation), str(tail)))
        if not graph.is_directed():
            triples.append(triples[-1][::-1])

    types: list[tuple[str, ...]] = []
    values: list[tuple[str, ...]] = []
    for node, data in graph.nodes(data=True):
        for key, value in data.items():
            items = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
            if len(items) > 1 and any(isinstance(item, float) for item in items):
                continue  # a position or a vector, not a set of values
            for item in items:
                if isinstance(item, str | Real | date) and item == item:
                    if key in _TYPE_KEYS:
                        types.append((str(node), str(item)))
                    else:
                        values.append((str(node), str(key), str(item)))
    return property_graph(
        "NetworkX",
        text_table(triples, "head", "relation", "tail"),
        text_table(types, "entity", "class"),
        text_table(values, "entity", "relation", "text"),
    )
