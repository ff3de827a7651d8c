"""The results in a few sentences, each as a headline and its detail."""

from collections.abc import Iterator

import polars as pl

from reproduce.catalogue import MODELS
from reproduce.results import AIMS, GRAPH, Results, surviving_share
from reproduce.tables import fraction, interval, share

Finding = tuple[str, str]


def findings(results: Results) -> Iterator[Finding]:
    judged = results["interprete"].drop_nulls("verdict").sort("probe", descending=True)
    for (probe,), cells in judged.group_by("probe", maintain_order=True):
        yield _tally(f"κ with {probe}", fraction(AIMS["kappa"], 2), cells)
    scores = results["classification"].drop_nulls("verdict").filter(pl.col("model") != GRAPH)
    if len(scores):
        yield _tally("F1", f"{100 * AIMS['f1']:.0f} points", scores)
    for dataset, graph in results["graphs"]["dataset", "graph"].rows():
        if len(table := results["interprete"].filter(dataset=dataset)):
            yield _survival(graph, table)
        if len(table := results["inference"].filter(dataset=dataset)) > 1:
            yield _best(graph, table)


def _tally(figure: str, aim: str, cells: pl.DataFrame) -> Finding:
    within, above, below = ((cells["verdict"] == v).sum() for v in ("within", "above", "below"))
    return (
        f"On FB15k-237, {figure} is within {aim} of the published value in {within} of "
        f"{len(cells)} cells.",
        f"Of the others, {above} are higher and {below} lower.",
    )


def _survival(graph: str, table: pl.DataFrame) -> Finding:
    """With the paper's probe, where that was run."""
    probe = max(table["probe"])
    table = table.filter(probe=probe)
    gains = table.select(
        (pl.col(f"{scope}after") - pl.col(f"{scope}before")).mean() for scope in ("", "held_out_")
    ).row(0)
    return (
        f"On {graph}, {share(table.select(surviving_share()).item())} of the gain in simtop10 "
        "survives on held-out members.",
        f"With {probe}, the mean gain over experiments and models is {fraction(gains[0])} among "
        f"all members and {fraction(gains[1])} among the held-out ones.",
    )


def _best(graph: str, table: pl.DataFrame) -> Finding:
    best, *others = table.to_dicts()
    close = [MODELS[row["model"]] for row in others if row["behind_low"] <= 0]
    return (
        f"On {graph}, {MODELS[best['model']]} infers unseen facts best"
        + (f", within noise of {', '.join(close)}." if close else ", beyond noise."),
        f"Its κ is {interval(best, 'kappa_unseen')} on {best['axes']} axes and "
        f"{best['members']:,} members, against {fraction(best['kappa'])} on held-out members, most "
        "of whose facts it was trained on.",
    )
