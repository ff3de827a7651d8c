"""The label matrix of one class: its members by its aspects."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from pydantic import Field

from aspecta.aspects.facts import Facts
from aspecta.aspects.kinds import NUMBER, YES_NO
from aspecta.aspects.units import number_text
from aspecta.base.errors import InputError
from aspecta.base.settings import Settings
from aspecta.base.sizes import sizes
from aspecta.compute import bits, matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints, found_in
from aspecta.compute.bits import PackedLabels
from aspecta.data.graph import Graph

EVERYONE = "all"
"""The name of the class that holds every entity."""
MOST_ASPECTS, MOST_CELLS = 50_000, 10**11
AS_NUMBER = np.array([-1])
"""Chosen in place of a relation's values, this makes one aspect of its `Facts.numbers`."""

_ASPECT_SCHEMA = pl.Schema(
    dict.fromkeys(["relation", "value", "relation_label", "value_label", "kind", "unit"], pl.String)
)


class Thresholds(Settings):
    """What mining keeps."""

    min_share: float = Field(default=0.01, ge=0, le=1)
    """The paper's τ: the share of the class that must hold a value."""
    min_count: int = Field(default=25, ge=1)
    """Members needed on each side of an aspect."""
    min_members: int = Field(default=200, ge=1)
    """The smallest class that is fitted without being named."""


@dataclass(frozen=True, eq=False)
class EntityClass:
    id: str
    label: str
    members: Ints
    """Sorted entity codes."""
    code: int | None
    """None for the class of all entities."""

    @classmethod
    def of(cls, graph: Graph, code: int) -> EntityClass:
        return cls(graph.classes[code], graph.class_labels[code], graph.members(code), code)

    @classmethod
    def named(cls, graph: Graph, name: str) -> EntityClass:
        if name.lower() == EVERYONE and name not in graph.classes:
            return cls(
                EVERYONE, "all entities", np.arange(len(graph.entities), dtype=np.int32), None
            )
        require_types(graph)
        return cls.of(graph, graph.code("class", name))


def require_types(graph: Graph) -> None:
    if not len(graph.types):
        raise InputError(
            f"The graph {graph.name} has no types. Give a table of entity and class with --types, "
            "a node table with --nodes, or --type-prefix :: for ids such as Gene::123; "
            f"or take all entities as one class with --class {EVERYONE}."
        )


@dataclass(frozen=True, eq=False)
class Labelling:
    name: str
    class_id: str
    members: Ints
    """Entity codes; sorted, unless `take` has changed their order."""
    aspects: pl.DataFrame
    """A row an aspect: a unique `name`, `relation`, `value`, the labels of those two, its `kind`
    and its `unit`. A number has no `value`."""
    labels: Ints
    """Members × aspects: 1, 0 or UNKNOWN. For a number, 1 marks its upper half, which its
    `value_label` describes."""
    unseen: Bools
    """Members × aspects: the label is known, but the vectors saw no triple of its relation."""
    numbers: dict[int, Floats] = field(default_factory=dict)
    """For the column of each aspect that is a number, the members' values, with NaN for unknown."""

    @cached_property
    def packed(self) -> PackedLabels:
        return PackedLabels(
            len(self.members),
            bits.packed(self.labels, lambda labels: labels == 1),
            bits.packed(self.labels, lambda labels: labels != UNKNOWN),
            bits.packed(self.unseen),
        )

    @cached_property
    def counts(self) -> tuple[Ints, Ints]:
        """Each aspect's positive and negative members."""
        positives = bits.count(self.packed.positive)
        return positives, bits.count(self.packed.known) - positives

    def in_file_order(self, rows: Ints) -> Labelling:
        """Order a large class by its vectors' `rows`, so that they are read from front to back."""
        own = rows[self.members]
        is_ready = len(own) <= sizes().class_members or (np.diff(own) > 0).all()
        return self if is_ready else self.take(np.argsort(own))

    def take(self, positions: Ints) -> Labelling:
        """Only these members, in this order."""
        labels, unseen = _new_matrices(len(positions), len(self.aspects))
        for old, new in ((self.labels, labels), (self.unseen, unseen)):
            for columns in matrices.blocks(old, new, axis=1):
                new.T[columns] = old.T[columns].take(positions, axis=1)
        numbers = {column: own[positions] for column, own in self.numbers.items()}
        members = self.members[positions]
        return replace(self, members=members, labels=labels, unseen=unseen, numbers=numbers)


def default_values(facts: Facts, size: int, thresholds: Thresholds) -> Ints:
    """What mining keeps of a relation: a number whole, and otherwise its frequent values."""
    if facts.numbers is None:
        return frequent_values(facts, size, thresholds)
    own = _numbers_of(facts.holders, facts.numbers)
    smaller_side = min(upper := np.count_nonzero(_upper_half(own)[0]), len(own) - upper)
    is_frequent = smaller_side >= thresholds.min_count and len(own) >= thresholds.min_share * size
    return AS_NUMBER if is_frequent else AS_NUMBER[:0]


