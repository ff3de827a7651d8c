"""The numerical work of each class: a task if it is small, and tasks of its own if it is large."""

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
from aspecta.probes.evaluation import Trial
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import fit_each
from aspecta.stats import sampling


@checkpointable
@dataclass(frozen=True, eq=False)
class Fitted:
    test: Bools
    figures: pl.DataFrame
    simtop: pl.DataFrame
    probes: Probes
    scores: Floats
    left_out: Floats


class _Class(NamedTuple):
    points: Rows
    packed: PackedLabels
    numbers: Numbers
    controls: Controls | None


def fit_classes(
    labellings: list[Labelling], aligned: Alignment, settings: FitSettings
) -> list[Fitted]:
    """Fit and measure the axes of each class."""
    most = sizes().class_members
    controls_of = _controls(labellings, aligned, settings) if settings.controls else lambda _: None

    def item(each: Labelling, points: Rows) -> _Class:
        return _Class(points, each.packed, each.numbers, controls_of(each))

    small = [each for each in labellings if len(each.members) <= most]
    items = (item(each, Rows.of(aligned.points(each.members).read())) for each in small)
    work, costs = partial(_fitted, settings), [each.labels.size for each in small]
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


def _fitted(settings: FitSettings, item: _Class) -> Fitted:
    points, packed, numbers, controls = item
    trial, test = Trial(packed), sampling.held_out(packed, settings.seed)
    told = [packed.positive] * 3
    trainings = [packed.known, packed.known & ~np.packbits(test), trial.seen]
    if controls:
        told.append(packed.positive & ~controls.hidden)
        trainings.append(controls.seen)
    final, tried, on_seen, *blind = fit_each(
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
    figures = trial.figures(points, final, left_out, on_seen, settings.seed)
    figures = with_numbers(figures, final, numbers)
    if controls:
        figures = figures.hstack(controls.figures(points, blind[0], tried, test, settings))
    simtop = measure_simtop(points, tried.probes, packed, test, settings)
    return Fitted(test, figures, simtop, final.probes, scores, left_out)
