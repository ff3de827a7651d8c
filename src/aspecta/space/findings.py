"""A fit's findings in plain words, for the report and the command line."""

from dataclasses import dataclass, replace

import polars as pl

from aspecta.aspects.kinds import NUMBER, YES_NO
from aspecta.aspects.units import error_text
from aspecta.results.display import Section, counted, score
from aspecta.space.charts import by_relation
from aspecta.space.controls import (
    AS_WELL,
    AT_CHANCE,
    BETTER,
    IS_GOOD,
    NOT_INFERRED,
    UNTRAINED,
    WORSE,
)
from aspecta.space.data import SpaceData, SpacesData
from aspecta.stats.verdicts import GRADES

Finding = tuple[str, str]
"""A headline, and the figures behind it."""
_NOTABLE = 0.05  # a difference in κ that is worth a sentence; half of it in simtop
_NAMED = 3
_AXES_SHOWN, _SPACES_SHOWN = 30, 20
_FIGURES = {
    "kappa_untrained": "κ untrained",
    "kappa_unseen": "κ unseen",
    "auc_unseen": "AUC unseen",
    "auc_graph": "AUC graph",
}
_NUMBER_FIGURES = {"spearman_untrained": "untrained", "spearman_graph": "graph"}
_ASSUMED = {
    "unknown": "The vectors do not record their training triples, and the graph has no split, so "
    "they are assumed to have been trained on all of it.",
    "train split": "The vectors do not record their training triples, so they are assumed to "
    "have been trained on the graph's training split alone.",
}


@dataclass(frozen=True)
class Summary:
    """Medians and counts over all the axes of a fit."""

    axes: pl.DataFrame
    trained_on: str
    likeness: str
    simtop: dict[str, float | None]
    """The median class's held-out figure, for each kind of neighbours."""

    @classmethod
    def of(cls, spaces: SpacesData) -> Summary:
        likeness = "graded" if any(s.likeness == "graded" for s in spaces.values()) else "equal"
        simtops = [space.simtop10(likeness) for space in spaces.values()]
        table = {kind: [each[kind]["held_out"] for each in simtops] for kind in simtops[0]}
        return cls(
            pl.concat([space.axes for space in spaces.values()]),
            next(iter(spaces.values())).origin["vectors"]["trained_on"],
            likeness,
            pl.DataFrame(table, dict.fromkeys(table, pl.Float64)).median().row(0, named=True),
        )

    def medians(self, *figures: str) -> tuple[float | None, ...]:
        """Each figure's median over the same axes: those that have them all."""
        return self.axes.select(figures).drop_nulls().median().row(0)

    def count(self, condition: pl.Expr) -> int:
        return len(self.axes.filter(condition))


def overview(spaces: SpacesData) -> list[Section]:
    """Tables of one space's axes, or a table of several spaces."""
    if len(spaces) == 1:
        [space] = spaces.values()
        return [_axes_overview(space), *[_numbers_overview(space)] * bool(space.scales)]
    counts = pl.len(), IS_GOOD.sum(), pl.when(UNTRAINED.count() > 0).then(_good(UNTRAINED).sum())
    rows = [
        (s.name, s.members, *s.axes.select(*counts, pl.median("kappa")).row(0))
        for s in list(spaces.values())[:_SPACES_SHOWN]
    ]
    title = f"{len(spaces):,} classes" + f"; the first {len(rows)}" * (len(spaces) > len(rows))
    return [Section(title, ["class", "members", "axes", "good", "untrained", "median κ"], rows)]


def _axes_overview(space: SpaceData) -> Section:
    axes = space.axes.filter(kind=YES_NO)
    title = f"{space.name}: {space.members:,} members, {len(space.axes):,} axes"
    if len(axes) > _AXES_SHOWN * 5 // 3:
        axes = axes.sort("positives", descending=True, maintain_order=True).head(_AXES_SHOWN)
        title += f"; the {_AXES_SHOWN} that the most members have"
    figures = {name: shown for name, shown in _FIGURES.items() if axes[name].count()}
    columns = axes.select("name", "positives", "kappa", "kappa_interval", *figures, "verdict")
    rows = [
        (axis, count, kappa, bounds and "{:z.2f} to {:z.2f}".format(*bounds), *rest)
        for axis, count, kappa, bounds, *rest in columns.rows()
    ]
    header = ["axis", "have it", "κ", "95% interval", *figures.values(), "verdict"]
    return Section(title, header * bool(rows), rows)


