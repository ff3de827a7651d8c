"""From columns of text ids to sorted arrays of codes, without copies of the whole table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Bools, Ints, distinct, found_in, row_blocks
from aspecta.data.ids import Ids, bare_iris, check_count

# Columns of one kind share one dictionary, which Polars frees with the last of them.
_KINDS = {
    **dict.fromkeys(["head", "tail", "entity"], "entities"),
    **dict.fromkeys(["class", "child", "parent"], "classes"),
    "relation": "relations",
}


def compact(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its ids bare and categorical: four bytes a cell, and each id held once."""
    for column in table:
        if column.name in _KINDS:
            kind = pl.Categorical(pl.Categories(_KINDS[column.name], "aspecta"))
            if column.dtype != kind:
                table = table.with_columns(bare_iris(column.cast(pl.String)).cast(kind))
    return table


@dataclass(frozen=True)
class Coding:
    """The sorted ids in some `compact` columns of one kind, and the way to their positions."""

    ids: Ids
    code_of: Ints

    @classmethod
    def of(cls, *columns: pl.Series) -> Coding:
        most: Any = pl.concat(columns).to_physical().max()
        is_used = np.zeros((most or 0) + 1, dtype=bool)
        for column in columns:
            for rows in row_blocks(len(column), sizes().table_rows):
                is_used[column[rows].to_physical().to_numpy()] = True
        numbers = np.flatnonzero(is_used).astype(np.uint32)
        check_count(len(numbers), "ids", "The graph")
        ids = pl.Series(numbers).cat.to(columns[0].dtype).cast(pl.String)
        order = ids.arg_sort().to_numpy()
        code_of = np.zeros(len(is_used), np.int32)
        code_of[numbers[order]] = np.arange(len(ids), dtype=np.int32)
        return cls(Ids(ids.gather(order)), code_of)

    def __call__(self, column: pl.Series) -> Ints:
        return self.code_of[column.to_physical().to_numpy()]


def pair_keys(first: Ints, second: Ints) -> Ints:
    """Two codes as one number that sorts as the pair does, with its two lowest bits free."""
    keys = first.astype(np.uint64) << 33
    keys |= second.astype(np.uint64) << 2
    return keys


def sorted_triples(table: pl.DataFrame, entities: Coding, relations: Coding) -> tuple[Ints, Ints]:
    """The distinct triples by relation, head and tail, each with its earliest split.

    Within a relation, head, tail and split fit one 64-bit number, which sorts several times as
    fast as rows do.
    """
    keys, starts = _keys_by_relation(table, entities, relations)
    for start, stop in pairwise(starts):
        keys[start:stop].sort()
    is_new = _differs(keys)
    is_new[starts[:-1]] = True
    triples = np.empty((np.count_nonzero(is_new), 3), np.int32, order="F")
    split, done = np.empty(len(triples), np.int8), 0
    for rows in row_blocks(len(keys), sizes().table_rows):
        kept = rows.start + np.flatnonzero(is_new[rows])
        block, into = keys[kept], slice(done, done + len(kept))
        triples[into, 0], triples[into, 2] = _pairs(block)
        triples[into, 1] = np.searchsorted(starts, kept, side="right") - 1
        split[into], done = block & 3, into.stop
    return triples, split


def closed_types(entity: Ints, kind: Ints, hierarchy: pl.DataFrame) -> Ints:
    """Distinct rows of (entity, class) by class, in which entities have their classes' ancestors.

    Only new rows climb, so cycles end.
    """
    closed = new = distinct(pair_keys(kind, entity))
    while len(new):
        climbed = distinct(np.concatenate(list(_climbed(new, hierarchy))))
        new = climbed[~found_in(closed, climbed)]
        closed = np.insert(closed, np.searchsorted(closed, new), new)
        check_count(len(closed), "types under its hierarchy", "The graph")
    types = np.empty((len(closed), 2), np.int32, order="F")
    types[:, 1], types[:, 0] = _pairs(closed)
    return types


def find_sorted(keys: Ints, wanted: Ints) -> Ints:
    """Where each wanted number stands among these sorted ones, or -1. There must be some."""
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def _keys_by_relation(
    table: pl.DataFrame, entities: Coding, relations: Coding
) -> tuple[Ints, Ints]:
    """A counting sort. Also gives where each relation starts, and where the last one ends."""
    count = len(relations.ids)
    starts = np.zeros(count + 1, np.int64)
    for block in table.iter_slices(sizes().table_rows):
        starts[1:] += np.bincount(relations(block["relation"]), minlength=count).cumsum()
    keys, free = np.empty(len(table), np.uint64), starts[:-1].copy()
    for block in table.iter_slices(sizes().table_rows):
        own = pair_keys(entities(block["head"]), entities(block["tail"]))
        if "split" in block:
            own |= block["split"].to_numpy().astype(np.uint8)
        relation = relations(block["relation"]).astype(np.min_scalar_type(count))
        counts = np.bincount(relation, minlength=count)
        free += counts
        places = np.repeat(free - counts.cumsum(), counts) + np.arange(len(block))
        keys[places] = own[relation.argsort(kind="stable")]
    return keys, starts


def _climbed(keys: Ints, hierarchy: pl.DataFrame) -> Iterator[Ints]:
    for rows in row_blocks(len(keys), sizes().table_rows):
        kind, entity = _pairs(keys[rows])
        above = pl.DataFrame({"child": kind, "entity": entity}).join(hierarchy, on="child")
        yield pair_keys(above["parent"].to_numpy(), above["entity"].to_numpy())


def _pairs(keys: Ints) -> tuple[Ints, Ints]:
    return (keys >> 33).astype(np.int32), ((keys >> 2) & (2**31 - 1)).astype(np.int32)


def _differs(keys: Ints) -> Bools:
    """Whether each key holds another pair than the one before it."""
    differs = np.ones(len(keys), dtype=bool)
    for rows in row_blocks(len(keys), sizes().table_rows):
        differs[1:][rows] = (keys[1:][rows] ^ keys[:-1][rows]) > 3
    return differs
