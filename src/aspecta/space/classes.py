"""The numerical work of each class: a task if it is small, and tasks of its own if it is large."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from aspecta import mapped
from aspecta.arrays import Bools, Floats, Ints
from aspecta.aspects.labelling import Labelling, Sides
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import fit_each
from aspecta.rows import Rows
from aspecta.space.evaluation import Trial, held_out
from aspecta.space.likeness import measure_simtop
from aspecta.space.settings import FitSettings
from aspecta.tasks import keepable, task_results
from aspecta.vectors import Vectors

MOST_MEMBERS = 50_000
"""A larger class is never in memory as a whole."""


@keepable
@dataclass(frozen=True, eq=False)
class Fitted:
    test: Bools
    figures: pl.DataFrame
    simtop: pl.DataFrame
    probes: Probes
    scores: Floats
    left_out: Floats


def in_file_order(labelling: Labelling, rows: Ints) -> Labelling:
    """A large class in the order of its vectors, so that each pass reads them front to back."""
    own = rows[labelling.members]
    if len(own) <= MOST_MEMBERS or (np.diff(own) > 0).all():
        return labelling
    return labelling.take(np.argsort(own))


def fit_classes(
    labellings: Sequence[Labelling], vectors: Vectors, rows: Ints, settings: FitSettings
) -> list[Fitted]:
    """`rows` gives each entity code's row in `vectors`."""
    small = [each for each in labellings if len(each.members) <= MOST_MEMBERS]

    def items() -> Iterator[tuple[Rows, Sides]]:
        for each in small:
            yield Rows.of(vectors.rows(rows[each.members])), each.sides

    work, costs = partial(_fitted, settings), [each.labels.size for each in small]
    done = dict(zip(small, task_results("Fitting classes", work, items(), costs), strict=True))
    return [
        done.get(each) or work((vectors.select(rows[each.members]), each.sides))
        for each in labellings
    ]


def _fitted(settings: FitSettings, item: tuple[Rows, Sides]) -> Fitted:
    points, sides = item
    trial = Trial(sides, held_out(sides, settings.seed))
    *tried, final = fit_each(
        points, sides.positive, [*trial.trainings, sides.known], settings.probe, settings.seed
    )
    figures = trial.figures(points, tried, settings.seed)
    simtop = measure_simtop(points, tried[0].probes, sides, trial.test, settings)
    scores = final.probes.decide(points)
    left_out = mapped.new_matrix(scores.shape, np.float32, "F")  # it is read by axis
    for part in mapped.blocks(scores, left_out):
        left_out[part] = scores[part]
    return Fitted(trial.test, figures, simtop, final.probes, scores, final.leave_out(left_out))
