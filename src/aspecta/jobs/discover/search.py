"""The path search: which aspects the graph can state about a class. It never sees the vectors.

A relation whose values are each too rare is lifted to coarser ones: its values' classes, the values
of a further relation, or a level of a hierarchy. A lift's size is checked before it is followed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from aspecta.aspects.facts import TYPE, Facts, edges, entity_mask
from aspecta.aspects.files import Entry, entry_facts
from aspecta.aspects.forks import is_containment
from aspecta.aspects.labelling import frequent_values
from aspecta.aspects.literals import literal_relations
from aspecta.aspects.paths import Step
from aspecta.aspects.repeats import repeats
from aspecta.compute.arrays import Floats, Ints, distinct
from aspecta.data.graph import Graph
from aspecta.jobs.discover.settings import DiscoverySettings
from aspecta.jobs.discover.study import Candidates, Proposal, ProposedEntry, Study
from aspecta.results.display import Section
from aspecta.stats.sampling import held_out

_COARSE_ENOUGH = 0.8  # a relation whose frequent values hold this share of its facts needs no lift
_LEAST_REACH = 0.2  # of a relation's facts, that a further step must apply to
_MOST_ONWARD = 3  # further steps tried for one relation
_MOST_LEVELS = 4
_MOST_FAN_OUT = 32  # ends for each fact, on average
_MOST_DEPTH = 16  # a longer chain is a sequence or a ring, not a hierarchy
_LEVEL_REACH = 0.5  # of the facts that climb at all, that must pass through a level
_SAME_LEVEL = 0.5
_NEARLY_AS_FAR = 0.85
_PATH_SCHEMA = pl.Schema(
    {"path": pl.String, "members": pl.Int64, "aspects": pl.Int64, "note": pl.String}
)


def propose(study: Study, settings: DiscoverySettings) -> Proposal:
    search = PathSearch(study)
    candidates = search.candidates()
    paths = pl.DataFrame(search.tried, schema=_PATH_SCHEMA, orient="row")
    fruitful = paths.filter(pl.col("aspects") > 0)
    note = (
        f"{len(fruitful):,} of the {len(paths):,} that were tried have a frequent value: one that "
        f"at least {settings.min_count:,} members, and {100 * settings.min_share:g}% of them, have."
    )
    test = held_out(candidates.labelling.packed, settings.seed)
    return Proposal(candidates, test, {"paths": paths}, [Section("Paths.", note=note)])


@dataclass(frozen=True, eq=False)
class _Link:
    """A relation in one direction, which a path can follow as its second step."""

    step: Step
    matrix: sparse.csr_array
    nested: bool

    @cached_property
    def degrees(self) -> Ints:
        return np.diff(self.matrix.indptr)


class PathSearch:
    def __init__(self, study: Study) -> None:
        self.study, self.graph = study, study.miner.graph
        self.inside = entity_mask(self.graph, study.members)
        self.fewest = 2 * study.miner.thresholds.min_count
        self.tried: list[tuple[str, int | None, int, str]] = []

    def candidates(self) -> Candidates:
        entries = [*self._types(), *self._literals()]
        direct = {
            step: self._proposed(Entry(relation=[step.text(self.graph)]))
            for step in self._first_steps()
        }
        repeated = {
            repeat.dropped: repeat.kept
            for repeat in repeats([each.facts for each in direct.values()])
        }
        for step, proposed in direct.items():
            entries.append(proposed)
            facts = proposed.facts
            if np.isin(facts.pairs[:, 1], proposed.values).mean() >= _COARSE_ENOUGH:
                continue
            if facts in repeated:
                note = f"not lifted: it repeats {repeated[facts].label}"
                self.tried.append((f"{facts.label} → …", None, 0, note))
            else:
                entries += map(self._proposed, self._lifts(step, facts))
        return Candidates(self.study, [proposed for proposed in entries if len(proposed.values)])

    def _proposed(self, entry: Entry) -> ProposedEntry:
        """Facts come from the aspect-file reader, so a written file gives the same aspects."""
        miner, members = self.study.miner, self.study.members
        facts = entry_facts(miner, members, entry).among(self.inside)
        values = frequent_values(facts, len(members), miner.thresholds)
        if entry.value_types:
            values = _narrowest_first(self.graph, values)
        note = "" if len(values) else "no value is frequent, with enough members on each side"
        self.tried.append((facts.label, len(facts.holders), len(values), note))
        return ProposedEntry(entry, facts, values)

    def _types(self) -> Iterator[ProposedEntry]:
        miner = self.study.miner
        mined = miner.mine(self.study.group).aspects.filter(relation=TYPE)["value"]
        if ids := [id_ for id_ in mined if id_ in self.graph.classes]:
            entry = Entry(types=ids)
            facts = entry_facts(miner, self.study.members, entry).among(self.inside)
            self.tried.append((facts.label, len(facts.holders), len(ids), ""))
            codes = np.array([self.graph.classes.index(id_) for id_ in ids])
            yield ProposedEntry(entry, facts, _narrowest_first(self.graph, codes))

    def _literals(self) -> Iterator[ProposedEntry]:
        literals = self.graph.literals
        held = literals["relation"].filter(self.inside[literals["entity"].to_numpy()])
        for relation in literal_relations(self.graph)[0]:
            if relation not in self.graph.relations and (held == relation).sum() >= self.fewest:
                yield self._proposed(Entry(relation=[relation]))

    def _first_steps(self) -> Iterator[Step]:
        for reverse in (False, True):
            for relation in range(len(self.graph.relations)):
                heads = edges(self.graph, relation, reverse)[:, 0]
                if len(distinct(heads[self.inside[heads]])) >= self.fewest:
                    yield Step(relation, reverse, False)

    def _lifts(self, first: Step, facts: Facts) -> Iterator[Entry]:
        graph = self.graph
        start = first.text(graph)
        values, counts = np.unique(facts.pairs[:, 1], return_counts=True)
        shares = counts / counts.sum()
        if len(graph.types):
            yield Entry(relation=[start], value_types=True)
        reach = np.array([shares @ (link.degrees[values] > 0) for link in self._links])
        # Hierarchies first: they are what a lift is most often after.
        order = np.lexsort((-reach, np.array([not link.nested for link in self._links])))
        back = Step(first.relation, not first.reverse, False)
        onward = []
        for link in (self._links[at] for at in order if reach[at] >= _LEAST_REACH):
            if link.step == back:
                continue
            if shares @ link.degrees[values] > _MOST_FAN_OUT:
                label = f"{facts.label} → {graph.relation_labels[link.step.relation]}"
                self.tried.append((label, None, 0, "not followed: it passes through a hub"))
            else:
                onward.append(link)
        for link in onward[:_MOST_ONWARD]:
            step = link.step.text(graph)
            above = _ancestors(link, values, shares) if link.nested else None
            if above is None:
                yield Entry(relation=[start, step])
                continue
            levels = [graph.classes[code] for code in self._levels(above, values, shares)]
            climb = [start, f"{step}+"]
            yield from [Entry(relation=climb, to=to) for to in levels] or [Entry(relation=climb)]

    def _levels(self, above: sparse.csr_array, values: Ints, shares: Floats) -> list[int]:
        """Choose the classes at which to stop going up a hierarchy: "country", but not "place".

        Most values must have an ancestor in the class, and not be in it themselves. Of two
        overlapping classes, the narrower is chosen if it covers nearly as many values, and
        otherwise the one that covers more.
        """
        climbing = shares @ (np.diff(above.indptr) > 0)
        passing = shares @ (above @ self._membership)
        starting = shares @ self._membership[values]
        codes = np.flatnonzero((passing >= _LEVEL_REACH * climbing) & (starting < _SAME_LEVEL))
        members, reach = self._membership[:, codes], passing[codes]
        shared = (members.T @ members.multiply((shares @ above)[:, None])).toarray()
        inside = shared >= _SAME_LEVEL * shared.diagonal()[:, None]  # [i, j]: i lies mostly in j
        breadth = self.graph.class_breadths[codes]
        replaces = (
            inside & (breadth[:, None] < breadth) & (reach[:, None] >= _NEARLY_AS_FAR * reach)
        )
        levels: list[int] = []
        for at in np.argsort(-reach, kind="stable").tolist():
            if not replaces[:, at].any() and not inside[at, levels].any():
                levels.append(at)
        return codes[levels[:_MOST_LEVELS]].tolist()

    @cached_property
    def _membership(self) -> sparse.csr_array:
        return _matrix(self.graph.types, len(self.graph.entities), len(self.graph.classes))

    @cached_property
    def _links(self) -> list[_Link]:
        """List every relation forwards, and backwards if that leads up, as for "contains".

        A mutual relation, such as "borders", leads sideways and so makes nothing coarser.
        """
        links, size = [], len(self.graph.entities)
        for relation in range(len(self.graph.relations)):
            for reverse in (False, True):
                pairs = edges(self.graph, relation, reverse)
                climbs, matrix = is_containment(pairs, not reverse), _matrix(pairs, size, size)
                if (climbs or not reverse) and matrix.multiply(matrix.T).nnz * 2 <= matrix.nnz:
                    nested = bool(climbs and np.isin(pairs[:, 1], pairs[:, 0]).any())
                    links.append(_Link(Step(relation, reverse, False), matrix, nested))
        return links


def _ancestors(link: _Link, values: Ints, shares: Floats) -> sparse.csr_array | None:
    """Values × entities: all that a repeated step reaches, or None if that is no hierarchy."""
    above = frontier = link.matrix[values]
    most_work = _MOST_FAN_OUT**2 * len(values)
    for _ in range(_MOST_DEPTH):
        if not frontier.nnz:
            return above
        too_many = shares @ np.diff(above.indptr) > _MOST_FAN_OUT
        if too_many or link.degrees[frontier.indices].sum() > most_work:
            break
        frontier = (frontier @ link.matrix) > above
        above = above + frontier
    return None


def _matrix(pairs: Ints, rows: int, columns: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(rows, columns))


def _narrowest_first(graph: Graph, classes: Ints) -> Ints:
    """Merging keeps the first of like aspects, and "footballer" says more than "athlete"."""
    return classes[np.argsort(graph.class_breadths[classes], kind="stable")]
