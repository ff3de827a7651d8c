"""An rdflib graph or dataset."""

import hashlib
from collections import defaultdict
from typing import Any

import polars as pl

from aspecta.formats.frames import comes_from
from aspecta.formats.graphs.parts import STATEMENT_SCHEMA, GraphTables, from_statements

_MOST_ROUNDS = 200


def claims(source: Any) -> bool:
    return comes_from(source, "rdflib") and hasattr(source, "triples")


def read(graph: Any) -> GraphTables:
    from rdflib import BNode, Literal

    triples = [statement[:3] for statement in graph]
    blanks = _blank_names(triples, BNode)
    rows = [
        (
            blanks.get(head) or str(head),
            str(relation),
            blanks.get(tail) or str(tail),
            str(tail.datatype or "") if isinstance(tail, Literal) else None,
            getattr(tail, "language", None),
        )
        for head, relation, tail in triples
    ]
    return from_statements("rdflib", [pl.DataFrame(rows, schema=STATEMENT_SCHEMA, orient="row")])


def _blank_names(triples: list[Any], blank: type) -> dict[Any, str]:
    """Name each blank node by what surrounds it, since rdflib's ids and order are random."""
    edges = defaultdict(list)
    for head, relation, tail in triples:
        for node, arrow, other in ((head, ">", tail), (tail, "<", head)):
            if isinstance(node, blank):
                edges[node].append((arrow + str(relation), other))
    shape = dict.fromkeys(edges, "")
    for _ in range(_MOST_ROUNDS):
        kinds = len(set(shape.values()))
        around = {n: sorted((a, shape.get(o, repr(o))) for a, o in edges[n]) for n in edges}
        shape = {n: hashlib.sha256(ascii(around[n]).encode()).hexdigest() for n in edges}
        if len(set(shape.values())) == kinds:
            break
    # Twins of one shape keep the order of a walk, so that linked twins pair off alike.
    walked: dict[Any, None] = {}
    stack = list(edges)
    while stack:
        if (node := stack.pop()) not in walked:
            walked[node] = None
            stack += [other for _, other in edges[node] if other in shape]
    return {node: f"_:b{n}" for n, node in enumerate(sorted(walked, key=shape.__getitem__), 1)}
