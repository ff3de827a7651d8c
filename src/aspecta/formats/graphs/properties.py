"""Property graphs, whose nodes carry values under keys: Neo4j's and NetworkX's."""

import polars as pl

from aspecta.formats.graphs.literals import parse_literals
from aspecta.formats.graphs.parts import GraphTables

_LABEL_KEYS = ("name", "label", "title")


def property_graph(
    form: str, triples: pl.DataFrame, types: pl.DataFrame, values: pl.DataFrame
) -> GraphTables:
    """Split nodes' `values` (`entity`, the key as `relation`, `text`) into labels and literals."""
    values = values.filter(pl.col("text") != "")
    labels = [
        values.filter(pl.col("relation") == key).select(id="entity", label="text")
        for key in _LABEL_KEYS
    ]
    # A name is a label, but a title beside it is a fact, such as a job.
    is_label = (pl.col("relation") == "name") | (
        pl.col("relation").is_in(_LABEL_KEYS) & ~(pl.col("relation") == "name").any().over("entity")
    )
    literals = parse_literals(values.filter(~is_label))
    return GraphTables(form, triples, types=[types], labels=labels, literals=[literals])
