"""Putting a class's labels, probes and figures together as a Space."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import polars as pl

from aspecta.aspects.kinds import NUMBER
from aspecta.aspects.labelling import Labelling
from aspecta.aspects.mining import Miner
from aspecta.aspects.summaries import class_table, counted_aspects, graph_counts, relation_rows
from aspecta.base.sizes import sizes
from aspecta.compute.threads import parallel_map
from aspecta.data.alignment import Alignment
from aspecta.data.vectors import Vectors
from aspecta.jobs.fit.classes import FittedClass
from aspecta.jobs.fit.facts import labelled_facts
from aspecta.jobs.fit.numbers import scales_of
from aspecta.jobs.fit.settings import FitSettings
from aspecta.space.controls import against_graph, with_readings
from aspecta.space.space import Space
from aspecta.space.units import InUnits

_CLASSES_SHOWN, _RELATIONS_SHOWN, _VALUES_SHOWN = 15, 15, 8


def build_spaces(
    aligned: Alignment,
    miner: Miner,
    labellings: Sequence[Labelling],
    results: Sequence[FittedClass],
    settings: FitSettings,
    embedded: bool,
) -> list[Space]:
    """Make a Space of each fitted class. `embedded` says whether the fit made the vectors."""
    graph, vectors, triples = aligned.graph, aligned.vectors, labelled_facts(aligned.graph)
    assumed = "train split" if graph.has_split else "unknown"
    if settings.never_saw_graph:
        assumed = "nothing"
    elif vectors.has_trained_on:
        assumed = "recorded"
    figures = _with_verdicts(labellings, results, vectors, settings)
    origin = {
        "graph": {"name": graph.name, **graph_counts(graph)},
        "vectors": {
            "name": vectors.name,
            "dim": vectors.dim,
            "embedded_here": embedded,
            "entities_covered": int(miner.covered.sum()),
            "trained_on": assumed,
        },
        "classes": class_table(graph).head(_CLASSES_SHOWN).to_dicts(),
    }

    def space(number: int) -> Space:
        labelling, fitted = labellings[number], results[number]
        members = labelling.members
        axes = (
            counted_aspects(labelling)
            .hstack(figures[number])
            .with_columns(probe=pl.Series(fitted.probes.kinds))
        )
        last = ["relation_label", "value_label"]
        relations = miner.relations(members)
        scales = scales_of(fitted.left_out, labelling.numbers)
        scores = Vectors(
            graph.entities.take(members),
            fitted.scores,
            name="coordinates",
            columns=axes["name"].to_list(),
            labels=graph.entity_labels.gather(members),
        )
        return Space(
            name=labelling.name,
            class_id=labelling.class_id,
            axes=axes.select(pl.exclude(last), *last),
            coordinates=InUnits.of(scores, scales),
            scales=scales,
            numbers=np.array(list(labelling.numbers.values())).T if scales else None,
            left_out=fitted.left_out,
            labels=labelling.labels,
            unseen=labelling.unseen,
            held_out=fitted.test,
            simtop=fitted.simtop,
            probes=fitted.probes,
            vectors=vectors,
            triples=triples,
            settings=settings.model_dump(),
            origin=origin
            | {"relations": relation_rows(miner, relations, _VALUES_SHOWN, _RELATIONS_SHOWN)},
        )

    return parallel_map(space, range(len(labellings)))


def _with_verdicts(
    labellings: Sequence[Labelling],
    results: Sequence[FittedClass],
    vectors: Vectors,
    settings: FitSettings,
) -> list[pl.DataFrame]:
    """Add verdicts to each class's figures, correcting for the tests of all classes together."""
    widths = [len(each.figures) for each in results]
    axes = pl.concat(each.figures for each in results)
    unseen = _unseen_numbers(pl.concat(each.aspects for each in labellings), vectors, settings)
    axes = axes.with_columns(
        tested_unseen=pl.when(unseen).then("tested").otherwise("tested_unseen")
    )
    axes = with_readings(axes, not settings.never_saw_graph)
    sampled = np.repeat([len(each.test) > sizes().class_members for each in results], widths)
    axes = axes.with_columns(against_graph(axes, pl.Series(sampled)))
    return [
        axes[stop - width : stop] for width, stop in zip(widths, accumulate(widths), strict=True)
    ]


def _unseen_numbers(aspects: pl.DataFrame, vectors: Vectors, settings: FitSettings) -> pl.Series:
    """Mark the numbers that the vectors are known not to have been trained on."""
    is_number = aspects["kind"] == NUMBER
    if settings.never_saw_graph or not is_number.any():
        return is_number
    if (record := vectors.training_record) is None:
        return is_number & False
    return is_number & ~aspects["relation"].is_in(record["relation"].unique().to_list())