def frequent_values(facts: Facts, size: int, thresholds: Thresholds) -> Ints:
    """The values that pass the thresholds in a class of `size`, the commonest first."""
    values, counts = values_by_frequency(facts)
    known = size if facts.closed else len(facts.holders)
    enough = (counts >= thresholds.min_count) & (counts / max(size, 1) >= thresholds.min_share)
    return values[enough & (known - counts >= thresholds.min_count)]


def values_by_frequency(facts: Facts) -> tuple[Ints, Ints]:
    values, counts = np.unique(facts.pairs[:, 1], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return values[order], counts[order]


def label_members(
    name: str, class_id: str, members: Ints, chosen: Sequence[tuple[Facts, Ints]]
) -> Labelling:
    """One aspect for each chosen value of each Facts, which must be about `members` only."""
    width = sum(len(values) for _, values in chosen)
    labels, unseen = _new_matrices(len(members), width)
    rows: list[tuple[str | None, ...]] = []
    numbers = {}
    for facts, values in chosen:
        columns = slice(len(rows), len(rows) + len(values))
        if values is AS_NUMBER:
            assert facts.numbers is not None
            numbers[len(rows)] = own = _numbers_of(members, facts.numbers)
            (upper, least), unit = _upper_half(own), facts.numbers["unit"][0]
            labels[:, len(rows)] = np.where(np.isnan(own), UNKNOWN, upper)
            unseen[:, len(rows)] = False
            half = f"{number_text(least, unit)} and up"
            rows.append((facts.relation, None, facts.label, half, NUMBER, unit))
            continue
        _fill(labels[:, columns], unseen[:, columns], members, facts, values)
        rows += [
            (facts.relation, facts.value_ids[at], facts.label, facts.value_labels[at], YES_NO, None)
            for at in values.tolist()
        ]
    aspects = _named(pl.DataFrame(rows, schema=_ASPECT_SCHEMA, orient="row"))
    return Labelling(name, class_id, members, aspects, labels, unseen, numbers)


def _numbers_of(members: Ints, numbers: pl.DataFrame) -> Floats:
    entities = numbers["entity"].to_numpy()
    places = entities.searchsorted(members.astype(entities.dtype)).clip(max=len(entities) - 1)
    return np.where(entities[places] == members, numbers["number"].to_numpy()[places], np.nan)


def _upper_half(numbers: Floats) -> tuple[Bools, float]:
    """Split numbers as evenly as their ties allow: the upper part, and the least number in it."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    gaps = np.abs(2 * (counts.cumsum() - counts) - counts.sum())
    least = float(values[gaps.argmin()]) if len(values) else 0.0
    return numbers >= least, least


def _new_matrices(members: int, aspects: int) -> tuple[Ints, Bools]:
    """Stored by column, as they are read by aspect."""
    if aspects > MOST_ASPECTS or members * aspects > MOST_CELLS:
        raise InputError(
            f"The class would have {aspects:,} aspects for {members:,} members; the limits are "
            f"{MOST_ASPECTS:,} aspects and {MOST_CELLS:,} members × aspects. Raise --min-share, "
            "or name fewer values in an aspect file."
        )
    shape = members, aspects
    return matrices.new_matrix(shape, np.int8, "F"), matrices.new_matrix(shape, bool, "F")


def _fill(labels: Ints, unseen: Bools, members: Ints, facts: Facts, values: Ints) -> None:
    holders = np.searchsorted(members, facts.pairs[:, 0])
    doubted = np.searchsorted(members, facts.doubts[:, 0])
    without = np.full(len(members), 0 if facts.closed else UNKNOWN, dtype=np.int8)
    without[holders] = 0
    is_unseen = found_in(facts.unseen, members)[:, None]
    for columns in matrices.blocks(labels, unseen, axis=1):
        block, wanted = labels[:, columns], values[columns]
        block[:] = without[:, None]
        order = np.argsort(wanted)
        for rows, held, label in (
            (doubted, facts.doubts[:, 1], UNKNOWN),
            (holders, facts.pairs[:, 1], 1),
        ):
            chosen = np.isin(held, wanted)
            block[rows[chosen], order[np.searchsorted(wanted, held[chosen], sorter=order)]] = label
        unseen[:, columns] = is_unseen & (block != UNKNOWN)


def _named(aspects: pl.DataFrame) -> pl.DataFrame:
    """Labels are not unique, so ids and at last a number keep the names apart."""
    name = pl.col("name")
    pair = pl.format("{} = {}", "relation_label", "value_label")
    aspects = aspects.with_columns(name=pl.when(kind=NUMBER).then("relation_label").otherwise(pair))
    for longer in (
        pl.format("{} ({})", name, pl.coalesce("value", "relation")),
        pl.format("{} #{}", name, pl.int_range(1, pl.len() + 1).over(name)),
    ):
        aspects = aspects.with_columns(name=pl.when(name.is_unique()).then(name).otherwise(longer))
    return aspects.select("name", *_ASPECT_SCHEMA)
