"""Vectors that are a node property in a Neo4j Graph Data Science export."""

from aspecta.formats.graphs.neo4j import gds_table
from aspecta.formats.vectors import table
from aspecta.formats.vectors.source import RawVectors, VectorInput

FILES = ("nodes*_header.csv",)
ANY_OF_SEVERAL = True  # each stands for the whole folder


def claims(source: VectorInput) -> bool:
    return source.is_file and source.path.match(FILES[0])


def read(source: VectorInput) -> RawVectors:
    source.side_files += sorted(source.folder.glob("nodes*.csv"))
    return table.read_frame(source, gds_table(source.folder, "nodes"), "Neo4j GDS")
