"""Values reached along a path of relations, such as birthplace → country."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from aspecta.aspects.facts import TYPE, Facts, edges, entity_mask, relation_facts
from aspecta.aspects.forks import is_containment, judge_edges
from aspecta.base.errors import InputError
from aspecta.compute.arrays import Bools, Ints
from aspecta.data.graph import Graph

MOST_PAIRS = 50_000_000


@dataclass(frozen=True)
class Step:
    relation: int
    reverse: bool
    repeat: bool

    @classmethod
    def parse(cls, graph: Graph, text: str) -> Step:
        """A leading "^" reverses and a trailing "+" repeats, unless they belong to the id."""
        if text in graph.relations:
            return cls(graph.relations.index(text), False, False)
        name = text.removeprefix("^").removesuffix("+")
        return cls(graph.code("relation", name), text.startswith("^"), text.endswith("+"))

    def text(self, graph: Graph) -> str:
        """The step as an aspect file writes it."""
        return "^" * self.reverse + graph.relations[self.relation] + "+" * self.repeat


def path_facts(
    graph: Graph, members: Ints, steps: list[Step], to: int | None, trained: Bools
) -> Facts:
    """Follow `steps` from each member. With `to`, keep only the nearest ends of that class."""
    ends = None if to is None else entity_mask(graph, graph.members(to))
    reached = pl.DataFrame({"start": members, "node": members}).with_columns(sure=True)
    for index, step in enumerate(steps):
        last = index == len(steps) - 1
        moves = _moves(graph, step, reached["node"].unique(), ends if last else None, index == 0)
        reached = _advance(reached, moves)
    if any(step.repeat for step in steps) or len(steps) > 1:
        reached = reached.filter(pl.col("start") != pl.col("node"))

    first = relation_facts(graph, steps[0].relation, trained, steps[0].reverse)
    later = [graph.relation_labels[s.relation] + " (reversed)" * s.reverse for s in steps[1:]]
    if to is not None:
        later = [*later[:-1], graph.class_labels[to]]
    return replace(
        _ending_at(first, reached),
        relation=" → ".join(step.text(graph) for step in steps),
        label=" → ".join([first.label, *later]),
    )


def value_type_facts(graph: Graph, facts: Facts) -> Facts:
    """Replace each value by its classes; a value with none is dropped."""
    types = pl.DataFrame({"node": graph.types[:, 0], "end": graph.types[:, 1], "sure": True})
    held = pl.concat(
        pl.DataFrame({"start": pairs[:, 0], "node": pairs[:, 1]})
        .cast(types["node"].dtype)
        .with_columns(sure=sure)
        for pairs, sure in ((facts.pairs, True), (facts.doubts, False))
    )
    return replace(
        _ending_at(facts, _advance(held, types)),
        relation=f"{facts.relation} → {TYPE}",
        label=f"{facts.label} → {TYPE}",
        value_ids=graph.classes.series,
        value_labels=graph.class_labels,
    )


def _ending_at(facts: Facts, reached: pl.DataFrame) -> Facts:
    pairs = reached.sort("start", "node")
    return replace(
        facts,
        pairs=pairs.filter("sure").select("start", "node").to_numpy(),
        doubts=pairs.filter(~pl.col("sure")).select("start", "node").to_numpy(),
    )


def _moves(
    graph: Graph, step: Step, nodes: pl.Series, ends: Bools | None, from_members: bool
) -> pl.DataFrame:
    """Where one step leads from each of `nodes`: columns `node`, `end` and `sure`."""
    pairs = edges(graph, step.relation, step.reverse)
    stated = pl.DataFrame({"node": pairs[:, 0], "end": pairs[:, 1]})
    # After a first step to a place, even a reversed step most likely climbs: "^contains".
    presumed = not step.reverse or (step.repeat and not from_members)
    forks = (step.repeat or not from_members) and is_containment(pairs, presumed)
    inherited = judge_edges(graph, stated, ends) if forks else stated.with_columns(sure=True)

    def is_end(frame: pl.DataFrame) -> Bools:
        return np.ones(len(frame), bool) if ends is None else ends[frame["node"].to_numpy()]

    frontier = pl.DataFrame({"start": nodes, "node": nodes}).with_columns(sure=True)
    visited = frontier
    found = []
    if ends is not None and step.repeat and not from_members:
        # Born "in France" is born in that country, with no further link.
        found.append(frontier.filter(is_end(frontier)))
        frontier = frontier.filter(~is_end(frontier))
    # A member's own triples are taken as stated; only what it inherits can be in doubt.
    own = from_members
    while len(frontier):
        frontier = _advance(frontier, stated.with_columns(sure=True) if own else inherited)
        if step.repeat:
            frontier = frontier.join(visited.filter("sure"), on=["start", "node"], how="anti")
            frontier = frontier.join(visited, on=frontier.columns, how="anti")
            visited = _bounded(pl.concat([visited, frontier]))
        arrived = frontier.filter(is_end(frontier))
        if ends is not None:
            frontier = frontier.join(arrived, on="start", how="anti")
            if forks and not own:
                arrived = arrived.with_columns(sure=_only_end())
        found.append(arrived)
        own = False
        if not step.repeat:
            break
    moves = pl.concat([visited.clear(), *found])
    return moves.rename({"start": "node", "node": "end"})


def _only_end() -> pl.Expr:
    """Several ends that are equally near leave each other in doubt."""
    return pl.col("sure") & (pl.col("sure").sum().over("start") == 1)


def _advance(reached: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    widths = reached.join(moves.group_by("node").len(), on="node")["len"]
    _check_size(int(widths.cast(pl.Int64).sum()))
    return (
        reached.join(moves, on="node")
        .group_by("start", node="end")
        .agg(sure=(pl.col("sure") & pl.col("sure_right")).any())
    )


def _bounded(pairs: pl.DataFrame) -> pl.DataFrame:
    _check_size(len(pairs))
    return pairs


def _check_size(pairs: int) -> None:
    if pairs > MOST_PAIRS:
        raise InputError(
            f"The path links more than {MOST_PAIRS:,} pairs of entities. "
            "Shorten it, or end it at a class with `to`."
        )
