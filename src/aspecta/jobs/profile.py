"""`profile`, the paper's data analysis: a graph's classes, their relations, and the values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import polars as pl

from aspecta.aspects.kinds import NUMBER, YES_NO_NAME
from aspecta.aspects.labelling import EVERYONE, EntityClass, Thresholds
from aspecta.aspects.mining import Miner
from aspecta.aspects.summaries import class_table, counted_aspects, graph_counts, relation_rows
from aspecta.base import names
from aspecta.base.errors import refuse_unused
from aspecta.data.graph import Graph
from aspecta.formats import read_graph
from aspecta.results.display import Section
from aspecta.results.exhibits import Choice, Exhibit
from aspecta.results.result import Result
from aspecta.space.exhibits.profile import MOST_BARS, profile_panel

_INLINE = 3
_LONGEST_VALUE = 40


@dataclass(frozen=True, eq=False)
class ClassProfile:
    """One class. Counts are of members unless they say otherwise."""

    id: str
    label: str
    members: int
    relations: pl.DataFrame
    """`relation`, `label`, `members`, `triples`, `distinct_values`, the commonest `values`
    and the commonest `value_types` (counted in distinct values)."""
    repeats: pl.DataFrame
    """`share` of the facts of `relation` are also facts of `repeats`; mining drops the former."""
    candidates: pl.DataFrame
    """The aspects that pass the thresholds, with their `positives` and `negatives`."""

    def to_json(self) -> dict[str, Any]:
        tables = {
            key: getattr(self, key).to_dicts() for key in ("relations", "repeats", "candidates")
        }
        return {"class": self.id, "label": self.label, "members": self.members, **tables}


@dataclass(frozen=True, eq=False)
class Profile(Result):
    """A graph's size, its classes by size, and the classes that were looked into."""

    name: str
    counts: dict[str, int]
    classes: pl.DataFrame
    details: tuple[ClassProfile, ...]
    shown: tuple[Section, ...] = field(repr=False)

    kind: ClassVar[str] = "profile"

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {"classes": self.classes}

    @property
    def sections(self) -> Sequence[Section]:
        return self.shown

    @property
    def exhibits(self) -> list[Exhibit]:
        classes = self.classes.head(MOST_BARS).to_dicts()
        panels = [
            [profile_panel(each.label, classes, each.relations.head(MOST_BARS).to_dicts())]
            for each in self.details
        ]
        return [Choice("class", [each.label for each in self.details], panels), *super().exhibits]

    def to_json(self) -> dict[str, Any]:
        return {
            "graph": {"name": self.name, **self.counts},
            "classes": self.classes.to_dicts(),
            "profiles": [detail.to_json() for detail in self.details],
        }


def profile(
    graph: Graph | Any,
    classes: str | Sequence[str] = (),
    *,
    relation: str | None = None,
    top: int = 15,
    **thresholds: Any,
) -> Profile:
    """List a graph's classes, and look into the named ones.

    Args:
        graph: A Graph, or anything that `read_graph` takes.
        classes: Ids or labels. By default the largest class, or all entities if there are no types.
        relation: Look at this relation only.
        top: How many values and value types to list for each relation.
        thresholds: `min_share` and `min_count`, for the candidate aspects.
    """
    refuse_unused("on a profile", min_members=thresholds.get("min_members"))
    graph = read_graph(graph)
    miner = Miner(graph, Thresholds.checked(thresholds))
    table = class_table(graph)
    wanted = names.listed(classes)
    groups = [
        EntityClass.named(graph, name)
        for name in wanted or table["class"].head(1).to_list() or [EVERYONE]
    ]
    details = tuple(profile_class(miner, group, relation, top) for group in groups)
    counts = graph_counts(graph)
    about = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    shown = [Section(f"{graph.name}:", note=about)]
    if not wanted and len(table):
        title, rows = (
            "Largest classes; look into one with --class",
            table["label", "members", "class"],
        )
        shown.append(Section(title, ["class", "members", "id"], rows.head(top).rows()))
    for detail in details:
        shown += _class_sections(detail, top, in_depth=relation is not None)
    return Profile(graph.name, counts, table, details, tuple(shown))


def profile_class(miner: Miner, group: EntityClass, only: str | None, top: int) -> ClassProfile:
    """Look into a class, listing the `top` commonest values and value types of each relation."""
    survey = miner.survey(group)
    relations = survey.relations
    repeated = [
        (r.dropped.relation, r.dropped.label, r.kept.relation, r.kept.label, r.share)
        for r in survey.repeats
    ]
    candidates = counted_aspects(survey.labelling())
    if only is not None:
        ids, labels = (
            pl.Series([getattr(facts, key) for facts in relations], dtype=pl.String)
            for key in ("relation", "label")
        )
        relations = [relations[names.resolve(only, ids, labels, f"relation of {group.label}")]]
        candidates = candidates.filter(relation=relations[0].relation)
    schema = dict.fromkeys(["relation", "label", "repeats", "repeats_label"], pl.String)
    return ClassProfile(
        group.id,
        group.label,
        len(survey.members),
        pl.DataFrame(relation_rows(miner, relations, top), infer_schema_length=None),
        pl.DataFrame(repeated, schema={**schema, "share": pl.Float64}, orient="row"),
        candidates,
    )


def _class_sections(detail: ClassProfile, top: int, in_depth: bool) -> Iterator[Section]:
    relations = detail.relations.head(top).to_dicts()
    yield Section(
        f"Relations of {detail.label} ({detail.members:,} members)",
        ["relation", "members", "values", "commonest values", "their types"],
        [
            (
                r["label"],
                r["members"],
                r["distinct_values"],
                *map(_inline, (r["values"], r["value_types"])),
            )
            for r in relations
        ],
    )
    for key, unit in (("values", "members"), ("value_types", "values")) if in_depth else ():
        rows = [(item["label"], item["count"], item["id"]) for item in relations[0][key]]
        yield Section(
            f"{key.replace('_', ' ').capitalize()} of {relations[0]['relation']}",
            ["name", unit, "id"],
            rows,
        )
    if len(detail.repeats):
        yield Section(
            "Relations that repeat another; mining drops them",
            ["relation", "repeats", "share"],
            detail.repeats["label", "repeats_label", "share"].rows()[:top],
        )
    candidates = detail.candidates.sort("positives", descending=True, maintain_order=True)
    as_number = pl.when(kind=NUMBER).then(pl.format("{} (one axis for the number)", YES_NO_NAME))
    candidates = candidates.with_columns(name=as_number.otherwise("name"))
    yield Section(
        f"Candidate aspects: {len(candidates):,}",
        ["aspect", "have it", "do not"],
        candidates["name", "positives", "negatives"].rows()[:top],
    )


def _inline(items: list[dict[str, Any]]) -> str:
    return ", ".join(f"{_short(item['label'])} ({item['count']:,})" for item in items[:_INLINE])


def _short(text: str) -> str:
    """A value may be a whole abstract."""
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
