"""What erasing costs: the other aspects, the members' neighbours, and link prediction."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.labelling import Labelling
from aspecta.base.errors import InputError
from aspecta.base.notes import log
from aspecta.compute import bits
from aspecta.compute.arrays import Bools, Floats
from aspecta.compute.bits import Bits
from aspecta.compute.rows import Rows
from aspecta.data.graph import Graph
from aspecta.jobs.erase.members import Members
from aspecta.jobs.erase.target import ErasureTarget
from aspecta.models.facts import both_ways
from aspecta.models.model import Model
from aspecta.probes.evaluation import measure_held_out
from aspecta.probes.fitting import fit_each
from aspecta.stats import sampling
from aspecta.stats.intervals import Z, mean_share
from aspecta.stats.neighbours import nearest

NEIGHBOURS = 10
_QUERIES = 1000
_MOST_SCORES, _FEWEST_FACTS = 10**9, 250
_FEWEST_FOR_INTERVAL = 20
_SAME = 0.99  # the agreement, or disagreement, at which two values of a relation say the same


def other_aspects(
    members: Members, erased: Rows, mined: Labelling, target: ErasureTarget
) -> pl.DataFrame:
    """A linear probe's held-out AUC on each aspect that was to stay, the greatest loss first."""
    kept = _differ_from_erased(mined, members) & ~target.includes(mined.aspects)
    positive, known = mined.packed.positive[kept], mined.packed.known[kept]
    before, after = (
        _aucs(points, positive, known, members.untold, members.seed)
        for points in (members.points, erased)
    )
    others = mined.aspects.filter(kept).select("name", "relation", "value")
    others = others.with_columns(auc_before=before, auc_after=after, lost=before - after)
    return others.fill_nan(None).sort("lost", descending=True, nulls_last=True, maintain_order=True)


def _differ_from_erased(mined: Labelling, members: Members) -> Bools:
    """Mark the aspects that do not merely repeat an erased one, as "female" repeats "male"."""
    kept, erased = np.ones(len(mined.aspects), dtype=bool), members.packed
    for positive, known, relation in zip(
        erased.positive, erased.known, members.aspects["relation"], strict=True
    ):
        siblings = (mined.aspects["relation"] == relation).to_numpy()
        common = known & mined.packed.known[siblings]
        differing = bits.count(common & (positive ^ mined.packed.positive[siblings]))
        kept[siblings] &= np.abs(bits.count(common) - 2 * differing) <= _SAME * bits.count(common)
    return kept


def _aucs(points: Rows, positive: Bits, known: Bits, test: Bools, seed: int) -> Floats:
    if not len(positive):
        return np.empty(0)
    held = np.packbits(test)
    [fit] = fit_each(points, positive, [known & ~held], "linear", seed)
    return measure_held_out(fit.probes, points, positive, known & held)[1]


def neighbour_changes(
    before: Floats, after: Floats, positive: Bools, known: Bools, seed: int
) -> dict[str, Any]:
    """Compare some members' nearest neighbours in two versions of their vectors.

    `kept` is the share of neighbours that stay. The others are the shares of labelled neighbours
    that have an erased value in common with the member, where neighbours by `chance` are random.
    """
    rng, count = np.random.default_rng(seed), min(NEIGHBOURS, len(before) - 1)
    queries = sampling.sample(len(before), _QUERIES, rng)
    old, new = (nearest(vectors, queries, count) for vectors in (before, after))
    kept, *interval = mean_share((old[:, :, None] == new[:, None]).any(axis=2).mean(axis=1))
    figures: dict[str, Any] = {"kept": kept, "kept_interval": interval, "among": len(before)}
    drawn = rng.integers(len(before), size=old.shape)
    for when, found in {"before": old, "after": new, "by_chance": drawn}.items():
        compared = positive[queries, None] & known[found]
        alike = positive[found][compared]
        figures[f"alike_{when}"] = float(alike.mean()) if len(alike) else None
    return figures


def link_costs(model: Model, erased: Floats, graph: Graph, seed: int) -> dict[str, Any]:
    """The filtered MRR of held-out facts before and after: as `links`, and for all `relations`.

    Both are None for vectors that cannot predict, and where no fact was held out.
    """
    before = None
    try:
        before = model.on(graph) if model.can_predict else None
    except InputError as error:  # a graph of just the erased facts still serves to erase them
        log.warning(f"Link prediction is not measured. {error}")
    if before is None or not len(before.held_out):
        return {"links": None, "relations": None}
    most = max(_MOST_SCORES // (2 * len(model)), _FEWEST_FACTS)
    facts = before.held_out[sampling.sample(len(before.held_out), most, seed)]
    questions = both_ways(facts, len(before.relation_ids))
    old, new = (
        (1 / predictor.ranks(questions)).reshape(2, -1).mean(axis=0)
        for predictor in (before, model.with_vectors(erased).on(graph))
    )
    ranked = pl.DataFrame({"before": old, "after": new}).with_columns(
        relation=before.relation_ids.series.gather(facts[:, 1]),
        label=before.relation_labels.gather(facts[:, 1]),
    )
    change = pl.col("after") - pl.col("before")
    margin = Z * change.std() / pl.len().sqrt()
    ends = pl.concat_list(change.mean() - margin, change.mean() + margin).first()
    figures = {
        "facts": pl.len(),
        "mrr_before": pl.mean("before"),
        "mrr_after": pl.mean("after"),
        "change": change.mean(),
        "interval": pl.when(pl.len() >= _FEWEST_FOR_INTERVAL).then(ends),
    }
    relations = ranked.group_by("relation", "label").agg(**figures)
    return {
        "links": ranked.select(**figures).row(0, named=True),
        "relations": relations.sort(pl.col("change") * pl.col("facts"), "relation"),
    }
