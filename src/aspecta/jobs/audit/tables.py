"""The tables of an audit, and their form as JSON."""
# ruff: noqa: RUF009 (`_table` returns a dataclass field, not a shared default)

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import polars as pl

from aspecta.jobs.audit.settings import AuditSettings

Row = dict[str, Any]
TEXTS = pl.List(pl.String)
BEATS, MATCHES, SHORT = "beats the graph", "matches the graph", "falls short"
SAW_TYPES = "ahead, but saw types"
"""The verdict in place of BEATS for vectors that were trained on the answers."""
TASKS = CLASSES, STORED, INFERRED = "classes", "stored", "inferred"
"""What models are compared at."""
TRENDS = EARLY, LATE, FORGOTTEN, UNCHANGED, NOT_LEARNT = (
    "learnt early",
    "learnt late",
    "forgotten",
    "no clear change",
    "not clearly learnt",
)
COMPARING = ("comparisons", "standings", "differences", "aucs", "series")
_IN_EACH_EXPERIMENT = ("classification", "clustering", "verdicts", "class_scores")
_IN_JSON = ("sources", *COMPARING, "dropped", "neighbours", "health", "aspects")


def _table(text: str, counts: str = "", figures: str = "", **others: Any) -> Any:
    """Declare a table by its columns. A figure marked ± comes with the ends of its interval."""
    schema = dict.fromkeys(text.split(), pl.String) | dict.fromkeys(counts.split(), pl.Int64)
    floats = [
        name.rstrip("±") + end
        for name in figures.split()
        for end in (("", "_low", "_high") if name.endswith("±") else ("",))
    ]
    return field(metadata={"schema": schema | dict.fromkeys(floats, pl.Float64) | others})


@dataclass(frozen=True, eq=False, repr=False)
class AuditTables:
    """What an audit measured. A figure that could not be measured is null."""

    graph: Mapping[str, Any]
    settings: AuditSettings
    sources: pl.DataFrame = _table(
        "source trained_on saw_types",
        "rows dim entities_covered baseline_triples",
        baseline=pl.String,
    )
    """The sets of vectors, each with its baseline and whether it was trained on type triples."""
    comparisons: pl.DataFrame = _table(
        "task first second ahead",
        "compared first_leads second_leads",
        "first_auc second_auc difference± q",
    )
    """For each task and two sources: who is ahead in mean AUC, and on how many each one leads."""
    standings: pl.DataFrame = _table("task source", "compared", "auc±", at_chance=pl.Boolean)
    """Each source's mean AUC at each task."""
    differences: pl.DataFrame = _table(
        "task group name id first second ahead",
        "positives negatives",
        "first_auc second_auc difference± q",
    )
    """The paired test of two sources on one class or aspect."""
    aucs: pl.DataFrame = _table(
        "task group name id source", "positives negatives", "auc±", at_chance=pl.Boolean
    )
    """Each source's AUC on each class or aspect. For a series, these are the curves."""
    series: pl.DataFrame = _table(
        "task group name id trend", figures="first_auc best_auc last_auc mean_auc sd"
    )
    """For a series, how each class or aspect changes from source to source."""
    experiments: pl.DataFrame = _table(
        "name parent", "level members classified clustered", classes=TEXTS
    )
    """The experiments, with how many members they have, classified and clustered."""
    classes: pl.DataFrame = _table("experiment class label", "members")
    classification: pl.DataFrame = _table("experiment source method", figures="f1±")
    """Weighted F1 for each experiment, source and method."""
    class_scores: pl.DataFrame = _table("experiment class label source method", figures="f1±")
    verdicts: pl.DataFrame = _table(
        "experiment class label source verdict",
        "members",
        "f1 graph_f1 chance_f1 difference±",
        at_chance=pl.Boolean,
        baseline=pl.String,
    )
    """For each class and source, whether the vectors beat the graph, match it or fall short."""
    clustering: pl.DataFrame = _table(
        "experiment source method", "clusters sampled", "nmi ari v_measure ami noise"
    )
    dropped: pl.DataFrame = _table("experiment class label reason", "members")
    """The classes that were left out, and why."""
    relations: pl.DataFrame = _table(
        "experiment class label relation relation_label direction", "", "share", baseline=pl.String
    )
    """The share of each class that has each of its experiment's commonest relations."""
    sdtype_curves: pl.DataFrame = _table(
        "experiment class label", figures="recall precision", baseline=pl.String
    )
    neighbours: pl.DataFrame = _table("source", "k queries candidates", "overlap± chance±")
    """How far the nearest vectors are the most similar entities in the graph."""
    health: pl.DataFrame = _table(
        "source",
        "zero duplicates top_dimension sampled",
        "top_dimension_share± effective_dim± mean_cosine±",
        problems=TEXTS,
    )
    aspects: pl.DataFrame = _table(
        "class label name relation value source", "tested tested_unseen", "kappa± kappa_unseen± auc"
    )

    @classmethod
    def from_rows(cls, rows: Mapping[str, Iterable[Row]], **others: Any) -> Self:
        """Build each table from its rows, of which it takes only its own columns."""
        tables: dict[str, Any] = {
            name: pl.DataFrame(list(rows[name]), schema=schema).fill_nan(None)
            for name, schema in TABLES.items()
        }
        return cls(**tables, **others)

    def to_json(self) -> dict[str, Any]:
        """Return the document that `aspecta audit --json` prints."""
        experiments = self.experiments.to_dicts()
        for experiment in experiments:
            for name in _IN_EACH_EXPERIMENT:
                rows = getattr(self, name).filter(experiment=experiment["name"])
                experiment[name] = rows.drop("experiment").to_dicts()
        return {
            "graph": dict(self.graph),
            "settings": self.settings.model_dump(mode="json"),
            "experiments": experiments,
            **{name: getattr(self, name).to_dicts() for name in _IN_JSON},
        }

    def __repr__(self) -> str:
        return (
            f"Audit({self.graph['name']!r}, sources={self.sources['source'].to_list()}, "
            f"experiments={len(self.experiments)}, classes={len(self.classes)})"
        )


TABLES = {each.name: each.metadata["schema"] for each in fields(AuditTables) if each.metadata}
