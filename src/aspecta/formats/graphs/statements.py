"""RDF statements, from a file or from rdflib, as links between entities and literal values."""

from collections.abc import Iterable

import polars as pl

from aspecta.data.codes import compact
from aspecta.formats.graphs.literals import parse_literals
from aspecta.formats.graphs.parts import GraphTables, text_table
from aspecta.formats.roles import TRIPLES

STATEMENT_SCHEMA = dict.fromkeys(["head", "relation", "tail", "datatype", "language"], pl.String)
"""`datatype` is null exactly when the tail is an entity."""


def collect(form: str, blocks: Iterable[pl.DataFrame]) -> GraphTables:
    # IRIs are long and repeat, so each is held once from the start.
    links, literals = [compact(text_table([], *TRIPLES.names))], []
    is_link = pl.col("datatype").is_null()
    for block in blocks:
        links.append(compact(block.filter(is_link).select("head", "relation", "tail")))
        values = block.filter(~is_link).rename({"head": "entity", "tail": "text"})
        if len(values):
            values = compact(parse_literals(values)).cast({"language": pl.Categorical})
            literals.append(values.with_columns(pl.col("text") + ""))  # a copy frees the block
    return GraphTables(form, pl.concat(links), literals=literals)
