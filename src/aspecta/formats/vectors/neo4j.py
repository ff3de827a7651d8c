"""Vectors that are a node property in a Neo4j Graph Data Science export."""

import polars as pl

from aspecta.base.errors import InputError
from aspecta.formats.graphs.neo4j import gds_tables
from aspecta.formats.vectors.columns import choose_list
from aspecta.formats.vectors.numbers import list_matrix
from aspecta.formats.vectors.source import RawVectors, VectorInput

FILES = ("nodes*_header.csv",)
ANY_OF_SEVERAL = True  # each stands for the whole folder


def claims(source: VectorInput) -> bool:
    return source.is_file and source.path.match(FILES[0])


def read(source: VectorInput) -> RawVectors:
    tables = [table for _, table in gds_tables(source.folder, "nodes", ":ID")]
    lists = sorted({c for t in tables for c in t.columns if c.endswith((":float[]", ":double[]"))})
    if not lists:
        raise InputError(f"{source.folder} has no float[] property. Export the embedding too.")
    column = choose_list(lists, source.folder)
    nodes = pl.concat(t.select(":ID", column) for t in tables if column in t).drop_nulls()
    matrix = list_matrix(nodes[column], lambda row: f"{source.folder}, node {nodes[':ID'][row]}")
    return RawVectors(
        "Neo4j GDS", nodes[":ID"], matrix, [f"the property {column.partition(':')[0]}"]
    )
