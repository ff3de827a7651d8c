"""Putting a class's labels, probes and figures together as a Space."""

from collections.abc import Sequence

import polars as pl

from aspecta.aspects.labelling import Labelling
from aspecta.aspects.mining import Miner
from aspecta.aspects.summaries import class_table, counted_aspects, graph_counts, relation_rows
from aspecta.compute.threads import parallel_map
from aspecta.data.alignment import Alignment
from aspecta.data.vectors import Vectors
from aspecta.jobs.fit.classes import Fitted
from aspecta.jobs.fit.facts import labelled_facts
from aspecta.jobs.fit.settings import FitSettings
from aspecta.space.space import Space

_CLASSES_SHOWN, _RELATIONS_SHOWN, _VALUES_SHOWN = 15, 15, 8


def build_spaces(
    aligned: Alignment,
    miner: Miner,
    labellings: Sequence[Labelling],
    results: Sequence[Fitted],
    settings: FitSettings,
    embedded: bool,
) -> list[Space]:
    """`embedded` says whether the fit made the vectors itself."""
    graph, vectors, triples = aligned.graph, aligned.vectors, labelled_facts(aligned.graph)
    assumed = "train split" if graph.has_split else "unknown"
    origin = {
        "graph": {"name": graph.name, **graph_counts(graph)},
        "vectors": {
            "name": vectors.name,
            "dim": vectors.dim,
            "embedded_here": embedded,
            "entities_covered": int(miner.covered.sum()),
            "trained_on": "recorded" if vectors.has_trained_on else assumed,
        },
        "classes": class_table(graph).head(_CLASSES_SHOWN).to_dicts(),
    }

    def space(number: int) -> Space:
        labelling, fitted = labellings[number], results[number]
        members = labelling.members
        axes = (
            counted_aspects(labelling)
            .hstack(fitted.figures)
            .with_columns(probe=pl.Series(fitted.probes.kinds))
        )
        last = ["relation_label", "value_label"]
        relations = miner.relations(members)
        return Space(
            name=labelling.name,
            class_id=labelling.class_id,
            axes=axes.select(pl.exclude(last), *last),
            coordinates=Vectors(
                graph.entities.take(members),
                fitted.scores,
                name="coordinates",
                columns=axes["name"].to_list(),
                labels=graph.entity_labels.gather(members),
            ),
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
