"""The entry point of the audit."""

from collections.abc import Sequence
from typing import Any

from aspecta.aspects.labelling import EntityClass
from aspecta.base.folders import StrPath
from aspecta.base.names import listed
from aspecta.compute.tasks import job
from aspecta.data.graph import Graph
from aspecta.formats import read_graph
from aspecta.jobs.audit.experiments import named_experiments
from aspecta.jobs.audit.inputs import Inputs, VectorsArgument, check_models, read_named
from aspecta.jobs.audit.measuring import measure
from aspecta.jobs.audit.result import Audit
from aspecta.jobs.audit.settings import AuditSettings


def audit(
    graph: Graph | Any,
    vectors: VectorsArgument = None,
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
    """Compare sets of vectors with each other and with the bare graph.

    Args:
        graph: A Graph, or anything that `read_graph` takes.
        vectors: Vectors or paths to them: one, a list, or a dictionary by name.
        classes: The classes to tell apart, by id or label. A single class gets its aspects audited.
        experiments: An experiments file. With neither, experiments come from the hierarchy.
        model: Models to train, without type triples, and audit beside `vectors`.
        time_limit: Seconds for training each of those.
        aspect_classes: Whose aspects to audit; by default up to three large classes.
        scheduler: A Dask client, or a scheduler's address, to run on.
        checkpoints: A folder for finished work, from which the same call resumes if it is stopped.
        settings: The fields of `AuditSettings`, such as `seed`, `series` and `methods`.
    """
    options = AuditSettings.checked(settings)
    options.refuse_unused(bool(classes) or experiments is not None, aspect_classes)
    models = check_models(listed(model), time_limit)
    with job(scheduler, checkpoints):
        graph = read_graph(graph)
        named = named_experiments(graph, listed(classes), experiments)
        groups = [EntityClass.named(graph, name) for name in dict.fromkeys(listed(aspect_classes))]
        inputs = Inputs.of(graph, read_named(vectors), models, time_limit, named, options)
        return measure(inputs, None if aspect_classes is None else groups)
