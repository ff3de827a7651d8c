"""From a graph and its vectors to spaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aspecta.aspects.labelling import Labelling
from aspecta.aspects.mining import Miner
from aspecta.base.errors import InputError, refuse_unused
from aspecta.base.folders import StrPath
from aspecta.base.names import listed
from aspecta.compute.tasks import job
from aspecta.data.alignment import Alignment
from aspecta.data.graph import Graph
from aspecta.data.vectors import Vectors
from aspecta.formats import read_graph
from aspecta.jobs.fit.classes import fit_classes
from aspecta.jobs.fit.labelling import label_classes, named_classes
from aspecta.jobs.fit.settings import FitSettings
from aspecta.jobs.fit.spaces import build_spaces
from aspecta.models.sources import vectors_for
from aspecta.probes.fitting import check_dimensions
from aspecta.space.space import Space, Spaces


def fit(
    graph: Graph | Any,
    vectors: Vectors | Any = None,
    class_: str | None = None,
    *,
    aspects: StrPath | None = None,
    model: str | None = None,
    time_limit: float | None = None,
    scheduler: Any = None,
    checkpoints: StrPath | None = None,
    **settings: Any,
) -> Space:
    """Fit and measure the axes of one class.

    Args:
        graph: A Graph, or anything that `read_graph` takes.
        vectors: Anything that `read_vectors` takes. With none, the graph is embedded here.
        class_: The class's id or label; "all" means every entity.
        aspects: An aspect file. Without one, aspects are mined by threshold.
        model: The embedding model to train in place of `vectors`; by default a quick SVD.
        time_limit: Seconds for training `model`.
        scheduler: A Dask client, or a scheduler's address. By default, this machine's cores.
        checkpoints: A folder that keeps finished work, from which a stopped fit resumes.
        settings: `probe`, `seed`, `min_share`, `min_count`, `simtop_k`, `distance`,
            `controls`, `never_saw_graph`.
    """
    if class_ is None and aspects is None:
        raise InputError("Name a class or an aspect file, or use fit_all for every class.")
    if not isinstance(class_, str | None):
        raise InputError("fit takes one class's name. For several, use fit_all.")
    classes = [] if class_ is None else [class_]
    with job(scheduler, checkpoints):
        spaces = fit_all(
            graph, vectors, classes, aspects=aspects, model=model, time_limit=time_limit, **settings
        )
    [space] = spaces.values()
    return space


def fit_all(
    graph: Graph | Any,
    vectors: Vectors | Any = None,
    classes: Sequence[str] = (),
    *,
    aspects: StrPath | None = None,
    model: str | None = None,
    time_limit: float | None = None,
    scheduler: Any = None,
    checkpoints: StrPath | None = None,
    **settings: Any,
) -> Spaces:
    """Like `fit`, for several classes: by default each with `min_members` and a usable aspect."""
    options = FitSettings.checked(settings)
    if len(classes) or aspects is not None:
        refuse_unused(
            "with a named class or an aspect file", min_members=settings.get("min_members")
        )
    if model is None or model.lower() == "svd":
        refuse_unused("unless a model other than svd is trained", time_limit=time_limit)
    graph = read_graph(graph)
    named = named_classes(graph, listed(classes), aspects, options, early=vectors is None)
    if options.never_saw_graph and vectors is None:
        refuse_unused("unless vectors are given", never_saw_graph=True)
    source = vectors_for(graph, vectors, model, options.seed, time_limit)
    aligned = Alignment(graph, source, saw_graph=not options.never_saw_graph)
    check_dimensions(aligned.vectors.dim)
    miner = Miner.of(aligned, options)
    labellings = label_classes(miner, named, aspects, options)
    # Classes with the very same members, common in deep hierarchies, are fitted once.
    distinct = {_content(each): each for each in labellings}
    ordered = [each.in_file_order(aligned.rows) for each in distinct.values()]
    with job(scheduler, checkpoints):
        fitted = fit_classes(ordered, aligned, options)
    built = build_spaces(aligned, miner, ordered, fitted, options, vectors is None)
    spaces = dict(zip(distinct, built, strict=True))
    return Spaces(
        (each.class_id, replace(spaces[_content(each)], name=each.name, class_id=each.class_id))
        for each in labellings
    )


def _content(labelling: Labelling) -> tuple[bytes, tuple[str, ...]]:
    return labelling.members.tobytes(), tuple(labelling.aspects["name"])
