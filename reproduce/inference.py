"""Which model infers facts best: `kappa_unseen` on the same axes and the same members."""

import numpy as np
import polars as pl

from aspecta.stats.agreement import kappa
from reproduce.steps import Rows

_DRAWS = 2000
_ENDS = (0.025, 0.975)


def common_cases(unseen: pl.DataFrame) -> pl.DataFrame:
    """The cases that every model answered, each axis from the experiment that has the most."""
    shared = unseen.filter(
        pl.len().over("experiment", "axis", "id") == pl.col("model").n_unique()
    ).filter(pl.col("has").n_unique().over("experiment", "axis") == 2)
    sizes = shared.group_by("experiment", "axis").len()
    largest = sizes.sort("len", "experiment").unique("axis", keep="last")
    return shared.join(largest, on=["experiment", "axis"], how="semi", maintain_order="left")


def compare(cases: pl.DataFrame) -> Rows:
    """Each model's mean κ over the axes, and how far it is behind the best, with 95% intervals.

    A Bayesian bootstrap gives a member one weight in all axes and models, so the differences are
    paired. The first draw, with equal weights, is the measured value.
    """
    members = cases["id"].n_unique()
    cases = cases.with_columns(member=pl.col("id").rank("dense") - 1)
    weights = np.random.default_rng(0).exponential(size=(members, 1 + _DRAWS))
    weights[:, 0] = 1
    draws = {}
    for (model,), answers in cases.group_by("model", maintain_order=True):
        kappas = []
        for axis in answers.partition_by("axis"):
            has, said, member = (axis[name].to_numpy() for name in ("has", "said", "member"))
            cells = np.array([has & said, ~has & said, has & ~said, ~has & ~said])
            kappas.append(kappa(cells @ weights[member]))
        draws[model] = np.mean(kappas, axis=0)

    rows = []
    ranked = sorted(draws, key=lambda model: -draws[model][0])
    for model in ranked:
        row = {"model": model, "axes": cases["axis"].n_unique(), "members": members}
        behind = draws[ranked[0]] - draws[model]
        for name, values in (("kappa_unseen", draws[model]), ("behind", behind)):
            low, high = np.quantile(values[1:], _ENDS).tolist()
            row |= {name: float(values[0]), f"{name}_low": low, f"{name}_high": high}
        rows.append(row)
    return rows
