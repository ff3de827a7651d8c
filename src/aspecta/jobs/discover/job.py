"""From a graph and its vectors to checked aspects, by any method."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.facts import entity_mask
from aspecta.aspects.labelling import EVERYONE, EntityClass
from aspecta.aspects.mining import Miner
from aspecta.aspects.summaries import class_table, counted_aspects
from aspecta.base.errors import InputError
from aspecta.base.notes import log
from aspecta.compute.arrays import Bools
from aspecta.data.alignment import Alignment
from aspecta.data.graph import Graph
from aspecta.data.vectors import Vectors
from aspecta.formats import read_graph, read_vectors
from aspecta.jobs.discover.budget import ExplainedVariance
from aspecta.jobs.discover.checking import beyond_chance, probe_candidates
from aspecta.jobs.discover.merging import representatives
from aspecta.jobs.discover.result import KEPT, Discovery, discovery
from aspecta.jobs.discover.settings import METHODS, DiscoverySettings, settings_for
from aspecta.jobs.discover.study import Proposal, Study
from aspecta.probes.evaluation import kappa_columns
from aspecta.stats import sampling
from aspecta.stats.agreement import kappa

_FEWEST_MEMBERS = 10


def discover(
    graph: Graph | Any,
    vectors: Vectors | Any,
    class_: str | None = None,
    *,
    method: str = "paths",
    **settings: Any,
) -> Discovery:
    """Find aspects of a class that the graph states and the vectors hold.

    Args:
        graph: A Graph, or anything that `read_graph` takes.
        vectors: Vectors, or anything that `read_vectors` takes.
        class_: The class's id or label; by default the largest, or all entities if there are none.
        method: What proposes aspects: "paths", "sparse" or "llm".
        settings: `min_kappa`, `budget`, `probe`, `min_share`, `min_count`, `max_members` and
            `seed`. For sparse also `features`, `active`, `steps` and `min_match`. For llm, `url`
            and `model`, and optionally `runs`, `dimensions`, `retriever`, `timeout`, `retries`
            and `cache`.
    """
    options = settings_for(method, settings)
    graph, vectors = read_graph(graph), read_vectors(vectors)
    study = _study(graph, vectors, class_, options)
    proposal: Proposal = resolve_name(METHODS[method][0])(study, options)
    table, kept = _keep_or_drop(proposal, options)
    about = {
        "method": method,
        "class": study.group.id,
        "name": study.group.label,
        "graph": graph.name,
        "vectors": vectors.name,
        "members": len(study.members),
        "population": study.population,
        "held_out": int(proposal.test.sum()),
        "settings": options.model_dump(mode="json", exclude={"retriever", "cache", "min_members"}),
    }
    return discovery(about, table, proposal.candidates.only(kept), proposal)


def _study(graph: Graph, vectors: Vectors, name: str | None, settings: DiscoverySettings) -> Study:
    group = EntityClass.named(graph, name or next(iter(class_table(graph)["class"]), EVERYONE))
    if name is None:
        log.info(f"Looking at the largest class, {group.label}. Name another with --class.")
    aligned = Alignment(graph, vectors)
    members = group.members[aligned.covered[group.members]]
    population = len(members)
    if population > settings.max_members:
        members = sampling.sample(members, settings.max_members, settings.seed)
        log.info(f"Working on a random {len(members):,} of {population:,} members.")
    if len(members) < max(2 * settings.min_count, _FEWEST_MEMBERS):
        raise InputError(
            f"The class {group.id} has {len(members):,} members with vectors: too few to check an "
            f"aspect with {settings.min_count} on each side. Name a larger class, or lower "
            "--min-count."
        )
    miner = Miner(graph, settings, aligned.trained, entity_mask(graph, members))
    return Study(miner, group, members, aligned.points(members).read(), population)


def _keep_or_drop(proposal: Proposal, settings: DiscoverySettings) -> tuple[pl.DataFrame, Bools]:
    """Return a table of the candidates with their figures and fates, and a mask of those kept."""
    candidates, test = proposal.candidates, proposal.test
    labelling = candidates.labelling
    into = representatives(candidates)
    distinct = into == np.arange(len(into))
    tables = probe_candidates(candidates, distinct, test, settings)
    choosing = kappa(tables.choosing)
    strong = choosing >= settings.min_kappa
    passed = strong & beyond_chance(tables.choosing, int(distinct.sum()))

    kept = np.zeros(len(into), dtype=bool)
    rank, explained = np.full((2, len(into)), np.nan)
    if passed.any():
        variance = ExplainedVariance(candidates.study.points, labelling.labels[:, passed], test)
        order = variance.choose(settings.budget or int(passed.sum()))
        columns = np.flatnonzero(passed)[order]
        kept[columns], rank[columns] = True, np.arange(1, len(order) + 1)
        explained[columns] = variance.held_out(order)

    names = labelling.aspects["name"].clone()
    # A name carries its id only while another aspect has the same labels, as it will in `fit`.
    names.scatter(np.flatnonzero(kept), candidates.only(kept).labelling.aspects["name"])
    fates = [
        (~distinct, "merged", pl.format("says the same as {}", pl.lit(names.gather(into)))),
        (np.isnan(choosing), "unmeasured", pl.lit("too few members on one side")),
        (~strong, "weak", pl.lit(f"κ is below {settings.min_kappa:g}")),
        (~passed, "chance", pl.lit("could be chance, among this many candidates")),
        (~kept, "over budget", pl.lit("others account for more of the vectors")),
    ]
    table = counted_aspects(labelling).with_columns(
        name=names,
        kappa_choosing=choosing,
        **kappa_columns("kappa", tables.test, settings.seed),
        rank=pl.Series(rank).fill_nan(None).cast(pl.Int64),
        explained=explained,
        fate=pl.coalesce(
            *(pl.when(pl.Series(mask)).then(pl.lit(fate)) for mask, fate, _ in fates), pl.lit(KEPT)
        ),
        reason=pl.coalesce(pl.when(pl.Series(mask)).then(why) for mask, _, why in fates),
    )
    if proposal.feature_kappa is not None:
        table = table.with_columns(feature_kappa=proposal.feature_kappa)
    return table.drop("relation_label", "value_label").fill_nan(None), kept
