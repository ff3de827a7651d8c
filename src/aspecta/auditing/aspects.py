"""The aspect audit: each source's κ on the same mined aspects, beside its κ on unseen facts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from aspecta.arrays import Bools
from aspecta.aspects.facts import TYPE, entity_mask
from aspecta.aspects.labelling import EVERYONE, EntityClass, Labelling
from aspecta.aspects.mining import Miner
from aspecta.auditing.cells import Cell, Task
from aspecta.auditing.links import Links
from aspecta.auditing.settings import AuditSettings
from aspecta.auditing.sources import Source
from aspecta.graph import Graph
from aspecta.rows import Rows
from aspecta.space.evaluation import held_out_members, measure_axes
from aspecta.space.settings import FitSettings

MOST_CLASSES, MOST_VALUES, MOST_ASPECTS = 3, 5, 60
_COHERENT = 0.75  # the share of a class that must have its commonest relation
_COST = 100  # for each member


def telling_classes(
    links: Links, codes: Sequence[int], covered: Bools, min_members: int
) -> list[EntityClass]:
    """The largest separate classes whose members are one kind of thing; else all entities."""
    graph, chosen = links.graph, list[EntityClass]()
    taken, outgoing = np.zeros(len(covered), dtype=bool), links.outgoing()
    for code in sorted(set(codes), key=lambda code: (-graph.class_sizes[code], code)):
        group = EntityClass.of(graph, code)
        members = group.members[covered[group.members]]
        if len(members) < min_members or taken[members].mean() > 0.5:
            continue
        if np.bincount(outgoing[members].indices).max(initial=0) >= _COHERENT * len(members):
            chosen.append(group)
            taken[members] = True
    return chosen[:MOST_CLASSES] or [EntityClass.named(graph, EVERYONE)]


def aspect_cells(
    graph: Graph,
    groups: Sequence[EntityClass],
    sources: Sequence[Source],
    covered: Bools,
    settings: AuditSettings,
) -> Iterator[Cell]:
    """Every source gets the same members, aspects and split; only what it has not seen differs."""
    if not groups:
        return
    samples = [_sampled(group, covered, settings) for group in groups]
    inside = entity_mask(graph, np.concatenate([sample.members for sample in samples]))
    # Links that come in are needed too: training on "a spouse b" shows b's fact.
    near = np.flatnonzero(inside[graph.triples[:, 0]] | inside[graph.triples[:, 2]])
    around = replace(
        graph, triples=graph.triples[near], split=graph.split[near], types=graph.types[:0]
    )
    miners = [Miner(around, settings, source.trained[near], covered) for source in sources]
    for sample in samples:
        for source, miner in zip(sources, miners, strict=True):
            draw = partial(_task, miner, sample, source, settings)
            yield Cell((sample, source.name), _COST * len(sample.members), draw)


def _sampled(group: EntityClass, covered: Bools, settings: AuditSettings) -> EntityClass:
    members = np.random.default_rng(settings.seed).permutation(group.members)
    return replace(group, members=np.sort(members[covered[members]][: settings.max_members]))


def _task(miner: Miner, group: EntityClass, source: Source, settings: AuditSettings) -> Task:
    labelling = miner.mine(group)
    wanted = (
        labelling.aspects.with_row_index()
        .filter(pl.col("relation") != TYPE, pl.int_range(pl.len()).over("relation") < MOST_VALUES)
        .head(MOST_ASPECTS)
    )
    columns = wanted["index"].to_numpy()
    labelling = replace(
        labelling,
        aspects=wanted.drop("index"),
        labels=labelling.labels[:, columns],
        unseen=labelling.unseen[:, columns],
    )
    points = source.points(labelling.members)
    return partial(_measure, source.name, points, labelling, settings.probe, settings.seed)


def _measure(
    source: str, points: Rows, labelling: Labelling, probe: str, seed: int
) -> list[dict[str, Any]]:
    if not len(labelling.aspects):
        return []
    test = held_out_members(labelling, seed)
    figures = measure_axes(
        Rows.of(points.read()), labelling, test, FitSettings(probe=probe, seed=seed)
    )
    ends = (
        pl.col(f"{name}_interval").list.get(position).alias(f"{name}_{end}")
        for name in ("kappa", "kappa_unseen")
        for position, end in enumerate(("low", "high"))
    )
    about = {"class": labelling.class_id, "label": labelling.name, "source": source}
    return [about | row for row in labelling.aspects.hstack(figures).with_columns(ends).to_dicts()]
