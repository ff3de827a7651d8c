"""The numerical work of each class: a task if it is small, and tasks of its own if it is large."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from aspecta.aspects.labelling import Labelling
from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats
from aspecta.compute.bits import PackedLabels
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpointable, task_results
from aspecta.data.alignment import Alignment
from aspecta.jobs.fit.settings import FitSettings
from aspecta.jobs.fit.simtop import measure_simtop
from aspecta.probes.evaluation import Trial
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import fit_each
from aspecta.stats.sampling import held_out


@checkpointable
@dataclass(frozen=True, eq=False)
class Fitted:
    test: Bools
    figures: pl.DataFrame
    simtop: pl.DataFrame
    probes: Probes
    scores: Floats
    left_out: Floats


def fit_classes(
    labellings: Sequence[Labelling], aligned: Alignment, settings: FitSettings
) -> list[Fitted]:
    """Fit and measure the axes of each class."""
    small = [each for each in labellings if len(each.members) <= sizes().class_members]

    def items() -> Iterator[tuple[Rows, PackedLabels]]:
        for each in small:
            yield Rows.of(aligned.points(each.members).read()), each.packed

    work, costs = partial(_fitted, settings), [each.labels.size for each in small]
    done = dict(zip(small, task_results("Fitting classes", work, items(), costs), strict=True))
    return [
        done.get(each) or work((aligned.points(each.members), each.packed)) for each in labellings
    ]


def _fitted(settings: FitSettings, item: tuple[Rows, PackedLabels]) -> Fitted:
    points, packed = item
    trial = Trial(packed, held_out(packed, settings.seed))
    *tried, final = fit_each(
        points, packed.positive, [*trial.trainings, packed.known], settings.probe, settings.seed
    )
    figures = trial.figures(points, tried, settings.seed)
    simtop = measure_simtop(points, tried[0].probes, packed, trial.test, settings)
    scores = final.probes.decide(points)
    left_out = matrices.copied(scores, "F")  # it is read by axis
    return Fitted(trial.test, figures, simtop, final.probes, scores, final.leave_out(left_out))
