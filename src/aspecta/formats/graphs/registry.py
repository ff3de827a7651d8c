"""The table of graph formats."""

from types import ModuleType
from typing import Any

from aspecta.base.errors import InputError
from aspecta.formats.delimited import TableOptions
from aspecta.formats.graphs import neo4j, networkx_graph, numbered, rdf, rdflib_graph, table
from aspecta.formats.graphs.parts import GraphTables

# Modules with `claims(source) -> bool` and `read(source, options) -> GraphTables`. The first that
# claims a path or an object reads it, so the general ones come last.
GRAPH_FORMATS = (numbered, neo4j, rdf, rdflib_graph, networkx_graph, table)


def find_format(source: Any) -> ModuleType | None:
    return next((module for module in GRAPH_FORMATS if module.claims(source)), None)


def read_tables(source: Any, options: TableOptions) -> GraphTables:
    if module := find_format(source):
        return module.read(source, options)
    raise InputError(
        f"A {type(source).__name__} cannot be read as a graph. Give a path, a Polars or pandas "
        "frame, or an rdflib or NetworkX graph."
    )
