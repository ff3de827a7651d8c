"""`aspecta profile`."""

from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from aspecta.cli.mining import MINING_DEFAULTS, Classes, MiningOptions
from aspecta.cli.options import (
    GRAPH_DEFAULTS,
    GraphOptions,
    GraphPath,
    Json,
    UnusedSeed,
    changed,
    free_name,
)
from aspecta.cli.printing import print_json, print_next, print_table, print_words
from aspecta.display import command_line

if TYPE_CHECKING:
    from aspecta.aspects.profiling import ClassProfile

_INLINE = 3
_LONGEST_VALUE = 40


def profile(
    graph: GraphPath,
    /,
    *,
    classes: Classes = (),
    relation: str | None = None,
    top: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 15,
    mining: MiningOptions = MINING_DEFAULTS,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: UnusedSeed = 0,
    json: Json = False,
) -> None:
    """List a graph's classes, a class's relations and values, and the candidate aspects.

    Parameters
    ----------
    relation
        Show only this relation, with more of its values and their types.
    top
        How many rows each table shows.
    """
    from aspecta.aspects import profiling

    result = profiling.profile(
        reading.read(graph), classes, relation=relation, top=top, **vars(mining)
    )
    if json:
        print_json(result.to_json())
        return
    print_words(
        f"{result.name}:", ", ".join(f"{n:,} {what}" for what, n in result.counts.items() if n)
    )
    if not classes and len(result.classes):
        rows = result.classes["label", "members", "class"].rows()[:top]
        print_table("Largest classes; look into one with --class", ["class", "members", "id"], rows)
    for detail in result.details:
        _print_class(detail, top, in_depth=relation is not None)
    if usable := tuple(detail.id for detail in result.details if len(detail.candidates)):
        options = changed(reading, mining)
        print_next(command_line("fit", graph, class_=usable, **options, out=free_name("space")))


def _print_class(detail: "ClassProfile", top: int, in_depth: bool) -> None:
    relations = detail.relations.head(top).to_dicts()
    print_table(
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
        print_table(
            f"{key.replace('_', ' ').capitalize()} of {relations[0]['relation']}",
            ["name", unit, "id"],
            rows,
        )
    if len(detail.repeats):
        print_table(
            "Relations that repeat another; mining drops them",
            ["relation", "repeats", "share"],
            detail.repeats["label", "repeats_label", "share"].rows()[:top],
        )
    candidates = detail.candidates.sort("positives", descending=True, maintain_order=True)
    print_table(
        f"Candidate aspects: {len(candidates):,}",
        ["aspect", "have it", "do not"],
        candidates["name", "positives", "negatives"].rows()[:top],
    )


def _inline(items: list[dict[str, Any]]) -> str:
    return ", ".join(f"{_short(item['label'])} ({item['count']:,})" for item in items[:_INLINE])


def _short(text: str) -> str:
    """A value may be a whole abstract."""
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
