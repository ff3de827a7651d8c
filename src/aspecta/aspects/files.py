"""Aspect files: one TOML file describes one space."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from aspecta.aspects.facts import Facts, entity_mask, type_facts
from aspecta.aspects.labelling import (
    EntityClass,
    Labelling,
    Thresholds,
    default_values,
    label_members,
    values_by_frequency,
)
from aspecta.aspects.literals import literal_facts, literal_relations
from aspecta.aspects.mining import Miner
from aspecta.aspects.paths import Step, path_facts, value_type_facts
from aspecta.base import names
from aspecta.base.errors import InputError, examples, refuse_unused
from aspecta.base.folders import StrPath
from aspecta.base.notes import log
from aspecta.base.settings import Settings
from aspecta.compute.arrays import Ints
from aspecta.data.graph import Graph
from aspecta.data.ids import Ids, bare_iris
from aspecta.formats import read_columns


def _as_texts(value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    return [str(item) if type(item) is int else item for item in values]


Texts = Annotated[list[str], BeforeValidator(_as_texts), Field(min_length=1)]


class Mapping(Settings):
    file: str
    key: str
    value: str


class Entry(Settings):
    """One `[[aspect]]` table."""

    relation: Texts | None = None
    types: Texts | None = None
    values: Texts | None = None
    top: int | None = Field(default=None, ge=1)
    map: Mapping | None = None
    to: str | None = None
    value_types: bool = False
    ranges: list[float] | None = Field(default=None, min_length=1)
    missing: Literal["unknown", "negative"] = "unknown"

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.relation is None) == (self.types is None):
            raise ValueError("give either `relation` or `types`")
        if self.values and self.top:
            raise ValueError("give `values` or `top`, not both")
        if self.types and any((self.values, self.top, self.map, self.to, self.ranges)):
            raise ValueError("`types` takes no `values`, `top`, `map`, `to` or `ranges`")
        if self.value_types and any((self.types, self.map, self.ranges)):
            raise ValueError("`value_types` goes with none of `types`, `map` and `ranges`")
        if self.types and self.missing == "unknown" and "missing" in self.model_fields_set:
            raise ValueError("a member without a type counts as not having it; leave out `missing`")
        return self


class AspectFile(Settings):
    name: str | None = None
    class_: str | None = Field(default=None, alias="class")
    members: Literal["any", "complete"] = "any"
    missing: Literal["unknown", "negative"] = "unknown"
    aspect: list[Entry] = Field(min_length=1)


@dataclass(frozen=True, eq=False)
class Described:
    """What an aspect file says about a graph."""

    name: str
    group: EntityClass
    members: Ints
    complete: bool
    entries: list[tuple[Facts, Ints | None]]
    """Each one's facts about the members, and its values if it names them or has `top`."""


def label_from_file(miner: Miner, path: StrPath, class_name: str | None = None) -> Labelling:
    """The labels that an aspect file describes. `class_name` takes the place of its `class`."""
    file, chosen = described_by(miner, path, class_name), []
    for facts, values in file.entries:
        if values is None:
            values = default_values(facts, len(file.members), miner.thresholds)
        if not len(values):
            log.warning(f"{path}: no value of {facts.label} passes the thresholds.")
        chosen.append((facts, values))
    labelling = label_members(file.name, file.group.id, file.members, chosen)
    return _complete(labelling) if file.complete else labelling


def described_by(miner: Miner, path: StrPath, class_name: str | None = None) -> Described:
    """Read an aspect file, and find its class, members and facts in the graph."""
    graph, spec = miner.graph, AspectFile.from_toml(path)
    wanted = class_name or spec.class_
    if wanted is None:
        raise InputError(f'{path} names no class. Add `class = "…"`, or give --class.')
    group = EntityClass.named(graph, wanted)
    members = miner.members(group)

    sources = []
    for number, entry in enumerate(spec.aspect, start=1):
        try:
            facts = entry_facts(miner, members, entry, Path(path).parent)
            named = _named_values(graph, facts, entry)
        except InputError as error:
            raise InputError(f"{path}: aspect {number}: {error}") from None
        missing = entry.missing if "missing" in entry.model_fields_set else spec.missing
        closed = facts.closed or (missing == "negative" and facts.numbers is None)
        sources.append((replace(facts, closed=closed), named))
    if spec.members == "complete":
        for facts, _ in sources:
            if not facts.closed:
                members = members[np.isin(members, facts.holders)]

    inside = entity_mask(graph, members)
    entries = []
    for entry, (facts, values) in zip(spec.aspect, sources, strict=True):
        facts = facts.among(inside)
        if entry.top:
            values = values_by_frequency(facts)[0][: entry.top]
        entries.append((facts, values))
    same_class = class_name is None or spec.class_ is None or _is_named(group, spec.class_)
    name = spec.name if spec.name and same_class else group.label
    return Described(name, group, members, spec.members == "complete", entries)


