"""The input and the output that all methods of discovery share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from aspecta.aspects.facts import Facts
from aspecta.aspects.files import Entry
from aspecta.aspects.labelling import EntityClass, Labelling, label_members
from aspecta.aspects.mining import Miner
from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.results.display import Section


@dataclass(frozen=True, eq=False)
class Study:
    """One class, with its members that have vectors."""

    miner: Miner
    group: EntityClass
    members: Ints
    """A sample, if the class is large."""
    points: Floats
    population: int
    """How many members have vectors, before any sampling."""


@dataclass(frozen=True, eq=False)
class ProposedEntry:
    """One `[[aspect]]` table, its facts about the members, and the values proposed as aspects."""

    entry: Entry
    facts: Facts
    values: Ints

    @property
    def length(self) -> int:
        """How many links lie between a member and the value."""
        return len(self.entry.relation or ["type"]) + self.entry.value_types

    def table(self) -> dict[str, Any]:
        """The table that names exactly these values, by id."""
        ids = self.facts.value_ids.gather(self.values).to_list()
        written = self.entry.model_dump(exclude_defaults=True)
        return written | {"types" if self.entry.types else "values": ids}


@dataclass(frozen=True, eq=False)
class Candidates:
    """Aspects that are grounded in the graph. Their columns follow the order of `entries`."""

    study: Study
    entries: Sequence[ProposedEntry]

    @cached_property
    def labelling(self) -> Labelling:
        group, chosen = self.study.group, [(s.facts, s.values) for s in self.entries]
        return label_members(group.label, group.id, self.study.members, chosen)

    @cached_property
    def entry_of(self) -> Ints:
        """Each column's position in `entries`."""
        return np.repeat(np.arange(len(self.entries)), [len(s.values) for s in self.entries])

    def only(self, wanted: Bools) -> Candidates:
        """Keep only the columns that a mask selects."""
        entries = [
            replace(proposed, values=proposed.values[wanted[self.entry_of == position]])
            for position, proposed in enumerate(self.entries)
        ]
        return Candidates(self.study, [proposed for proposed in entries if len(proposed.values)])


@dataclass(frozen=True, eq=False)
class Proposal:
    candidates: Candidates
    test: Bools
    """The members that are kept for the reported figures. No choice may look at their vectors."""
    parts: dict[str, Any] = field(default_factory=dict)
    """The method's own tables and figures."""
    sections: Sequence[Section] = ()
    feature_kappa: Floats | None = None
    """For each candidate, the held-out κ of the sparse feature that it names."""
