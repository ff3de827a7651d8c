"""`aspecta audit`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from aspecta.base.errors import InputError
from aspecta.base.folders import check_output
from aspecta.cli.jobs import Scheduler, writing_to
from aspecta.cli.mining import MINING_DEFAULTS, MiningOptions
from aspecta.cli.options import (
    GRAPH_DEFAULTS,
    GraphOptions,
    GraphPath,
    Json,
    Seed,
    TimeLimit,
    check_time_limit,
    model_in,
)
from aspecta.cli.printing import print_result

Paths = Annotated[tuple[Path, ...], Parameter(consume_multiple=True, show_default=False)]
Words = Annotated[tuple[str, ...], Parameter(show_default=False)]


def audit(
    graph: GraphPath,
    /,
    *,
    out: Path,
    vectors: Paths = (),
    series: Annotated[bool, Parameter(negative="")] = False,
    ids: Paths = (),
    model: Words = (),
    time_limit: TimeLimit = None,
    classes: Words = (),
    experiments: Path | None = None,
    methods: Words = (),
    repeats: int = 3,
    min_size: int = 40,
    max_experiments: int = 12,
    max_members: int = 10_000,
    max_clustered: int = 3000,
    aspect_class: Words = (),
    probe: str = "linear",
    mining: MiningOptions = MINING_DEFAULTS,
    reading: GraphOptions = GRAPH_DEFAULTS,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Find which of several models is better, and whether they beat the bare graph.

    Parameters
    ----------
    out
        The folder for report.html and the tables.
    vectors
        The embeddings to compare: one or several. By default GRAPH's own, if it is a PyKEEN run.
    series
        The vectors are one model's checkpoints, in order, or its seeds. Show curves and spreads.
    ids
        Entity ids for vectors whose rows have none: one file for all, or one for each.
    model
        Train this model and audit it too; repeat it for several.
    classes
        The classes to tell apart, as A,B,C. By default, sets of siblings in the hierarchy. A single
        class gets its aspects audited.
    experiments
        A TOML file of experiments, each with a name and classes.
    methods
        Which of mlp,knn,forest,kmeans,ward,spectral,optics to run; by default all. The linear
        probe and the baselines always run, so "linear" is the quickest audit.
    repeats
        How many 80/20 splits. Five test every member once.
    min_size
        Drop classes with fewer members.
    max_experiments
        How many to take from the hierarchy, from the top down.
    max_members
        Classify a random sample of a larger experiment.
    max_clustered
        Cluster a random sample of a larger experiment.
    aspect_class
        Audit this class's aspects; repeat it for several. By default, up to three large classes.
    probe
        The probe for aspects, as in `aspecta fit`.
    """
    check_output(out, "audit")
    check_time_limit(time_limit, bool(model))
    if not vectors and not model and (own := model_in(graph)):
        vectors = (own,)
    from aspecta.jobs.audit import job
    from aspecta.jobs.audit.inputs import read_named

    with writing_to(out, scheduler):
        read = reading.read(graph)
        names = [
            name for word in classes for name in ([word] if word in read.classes else _split(word))
        ]
        if classes and not names:
            raise InputError("--classes is empty. Name classes as A,B,C.")
        chosen: dict[str, Any] = {"methods": _split(",".join(methods).lower())} if methods else {}
        result = job.audit(
            read,
            read_named(vectors, ids),
            names,
            experiments=experiments,
            model=_split(",".join(model)),
            time_limit=time_limit,
            aspect_classes=aspect_class or None,
            repeats=repeats,
            min_size=min_size,
            max_experiments=max_experiments,
            max_members=max_members,
            max_clustered=max_clustered,
            probe=probe,
            series=series,
            seed=seed,
            **chosen,
            **vars(mining),
        )
        result.save(out)
    print_result(result, json, report=out)


def _split(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]