def _numbers_overview(space: SpaceData) -> Section:
    axes = space.axes.filter(kind=NUMBER).head(_AXES_SHOWN)
    figures = {name: shown for name, shown in _NUMBER_FIGURES.items() if axes[name].count()}
    rows = [
        (
            axis["name"],
            axis["spearman"],
            (bounds := axis["spearman_interval"]) and "{:z.2f} to {:z.2f}".format(*bounds),
            *(axis[name] for name in figures),
            error_text(axis["error"], axis["unit"]),
            axis["verdict"],
        )
        for axis in axes.to_dicts()
    ]
    header = ["number", "Spearman", "95% interval", *figures.values(), "median error", "verdict"]
    return Section("Numbers", header, rows)


def findings(spaces: SpacesData) -> list[Finding]:
    whole = Summary.of(spaces)
    summary = replace(whole, axes=whole.axes.filter(kind=YES_NO))
    yes_no = (_stored, _against_graph, _stored_or_inferred) if len(summary.axes) else ()
    found = [
        *(finding(summary) for finding in yes_no),
        _numbers(whole.axes.filter(kind=NUMBER)),
        _assumption(summary),
        _best_and_worst(summary.axes),
        _neighbours(summary, several=len(spaces) > 1),
    ]
    return [finding for finding in found if finding]


def _good(kappa: pl.Expr) -> pl.Expr:
    return kappa >= GRADES["good"]


def _stored(summary: Summary) -> Finding:
    axes, verb = summary.axes, "predict" if summary.trained_on == "nothing" else "store"
    headline = (
        f"The vectors {verb} {summary.count(IS_GOOD):,} of {counted(len(axes), 'aspect')} well"
    )
    chance, unmeasured = summary.count(pl.col("at_chance")), axes["kappa"].null_count()
    rest = f"{chance:,} {'is' if chance == 1 else 'are'} no better than"
    rest = rest if chance else "None is as poor as"
    detail = (
        f"That is, κ is at least {GRADES['good']} when each member is scored by a probe that "
        f"was fitted without it. {rest} chance"
        + (f", and {unmeasured:,} could not be measured." if unmeasured else ".")
    )
    if axes["kappa_untrained"].count():
        headline += f"; untrained vectors store {summary.count(_good(pl.col('kappa_untrained'))):,}"
        trained, untrained = map(score, summary.medians("kappa", "kappa_untrained"))
        detail += (
            f" The median κ is {trained}, against {untrained} for a random projection of the "
            "training links."
        )
    return f"{headline}.", detail


def _numbers(axes: pl.DataFrame) -> Finding | None:
    if axes.is_empty():
        return None
    detail = f"That is, Spearman's correlation is at least {GRADES['good']} for left-out members."
    best = axes.filter(~pl.col("at_chance")).sort("spearman", descending=True, maintain_order=True)
    for axis in best.unique("name", keep="first", maintain_order=True).head(_NAMED).to_dicts():
        error, baseline = (
            error_text(axis[key], axis["unit"]) for key in ("error", "error_baseline")
        )
        controls = {"untrained vectors": "spearman_untrained", "the bare graph": "spearman_graph"}
        others = ", ".join(
            f"{name} {score(axis[key])}" for name, key in controls.items() if axis[key] is not None
        )
        detail += (
            f" For {axis['name']} it is {score(axis['spearman'])}{others and f' ({others})'}, with "
            f"a median error of {error}, where always guessing the median gives {baseline}."
        )
    if chance := axes["at_chance"].sum():
        detail += f" On {counted(int(chance), 'number')} they do no better than chance."
    good = len(axes.filter(IS_GOOD))
    return f"The vectors order {good:,} of {counted(len(axes), 'number')} well.", detail


def _against_graph(summary: Summary) -> Finding | None:
    if not (tried := summary.axes["auc_unseen"].count()):
        return None
    better, as_well, worse, chance = (
        summary.count(pl.col("against_graph") == word)
        for word in (BETTER, AS_WELL, WORSE, AT_CHANCE)
    )
    vectors, graph = map(score, summary.medians("auc_unseen", "auc_graph"))
    detail = (
        f"The median AUC on hidden facts is {vectors}, and {graph} for a linear model of the "
        "graph's other links."
    )
    if as_well:
        detail += " “As well” means that a paired test shows no difference."
    if chance:
        detail += f" On {chance:,} more the vectors do not beat chance."
    if undecided := tried - better - as_well - worse - chance:
        detail += (
            f" On {undecided:,} the graph's model learnt from only a sample of a large class, "
            "so a lead over it shows nothing."
        )
    if undecided == tried:
        return "This run cannot tell whether they infer facts better than the bare graph.", detail
    return (
        f"Of {counted(tried, 'aspect')} with hidden facts, they infer {better:,} better than the "
        f"bare graph does, {as_well:,} as well, and {worse:,} worse.",
        detail,
    )


