"""Which classes a fit takes, and their labels."""

from collections.abc import Sequence

import numpy as np

from aspecta.aspects.files import label_from_file, refuse_unused_thresholds
from aspecta.aspects.labelling import EVERYONE, EntityClass, Labelling, require_types
from aspecta.aspects.mining import Miner
from aspecta.base.errors import InputError, examples
from aspecta.base.folders import StrPath
from aspecta.base.notes import log
from aspecta.compute.threads import parallel_map
from aspecta.data.graph import Graph
from aspecta.jobs.fit.settings import FitSettings


def named_classes(
    graph: Graph, names: Sequence[str], aspects: StrPath | None, settings: FitSettings, early: bool
) -> list[EntityClass]:
    """Find the named classes. If `early`, check the aspect file too, ahead of a long training."""
    named = list({g.id: g for g in (EntityClass.named(graph, name) for name in names)}.values())
    if aspects is None and not named:
        require_types(graph)
    if aspects is not None:
        refuse_unused_thresholds(aspects, settings)
    if aspects is not None and early:
        label_from_file(Miner(graph, settings), aspects, named[0].id if named else None)
    return named


def label_classes(
    miner: Miner, named: list[EntityClass], aspects: StrPath | None, settings: FitSettings
) -> list[Labelling]:
    """Label the named classes, or the aspect file's class, or else every large one."""
    if aspects is not None:
        wanted: list[str | None] = [group.id for group in named] or [None]
        labellings = [label_from_file(miner, aspects, name) for name in wanted]
    elif named:
        labellings = parallel_map(miner.mine, named)
    else:
        return _with_aspects(parallel_map(miner.mine, miner.large_classes()), miner.graph, settings)
    for labelling in labellings:
        _require_usable(labelling, settings, mined=aspects is None)
    return labellings


def _require_usable(labelling: Labelling, settings: FitSettings, mined: bool) -> None:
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
