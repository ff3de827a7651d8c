"""How a graph and a set of vectors line up: shared entities, and facts seen in training."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from aspecta.arrays import Bools, Ints, distinct, row_blocks
from aspecta.codes import BLOCK_ROWS, Coding, compact, find_sorted, pair_keys
from aspecta.errors import InputError, examples
from aspecta.graph import TRAIN, Graph
from aspecta.ids import Ids, bare_iris
from aspecta.notes import log
from aspecta.vectors import Vectors

_ID = pl.col("id")
_SAMPLE = 1000
_CAUSES = {
    "leading zeros, which are lost when ids are read as numbers": _ID.str.replace(
        r"^0*(\d+)(?:\.0)?$", "${1}"
    ),
    "angle brackets": _ID.str.strip_chars("<>"),
    "letter case": _ID.str.to_lowercase(),
    "a prefix": _ID.str.extract(r"([^/#:]+)$"),
}


def vector_rows(graph: Graph, vectors: Vectors) -> Ints:
    """For each entity code, its row in `vectors` or -1. Says how many ids the two share."""
    rows, respelled = _matched(vectors.ids, graph.entities)
    shared = int((rows >= 0).sum())
    missing = graph.entities.take(np.flatnonzero(rows < 0))
    if len(respelled):
        log.info(
            f"{len(respelled):,} ids match those in {vectors.name} but for quotes or spaces, which "
            f"some trainers drop ({examples(graph.entities.take(respelled))})."
        )
    if not shared:
        raise InputError(
            f"The graph {graph.name} and the vectors {vectors.name} share no ids. The graph has "
            f"{examples(graph.entities)}; the vectors have {examples(vectors.ids)}. "
            "Use the graph that the vectors were trained on, or name their rows with --ids."
            + _likely_cause(missing, vectors.ids, rows)
        )
    if shared < len(rows):
        log.warning(
            f"{vectors.name} covers {shared:,} of the graph's {len(rows):,} entities; "
            f"the other {len(missing):,} are left out ({examples(missing)})."
            + _likely_cause(missing, vectors.ids, rows)
        )
    elif shared < len(vectors):
        log.info(f"{shared:,} of the {len(vectors):,} ids in {vectors.name} are in the graph.")
    return rows


def trained_triples(graph: Graph, vectors: Vectors) -> Bools:
    """For each triple of the graph, whether the vectors were trained on it.

    From a cut record, whether they may have been.
    """
    if vectors.training_record is None:
        return graph.split == TRAIN
    if vectors.trained_on is None:
        return _maybe_trained(graph, compact(vectors.training_record))
    facts = compact(vectors.trained_on.select("head", "relation", "tail").drop_nulls())
    entities = _in_graph(Coding.of(facts["head"], facts["tail"]), graph.entities)
    relations = _in_graph(Coding.of(facts["relation"]), graph.relations)
    own = np.empty(len(graph.triples), np.uint64)
    for part in row_blocks(len(own), BLOCK_ROWS):
        own[part] = pair_keys(graph.triples[part, 0], graph.triples[part, 2])
    mask = np.zeros(len(own), dtype=bool)
    for block in facts.iter_slices(BLOCK_ROWS):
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
        complete = names.filter(_matched(Ids(listed.cast(pl.String)), scope)[0] >= 0)
    else:
        facts = compact(record.select("head", "relation", "tail").drop_nulls())
        blocks = [
            facts.select("relation", entity=end, incoming=end == "tail") for end in ("head", "tail")
        ]
        complete = names
    entities = _in_graph(Coding.of(*(block["entity"] for block in blocks)), scope)
    relations = Coding.of(blocks[0]["relation"])
    is_told = ~relations.ids.series.is_in(hidden).to_numpy()
    keys: list[Ints] = [np.empty(0, np.int64)]
    width = 2 * max(1, len(relations.ids))
    for block in (part for end in blocks for part in end.iter_slices(BLOCK_ROWS)):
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
    entities = _in_graph(Coding.of(listed), graph.entities)
    relations = _in_graph(Coding.of(ends["relation"]), graph.relations)
    is_outside = _is_free(graph.entities, entities(listed))
    coded = ends.with_columns(entity=entities(ends["entity"]), relation=relations(ends["relation"]))
    seen = coded.filter(pl.col("entity") >= 0).partition_by("relation", "incoming", as_dict=True)
    mask = np.ones(len(graph.triples), dtype=bool)
    is_told = _is_free(graph.relations, _matched(graph.relations, Ids(hidden))[0])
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


def _in_graph(coding: Coding, ids: Ids) -> Coding:
    """The coding that leads to positions among a graph's `ids` instead, or to -1."""
    positions = np.append(_matched(ids, coding.ids)[0], -1)  # so that it is never empty
    return Coding(ids, positions[coding.code_of])


def _matched(known: Ids, wanted: Ids) -> tuple[Ints, Ints]:
    """Each wanted id's position in `known` or -1, and which were matched under another spelling.

    PyKEEN reads triples with CSV quoting, so its `Heroes` is a file's `"Heroes"`. Ids that are
    left over on both sides are paired if they are alike without quotes, and no third one is.
    """
    positions = known.positions(wanted).copy()
    lost = np.flatnonzero(positions < 0)
    if not len(lost):
        return positions, lost
    is_free = _is_free(known, positions)

    def keyed(ids: Ids, among: Ints) -> pl.DataFrame:
        key = ids.take(among).series.str.replace_all('"', "", literal=True).str.strip_chars()
        return pl.DataFrame({"id": bare_iris(key), "at": among})

    ours = keyed(wanted, lost).filter(_ID.is_unique())
    theirs = keyed(known, np.flatnonzero(is_free)).filter(_ID.is_in(ours["id"].implode()))
    pairs = ours.join(theirs.filter(_ID.is_unique()), on="id").sort("at")
    positions[pairs["at"].to_numpy()] = pairs["at_right"].to_numpy()
    return positions, pairs["at"].to_numpy()


def _is_free(known: Ids, positions: Ints) -> Bools:
    """For each known id, whether none of the positions is its own."""
    is_free = np.ones(len(known), dtype=bool)
    is_free[positions[positions >= 0]] = False
    return is_free


def _likely_cause(missing: Ids, known: Ids, matched: Ints) -> str:
    """A sentence on how the missing ids differ from the vectors' own, if one way explains most."""
    # An id that has found its entity is no other spelling of a missing one.
    spare = known.series.filter(_is_free(known, matched))
    sample = missing.series.gather_every(len(missing) // _SAMPLE + 1).to_frame()
    forms = {cause: sample.select(plain).to_series() for cause, plain in _CAUSES.items()}
    # Every plain form is a piece of its id, so one quick pass finds the ids worth rewriting.
    pieces = pl.concat(forms.values()).drop_nulls().str.to_lowercase().unique().to_list()
    near = spare.filter(spare.str.to_lowercase().str.contains_any(pieces)).to_frame()
    for cause, ours in forms.items():
        theirs = near.select(_CAUSES[cause]).filter(_ID.is_in(ours.implode())).to_series()
        if ours.is_in(theirs.implode()).sum() * 2 > len(ours):
            return f" The ids seem to differ only in {cause}; spell them alike in both files."
    return ""
