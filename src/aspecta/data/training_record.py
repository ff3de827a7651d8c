"""Which of a graph's triples some vectors were trained on, and a record of that to share."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Bools, Ints, distinct, row_blocks
from aspecta.data.codes import Coding, compact, find_sorted, pair_keys
from aspecta.data.graph import TRAIN, Graph
from aspecta.data.ids import Ids
from aspecta.data.matching import coded_among, match_ids, unmatched
from aspecta.data.vectors import Vectors


def trained_triples(graph: Graph, vectors: Vectors) -> Bools:
    """For each triple of the graph, whether the vectors were trained on it.

    From a cut record, whether they may have been.
    """
    if vectors.training_record is None:
        return graph.split == TRAIN
    if vectors.trained_on is None:
        return _maybe_trained(graph, compact(vectors.training_record))
    facts = compact(vectors.trained_on.select("head", "relation", "tail").drop_nulls())
    entities = coded_among(Coding.of(facts["head"], facts["tail"]), graph.entities)
    relations = coded_among(Coding.of(facts["relation"]), graph.relations)
    own = np.empty(len(graph.triples), np.uint64)
    for part in row_blocks(len(own), sizes().table_rows):
        own[part] = pair_keys(graph.triples[part, 0], graph.triples[part, 2])
    mask = np.zeros(len(own), dtype=bool)
    for block in facts.iter_slices(sizes().table_rows):
        head, tail = entities(block["head"]), entities(block["tail"])
        relation = relations(block["relation"])
        coded = pl.DataFrame({"relation": relation, "key": pair_keys(head, tail)})
        for (code,), rows in coded.filter((head | relation | tail) >= 0).group_by("relation"):
            span = graph.span(code)
            found = find_sorted(own[span], np.sort(rows["key"].to_numpy()))
            mask[span][found[found >= 0]] = True
    return mask


def cut_record(vectors: Vectors, scope: Ids, hidden: Sequence[str] = ()) -> pl.DataFrame | None:
    """The vectors' training record without its triples, about the entities in `scope` only.

    A row (entity, relation, incoming) says that the entity was the head of a training triple of
    that relation, or if `incoming` its tail. A row with no relation says that all of that entity's
    rows are there. A row with no entity names a `hidden` relation, of which nothing is told.
    """
    if (record := vectors.training_record) is None:
        return None
    names = compact(pl.DataFrame({"entity": scope.series}))
    if vectors.trained_on is None:
        ends, listed, earlier = _parts(compact(record))
        blocks, hidden = [ends], [*hidden, *earlier]
        complete = names.filter(match_ids(Ids(listed.cast(pl.String)), scope)[0] >= 0)
    else:
        facts = compact(record.select("head", "relation", "tail").drop_nulls())
        blocks = [
            facts.select("relation", entity=end, incoming=end == "tail") for end in ("head", "tail")
        ]
        complete = names
    entities = coded_among(Coding.of(*(block["entity"] for block in blocks)), scope)
    relations = Coding.of(blocks[0]["relation"])
    is_told = ~relations.ids.series.is_in(hidden).to_numpy()
    keys: list[Ints] = [np.empty(0, np.int64)]
    width = 2 * max(1, len(relations.ids))
    for block in (part for end in blocks for part in end.iter_slices(sizes().table_rows)):
        entity, relation = entities(block["entity"]), relations(block["relation"])
        kept = (entity >= 0) & is_told[relation]
        key = entity.astype(np.int64) * width + 2 * relation + block["incoming"].to_numpy()
        keys.append(distinct(key[kept]))
    # Sorted, since in the triples' own order a reader could pair the heads with the tails again.
    key = distinct(np.concatenate(keys))
    relation_names = compact(pl.DataFrame({"relation": relations.ids.series}))["relation"]
    rows = {
        "entity": names["entity"].gather(key // width),
        "relation": relation_names.gather(key % width // 2),
        "incoming": key % 2 == 1,
    }
    untold = compact(pl.DataFrame({"relation": sorted(set(hidden))}, {"relation": pl.String}))
    return pl.concat([pl.DataFrame(rows), complete, untold], how="diagonal")


def _parts(record: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series, pl.Series]:
    """A cut record's full rows, the entities that it is about, and its hidden relations."""
    entity, relation = record["entity"], record["relation"]
    hidden = relation.filter(entity.is_null()).cast(pl.String)
    return record.drop_nulls(), entity.filter(relation.is_null()), hidden


def _maybe_trained(graph: Graph, record: pl.DataFrame) -> Bools:
    """The triples that a cut record does not rule out at either of their ends.

    If the graph's `train` split alone accounts for the record, its other splits are ruled out too,
    as far as the record reaches.
    """
    ends, listed, hidden = _parts(record)
    entities = coded_among(Coding.of(listed), graph.entities)
    relations = coded_among(Coding.of(ends["relation"]), graph.relations)
    is_outside = unmatched(graph.entities, entities(listed))
    coded = ends.with_columns(entity=entities(ends["entity"]), relation=relations(ends["relation"]))
    seen = coded.filter(pl.col("entity") >= 0).partition_by("relation", "incoming", as_dict=True)
    mask = np.ones(len(graph.triples), dtype=bool)
    is_told = unmatched(graph.relations, match_ids(graph.relations, Ids(hidden))[0])
    held_out, follows_split = np.zeros_like(mask), True
    for code in np.flatnonzero(is_told).tolist():
        span = graph.span(code)
        heads, _, tails = graph.triples[span].T
        for incoming, end in ((False, heads), (True, tails)):
            having = seen.get((code, incoming), coded.clear())["entity"].to_numpy()
            mask[span] &= is_outside[end] | np.isin(end, having)
        held_out[span] = (graph.split[span] != TRAIN) & ~is_outside[heads] & ~is_outside[tails]
        doubted, sure = mask[span] & held_out[span], mask[span] & ~held_out[span]
        follows_split &= all(np.isin(end[doubted], end[sure]).all() for end in (heads, tails))
    return mask & ~held_out if follows_split else mask
