"""What `erase` is to remove: values of relations, however many and however rare, and numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from aspecta.aspects.facts import Facts, entity_mask, type_facts
from aspecta.aspects.files import described_by
from aspecta.aspects.labelling import EntityClass, Labelling, label_members, values_by_frequency
from aspecta.aspects.literals import threshold_facts
from aspecta.aspects.mining import Miner
from aspecta.aspects.selection import AxisNames, named_axes
from aspecta.base import names
from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath
from aspecta.compute.arrays import Bools, Ints
from aspecta.data.ids import Ids
from aspecta.probes.leace import Concept

FEWEST_MEASURED, MOST_MEASURED = 5, 100
"""Figures are given for values with this many members on each side, and for this many values."""
type Chosen = Sequence[tuple[Facts, Ints]]
"""Relations' facts, each with some of its values."""


@dataclass(frozen=True, eq=False)
class ErasureTarget:
    name: str
    group: EntityClass
    members: Ints
    """The sorted members whose labels count. The facts in `chosen` are about them only."""
    chosen: Chosen
    numbers: dict[Facts, pl.DataFrame]
    """The members' own numbers, for those facts in `chosen` that are a number's thresholds."""

    def __post_init__(self) -> None:
        if not any(smaller.any() for smaller in self._smaller_sides):
            raise InputError(
                "There is nothing to erase: none of these values divides the "
                f"{len(self.members):,} members of {self.group.id} that have vectors. Name other "
                'values or another class, or set missing = "negative" in an aspect file.'
            )

    @classmethod
    def named(
        cls, miner: Miner, group: EntityClass, mined: pl.DataFrame, wanted: AxisNames
    ) -> ErasureTarget:
        """Each name is a relation or a value. A value is sought among `mined` aspects first."""
        members = miner.members(group)
        inside = entity_mask(miner.graph, members)
        incoming = [f for f in miner.incoming(members) if f.relation in mined["relation"]]
        every = [
            facts.among(inside)
            for facts in (*miner.relations(members), *incoming, type_facts(miner.graph))
        ]
        picked = pl.concat(_rows_named(every, mined, name) for name in names.listed(wanted))
        picked = picked.unique(maintain_order=True)
        parts = [
            (facts, None if rows.has_nulls() else Ids(facts.value_ids).positions(rows))
            for facts in every
            if len(rows := picked.filter(relation=facts.relation)["value"])
        ]
        return cls._of(group.label, group, members, parts)

    @classmethod
    def from_file(cls, miner: Miner, path: StrPath, class_name: str | None) -> ErasureTarget:
        """An entry of the aspect file that names no values means all of them."""
        file = described_by(miner, path, class_name)
        return cls._of(file.name, file.group, file.members, file.entries)

    @classmethod
    def _of(
        cls,
        name: str,
        group: EntityClass,
        members: Ints,
        parts: Sequence[tuple[Facts, Ints | None]],
    ) -> ErasureTarget:
        """Where no values are chosen, erase the whole relation: its number, or all its values."""
        chosen, numbers = [], {}
        for facts, values in parts:
            if values is None:
                values = values_by_frequency(facts)[0]
                if len(values) and facts.numbers is not None:
                    own = facts.numbers.filter(pl.col("entity").is_in(members))
                    facts = threshold_facts(facts.relation, facts.label, own)
                    values, numbers[facts] = np.arange(1, len(facts.value_ids)), own
            chosen.append((facts, values))
        return cls(name, group, members, chosen, numbers)

    @cached_property
    def aspects(self) -> pl.DataFrame:
        """A row for each value, as in `Labelling.aspects`."""
        return _table(self.chosen)

    def includes(self, aspects: pl.DataFrame) -> Bools:
        """Mark the aspects that are erased. Any range of an erased number is among them."""
        pair = pl.struct("relation", "value")
        is_named = pair.is_in(self.aspects.select(pair).to_series().implode())
        is_range = pl.col("relation").is_in([facts.relation for facts in self.numbers])
        return aspects.select(is_named | is_range).to_series().to_numpy()

    def measured(self) -> Labelling:
        """The labels of the commonest values, on which erasure can be measured."""
        sizes = np.concatenate(self._smaller_sides)
        kept = np.zeros(len(sizes), dtype=bool)
        kept[np.argsort(-sizes, kind="stable")[:MOST_MEASURED]] = True
        kept &= sizes >= FEWEST_MEASURED
        parts = np.split(kept, np.cumsum([len(values) for _, values in self.chosen])[:-1])
        chosen = [(f, values[part]) for (f, values), part in zip(self.chosen, parts, strict=True)]
        return label_members(self.name, self.group.id, self.members, chosen)

    def concepts(self, place: Ints, size: int) -> list[Concept]:
        """All the labels, over `size` rows among which each entity code has its `place`."""

        def marks(pairs: Ints, values: Ints) -> sparse.csr_array:
            column = pl.Series(pairs[:, 1]).replace_strict(values, range(len(values)), default=-1)
            kept = column.to_numpy() >= 0
            at = column.to_numpy()[kept], place[pairs[kept, 0]]
            return sparse.csr_array((np.ones(kept.sum(), bool), at), (len(values), size))

        concepts = []
        for facts, values in self.chosen:
            if facts in self.numbers:
                concepts.append(_number_concept(self.numbers[facts], place, size))
                continue
            known = np.zeros(size, dtype=bool)
            known[place[self.members if facts.closed else facts.holders]] = True
            positive = marks(facts.pairs, values)
            doubted = marks(facts.doubts[known[place[facts.doubts[:, 0]]]], values) > positive
            concepts.append(Concept(known, positive, doubted))
        return concepts

    def revealing_relations(self, miner: Miner) -> list[str]:
        """List the relations whose mere presence in a training record could reveal an erased fact.

        Those are the erased ones whose absence is a label too, and any with a single head or tail.
        """
        graph = miner.graph
        closed = {facts.relation for facts, _ in self.chosen if facts.closed}
        revealing = []
        for code, relation in enumerate(graph.relations):
            ends = graph.triples[graph.span(code), ::2][miner.trained[graph.span(code)]]
            is_single = len(ends) and (ends == ends[0]).all(axis=0).any()
            if is_single or closed & {relation, f"^{relation}"}:
                revealing.append(relation)
        return revealing

    @cached_property
    def _smaller_sides(self) -> list[Ints]:
        """For each value, its holders or the other labelled members, whichever are fewer."""
        sides = []
        for facts, values in self.chosen:
            holders = np.bincount(facts.pairs[:, 1], minlength=len(facts.value_ids))[values]
            known = len(self.members if facts.closed else facts.holders)
            sides.append(np.minimum(holders, known - holders))
        return sides


