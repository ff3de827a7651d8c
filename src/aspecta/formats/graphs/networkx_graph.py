"""A NetworkX graph, and files of nodes and edges: GraphML, GEXF and node-link JSON."""

import io
import re
import warnings
from datetime import date
from numbers import Real
from pathlib import Path
from typing import Any

from aspecta.base.errors import InputError
from aspecta.formats import files
from aspecta.formats.frames import comes_from
from aspecta.formats.graphs.nodes import read_nodes, with_nodes
from aspecta.formats.graphs.parts import GraphTables, text_table
from aspecta.formats.graphs.rdf import check_xml, is_json_ld, xml_root
from aspecta.formats.roles import TRIPLES, find_named
from aspecta.formats.tables import read_table


def claims(source: Any) -> bool:
    if not files.is_file(source):
        return comes_from(source, "networkx") and hasattr(source, "edges")
    if files.suffix(source) == ".json" and not is_json_ld(source):
        return re.search(rb'"nodes"\s*:\s*\[', files.whole(source)) is not None
    return xml_root(source) in ("graphml", "gexf")


def read(graph: Any) -> GraphTables:
    is_file = isinstance(graph, Path)
    if is_file and files.suffix(graph) == ".json":
        content = files.read_json(graph)
        content = content if isinstance(content, dict) else {}
        links = read_table(content.get("edges") or content.get("links") or [], TRIPLES)
        return with_nodes(GraphTables("JSON", links), {"nodes": read_nodes(content.get("nodes"))})
    graph = _from_xml(graph) if is_file else graph
    # A file's keys are the ids of its edges, but a program's may be relations.
    edges = list(graph.edges(data=True, **{"keys": True} if graph.is_multigraph() else {}))
    keys = sorted({key for *_, data in edges for key in data if isinstance(key, str)} - {"id"})
    position, triples = find_named(keys, "relation"), []
    for head, tail, *key, data in edges:
        relation = data.get(keys[position]) if position is not None else None
        if relation is None:
            relation = key[0] if key and isinstance(key[0], str) and not is_file else "linked to"
        triples.append([str(head), str(relation), str(tail)])
        if not graph.is_directed():
            triples.append(triples[-1][::-1])
    described = graph.nodes(data=True)
    rows = [{":ID": str(n), **{str(k): _text(v) for k, v in data.items()}} for n, data in described]
    nodes = {"nodes": read_nodes(rows)} if rows else {}
    return with_nodes(GraphTables("NetworkX", text_table(triples, *TRIPLES.names)), nodes)


def _from_xml(path: Path) -> Any:
    import networkx

    check_xml(path, data := files.whole(path))
    try:
        with warnings.catch_warnings(action="ignore"):  # of keys with no type, which are text
            return getattr(networkx, f"read_{xml_root(path)}")(io.BytesIO(data))
    except (networkx.NetworkXError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} cannot be read by NetworkX ({error}). Save its nodes and edges as two tables."
        ) from None


def _text(value: Any) -> str:
    """Spell a value as a node table does. Several floats are a position, not a set of values."""
    items = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if len(items) > 1 and any(isinstance(item, float) for item in items):
        return ""
    return "|".join(str(i) for i in items if isinstance(i, str | Real | date) and i == i)
