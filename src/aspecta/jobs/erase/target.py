"""What `erase` is to remove: values of relations, however many and however rare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from aspecta.aspects.facts import Facts, entity_mask, type_facts
from aspecta.aspects.files import AspectFile, Entry, entry_facts
from aspecta.aspects.labelling import EntityClass, Labelling, label_members, values_by_frequency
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
Chosen = Sequence[tuple[Facts, Ints]]
"""Relations' facts, each with some of its values."""


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    group: EntityClass
    members: Ints
    """The sorted members whose labels count. The facts in `chosen` are about them only."""
    chosen: Chosen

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
    ) -> Target:
        """Each name is a relation or a value. A value is sought among `mined` aspects first."""
        members = miner.members(group)
        inside = entity_mask(miner.graph, members)
        every = [
            facts.among(inside) for facts in (*miner.relations(members), type_facts(miner.graph))
        ]
        picked = pl.concat(_rows_named(every, mined, name) for name in names.listed(wanted))
        picked = picked.unique(maintain_order=True)
        chosen = [
            (facts, Ids(facts.value_ids).positions(rows["value"]))
            for facts in every
            if len(rows := picked.filter(relation=facts.relation))
        ]
        return cls(group.label, group, members, chosen)

    @classmethod
    def from_file(cls, miner: Miner, path: StrPath, class_name: str | None) -> Target:
        """An entry of the aspect file that names no values means all of them."""
        spec = AspectFile.from_toml(path)
        if (wanted := class_name or spec.class_) is None:
            raise InputError(f"{path} does not say whose vectors to change. Give --class.")
        group = EntityClass.named(miner.graph, wanted)
        members, chosen = miner.members(group), []
        inside = entity_mask(miner.graph, members)
        for number, entry in enumerate(spec.aspect, start=1):
            missing = (entry if "missing" in entry.model_fields_set else spec).missing
            try:
                facts = entry_facts(miner, members, entry, Path(path).parent).among(inside)
                facts = replace(facts, closed=facts.closed or missing == "negative")
                chosen.append((facts, _entry_values(facts, entry)))
            except InputError as error:
                raise InputError(f"{path}: aspect {number}: {error}") from None
        if spec.members == "complete":
            for facts in (facts for facts, _ in chosen if not facts.closed):
                inside &= entity_mask(miner.graph, facts.holders)
            chosen = [(facts.among(inside), values) for facts, values in chosen]
        name = spec.name if spec.name and class_name is None else group.label
        return cls(name, group, np.flatnonzero(inside), chosen)

    @cached_property
    def aspects(self) -> pl.DataFrame:
        """A row for each value, as in `Labelling.aspects`."""
        return _table(self.chosen)

    def includes(self, aspects: pl.DataFrame) -> Bools:
        own = self.aspects.select(pl.struct("relation", "value")).to_series()
        return (
            aspects.select(pl.struct("relation", "value").is_in(own.implode()))
            .to_series()
            .to_numpy()
        )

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
            known = np.zeros(size, dtype=bool)
            known[place[self.members if facts.closed else facts.holders]] = True
            positive = marks(facts.pairs, values)
            doubted = marks(facts.doubts[known[place[facts.doubts[:, 0]]]], values) > positive
            concepts.append(Concept(known, positive, doubted))
        return concepts

    def telling_relations(self, miner: Miner) -> list[str]:
        """The relations for which merely having one could give away an erased fact.

        Those are the erased ones whose absence is a label too, and any with a single head or tail.
        """
        graph = miner.graph
        closed = {facts.relation for facts, _ in self.chosen if facts.closed}
        telling = []
        for code, relation in enumerate(graph.relations):
            ends = graph.triples[graph.span(code), ::2][miner.trained[graph.span(code)]]
            is_single = len(ends) and (ends == ends[0]).all(axis=0).any()
            if is_single or closed & {relation, f"^{relation}"}:
                telling.append(relation)
        return telling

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
    """The `relation` and `value` of each aspect that a name means."""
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
        return all_values([whole]).select("relation", "value")
    try:
        rows = mined.filter(named_axes(mined, name))
    except InputError:
        table = all_values(answering(name.partition("=")[0]) or every)
        rows = table.filter(named_axes(table, name))
    return rows.select("relation", "value")


def _entry_values(facts: Facts, entry: Entry) -> Ints:
    held = values_by_frequency(facts)[0]
    if (wanted := entry.types or entry.values) is None:
        return held[: entry.top]
    ids, labels = facts.value_ids.gather(held), facts.value_labels.gather(held)
    at = [names.resolve(name, ids, labels, f"value of {facts.label}") for name in wanted]
    return held[list(dict.fromkeys(at))]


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