def _rows_named(every: list[Facts], mined: pl.DataFrame, name: str) -> pl.DataFrame:
    """The `relation` and `value` of each aspect that a name means. Null is for all values."""
    relations = pl.DataFrame(
        [(facts.relation, facts.label) for facts in every], ["id", "label"], orient="row"
    )

    def answering(text: str) -> list[Facts]:
        found = relations.select(names.answers_to(text, "id", "label")).to_series()
        return [every[at] for at in found.arg_true()]

    def all_values(some: list[Facts]) -> pl.DataFrame:
        return _table([(facts, values_by_frequency(facts)[0]) for facts in some])

    if answering(name):
        whole = every[names.resolve(name, relations["id"], relations["label"], "relation")]
        return pl.select(relation=pl.lit(whole.relation), value=pl.lit(None, pl.String))
    try:
        rows = mined.filter(named_axes(mined, name))
    except InputError:
        table = all_values(answering(name.partition("=")[0]) or every)
        rows = table.filter(named_axes(table, name))
    return rows.select("relation", "value")


def _number_concept(numbers: pl.DataFrame, place: Ints, size: int) -> Concept:
    """The number and its rank, since a few huge numbers would otherwise decide alone."""
    rows = place[numbers["entity"].to_numpy()]
    known, both = np.zeros(size, dtype=bool), np.zeros((2, size))
    known[rows] = True
    for scaled, column in zip(both, (numbers["number"], numbers["number"].rank()), strict=True):
        own = column.to_numpy()
        scaled[rows] = (own - own.min()) / (np.ptp(own) or 1)
    return Concept(known, sparse.csr_array(both), sparse.csr_array(both.shape, dtype=bool))


def _table(chosen: Chosen) -> pl.DataFrame:
    table = pl.concat(
        pl.DataFrame(
            {"value": f.value_ids.gather(values), "value_label": f.value_labels.gather(values)}
        ).with_columns(relation=pl.lit(f.relation), relation_label=pl.lit(f.label))
        for f, values in chosen
    ).unique(["relation", "value"], maintain_order=True)
    name = pl.format("{} = {}", "relation_label", "value_label")
    longer = pl.format("{} ({})", name, "value")
    return table.with_columns(name=pl.when(name.is_unique()).then(name).otherwise(longer))
