"""Measuring a review: hide true facts, plant false ones, fit again, and see what it finds."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from aspecta import mapped
from aspecta.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.probes.fitting import fit_probes
from aspecta.space.uses.suspects import Judge, Suspects, suspects

if TYPE_CHECKING:
    from aspecta.space.space import Space

PLANTED = 0.02
"""False facts added, as a share of the true ones."""
MOST_MEMBERS = 50_000
"""A larger class is checked on a sample of this size."""
_SCHEMA = pl.Schema(
    {"test": pl.String, "flagged": pl.Int64, "precision": pl.Float64, "baseline": pl.Float64}
)


def check_review(
    space: "Space", relations: list[Ints], confidence: float, least_share: float, seed: int
) -> tuple[pl.DataFrame, int]:
    """The precision of each list, beside that of as many flags from value frequencies alone.

    Only facts that the vectors never saw are hidden: half of the unseen members of each relation.
    The vectors were not trained on the planted errors, so real ones are harder to find.
    Also returns the number of members that this was measured on.
    """
    rng = np.random.default_rng(seed)
    members = np.arange(min(space.members, MOST_MEMBERS))
    if space.members > MOST_MEMBERS:
        members = np.sort(rng.choice(space.members, MOST_MEMBERS, replace=False))
    truth, unseen = (mapped.gather(matrix, members) for matrix in (space.labels, space.unseen))
    hidden = np.zeros(truth.shape, dtype=bool)
    reviewed = np.zeros(truth.shape[1], dtype=bool)
    for columns in relations:
        reviewed[columns] = True
        hidden[:, columns] = unseen[:, columns] & (rng.random((len(truth), 1)) < 0.5)
    positives, negatives = (truth == 1).sum(axis=0), (truth == 0).sum(axis=0)
    chance = PLANTED * positives / np.maximum(negatives, 1) * reviewed
    planted = (truth == 0) & ~hidden & (rng.random(truth.shape, dtype=np.float32) < chance)
    labels = np.where(hidden, UNKNOWN, truth + planted)

    known = (labels != UNKNOWN) & reviewed
    points = space.original(members)
    probes, left_out = fit_probes(points, labels == 1, known, space.settings["probe"], seed)
    np.copyto(left_out, probes.decide(points), where=np.isnan(left_out))
    judge = Judge(probes, left_out, labels, unseen & ~hidden, confidence, labels.size)
    missing, wrong = map(_cells, suspects(judge, relations, least_share))
    missing = missing[:, hidden[*missing]]
    wrong = wrong[:, : planted.sum()]

    frequency = (labels == 1).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    usual = _first_by(hidden, -frequency, missing.shape[1], rng)
    unusual = _first_by((labels == 1) & reviewed, frequency, wrong.shape[1], rng)
    rows = [
        (test, flags.shape[1], _precision(right, flags), _precision(right, baseline))
        for test, right, flags, baseline in (
            ("withheld facts", truth == 1, missing, usual),
            ("planted errors", planted, wrong, unusual),
        )
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row"), len(members)


def _cells(found: Suspects) -> Ints:
    return found.strongest["row", "column"].to_numpy().T


def _first_by(cells: Bools, keys: Floats, count: int, rng: np.random.Generator) -> Ints:
    """`count` of the cells, by their columns' keys, and at random within a column."""
    shuffled = rng.permutation(np.argwhere(cells)).T
    return shuffled[:, np.argsort(keys[shuffled[1]], kind="stable")[:count]]


def _precision(right: Bools, cells: Ints) -> float | None:
    return float(right[*cells].mean()) if cells.size else None
