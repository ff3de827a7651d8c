"""The audit paper's experiments, for one set of vectors."""

import tempfile
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w

import aspecta
from reproduce.catalogue import audit_experiments
from reproduce.steps import Rows, Tables

MIN_SIZE = 40
"""The paper drops smaller classes."""
_TABLES = ("classification", "clustering", "relations")


def plan(graph: aspecta.Graph) -> tuple[list[dict[str, Any]], Rows]:
    """The experiments that the graph's types allow, with their usable classes; and the others."""
    sizes = dict(zip(graph.classes, graph.class_sizes.tolist(), strict=True))
    possible, not_run = [], []
    for experiment in audit_experiments():
        large = [name for name in experiment["classes"] if sizes.get(name, 0) >= MIN_SIZE]
        if len(large) > 1:
            possible.append(experiment | {"classes": large})
        else:
            reason = (
                f"Fewer than two of its classes have {MIN_SIZE} members. "
                "Give the graph a table `types.tsv` with the paper's WordNet classes."
            )
            not_run.append({"experiment": experiment["name"], "reason": reason})
    return possible, not_run


def measure(
    graph: aspecta.Graph, vectors: aspecta.Vectors, experiments: list[dict[str, Any]]
) -> Tables:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "audit.toml")
        file.write_text(tomli_w.dumps({"experiment": experiments}), "utf-8")
        result = aspecta.audit(
            graph, {"vectors": vectors}, experiments=file, aspect_classes=[], min_size=MIN_SIZE
        )
    sizes = result.experiments.select(
        "level",
        "members",
        "classified",
        "clustered",
        pl.col("classes").list.len(),
        experiment="name",
    )
    return {"audits": sizes.to_dicts()} | {t: getattr(result, t).to_dicts() for t in _TABLES}
