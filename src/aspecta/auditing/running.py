"""From a graph and its vectors to an audit."""

from collections.abc import Sequence
from typing import Any

from aspecta.arrays import Bools
from aspecta.aspects.labelling import EntityClass
from aspecta.auditing.experiments import (
    Experiment,
    Plan,
    named_experiment,
    read_experiments,
    usable,
)
from aspecta.auditing.links import Links
from aspecta.auditing.measuring import measure
from aspecta.auditing.result import Audit
from aspecta.auditing.settings import CLUSTERINGS, AuditSettings
from aspecta.auditing.siblings import sibling_experiments
from aspecta.auditing.sources import Given, Source, common_entities, free_name, read_named
from aspecta.auditing.type_triples import TypeTriples
from aspecta.embedding.recipes import EmbedSettings
from aspecta.embedding.sources import vectors_for
from aspecta.errors import InputError, require_extra
from aspecta.folders import StrPath
from aspecta.formats import read_graph
from aspecta.graph import TRAIN, Graph
from aspecta.names import listed
from aspecta.notes import log
from aspecta.tasks import job


def audit(
    graph: Graph | Any,
    vectors: Given = None,
    classes: Sequence[str] = (),
    *,
    experiments: StrPath | None = None,
    model: str | Sequence[str] = (),
    time_limit: float | None = None,
    aspect_classes: Sequence[str] | None = None,
    scheduler: Any = None,
    checkpoints: StrPath | None = None,
    **settings: Any,
) -> Audit:
    """Measure how well vectors tell classes apart, beside what the bare graph can tell.

    Args:
        graph: A Graph, or anything that `read_graph` takes.
        vectors: Vectors or paths to them: one, a list, or a dictionary by name.
        classes: The classes of one experiment, by id or label.
        experiments: An experiments file. With neither, experiments come from the hierarchy.
        model: Models to train and audit beside `vectors`.
        time_limit: Seconds for training each of those.
        aspect_classes: Whose aspects to audit; by default up to three large classes.
        scheduler: A Dask client, or a scheduler's address, to run on.
        checkpoints: A folder for finished work, from which the same call resumes if it is stopped.
        settings: The fields of `AuditSettings`, such as `seed`, `repeats` and `methods`.
    """
    options = AuditSettings.checked(settings)
    if classes and experiments is not None:
        raise InputError("Give --classes or --experiments, not both.")
    models = [name.lower() for name in _listed(model)]
    if time_limit is not None and set(models) <= {"svd"}:
        raise InputError("--time-limit bounds the training of a --model other than svd. Drop it.")
    _refuse_unused(options, bool(classes) or experiments is not None, aspect_classes)
    with job(scheduler, checkpoints):
        graph = read_graph(graph)
        named = [named_experiment(graph, _listed(classes))] if classes else []
        if experiments is not None:
            named = read_experiments(graph, experiments)
        groups = None
        if aspect_classes is not None:
            groups = [EntityClass.named(graph, name) for name in _listed(aspect_classes)]
        types = TypeTriples(graph)
        prepared = _prepared(types, vectors, models, time_limit, named, options)
        return measure(types, *prepared, groups, options)


def _refuse_unused(
    settings: AuditSettings, named: bool, aspect_classes: Sequence[str] | None
) -> None:
    """Refuse a setting that was changed although the other options leave it without effect."""
    no_classes = not named and not settings.max_experiments
    no_aspects = aspect_classes is not None and not _listed(aspect_classes)
    for applies, names, when in (
        (named, "max_experiments", "with --classes or --experiments"),
        (no_classes, "methods repeats min_size max_clustered", "with --max-experiments 0"),
        (not CLUSTERINGS & set(settings.methods), "max_clustered", "if no method clusters"),
        (no_aspects, "probe min_share min_count", "if no aspects are audited"),
        (no_aspects and no_classes, "max_members", "if no classes or aspects are audited"),
        (no_classes or aspect_classes is not None, "min_members", "if no aspect class is picked"),
    ):
        for name in names.split() if applies else ():
            if getattr(settings, name) != AuditSettings.model_fields[name].default:
                raise InputError(f"--{name.replace('_', '-')} has no effect {when}. Drop it.")


def _prepared(
    types: TypeTriples,
    vectors: Given,
    models: list[str],
    time_limit: float | None,
    named: list[Experiment],
    options: AuditSettings,
) -> tuple[list[Source], Bools, Plan]:
    """The sources, the entities that all of them cover, and the experiments to run on those."""
    graph = types.graph
    training = Links(graph, (graph.split == TRAIN) & ~types.mask)
    for name in models:
        if name != "svd":
            recipe = EmbedSettings.checked({"model": name}).recipe
            require_extra(*recipe.needs, f"Training {recipe.title}")
    by_name = read_named(vectors)
    if not by_name and not models:
        raise InputError("There is nothing to audit. Give --vectors, or a --model to train.")
    sources = [Source.of(graph, name, each) for name, each in by_name.items()]
    # Planned before any training too, so that a fault shows at once.
    covered = common_entities(training, sources)
    plan = _plan(graph, named, covered, options)
    for each in models:
        name = free_name(each, by_name)
        by_name[name] = vectors_for(types.removed(), None, each, options.seed, time_limit)
        sources.append(Source.of(graph, name, by_name[name]))
    if models:
        covered = common_entities(training, sources)
        plan = _plan(graph, named, covered, options)

    if not len(graph.types):
        log.warning(f"{graph.name} has no types, so no classes are audited. Give --types for that.")
    if named and plan[1]:
        reasons = (f"{graph.class_labels[each.code]} ({each.reason})" for each in plan[1])
        log.warning(f"Dropped: {', '.join(reasons)}.")
    return sources, covered, plan


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return list(dict.fromkeys(listed(names)))


def _plan(graph: Graph, named: list[Experiment], covered: Bools, settings: AuditSettings) -> Plan:
    if named:
        return usable(graph, named, covered, settings.min_size)
    if len(graph.types) and settings.max_experiments:
        return sibling_experiments(graph, covered, settings)
    return [], []
