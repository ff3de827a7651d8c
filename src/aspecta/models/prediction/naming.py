"""The entities, relations and triples that a user names, as a model's codes."""

from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from aspecta.base import names
from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.compute.arrays import Ints
from aspecta.data.graph import Kind
from aspecta.data.ids import Ids
from aspecta.formats.frames import as_frame
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table
from aspecta.models.prediction.predictor import Predictor

INVERSE = "^"
"""Before a relation's name, it reads the relation from tail to head."""


def entity_code(predictor: Predictor, name: str) -> int:
    return _code(predictor, "entity", str(name), predictor.model.ids, predictor.entity_labels)


def relation_code(predictor: Predictor, name: str) -> int:
    ids, name = predictor.relation_ids, str(name)
    is_inverse = name.startswith(INVERSE) and name not in ids
    code = _code(predictor, "relation", name[is_inverse:], ids, predictor.relation_labels)
    return code + is_inverse * len(ids)


def triple_code(predictor: Predictor, head: str, relation: str, tail: str) -> Ints:
    codes = (
        entity_code(predictor, head),
        relation_code(predictor, relation),
        entity_code(predictor, tail),
    )
    return np.array(codes)


def relation_name(own: pl.Series, code: int) -> str:
    """Name a relation or its inverse, given the relations' `own` ids or labels."""
    is_inverse, position = divmod(code, len(own))
    return INVERSE * is_inverse + own[position]


def triple_names(triple: Ints, entities: pl.Series, relations: pl.Series) -> tuple[str, str, str]:
    """Name a triple's parts by these ids or labels."""
    head, relation, tail = triple.tolist()
    return entities[head], relation_name(relations, relation), entities[tail]


def read_triples(
    predictor: Predictor, source: Any, all_known: bool = False
) -> tuple[pl.DataFrame, Ints]:
    """Read a file, a frame or a list of triples, by ids or labels, as a table of ids and as codes.

    What the model does not know keeps its name and has the code -1, or with `all_known` is refused.
    """
    if not isinstance(source, str | PathLike) and as_frame(source) is None:
        rows = [[str(name) for name in row] for row in source]
        if not rows or any(len(row) != 3 for row in rows):
            raise InputError("Give the triples as a file, a frame or a list of three names each.")
        source = pl.DataFrame(rows, schema=TRIPLES.names, orient="row")
    table = read_table(source, TRIPLES).select(TRIPLES.names).cast(pl.String)
    if table.is_empty():
        raise InputError("There are no triples to look at. Give at least one.")
    entities = predictor.model.ids.series, predictor.entity_labels
    relations = [
        pl.concat([own, (INVERSE + own).alias(own.name)])
        for own in (predictor.relation_ids.series, predictor.relation_labels)
    ]
    known = entities, (relations[0], relations[1]), entities
    codes, unknown = predictor.encode(table), []
    for role, column, (ids, labels) in zip(TRIPLES.names, codes.T, known, strict=True):
        lost = np.flatnonzero(column < 0)
        column[lost] = _by_name(table[role].gather(lost), ids, labels)
        unknown += table[role].filter(column < 0).to_list()
        found = ids.gather(pl.Series(column).replace(-1, None))
        table = table.with_columns(found.fill_null(table[role]).alias(role))
    if left := int((codes < 0).any(axis=1).sum()):
        problem = (
            f"{left:,} of the {len(codes):,} triples have a name that is unknown, is ambiguous or "
            f"has no vector in {predictor.model.name} ({examples(dict.fromkeys(unknown))})."
        )
        if all_known or 2 * left > len(codes):
            raise InputError(f"{problem} Use the model's ids, or give --graph for its labels.")
        log.warning(f"{problem} They get no score.")
    return table, codes


def _by_name(wanted: pl.Series, ids: pl.Series, labels: pl.Series) -> Ints:
    """Find each name among the ids, or among the labels that only one id has; -1 if it is not."""
    lowered = labels.str.to_lowercase()
    lowered = lowered.set(lowered.is_duplicated(), None) if len(wanted) else lowered
    by_id = Ids(ids).positions(wanted)
    return np.where(by_id >= 0, by_id, Ids(lowered).positions(wanted.str.to_lowercase()))


def _code(predictor: Predictor, kind: Kind, name: str, ids: Ids, labels: pl.Series) -> int:
    try:
        return names.resolve(name, ids.series, labels, kind)
    except InputError:
        if (graph := predictor.graph) is None:
            raise
        theirs = graph.entities if kind == "entity" else graph.relations
        meant = theirs[graph.code(kind, name)]
    raise InputError(
        f"The {kind} {meant!r} is in the graph, but has no vector in {predictor.model.name}, "
        "because it was in no training triple. Ask about another, or train on a graph that "
        "links it."
    )
