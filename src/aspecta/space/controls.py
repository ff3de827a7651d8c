"""The columns that set an axis beside its controls, and the verdicts that follow from them."""

import polars as pl

from aspecta.stats.ranking import discoveries
from aspecta.stats.verdicts import GRADES

_INTERVAL = pl.List(pl.Float64)
NUMBER_FIGURES = pl.Schema(
    {
        "spearman": pl.Float64(),
        "spearman_interval": _INTERVAL,
        "error": pl.Float64(),
        "error_baseline": pl.Float64(),
    }
)
CONTROLS = pl.Schema(
    {
        "kappa_untrained": pl.Float64(),
        "auc_unseen": pl.Float64(),
        "auc_unseen_interval": _INTERVAL,
        "unseen_facts": pl.Int64(),
        "auc_graph": pl.Float64(),
        "auc_graph_interval": _INTERVAL,
        "auc_lead_interval": _INTERVAL,
        "auc_lead_p": pl.Float64(),
        "against_graph": pl.String(),
        "spearman_untrained": pl.Float64(),
        "spearman_graph": pl.Float64(),
        "spearman_graph_interval": _INTERVAL,
    }
)
BETTER, AS_WELL, WORSE, AT_CHANCE = "better", "as well", "worse", "at chance"
"""The values of `against_graph`. AT_CHANCE is a tie in which the vectors do not beat chance."""
NOT_INFERRED = "stored but not inferred"
QUALITY = pl.coalesce("kappa", "spearman")
"""The figure behind an axis's verdict."""
UNTRAINED = pl.coalesce("kappa_untrained", "spearman_untrained")
IS_GOOD = pl.col("verdict").is_in(["strong", "good"])
_USEFUL_AUC = 0.8


def _low(figure: str) -> pl.Expr:
    return pl.col(f"{figure}_interval").list.first()


def _high(figure: str) -> pl.Expr:
    return pl.col(f"{figure}_interval").list.last()


def against_graph(axes: pl.DataFrame, sampled: pl.Series) -> pl.Series:
    """Judge the vectors against the bare graph, with false discoveries controlled over all axes.

    Where the graph's model learnt from only a `sampled` part of its class, just its wins count.
    """
    differs = pl.Series(discoveries(axes["auc_lead_p"].to_numpy()))
    ahead = pl.col("auc_unseen") > pl.col("auc_graph")
    vectors_can, graph_can = _low("auc_unseen") > 0.5, _low("auc_graph") > 0.5
    verdict = (
        pl.when(differs & ~ahead & graph_can)
        .then(pl.lit(WORSE))
        .when(sampled | pl.col("auc_unseen").is_null())
        .then(None)
        .when(differs & ahead & vectors_can)
        .then(pl.lit(BETTER))
        .when(vectors_can)
        .then(pl.lit(AS_WELL))
        .otherwise(pl.lit(AT_CHANCE))
    )
    return axes.select(against_graph=verdict).to_series()


def with_readings(axes: pl.DataFrame, saw_graph: bool = True) -> pl.DataFrame:
    """Add any figures that are missing, as nulls, and say each axis's result in words.

    An aspect is inferred if every figure on unseen facts that it has beats chance. It is not if
    one of them fails to, and is too low to be of use even at the top of its interval.
    """
    axes = axes.with_columns(
        pl.lit(None, kind).alias(name)
        for name, kind in (NUMBER_FIGURES | CONTROLS).items()
        if name not in axes
    )
    of_number = pl.when(pl.col("tested_unseen") > 0).then("spearman_interval")
    agreement = pl.coalesce("kappa_unseen_interval", of_number).list
    beats = agreement.first() > 0, _low("auc_unseen") > 0.5
    fails = pl.any_horizontal(
        ~beats[0] & (agreement.last() < GRADES["good"]),
        ~beats[1] & (_high("auc_unseen") < _USEFUL_AUC),
    )
    stored = IS_GOOD & (pl.col("tested_unseen") < pl.col("tested")) & saw_graph
    inferred = pl.min_horizontal(beats)

    def either(if_stored: str, if_not: str) -> pl.Expr:
        return pl.when(stored).then(pl.lit(if_stored)).otherwise(pl.lit(if_not))

    reading = (
        pl.when(inferred)
        .then(either("stored and inferred", "inferred"))
        .when(fails)
        .then(either(NOT_INFERRED, "not inferred"))
        .otherwise(either("stored; cannot tell if inferred", "cannot tell if inferred"))
    )
    return axes.with_columns(reading=reading)
