"""A fit's findings in plain words, for the report and the command line."""

from dataclasses import dataclass

import polars as pl

from aspecta.results.display import Section, counted, score
from aspecta.space.charts import by_relation
from aspecta.space.data import SpaceData, SpacesData
from aspecta.stats.verdicts import GRADES

_NOTABLE = 0.05  # a difference in κ or simtop that is worth a sentence
_NAMED = 3
_AXES_SHOWN, _SPACES_SHOWN = 30, 20
_MEDIANS = pl.median("kappa", "kappa_unseen")


@dataclass(frozen=True)
class Summary:
    """Medians and counts over all the axes of a fit."""

    axes: pl.DataFrame
    kappa: float | None
    unseen_axes: int
    """How many axes have a `kappa_unseen`; the next two figures are over those."""
    kappa_stored: float | None
    kappa_unseen: float | None
    simtop_original: float | None
    simtop_aspect: float | None
    simtop_random: float | None
    likeness: str

    @classmethod
    def of(cls, spaces: SpacesData) -> Summary:
        # Classes with the very same members, common in deep hierarchies, count once.
        distinct = {
            (s.members, s.axes["name", "auc"].hash_rows().sum()): s for s in spaces.values()
        }
        axes = pl.concat([space.axes for space in distinct.values()])
        unseen = axes.drop_nulls(["kappa", "kappa_unseen"])
        likeness = "graded" if any(s.likeness == "graded" for s in spaces.values()) else "equal"
        simtops = [space.simtop10(likeness) for space in distinct.values()]

        def simtop(neighbours: str) -> float | None:
            return _median(
                pl.Series([s[neighbours]["held_out"] for s in simtops], dtype=pl.Float64)
            )

        return cls(
            axes,
            _median(axes["kappa"]),
            len(unseen),
            _median(unseen["kappa"]),
            _median(unseen["kappa_unseen"]),
            simtop("original"),
            simtop("aspect"),
            simtop("random"),
            likeness,
        )


def overview(spaces: SpacesData) -> Section:
    """A table of one space's axes, or of several spaces."""
    if len(spaces) == 1:
        return _axes_overview(*spaces.values())
    rows = [
        (s.name, s.members, len(s.axes), s.axes["at_chance"].sum(), *s.axes.select(_MEDIANS).row(0))
        for s in list(spaces.values())[:_SPACES_SHOWN]
    ]
    title = f"{len(spaces):,} classes" + f"; the first {len(rows)}" * (len(spaces) > len(rows))
    return Section(title, ["class", "members", "axes", "at chance", "median κ", "κ unseen"], rows)


def _axes_overview(space: SpaceData) -> Section:
    axes = space.axes
    title = f"{space.name}: {space.members:,} members, {len(axes):,} axes"
    if len(axes) > _AXES_SHOWN * 5 // 3:
        axes = axes.sort("positives", descending=True, maintain_order=True).head(_AXES_SHOWN)
        title += f"; the {_AXES_SHOWN} that the most members have"
    columns = axes["name", "positives", "kappa", "kappa_interval", "kappa_unseen", "verdict"]
    rows = [
        (axis, count, kappa, bounds and "{:z.2f} to {:z.2f}".format(*bounds), *rest)
        for axis, count, kappa, bounds, *rest in columns.rows()
    ]
    header = ["axis", "have it", "κ", "95% interval", "κ unseen", "verdict"]
    return Section(title, header, rows)


def findings(spaces: SpacesData) -> list[tuple[str, str]]:
    """Each finding as a headline and the figures behind it."""
    summary = Summary.of(spaces)
    vectors = next(iter(spaces.values())).origin["vectors"]
    found = [
        _recovered(summary.axes),
        _best_and_worst(summary.axes),
        _stored_or_inferred(summary, vectors["trained_on"]),
        _neighbours(summary, several=len(spaces) > 1),
    ]
    return [finding for finding in found if finding]


def _median(values: pl.Series) -> float | None:
    return pl.select(pl.lit(values).median()).item()


def _recovered(axes: pl.DataFrame) -> tuple[str, str]:
    good = axes["verdict"].is_in(["strong", "good"]).sum()
    chance, unmeasured = int(axes["at_chance"].sum()), axes["kappa"].null_count()
    rest = f"{chance:,} {'is' if chance == 1 else 'are'}" if chance else "None is"
    return (
        f"The vectors know {good:,} of {counted(len(axes), 'aspect')} well.",
        f"That is, κ is at least {GRADES['good']} on entities that the probes never saw. "
        f"{rest} {'no better than' if chance else 'as poor as'} chance"
        + (f", and {unmeasured:,} could not be measured." if unmeasured else "."),
    )


def _best_and_worst(axes: pl.DataFrame) -> tuple[str, str] | None:
    table = by_relation(axes).drop_nulls("kappa")
    # Among many relations, those with a single axis would fill both ends by luck.
    if (table["axes"] >= _NAMED).sum() >= 4 * _NAMED:
        table = table.filter(pl.col("axes") >= _NAMED)
    if len(table) < 2 * _NAMED:
        table = axes.with_columns(label="name", axes=1).drop_nulls("kappa")
        table = table.sort("kappa", descending=True, maintain_order=True)
    best = table.filter(pl.col("at_chance") < pl.col("axes")).head(min(_NAMED, len(table) // 2))
    if best.is_empty():
        return None
    poor = table[len(best) :].filter(pl.col("kappa") < GRADES["good"]).tail(_NAMED)
    worst = poor.reverse() if len(poor) else table.tail(1)

    def listed(rows: pl.DataFrame) -> str:
        return ", ".join(
            f"{label} (κ {score(kappa)}{', no better than chance' if chance == count else ''})"
            for label, kappa, chance, count in rows["label", "kappa", "at_chance", "axes"].rows()
        )

    return (
        f"Best known: {listed(best)}.",
        f"Least: {listed(worst)}.",
    )


def _stored_or_inferred(summary: Summary, trained_on: str) -> tuple[str, str]:
    stored, unseen = summary.kappa_stored, summary.kappa_unseen
    if stored is None or unseen is None:
        reason = (
            "It is not known which triples the vectors were trained on."
            if trained_on == "unknown"
            else "Too few members had all their facts of a relation left out of training."
        )
        remedy = "That takes a graph with test triples, or vectors from `embed --withhold`."
        return "This run cannot tell stored facts from inferred ones.", f"{reason} {remedy}"
    if stored - unseen > _NOTABLE:
        headline = "They store facts better than they infer them."
    elif unseen >= GRADES["fair"]:
        headline = "They infer facts about as well as they store them."
    else:
        headline = "They neither store nor infer these facts well."
    return headline, (
        f"Where it can be measured ({counted(summary.unseen_axes, 'axis', 'axes')}), the median κ "
        f"is {score(stored)} over all held-out members, and {score(unseen)} for members whose "
        "facts of that relation were not in the vectors' training."
    )


def _neighbours(summary: Summary, several: bool) -> tuple[str, str] | None:
    before, after = summary.simtop_original, summary.simtop_aspect
    if before is None or after is None:
        return None
    change = "about as alike as before"
    if abs(after - before) > _NOTABLE / 2:
        change = "more alike" if after > before else "less alike"
    measure = {
        "equal": "the share of the ten nearest with all the same labels",
        "graded": "the overlap of aspects with the ten nearest",
    }[summary.likeness]
    return f"On the named axes, neighbours are {change}.", (
        f"Among held-out members, {measure} goes from {score(before)} to {score(after)}"
        f"{' in the median class' if several else ''}; random members get "
        f"{score(summary.simtop_random)}."
    )
