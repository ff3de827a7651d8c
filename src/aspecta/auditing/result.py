"""An audit's result: tables, and the ways to hand them on."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from aspecta.auditing.settings import AuditSettings
from aspecta.folders import StrPath, output_folder
from aspecta.formats import write_csv

KIND = "audit"


def _schema(text: str, counts: str = "", figures: str = "", **others: Any) -> pl.Schema:
    """A figure marked ± comes with the two ends of its interval."""
    ends = [
        name.rstrip("±") + end
        for name in figures.split()
        for end in (("", "_low", "_high") if name.endswith("±") else ("",))
    ]
    return pl.Schema(
        dict.fromkeys(text.split(), pl.String)
        | dict.fromkeys(counts.split(), pl.Int64)
        | dict.fromkeys(ends, pl.Float64)
        | others
    )


_TEXTS = pl.List(pl.String)
TABLES = {
    "sources": _schema(
        "source trained_on saw_types",
        "rows dim entities_covered baseline_triples",
        baseline=pl.String,
    ),
    "experiments": _schema("name parent", "level members classified clustered", classes=_TEXTS),
    "classes": _schema("experiment class label", "members"),
    "classification": _schema("experiment source method", "", "f1±"),
    "class_scores": _schema("experiment class label source method", "", "f1±"),
    "verdicts": _schema(
        "experiment class label source verdict",
        "members",
        "f1 graph_f1 chance_f1 difference±",
        at_chance=pl.Boolean,
        baseline=pl.String,
    ),
    "clustering": _schema(
        "experiment source method", "clusters sampled", "nmi± ari± v_measure± ami± noise±"
    ),
    "dropped": _schema("experiment class label reason", "members"),
    "relations": _schema(
        "experiment class label relation relation_label direction", "", "share", baseline=pl.String
    ),
    "sdtype_curves": _schema("experiment class label", "", "recall precision", baseline=pl.String),
    "neighbours": _schema("source", "k queries candidates", "overlap± chance±"),
    "health": _schema(
        "source",
        "zero duplicates top_dimension sampled",
        "top_dimension_share± effective_dim± mean_cosine±",
        problems=_TEXTS,
    ),
    "aspects": _schema(
        "class label name relation value source", "tested tested_unseen", "kappa± kappa_unseen± auc"
    ),
}
_IN_EACH_EXPERIMENT = ("classification", "clustering", "verdicts", "class_scores")
_IN_JSON = ("sources", "dropped", "neighbours", "health", "aspects")


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit` measured. A figure that could not be measured is null."""

    sources: pl.DataFrame
    """The sets of vectors, each with its baseline and whether it was trained on type triples."""
    experiments: pl.DataFrame
    """Each with its number of members, and how many of them were classified and clustered."""
    classes: pl.DataFrame
    classification: pl.DataFrame
    """Weighted F1 for each experiment, source and method."""
    class_scores: pl.DataFrame
    """The same for each class."""
    verdicts: pl.DataFrame
    """For each class and source, whether the vectors beat the graph, match it or fall short."""
    clustering: pl.DataFrame
    dropped: pl.DataFrame
    """The classes that were left out, and why."""
    relations: pl.DataFrame
    """The share of each class that has each of its experiment's commonest relations."""
    sdtype_curves: pl.DataFrame
    neighbours: pl.DataFrame
    """How far the nearest vectors are the most similar entities in the graph."""
    health: pl.DataFrame
    aspects: pl.DataFrame
    graph: Mapping[str, Any]
    settings: AuditSettings

    @classmethod
    def of(
        cls,
        rows: Mapping[str, Iterable[dict[str, Any]]],
        graph: Mapping[str, Any],
        settings: AuditSettings,
    ) -> "Audit":
        tables = {
            name: pl.DataFrame(list(rows[name]), schema=schema).fill_nan(None)
            for name, schema in TABLES.items()
        }
        return cls(**tables, graph=graph, settings=settings)

    def to_json(self) -> dict[str, Any]:
        """The document that `aspecta audit --json` prints."""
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

    def save(self, path: StrPath) -> None:
        """Write `report.html`, `audit.json` and each table as CSV."""
        from aspecta.auditing.report import write_report

        with output_folder(path, KIND) as folder:
            for name in TABLES:
                flat = getattr(self, name).with_columns(pl.col(_TEXTS).list.join("; "))
                write_csv(flat, folder / f"{name}.csv")
            document = json.dumps(self.to_json(), indent=1, allow_nan=False)
            (folder / "audit.json").write_text(document, encoding="utf-8")
            write_report(self, folder / "report.html")

    def __repr__(self) -> str:
        return (
            f"Audit({self.graph['name']!r}, sources={self.sources['source'].to_list()}, "
            f"experiments={len(self.experiments)}, classes={len(self.classes)})"
        )
