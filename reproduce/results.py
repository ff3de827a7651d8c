"""From the steps' rows to tables with the published values beside ours."""

from pathlib import Path

import polars as pl

from aspecta.stats.ranking import discoveries
from reproduce import inference
from reproduce.interprete import CONTROLLED, DEFAULT
from reproduce.steps import Rows, Tables

Results = dict[str, pl.DataFrame]
PUBLISHED = Path(__file__).with_name("published")
AIMED_AT = "fb"
"""The data set whose graph is the papers' own in every data folder."""
AIMS = {"kappa": 0.05, "f1": 0.03}
GRAPH = "graph"
"""In place of a model, for the baselines that see no vectors."""
_SIMTOP = ("before", "after", "held_out_before", "held_out_after")
_CELL = ["dataset", "experiment", "model"]


def results(tables: Tables) -> Results:
    axes = _frame(tables["axes"], "experiment model probe axis", "split positives", "kappa")
    audits = _frame(tables["audits"], "experiment", "level classes members classified clustered")
    relations = _frame(
        tables["relations"], "experiment model label relation_label direction", "", "share"
    )
    training = _frame(tables["training"], "model", "dim", "mrr", finished=pl.Boolean)
    return {
        "graphs": _frame(tables["graphs"], "graph", "triples entities"),
        "training": _beside(training, _published("training").rename({"mrr": "published"})),
        "interprete": _interprete(axes, tables["simtop"]),
        "axes": axes,
        "inference": _inference(axes, tables["unseen"]),
        "controls": _controls(tables["controls"]),
        "audits": audits.unique(["dataset", "experiment"], keep="first", maintain_order=True),
        "classification": _judged(_scores(tables, "classification", "f1 f1_low f1_high"), "f1"),
        "clustering": _scores(tables, "clustering", "v_measure ari ami"),
        "relations": relations.filter(
            pl.col("model") == pl.col("model").first().over("dataset")
        ).drop("model"),
        "class_sizes": _frame(tables["class_sizes"], "class", "members"),
        "not_run": _frame(tables["not_run"], "experiment model reason"),
    }


def _frame(
    rows: Rows, texts: str, counts: str = "", figures: str = "", **others: type[pl.DataType]
) -> pl.DataFrame:
    """These columns, which are there even if no step gave a row."""
    kinds = {f"dataset {texts}": pl.String, counts: pl.Int64, figures: pl.Float64}
    schema = {name: kind for names, kind in kinds.items() for name in names.split()}
    return pl.DataFrame(rows, schema=schema | others)


def _published(name: str) -> pl.DataFrame:
    return pl.read_csv(PUBLISHED / f"{name}.csv")


def _beside(ours: pl.DataFrame, published: pl.DataFrame) -> pl.DataFrame:
    keys = [name for name in published.columns if name in ours.columns]
    return ours.join(published, on=keys, how="left", maintain_order="left")


def _judged(table: pl.DataFrame, figure: str) -> pl.DataFrame:
    gap = pl.col(figure) - pl.col("published")
    verdict = (
        pl.when(gap.abs() <= AIMS[figure])
        .then(pl.lit("within"))
        .when(gap > 0)
        .then(pl.lit("above"))
        .when(gap < 0)
        .then(pl.lit("below"))
    )
    return table.with_columns(verdict=pl.when(pl.col("dataset") == AIMED_AT).then(verdict))


def _interprete(axes: pl.DataFrame, simtop: Rows) -> pl.DataFrame:
    """κ is the mean over axes. Every figure is then the mean over splits."""
    keys = [*_CELL, "probe"]
    splits = _beside(
        _frame(simtop, "experiment model probe", "split members", " ".join(_SIMTOP)),
        axes.group_by(*keys, "split").agg(pl.mean("kappa")),
    )
    means = splits.group_by(keys, maintain_order=True).agg(
        pl.first("members"),
        pl.len().alias("splits"),
        pl.mean("kappa"),
        pl.std("kappa").alias("kappa_sd"),
        pl.mean(*_SIMTOP),
    )
    names = {"kappa": "published", "before": "published_before", "after": "published_after"}
    return _judged(_beside(means, _published("interprete").rename(names)), "kappa")


def _scores(tables: Tables, name: str, figures: str) -> pl.DataFrame:
    """One of the audit's tables. Each model's audit repeats the baselines; the first counts."""
    ours = (
        _frame(tables[name], "experiment model source method", "", figures)
        .with_columns(model=pl.when(source=GRAPH).then("source").otherwise("model"))
        .drop("source")
        .unique([*_CELL, "method"], keep="first", maintain_order=True)
    )
    published = _published(name).unpivot(
        index=[*_CELL, "table"], variable_name="method", value_name="published"
    )
    return _beside(ours, published.drop_nulls().rename({"table": "supplement_table"}))


def _inference(axes: pl.DataFrame, unseen: Rows) -> pl.DataFrame:
    answers = _frame(unseen, "experiment model axis id", has=pl.Boolean, said=pl.Boolean)
    rows = []
    for (dataset,), part in answers.group_by("dataset", maintain_order=True):
        cases = inference.common_cases(part)
        same_axes = axes.filter(probe=DEFAULT).join(cases, on=[*_CELL, "axis"], how="semi")
        for row in inference.compare(cases):
            stored = same_axes.filter(model=row["model"])["kappa"].mean()
            rows.append(row | {"dataset": dataset, "kappa": stored})
    figures = (
        f"{name}{end}" for name in ("kappa_unseen", "behind") for end in ("", "_low", "_high")
    )
    return _frame(rows, "model", "axes members", " ".join(["kappa", *figures]))


def _controls(rows: Rows) -> pl.DataFrame:
    """Each model's mean figures, and on how many axes it surely beats or trails the bare graph."""
    axes = _frame(rows, "model", "", " ".join([*CONTROLLED, "auc_lead_p"]))
    lead = (pl.col("auc_unseen") - pl.col("auc_graph")).filter("differs")
    return (
        axes.with_columns(differs=discoveries(axes["auc_lead_p"].to_numpy()))
        .group_by("dataset", "model", maintain_order=True)
        .agg(
            pl.mean(*CONTROLLED),
            axes=pl.len(),
            hidden_axes=pl.count("auc_unseen"),
            better=(lead > 0).sum(),
            worse=(lead < 0).sum(),
        )
    )


def surviving_share() -> pl.Expr:
    """The gain in simtop10 among held-out members, as a share of the gain among all."""
    gain = (pl.col("after") - pl.col("before")).sum()
    held_out = (pl.col("held_out_after") - pl.col("held_out_before")).sum()
    return pl.when(gain > 0).then(held_out / gain).alias("survives")
