"""From a graph and its vectors to spaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.files import label_from_file
from aspecta.aspects.labelling import EVERYONE, EntityClass, Labelling, require_types
from aspecta.aspects.mining import Miner
from aspecta.aspects.profiling import class_table, counted_aspects, graph_counts, relation_rows
from aspecta.coverage import trained_triples, vector_rows
from aspecta.embedding.sources import vectors_for
from aspecta.errors import InputError, examples, refuse_unused
from aspecta.folders import StrPath
from aspecta.formats import read_graph
from aspecta.graph import Graph
from aspecta.notes import log
from aspecta.probes.fitting import check_dimensions
from aspecta.space.classes import Fitted, fit_classes, in_file_order
from aspecta.space.facts import labelled_facts
from aspecta.space.settings import FitSettings
from aspecta.space.space import Space, Spaces
from aspecta.tasks import job
from aspecta.threads import side_by_side
from aspecta.vectors import Vectors

_CLASSES_SHOWN, _RELATIONS_SHOWN, _VALUES_SHOWN = 15, 15, 8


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
        settings: `probe`, `seed`, `min_share`, `min_count`, `simtop_k`, `distance`.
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
    classes = [classes] if isinstance(classes, str) else classes
    # Names and the aspect file are checked before any embedding, which may take minutes.
    named = list({g.id: g for g in (EntityClass.named(graph, name) for name in classes)}.values())
    if aspects is None and not named:
        require_types(graph)
    if aspects is not None and vectors is None:
        label_from_file(Miner(graph, options), aspects, named[0].id if named else None)

    fitter = _Fitter(
        graph,
        vectors_for(graph, vectors, model, options.seed, time_limit),
        options,
        vectors is None,
    )
    if aspects is not None:
        wanted: list[str | None] = [group.id for group in named] or [None]
        labellings = [label_from_file(fitter.miner, aspects, name) for name in wanted]
    else:
        labellings = side_by_side(fitter.miner.mine, named or fitter.miner.large_classes())
    if named or aspects is not None:
        for labelling in labellings:
            require_usable(labelling, options, mined=aspects is None)
    else:
        labellings = _with_aspects(labellings, graph, options)

    # Classes with the very same members, common in deep hierarchies, are fitted once.
    distinct = {_content(each): each for each in labellings}
    ordered = [in_file_order(each, fitter.rows) for each in distinct.values()]
    with job(scheduler, checkpoints):
        results = fit_classes(ordered, fitter.vectors, fitter.rows, options)
    pairs = list(zip(ordered, results, strict=True))
    fitted = dict(zip(distinct, side_by_side(lambda pair: fitter.space(*pair), pairs), strict=True))
    return Spaces(
        {
            each.class_id: replace(fitted[_content(each)], name=each.name, class_id=each.class_id)
            for each in labellings
        }
    )


def _content(labelling: Labelling) -> tuple[bytes, tuple[str, ...]]:
    return labelling.members.tobytes(), tuple(labelling.aspects["name"])


class _Fitter:
    """What the spaces of one run share."""

    def __init__(
        self, graph: Graph, vectors: Vectors, settings: FitSettings, embedded: bool
    ) -> None:
        check_dimensions(vectors.dim)
        self.graph, self.vectors, self.settings = graph, vectors, settings
        self.rows = vector_rows(graph, vectors)
        self.miner = Miner(graph, settings, trained_triples(graph, vectors), self.rows >= 0)
        self.triples = labelled_facts(graph)
        assumed = "train split" if graph.has_split else "unknown"
        self.origin = {
            "graph": {"name": graph.name, **graph_counts(graph)},
            "vectors": {
                "name": vectors.name,
                "dim": vectors.dim,
                "embedded_here": embedded,
                "entities_covered": int(self.miner.covered.sum()),
                "trained_on": "recorded" if vectors.has_trained_on else assumed,
            },
            "classes": class_table(graph).head(_CLASSES_SHOWN).to_dicts(),
        }

    def space(self, labelling: Labelling, fitted: Fitted) -> Space:
        graph, settings, members = self.graph, self.settings, labelling.members
        axes = (
            counted_aspects(labelling)
            .hstack(fitted.figures)
            .with_columns(probe=pl.Series(fitted.probes.kinds))
        )
        last = ["relation_label", "value_label"]
        relations = self.miner.relations(members)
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
            vectors=self.vectors,
            triples=self.triples,
            settings=settings.model_dump(),
            origin=self.origin
            | {"relations": relation_rows(self.miner, relations, _VALUES_SHOWN, _RELATIONS_SHOWN)},
        )


def require_usable(labelling: Labelling, settings: FitSettings, mined: bool) -> None:
    two_sided = np.all(labelling.counts, axis=0)
    if two_sided.any():
        if not two_sided.all():
            names = examples(labelling.aspects["name"].filter(~two_sided))
            log.warning(f"All labelled members agree on {names}, so nothing can be learnt there.")
        return
    problem = (
        f"The class {labelling.class_id} has no usable aspect among its "
        f"{len(labelling.members):,} members with vectors: "
    )
    if not len(labelling.members):
        raise InputError(
            f'{problem}check that the vectors cover the class, and that members = "complete" '
            "does not ask for aspects that no member has together."
        )
    if mined or not len(two_sided):
        raise InputError(
            f"{problem}no value is held by {settings.min_share:.1%} of them with "
            f"{settings.min_count} on each side. Lower --min-count or --min-share, or name values "
            "in an aspect file; `aspecta profile` lists what the class has."
        )
    raise InputError(
        f"{problem}no value in the aspect file has both positive and negative members. Name other "
        'values, or set missing = "negative" if members without the relation do not have it.'
    )


def _with_aspects(
    labellings: list[Labelling], graph: Graph, settings: FitSettings
) -> list[Labelling]:
    usable = [each for each in labellings if len(each.aspects)]
    if not usable:
        raise InputError(
            f"No class of {graph.name} has {settings.min_members} members with vectors and a "
            "usable aspect. Lower --min-members or --min-count, name a class with --class, or take "
            f"all entities with --class {EVERYONE}; `aspecta profile` lists the classes."
        )
    if skipped := [each.name for each in labellings if not len(each.aspects)]:
        log.info(
            f"Classes left out for having no usable aspect: {len(skipped)} ({examples(skipped)})."
        )
    return usable
