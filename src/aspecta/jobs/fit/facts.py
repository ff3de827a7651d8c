"""A graph's facts as text, spelled out only as they are read."""

import polars as pl

from aspecta.aspects.literals import literal_relations
from aspecta.data.graph import Graph


def labelled_facts(graph: Graph) -> pl.LazyFrame:
    """The columns of `Space.triples`. Polars can stream them: no column is ever made whole."""
    triples = graph.triples
    entities = graph.entities.series, graph.entity_labels
    relations = graph.relations.series, graph.relation_labels

    def codes(name: str, place: int) -> pl.Expr:
        return (
            pl.col("row")
            .map_batches(
                lambda rows: pl.Series(triples[rows.to_numpy(), place], dtype=pl.UInt32),
                pl.UInt32,
                is_elementwise=True,
            )
            .alias(name)
        )

    facts = (
        pl.LazyFrame()
        .select(row=pl.int_range(len(triples), dtype=pl.UInt32))
        .select(codes("head", 0), codes("relation", 1), codes("tail", 2))
        .select(
            *_named("head", *entities), *_named("relation", *relations), *_named("tail", *entities)
        )
    )
    ids, labels = literal_relations(graph)
    label = pl.col("relation").replace_strict(ids.series, labels, return_dtype=pl.String)
    literals = (
        graph.literals.lazy()
        .rename({"entity": "head", "text": "tail_label"})
        .select(*_named("head", *entities), "relation", "tail_label", relation_label=label)
    )
    return pl.concat([facts, literals], how="diagonal")


def _named(column: str, ids: pl.Series, labels: pl.Series) -> list[pl.Expr]:
    # Unlike `pl.lit(ids).gather`, this is known to go row by row, and so is done in batches.
    return [
        pl.col(column).map_batches(text.gather, pl.String, is_elementwise=True).alias(name)
        for name, text in ((column, ids), (f"{column}_label", labels))
    ]
