"""`reliance`: amnesic probing (Elazar et al. 2021) of a link-prediction model."""

from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from aspecta.aspects.selection import AxisNames, named_axes
from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath
from aspecta.base.notes import progress
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Floats, Ints
from aspecta.compute.rows import Rows
from aspecta.data.graph import Graph
from aspecta.jobs.reliance.result import LEAST_LOSS, Reliance, reliance_result
from aspecta.models.model import Model
from aspecta.models.prediction.predictor import Predictor
from aspecta.models.reading import read_model
from aspecta.probes.leace import Concept, Eraser
from aspecta.space.loading import load
from aspecta.space.questions.transform import check_same_model
from aspecta.space.space import Space
from aspecta.stats import sampling
from aspecta.stats.paired import GroupedMean
from aspecta.stats.ranking import discoveries

_FEWEST_HEADS, _MOST_HEADS, _MOST_FACTS = 20, 300, 500
"""For one relation."""
_ENOUGH_MEMBERS = 20_000


def reliance(
    space: Space | StrPath,
    model: Model | StrPath,
    graph: Graph | Any,
    *,
    on: AxisNames = (),
    seed: int = 0,
) -> Reliance:
    """Measure how far each relation's held-out MRR falls when an aspect is erased from the heads.

    Args:
        space: A space of the model's vectors, or its folder. Its members are the heads, and the
            axes of each of its relations make one aspect.
        model: A Model, or anything that `read_model` takes.
        graph: The model's graph, with facts that it was not trained on.
        on: Erase only these axes. A relation stands for all of its axes.
        seed: Decides the samples and the shuffled labels.
    """
    space = load(space) if isinstance(space, str | PathLike) else space
    predictor = read_model(model).on(graph)
    check_same_model(space, predictor.model)
    random = np.random.default_rng(seed)
    facts = _held_out_facts(predictor, space, random)
    members = sampling.sample(space.members, _ENOUGH_MEMBERS, random)
    points, labels = space.original(members), matrices.gather(space.labels, members)
    axes = space.axes.with_row_index().filter(named_axes(space.axes, on) | (not on))
    aspects = axes.partition_by("relation", maintain_order=True)

    heads, asking = np.unique(facts[:, 0]), predictor.table.copy()
    before = 1 / predictor.ranks(facts)

    def change(own: Ints) -> Floats:
        """Erase these labels from the heads, and return each fact's change in reciprocal rank."""
        asking[heads, : points.shape[1]] = _eraser(points, own).apply(predictor.model.rows(heads))
        return 1 / predictor.ranks(facts, asking) - before

    cells = []
    with progress("Erasing each aspect", len(aspects)) as advance:
        for aspect in aspects:
            own = labels[:, aspect["index"].to_numpy()]
            cells += _cells(
                predictor, aspect, facts, before, change(own), change(_shuffled(own, random))
            )
            advance(1)
    table = pl.DataFrame(cells)
    is_found = discoveries(table["p_value"].to_numpy()) & (table["change"] < -LEAST_LOSS).to_numpy()
    about = {"name": space.name, "model": predictor.model.name, "facts": len(facts), "seed": seed}
    return reliance_result(about, table.with_columns(relies=is_found))


def _held_out_facts(predictor: Predictor, space: Space, random: np.random.Generator) -> Ints:
    """Sample the members' held-out facts, for each relation that has enough of them."""
    members = predictor.model.ids.positions(space.coordinates.ids)
    facts, chosen = predictor.held_out[np.isin(predictor.held_out[:, 0], members)], []
    for relation in np.unique(facts[:, 1]):
        own = facts[facts[:, 1] == relation]
        heads = sampling.shuffled(np.unique(own[:, 0]), random, _MOST_HEADS)
        if len(heads) >= _FEWEST_HEADS:
            own = own[np.isin(own[:, 0], heads)]
            chosen.append(own[sampling.sample(len(own), _MOST_FACTS, random)])
    if not chosen:
        raise InputError(
            f"No relation has held-out facts about {_FEWEST_HEADS} members of {space.name}. "
            "Give the whole graph, with the validation and test triples."
        )
    return np.concatenate(chosen)


def _eraser(points: Floats, labels: Ints) -> Eraser:
    known = (labels != UNKNOWN).any(axis=1)
    doubted = (labels.T == UNKNOWN) & known
    concept = Concept(known, sparse.csr_array(labels.T == 1), sparse.csr_array(doubted))
    return Eraser.fit_each(Rows.of(points), [concept], [np.ones(len(points), bool)])[0]


def _shuffled(labels: Ints, random: np.random.Generator) -> Ints:
    """Deal the labelled members each other's labels."""
    known, dealt = np.flatnonzero((labels != UNKNOWN).any(axis=1)), labels.copy()
    dealt[known] = labels[sampling.shuffled(known, random)]
    return dealt


def _cells(
    predictor: Predictor,
    aspect: pl.DataFrame,
    facts: Ints,
    before: Floats,
    change: Floats,
    control: Floats,
) -> list[dict[str, Any]]:
    cells = []
    for relation in np.unique(facts[:, 1]).tolist():
        own = facts[:, 1] == relation
        mean, low, high = GroupedMean(change[own], facts[own, 0]).estimate
        beyond = GroupedMean((change - control)[own], facts[own, 0])
        cells.append(
            {
                "aspect": aspect["relation"][0],
                "aspect_label": aspect["relation_label"][0],
                "axes": len(aspect),
                "relation": predictor.relation_ids[relation],
                "relation_label": predictor.relation_labels[relation],
                "facts": int(own.sum()),
                "mrr": float(before[own].mean()),
                "change": mean,
                "interval": [low, high],
                "control": float(control[own].mean()),
                "p_value": beyond.p_value_below(-LEAST_LOSS),
            }
        )
    return cells
