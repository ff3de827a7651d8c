"""The `erase` job: remove aspects from vectors, then measure what went and what else was lost."""

from typing import Any

import numpy as np

from aspecta.aspects.labelling import EVERYONE, EntityClass
from aspecta.aspects.mining import Miner
from aspecta.aspects.selection import AxisNames
from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath
from aspecta.base.names import listed
from aspecta.base.notes import log
from aspecta.compute.tasks import job
from aspecta.data.alignment import Alignment
from aspecta.data.graph import Graph
from aspecta.data.training_record import cut_record
from aspecta.data.vectors import Vectors
from aspecta.formats import read_graph
from aspecta.jobs.erase import findings
from aspecta.jobs.erase.costs import link_costs, other_aspects
from aspecta.jobs.erase.measuring import what_is_left
from aspecta.jobs.erase.members import Members, Method
from aspecta.jobs.erase.result import Erased
from aspecta.jobs.erase.saved import SavedEraser
from aspecta.jobs.erase.target import ErasureTarget
from aspecta.jobs.settings import ProbeSettings
from aspecta.models.model import Model
from aspecta.models.reading import read_model
from aspecta.probes.fitting import check_dimensions
from aspecta.probes.flow import FlowEraser
from aspecta.results.result import Answer

_SETTINGS = ("seed", "min_share", "min_count")
_LITTLE_KEPT = 0.5  # of the variance


def erase(
    graph: Graph | Any,
    vectors: Vectors | StrPath,
    aspects: StrPath | None = None,
    *,
    remove: AxisNames = (),
    class_: str | None = None,
    method: Method = "nonlinear",
    scheduler: Any = None,
    checkpoints: StrPath | None = None,
    **settings: Any,
) -> Erased:
    """Remove some aspects from the vectors of a class's members, and attack the result.

    Args:
        aspects: An aspect file that describes what to erase.
        remove: In place of a file, relations or single values. A relation means all its values,
            or its number.
        class_: Whose vectors to change. By default the file's `class`, or with `remove` all.
        method: "linear" is LEACE alone, which stops only linear classifiers.
        scheduler: As in `fit`.
        checkpoints: As in `fit`.
        settings: `seed`, and `min_share` and `min_count` for mining the other aspects.
    """
    options = _checked(aspects, remove, method, settings)
    graph, vectors = read_graph(graph), read_model(vectors)
    check_dimensions(vectors.dim)
    aligned = Alignment(graph, vectors)
    miner = Miner.of(aligned, options)
    if aspects is None:
        group = EntityClass.named(graph, class_ or EVERYONE)
        mined = miner.mine(group)
        target = ErasureTarget.named(miner, group, mined.aspects, remove)
    else:
        target = ErasureTarget.from_file(miner, aspects, class_)
        mined = miner.mine(target.group)
    mined = mined.in_file_order(aligned.rows)
    members, rows = Members.of(aligned, target, mined, options.seed), aligned.rows[mined.members]
    inside = np.full(len(vectors), not members.one_class)
    inside[rows] = True

    with job(scheduler, checkpoints):
        trial, final = members.erasers(method)
        eraser = SavedEraser.of(final, vectors, rows)
        erased = eraser.transform(vectors, inside)
        left = what_is_left(members, target, trial, erased.select(rows))
        others = other_aspects(members, erased.select(rows), mined, target)
    record = cut_record(vectors, vectors.ids, target.revealing_relations(miner))
    shared = Vectors(
        erased.ids, erased.matrix, name=erased.name, labels=erased.labels, trained_on=record
    )
    model = Model(shared, vectors._weights, vectors.layout)
    linear = final.linear if isinstance(final, FlowEraser) else final
    figures = {
        "name": target.name,
        "class": target.group.id,
        "method": method,
        "seed": options.seed,
        "values": len(target.aspects),
        "rank": linear.rank,
        "variance_kept": linear.variance_kept,
        **left,
        "others": others,
        "mean_auc_lost": others["lost"].mean(),
        "median_auc_lost": others["lost"].median(),
        **link_costs(vectors, erased.matrix, graph, options.seed),
    }
    if linear.variance_kept < _LITTLE_KEPT:
        remedy = "To keep more, erase only some values, or coarser ones."
        log.warning(f"{findings.change(figures).note} {remedy}")
    sections = [*findings.findings(figures), *findings.tables(figures)]
    return Erased(model, eraser, Answer(figures, sections))


def _checked(
    aspects: StrPath | None, remove: AxisNames, method: str, settings: dict[str, Any]
) -> ProbeSettings:
    if unused := sorted(settings.keys() - _SETTINGS):
        raise InputError(f"erase has no setting {unused[0]!r}. It takes {', '.join(_SETTINGS)}.")
    if method not in ("nonlinear", "linear"):
        raise InputError(f"Unknown method {method!r}. Choose nonlinear or linear.")
    if bool(listed(remove)) == (aspects is not None):
        raise InputError(
            "Say what to erase, either by name, as in --remove gender, or with --aspects FILE."
        )
    return ProbeSettings.checked(settings)
