"""Measuring a review: hide true facts, plant false ones, infer again, and see what it finds."""

from dataclasses import replace

import numpy as np
import polars as pl

from aspecta.aspects.facts import TYPE
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.inference import suspects
from aspecta.inference.infer import ClassKnowledge, infer
from aspecta.inference.links import MemberLinks
from aspecta.space.data import SpaceData
from aspecta.stats import sampling

MOST_MEMBERS = 50_000
"""A larger class is checked on a sample of this size."""
_HIDDEN = 0.1
_SCHEMA = pl.Schema(
    {
        "test": pl.String,
        "flagged": pl.Int64,
        **dict.fromkeys(["stated", "precision", "baseline"], pl.Float64),
    }
)


def check_review(
    space: SpaceData, axes: pl.DataFrame, searched: pl.DataFrame, confidence: float, seed: int
) -> tuple[pl.DataFrame, int]:
    """Each list's stated and real precision, beside that of flags from value frequencies alone.

    `searched` are those of the `axes` that are searched for missing facts. Also returns the number
    of members that this was measured on.
    """
    rng = np.random.default_rng(seed)
    members = sampling.sample(space.members, MOST_MEMBERS, rng)
    truth, unseen, left_out = (
        matrices.gather(matrix, members) for matrix in (space.labels, space.unseen, space.left_out)
    )
    links = MemberLinks.of(space.triples, space.coordinates.ids.take(members).series)
    known = ClassKnowledge(
        links, space.axes["relation"], truth, unseen, left_out, space.probes.slope
    )
    frequency = suspects.with_rates(space.axes)["frequency"].to_numpy()

    hidden, faulty = np.zeros(truth.shape, dtype=bool), truth.copy()
    for (relation,), own in axes.group_by("relation", maintain_order=True):
        columns = np.flatnonzero(space.axes["relation"] == relation)
        drawn = rng.random((len(truth), 1))
        if own["source"].str.contains("vectors").any():
            # Hiding a fact that the vectors have stored would hide nothing.
            hidden[:, columns] = unseen[:, columns] & (drawn < 0.5)
        elif relation != TYPE:
            hidden[:, columns] = (truth[:, columns] != UNKNOWN) & (drawn < _HIDDEN)
        faulty[:, columns] = _with_errors(truth[:, columns], rng)

    labels = np.where(hidden, UNKNOWN, truth)
    inference = infer(replace(known, labels=labels, unseen=unseen & ~hidden), seed)
    found = suspects.missing(inference, labels, searched, confidence, truth.size).strongest
    found = found.filter(hidden[*_cells(found)])
    usual = _first_by(hidden & _among(searched, truth), -frequency, len(found), rng)
    rows = [_row("withheld facts", truth == 1, found, usual)]

    # The vectors judge only facts that they never saw, so an error that they were trained on is
    # found exactly as often as one that is planted here.
    planted = (faulty == 1) & (truth != 1) & _among(axes, truth)
    inference = infer(replace(known, labels=faulty), seed)
    found = suspects.wrong(inference, faulty, axes, confidence, int(planted.sum())).strongest
    unusual = _first_by((faulty == 1) & _among(axes, truth), frequency, len(found), rng)
    found = found.with_columns(probability=1 - pl.col("probability"))
    rows.append(_row("planted errors", planted, found, unusual))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row"), len(members)


def _with_errors(labels: Ints, rng: np.random.Generator) -> Ints:
    """Move some of one relation's facts to another value, drawn by the values' frequencies."""
    faulty, stated = labels.copy(), np.argwhere(labels == 1)
    counts = np.bincount(stated[:, 1], minlength=labels.shape[1])
    for row, column in rng.permutation(stated)[: round(suspects.ERROR_RATE * len(stated))]:
        weights = counts * (labels[row] == 0)
        if weights.any():
            faulty[row, column] = 0
            faulty[row, rng.choice(len(counts), p=weights / weights.sum())] = 1
    return faulty


def _among(axes: pl.DataFrame, labels: Ints) -> Bools:
    return np.isin(np.arange(labels.shape[1]), axes["column"])


def _cells(found: pl.DataFrame) -> Ints:
    return found["row", "column"].to_numpy().T


def _first_by(cells: Bools, keys: Floats, count: int, rng: np.random.Generator) -> Ints:
    """`count` of the cells, by their columns' keys, and at random within a column."""
    shuffled = rng.permutation(np.argwhere(cells)).T
    return shuffled[:, np.argsort(keys[shuffled[1]], kind="stable")[:count]]


def _row(test: str, right: Bools, found: pl.DataFrame, baseline: Ints) -> tuple[object, ...]:
    shares = (float(right[*c].mean()) if c.size else None for c in (_cells(found), baseline))
    return test, len(found), found["probability"].mean(), *shares