def refuse_unused_thresholds(path: StrPath, thresholds: Thresholds) -> None:
    """Refuse a changed threshold if the aspect file leaves no value to be mined."""
    if all(entry.values or entry.types or entry.top for entry in AspectFile.from_toml(path).aspect):
        changed = thresholds.model_dump(include={"min_share", "min_count"}, exclude_defaults=True)
        refuse_unused(f"beside {path}, which names all its values", **changed)


def _is_named(group: EntityClass, name: str) -> bool:
    row = pl.DataFrame({"id": [group.id], "label": [group.label]})
    return bool(row.select(names.answers_to(name, "id", "label")).item())


def entry_facts(miner: Miner, members: Ints, entry: Entry, folder: Path = Path()) -> Facts:
    """The facts that an entry draws on. `folder` is where its `map` file is looked for."""
    graph = miner.graph
    if entry.relation is None:
        return type_facts(graph)
    literal = _literal_relation(graph, entry.relation)
    if literal and (entry.value_types or entry.to):
        key = "to" if entry.to else "value_types"
        raise InputError(f"`{key}` needs a relation whose values are entities.")
    if literal:
        facts = literal_facts(graph, *literal, entry.ranges)
        if entry.values or entry.top or entry.map:
            facts = replace(facts, numbers=None)
        elif facts.numbers is not None and entry.missing == "negative":
            raise InputError('A missing number cannot be "negative". Give `ranges` too.')
    elif entry.ranges:
        raise InputError("`ranges` needs a relation whose values are numbers or dates.")
    else:
        steps = [Step.parse(graph, step) for step in entry.relation]
        to = None if entry.to is None else graph.code("class", entry.to)
        facts = path_facts(graph, members, steps, to, miner.trained)
    if entry.value_types:
        return value_type_facts(graph, facts)
    return facts if entry.map is None else _mapped(facts, entry.map, folder)


def _literal_relation(graph: Graph, path: list[str]) -> tuple[str, str] | None:
    """The id and label of the literal relation that a one-step path names, if it does."""
    ids, labels = literal_relations(graph)
    name = path[0]
    if not len(ids) or len(path) > 1 or name in graph.relations or name != name.strip("^+"):
        return None
    position = names.resolve(
        name,
        pl.concat([ids.series, graph.relations.series]),
        pl.concat([labels, graph.relation_labels]),
        "relation",
    )
    return (ids[position], labels[position]) if position < len(ids) else None


def _mapped(facts: Facts, mapping: Mapping, folder: Path) -> Facts:
    """Replace each value by the table's coarser one; a value that it lacks is dropped."""
    file = folder / mapping.file
    table = read_columns(file, sorted({mapping.key, mapping.value})).drop_nulls()
    table = pl.DataFrame({"key": table[mapping.key], "value": table[mapping.value]})
    values = table["value"].unique().sort()
    coded = table.select(
        fine=pl.Series(Ids(facts.value_ids).positions(bare_iris(table["key"]))),
        coarse=pl.Series(Ids(values).positions(table["value"])),
    )

    def coarser(pairs: Ints) -> Ints:
        held = pl.DataFrame(pairs.astype(np.int64), schema=["entity", "fine"], orient="row")
        return held.join(coded, on="fine").drop("fine").unique().sort(pl.all()).to_numpy()

    pairs = coarser(facts.pairs)
    if len(facts.pairs) and not len(pairs):
        held = facts.value_ids.gather(np.unique(facts.pairs[:, 1]))
        raise InputError(
            f"Column {mapping.key!r} of {file} holds none of the relation's values. It has "
            f"{examples(table['key'])}; the graph has {examples(held)}."
        )
    return replace(
        facts,
        label=f"{facts.label} → {mapping.value}",
        pairs=pairs,
        doubts=coarser(facts.doubts),
        value_ids=values,
        value_labels=values,
    )


def _named_values(graph: Graph, facts: Facts, entry: Entry) -> Ints | None:
    if entry.types:
        codes = [graph.code("class", name) for name in entry.types]
    elif entry.values:
        codes = [_value_code(facts, name) for name in entry.values]
    else:
        return None
    return np.array(list(dict.fromkeys(codes)))


def _value_code(facts: Facts, name: str) -> int:
    """A label is looked up among the values in use, so "Georgia" can be the country."""
    exact = facts.value_ids.index_of(name)
    if exact is not None:
        return exact
    used = np.unique(np.concatenate([facts.pairs[:, 1], facts.doubts[:, 1]]))
    ids, labels = facts.value_ids.gather(used), facts.value_labels.gather(used)
    return int(used[names.resolve(name, ids, labels, f"value of {facts.label}")])


def _complete(labelling: Labelling) -> Labelling:
    everywhere = np.bitwise_and.reduce(labelling.packed.known)
    return labelling.take(np.flatnonzero(np.unpackbits(everywhere, count=len(labelling.members))))
