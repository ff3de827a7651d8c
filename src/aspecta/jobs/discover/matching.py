"""Naming features: the aspect and the cut that agree best on some members, scored on others."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse

from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.jobs.discover.checking import beyond_chance
from aspecta.stats.agreement import confusion, kappa

_CUT_RATIO = 2**0.25  # between the numbers of members that neighbouring cuts let through
_SCHEMA = pl.Schema(
    {"column": pl.Int64, "kappa_choosing": pl.Float64, "kappa": pl.Float64, "named": pl.Boolean}
)


def best_matches(
    features: Iterable[Floats], labels: Ints, test: Bools, min_match: float
) -> pl.DataFrame:
    """A row a feature: the `column` of `labels` that it matches best, and how well.

    Each feature is a strength for every member, and fires above a cut that is at least 0.
    """
    positive, known = labels == 1, labels != UNKNOWN
    sides = np.hstack([positive[~test], known[~test] & ~positive[~test]]).astype(np.float32)
    yes, no = np.split(sides.sum(axis=0), 2)
    steps = np.arange(np.ceil(np.log(len(sides)) / np.log(_CUT_RATIO)) + 1)
    counts = np.unique(np.round(_CUT_RATIO**steps).astype(int))
    rows: list[tuple[int | None, float | None, float | None, bool]] = []
    tables = []
    for strengths in features:
        own = strengths[~test]
        firing = np.flatnonzero(own > 0)
        if not len(firing) or not labels.shape[1]:
            rows.append((None, None, None, False))
            tables.append(np.zeros(4))
            continue
        firing = firing[np.argsort(-own[firing], kind="stable")]
        ends = np.append(counts[counts < len(firing)], len(firing))
        bands = sparse.csr_array(
            (np.ones(len(firing), np.float32), firing, np.append(0, ends)), (len(ends), len(own))
        )
        tp, fp = np.split((bands @ sides).cumsum(axis=0), 2, axis=1)
        table = np.stack([tp, fp, yes - tp, no - fp])
        agreement = np.nan_to_num(kappa(table))
        band, column = np.unravel_index(agreement.argmax(), agreement.shape)
        cut = np.append(own[firing], 0)[ends[band] - 1 :][:2].mean() * (band < len(ends) - 1)
        scored = confusion(positive[test, column], strengths[test] > cut, known[test, column])
        best = float(agreement[band, column])
        rows.append((int(column), best, float(kappa(scored)), best >= min_match))
        tables.append(table[:, band, column])
    real = beyond_chance(np.array(tables, dtype=np.int64).T, len(rows) * len(counts) * len(yes))
    matches = pl.DataFrame(rows, schema=_SCHEMA, orient="row").fill_nan(None)
    return matches.with_columns(named=pl.col("named") & pl.Series(real))
