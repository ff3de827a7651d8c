"""The figures of an erasure in words and tables, for the terminal and the report."""

from typing import Any

import polars as pl

from aspecta.base.errors import examples
from aspecta.jobs.erase import attacks
from aspecta.jobs.erase.costs import NEIGHBOURS
from aspecta.jobs.erase.target import FEWEST_MEASURED, MOST_MEASURED
from aspecta.results.display import Section, counted, score, span

type Figures = dict[str, Any]
_TOLD = 10
_MEANINGS = {
    attacks.NOT_ERASED: f"An attacker still reaches an AUC above {attacks.LIMIT} on",
    attacks.REDUCED: f"Attackers still beat chance, and may reach {attacks.LIMIT}, on",
    attacks.ERASED: f"No attacker that was tried can reach an AUC of {attacks.LIMIT} on",
    attacks.UNSURE: "Too few members were tested to rule out a leak of",
}


def findings(figures: Figures) -> list[Section]:
    """A paragraph for each verdict, the worst first, and one for each cost."""
    values, found = figures["erased"], []
    for verdict, meaning in _MEANINGS.items():
        if len(names := values.filter(verdict=verdict)["name"]):
            title = f"{verdict.capitalize()}: {counted(len(names), 'value')}."
            found.append(Section(title, note=f"{meaning} {examples(names)}."))
    if rare := len(values.filter(verdict=attacks.TOO_RARE)):
        note = (
            f"Only their linear trace is removed. The rest is done for the {MOST_MEASURED} "
            f"commonest values that have {FEWEST_MEASURED} members on each side."
        )
        found.append(Section(f"Not tested: {counted(rare, 'value')}.", note=note))
    if len(leaking := values.filter(verdict_new=attacks.NOT_ERASED)):
        note = (
            f"On entities that the eraser never saw, an attacker reaches "
            f"{score(leaking['auc_new'].max())}."
        )
        remedy = " To protect them, add them to the class and erase again; they need no label."
        note += remedy * (figures["method"] == "nonlinear")
        found.append(Section("The eraser does not protect entities that come later.", note=note))
    return [*found, change(figures), *_costs(figures)]


def change(figures: Figures) -> Section:
    note = (
        f"The linear step removed {counted(figures['rank'], 'direction')}, and left "
        f"{figures['variance_kept']:.1%} of the members' variance."
    )
    if not figures["variance_kept"]:
        note += " Nothing is left: all members now have the same vector."
    return Section(f"The vectors moved by {figures['moved']:.1%} of their variance.", note=note)


def _costs(figures: Figures) -> list[Section]:
    near, found = figures["neighbours"], []
    if figures["mean_auc_lost"] is not None:
        worst = figures["others"].row(0, named=True)
        title = (
            f"The other aspects lose {figures['mean_auc_lost']:z.3f} AUC on average, and "
            f"{figures['median_auc_lost']:z.3f} at the median."
        )
        note = f"Of {len(figures['others']):,}, {worst['name']} loses most: {worst['lost']:z.3f}."
        found.append(Section(title, note=note))
    title = f"A member keeps {near['kept']:.0%} of its {NEIGHBOURS} nearest neighbours."
    note = ""
    if None not in near.values():
        note = (
            f"{near['alike_before']:.0%} of them shared its erased value, and "
            f"{near['alike_after']:.0%} do now; of random members, "
            f"{near['alike_by_chance']:.0%} would."
        )
    found.append(Section(title, note=note))
    if links := figures["links"]:
        title = (
            f"Link prediction goes from an MRR of {links['mrr_before']:.3f} to "
            f"{links['mrr_after']:.3f}."
        )
        note = f"That is on {counted(links['facts'], 'held-out fact')}, erased ones included."
        found.append(Section(title, note=note))
    return found


def tested_values(figures: Figures) -> pl.DataFrame:
    """The rest are never written down: a value that few hold could point to its holder."""
    return figures["erased"].filter(pl.col("verdict") != attacks.TOO_RARE)


def tables(figures: Figures, most: int | None = _TOLD) -> list[Section]:
    """With `most`, only so many rows of each table."""
    values = tested_values(figures).select(
        "name", "auc_original", "auc_told", "auc_untold", "auc_new", "verdict"
    )
    sections = [
        Section(
            "The strongest attacker's AUC on each value (0.5 is chance)",
            ["value", "original", "told", "untold", "new", "verdict"],
            values.rows()[:most],
            "The verdict is on members whose value the eraser was told, and on those whose value "
            "it was not. It never saw the new ones.",
        ),
        Section(
            "The other aspects that lose most",
            ["aspect", "AUC before", "after", "lost"],
            figures["others"].drop("relation", "value").rows()[:most],
        ),
    ]
    if figures["relations"] is not None:
        rows = figures["relations"].drop("relation", "change").rows()[:most]
        sections.append(
            Section(
                "The relations that cost link prediction most",
                ["relation", "facts", "MRR before", "after", "95% interval of the change"],
                [(*row, span(interval)) for *row, interval in rows],
            )
        )
    return [section for section in sections if section.rows]
