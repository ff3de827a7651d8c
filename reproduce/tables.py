"""The papers' tables as text, for the report and the docs alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from reproduce.catalogue import MODELS, audit_experiments
from reproduce.interprete import CONTROLLED, REFERENCE
from reproduce.results import GRAPH, Results, surviving_share

Row = dict[str, Any]
_MARKS = {"above": " ▲", "below": " ▼"}
_TITLES = MODELS | {"sdtype": "SDType", "chance": "chance", "linear": "linear, on links"}


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    texts: int = 1
    """How many of the first columns hold words."""

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fraction(value: float | None, places: int = 3) -> str:
    return "–" if value is None else f"{value:z.{places}f}".replace("0.", ".", 1)


def points(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:.1f}"


def share(value: float | None) -> str:
    return "–" if value is None else f"{value:.0%}"


def interval(row: Row, name: str) -> str:
    value, low, high = (fraction(row[name + end]) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"


def tables(results: Results) -> dict[str, Table]:
    """By name; those of one data set end in its key. A table with no rows is left out."""
    graphs = results["graphs"].select("dataset", "graph")

    def named(table: pl.DataFrame) -> pl.DataFrame:
        return table.join(graphs, on="dataset", maintain_order="left")

    survival = named(results["interprete"]).group_by("graph", "probe", "model", maintain_order=True)
    found = {
        "training": _grid(named(results["training"]), ["graph"], _training_cell),
        "survival": _grid(
            survival.agg(surviving_share()), ["graph", "probe"], lambda row: share(row["survives"])
        ),
        "not-run": _not_run(results["not_run"]),
    }
    for dataset in graphs["dataset"]:
        part = {name: table.filter(dataset=dataset) for name, table in results.items()}
        found |= {f"{name}-{dataset}": table for name, table in _of_dataset(part).items()}
    return {name: table for name, table in found.items() if table.rows}


def _of_dataset(results: Results) -> dict[str, Table]:
    scores, clusters = results["classification"], results["clustering"]
    sizes = {each["name"]: len(each["classes"]) for each in audit_experiments()}
    baselines = (
        scores.filter(model=GRAPH)
        .join(results["audits"], on="experiment", maintain_order="left")
        .with_columns(
            model="method",
            members=pl.col("members").map_elements("{:,}".format, pl.String),
            classes=pl.format("{} of {}", "classes", pl.col("experiment").replace_strict(sizes)),
        )
    )
    by_method = ["experiment", "method"]
    return {
        "kappa": _grid(results["interprete"], ["experiment", "probe"], _kappa_cell),
        "simtop": _simtop(results["interprete"]),
        "inference": _inference(results["inference"]),
        "controls": _controls(results["controls"]),
        "f1": _grid(scores.filter(pl.col("model") != GRAPH), by_method, _cell("f1", points)),
        "baselines": _grid(baselines, ["experiment", "classes", "members"], _cell("f1", points)),
        "clustering": _grid(clusters, by_method, _cell("v_measure", lambda v: fraction(v, 2))),
    }


def _grid(table: pl.DataFrame, index: list[str], cell: Callable[[Row], str]) -> Table:
    """A row for each value of `index`, and a column for each model."""
    models = table["model"].unique(maintain_order=True).to_list()
    rows = []
    for key, group in table.group_by(index, maintain_order=True):
        cells = {row["model"]: cell(row) for row in group.to_dicts()}
        rows.append([*key, *(cells.get(model, "–") for model in models)])
    return Table([*index, *(_TITLES[model] for model in models)], rows, len(index))


def _cell(
    figure: str, ours: Callable[[float], str], theirs: Callable[[float], str] | None = None
) -> Callable[[Row], str]:
    """Ours, the published value in brackets, and a mark if the two are further apart than aimed."""

    def text(row: Row) -> str:
        published = "" if row["published"] is None else f" ({(theirs or ours)(row['published'])})"
        return ours(row[figure]) + published + _MARKS.get(row.get("verdict", ""), "")

    return text


_kappa_cell = _cell("kappa", fraction, lambda value: fraction(value, 2))


def _training_cell(row: Row) -> str:
    return _cell("mrr", fraction)(row) + ("" if row["finished"] else ", cut short")


def _simtop(table: pl.DataFrame) -> Table:
    """For the first model, with the paper's probe where that was run."""
    first = table.filter(pl.col("model") == pl.col("model").first())
    chosen = first.sort("experiment", pl.col("probe") != REFERENCE).unique(
        "experiment", keep="first", maintain_order=True
    )
    rows = [
        [
            row["experiment"],
            f"{MODELS[row['model']]}, {row['probe']}",
            f"{row['members']:,}",
            *(
                f"{fraction(row[f'{scope}before'])} → {fraction(row[f'{scope}after'])}"
                for scope in ("published_", "", "held_out_")
            ),
            share(row["survives"]),
        ]
        for row in chosen.with_columns(surviving_share().over("experiment")).to_dicts()
    ]
    header = ["members", "published", "ours, all members", "ours, held out", "gain that survives"]
    return Table(["experiment", "model and probe", *header], rows, 2)


def _inference(table: pl.DataFrame) -> Table:
    rows = [
        [
            MODELS[row["model"]],
            fraction(row["kappa"]),
            interval(row, "kappa_unseen"),
            interval(row, "behind") if number else "",
        ]
        for number, row in enumerate(table.to_dicts())
    ]
    return Table(["model", "κ, held out", "κ, unseen facts", "behind the first"], rows)


def _controls(table: pl.DataFrame) -> Table:
    rows = [
        [
            MODELS[row["model"]],
            *(fraction(row[figure]) for figure in CONTROLLED),
            *(f"{row[side]} of {row['hidden_axes']}" for side in ("better", "worse")),
        ]
        for row in table.to_dicts()
    ]
    figures = ["κ", "κ, untrained", "AUC, hidden facts", "AUC, bare graph"]
    return Table(["model", *figures, "axes above the graph", "axes below it"], rows)


def _not_run(table: pl.DataFrame) -> Table:
    reasons = table.group_by("dataset", "reason", maintain_order=True).agg(
        pl.col("experiment").unique(maintain_order=True).str.join(", ")
    )
    rows = [list(row) for row in reasons["dataset", "experiment", "reason"].rows()]
    return Table(["data set", "experiments", "reason and remedy"], rows, 3)