def _stored_or_inferred(summary: Summary) -> Finding | None:
    # Where every fact is unseen, the two figures are one and the same.
    both = replace(summary, axes=summary.axes.filter(pl.col("tested_unseen") < pl.col("tested")))
    stored, unseen = both.medians("kappa", "kappa_unseen")
    if stored is None or unseen is None:
        if summary.axes["kappa_unseen"].count() or summary.axes["auc_unseen"].count():
            return None
        return (
            "This run cannot tell stored facts from inferred ones.",
            "Too few facts were left out of the vectors' training. It takes a graph with test "
            "triples, or vectors from `embed --withhold`.",
        )
    if unseen < GRADES["fair"] and stored < GRADES["fair"]:
        headline = "They neither store nor infer these facts well."
    elif stored - unseen > _NOTABLE:
        headline = "They store facts better than they infer them."
    else:
        headline = "They infer facts about as well as they store them."
    detail = (
        f"On the same {counted(both.axes['kappa_unseen'].count(), 'axis', 'axes')}, the median κ "
        f"is {score(stored)} over all members, and {score(unseen)} for members whose facts of that "
        "relation were not in the vectors' training."
    )
    only_stored = summary.axes.filter(reading=NOT_INFERRED).drop_nulls("kappa_unseen")
    widest = only_stored.sort(pl.col("kappa_unseen") - pl.col("kappa"), maintain_order=True)
    if named := widest.unique("name", keep="first", maintain_order=True).head(_NAMED).to_dicts():
        examples = "; ".join(
            f"{axis['name']} (κ {score(axis['kappa'])}, unseen {score(axis['kappa_unseen'])})"
            for axis in named
        )
        detail += f" Among those that are {NOT_INFERRED}: {examples}."
    return headline, detail


def _assumption(summary: Summary) -> Finding | None:
    if summary.trained_on not in _ASSUMED:
        return None
    return "What the vectors were trained on is an assumption.", (
        f"{_ASSUMED[summary.trained_on]} If they never saw it, as with text embeddings, say so "
        "with `--never-saw-graph`."
    )


def _best_and_worst(axes: pl.DataFrame) -> Finding | None:
    table, kind = by_relation(axes).drop_nulls("kappa"), "relations, by median κ"
    if len(table) < 2 * _NAMED:
        table, kind = axes.with_columns(label="name", axes=1).drop_nulls("kappa"), "axes"
        table = table.sort("kappa", descending=True, maintain_order=True)
    best = table.head(min(_NAMED, len(table) // 2))
    best = best.filter(pl.col("at_chance") < pl.col("axes"), pl.col("kappa") >= GRADES["fair"])
    if best.is_empty():
        return None

    def listed(rows: pl.DataFrame) -> str:
        return ", ".join(
            f"{label} ({score(kappa)}{', no better than chance' if chance == count else ''})"
            for label, kappa, chance, count in rows["label", "kappa", "at_chance", "axes"].rows()
        )

    worst = table.tail(min(_NAMED, len(table) // 2)).reverse()
    return f"The best {kind}: {listed(best)}.", f"The worst: {listed(worst)}."


def _neighbours(summary: Summary, several: bool) -> Finding | None:
    before, after, pca, random = (
        summary.simtop[k] for k in ("original", "aspect", "pca", "random")
    )
    if before is None or after is None:
        return None
    change = "about as alike as before"
    if abs(after - before) > _NOTABLE / 2:
        change = "more alike" if after > before else "less alike"
    measure = {
        "equal": "the share of the ten nearest with all the same labels",
        "graded": "the overlap of aspects with the ten nearest",
    }[summary.likeness]
    unsupervised = "" if pca is None else f"PCA, which uses no labels, gets {score(pca)}, and "
    return f"On the named axes, neighbours are {change}.", (
        f"Among held-out members, {measure} goes from {score(before)} to {score(after)}"
        f"{' in the median class' if several else ''}; {unsupervised}random members get "
        f"{score(random)}. The axes were trained on the same aspects that this figure scores."
    )
