"""The table of graph formats."""

from types import ModuleType
from typing import Any

from aspecta.base.errors import InputError
from aspecta.formats.delimited import TableOptions
from aspecta.formats.graphs import (
    edges,
    kgtk,
    neo4j,
    networkx_graph,
    numbered,
    ogb,
    rdf,
    rdflib_graph,
)
from aspecta.formats.graphs.parts import GraphTables

# Modules with `claims(source) -> bool` and `read(source) -> GraphTables`; those of tables also take
# the options. The first that claims a path or an object reads it, so the general ones come last.
GRAPH_FORMATS = (numbered, ogb, neo4j, kgtk, networkx_graph, rdf, rdflib_graph, edges)


def find_format(source: Any) -> ModuleType | None:
    return next((module for module in GRAPH_FORMATS if module.claims(source)), None)


def read_tables(source: Any, options: TableOptions) -> GraphTables:
    if (module := find_format(source)) is None:
        raise InputError(
            f"A {type(source).__name__} cannot be read as a graph. Give a path, a Polars or pandas "
            "frame, or an rdflib or NetworkX graph."
        )
    if module in (numbered, kgtk, edges):
        return module.read(source, options)
    options.refuse("a graph that is no table of triples")
    return module.read(source)
