"""Fitting and measuring each class. A small class is one task, and a large one is many."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from aspecta.aspects.facts import entity_mask
from aspecta.aspects.labelling import Labelling
from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats
from aspecta.compute.bits import PackedLabels
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpointable, task_results
from aspecta.data.alignment import Alignment
from aspecta.jobs.fit.controls import Controls
from aspecta.jobs.fit.hidden import HiddenFacts, aspect_links
from aspecta.jobs.fit.links import LinkFeatures
from aspecta.jobs.fit.numbers import Numbers, ranks_of, with_numbers
from aspecta.jobs.fit.settings import FitSettings
from aspecta.jobs.fit.simtop import measure_simtop
from aspecta.probes.evaluation import Evaluation
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import fit_each
from aspecta.stats import sampling


@checkpointable
@dataclass(frozen=True, eq=False)
class FittedClass:
    """One class's probes, its members' scores on them, and the figures that measure them."""

    test: Bools
    figures: pl.DataFrame
    simtop: pl.DataFrame
    probes: Probes
    scores: Floats
    left_out: Floats


class _ClassInput(NamedTuple):
    points: Rows
    packed: PackedLabels
    numbers: Numbers
    controls: Controls | None


def fit_classes(
    labellings: list[Labelling], aligned: Alignment, settings: FitSettings
) -> list[FittedClass]:
    """Fit and measure the axes of each class."""
    most = sizes().class_members
    controls_of = _controls(labellings, aligned, settings) if settings.controls else lambda _: None

    def item(each: Labelling, points: Rows) -> _ClassInput:
        return _ClassInput(points, each.packed, each.numbers, controls_of(each))

    small = [each for each in labellings if len(each.members) <= most]
    items = (item(each, Rows.of(aligned.points(each.members).read())) for each in small)
    work, costs = partial(_fit_class, settings), [each.labels.size for each in small]
    done = dict(zip(small, task_results("Fitting classes", work, items, costs), strict=True))
    return [done.get(each) or work(item(each, aligned.points(each.members))) for each in labellings]


def _controls(
    labellings: list[Labelling], aligned: Alignment, settings: FitSettings
) -> Callable[[Labelling], Controls | None]:
    """Do the work that all classes' controls share, and return what cuts out one class's part."""
    graph, most = aligned.graph, sizes().class_members
    samples = {each: sampling.sample(len(each.members), most, settings.seed) for each in labellings}
    wanted = entity_mask(graph, np.concatenate([e.members[at] for e, at in samples.items()]))
    links = dict(zip(labellings, aspect_links(graph, labellings), strict=True))
    hidden = HiddenFacts(aligned, wanted)
    features = LinkFeatures.of(graph, aligned.trained | settings.never_saw_graph, wanted)
    return lambda each: Controls(
        each.packed,
        hidden.of(each, links[each]),
        samples[each],
        features.only(each.members[samples[each]]),
        links[each],
        ranks_of(each.numbers, samples[each]),
    )


def _fit_class(settings: FitSettings, item: _ClassInput) -> FittedClass:
    """Fit the final probes, and beside them those that exist only to be measured.

    These leave out the test members, the members whose facts the vectors never saw, and, for the
    controls, the hidden facts.
    """
    points, packed, numbers, controls = item
    evaluation, test = Evaluation(packed), sampling.held_out(packed, settings.seed)
    told = [packed.positive] * 3
    trainings = [packed.known, packed.known & ~np.packbits(test), evaluation.seen]
    if controls:
        told.append(packed.positive & ~controls.hidden)
        trainings.append(controls.seen)
    final, without_test, on_seen, *without_hidden = fit_each(
        points,
        told,
        trainings,
        settings.probe,
        settings.seed,
        cross_fit=True,
        ranks=ranks_of(numbers),
    )
    scores = final.probes.decide(points)
    left_out = final.leave_out(matrices.copied(scores, "F"))  # it is read by axis
    figures = evaluation.figures(points, final, left_out, on_seen, settings.seed)
    figures = with_numbers(figures, final, numbers)
    if controls:
        figures = figures.hstack(
            controls.figures(points, without_hidden[0], without_test, test, settings)
        )
    simtop = measure_simtop(points, without_test.probes, packed, test, settings)
    return FittedClass(test, figures, simtop, final.probes, scores, left_out)
