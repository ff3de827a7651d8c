"""The sparse method: features learnt from the vectors alone, each named by the graph if it can be.

PCA and random directions go through the same naming, to show what the autoencoder adds.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.jobs.discover.autoencoder import train
from aspecta.jobs.discover.matching import best_matches
from aspecta.jobs.discover.merging import representatives
from aspecta.jobs.discover.search import PathSearch
from aspecta.jobs.discover.settings import SparseSettings
from aspecta.jobs.discover.study import Proposal, Study
from aspecta.probes.problem import standardised
from aspecta.results.display import Section, score
from aspecta.stats.sampling import held_out
from aspecta.stats.verdicts import GRADES

_TOP_ENTITIES = 5


def propose(study: Study, settings: SparseSettings) -> Proposal:
    pool = PathSearch(study).candidates()
    labels = pool.labelling.labels
    test = held_out(pool.labelling.packed, settings.seed)
    training, centre, scale = standardised(study.points[~test])
    points = (study.points - centre) * scale

    model = train(training, settings)
    codes = model.encode(points)
    error = _error(points[test], codes[np.flatnonzero(test)] @ model.directions)
    by_feature = codes.T.tocsr()

    def strengths() -> Iterator[Floats]:
        return (by_feature[[feature]].toarray()[0] for feature in range(settings.features))

    matches = best_matches(strengths(), labels, test, settings.min_match)
    firing = (by_feature > 0).sum(axis=1)
    into = representatives(pool)
    rows = [_summary("sparse autoencoder", matches, into, error, int((firing == 0).sum()))]
    for name, directions in _baselines(training, settings).items():
        others = best_matches((points @ d for d in directions), labels, test, settings.min_match)
        basis = np.linalg.qr(directions[: settings.active].T)[0]
        rows.append(
            _summary(name, others, into, _error(points[test], points[test] @ basis @ basis.T), 0)
        )
    comparison = pl.DataFrame(rows)

    best = _best_features(matches, matches["column"])
    proposed: Bools = np.isin(np.arange(labels.shape[1]), best["column"])
    features = matches.with_row_index("feature").select(
        "feature",
        name=pl.when("named").then(
            pl.lit(pool.labelling.aspects["name"].gather(matches["column"]))
        ),
        members=firing,
        kappa_choosing=pl.when("named").then("kappa_choosing"),
        kappa=pl.when("named").then("kappa"),
        top=pl.Series([_top(study, each) for each in strengths()], dtype=pl.List(pl.String)),
    )
    return Proposal(
        pool.only(proposed),
        test,
        {"features": features, "comparison": comparison},
        _sections(comparison),
        best.sort("column")["kappa"].to_numpy(),
    )


def _baselines(training: Floats, settings: SparseSettings) -> dict[str, Floats]:
    """Each principal component counts in both directions, as a feature fires on one side only."""
    components = np.linalg.eigh(training.T @ training)[1].T[::-1]
    shape = (settings.features, training.shape[1])
    random = np.random.default_rng(settings.seed).standard_normal(shape, dtype=np.float32)
    leading = components[: max(settings.features // 2, settings.active)]
    return {"PCA": np.vstack([leading, -leading]), "random directions": random}


def _error(points: Floats, rebuilt: Floats) -> float | None:
    total = float(np.square(points).sum())
    return float(np.square(points - rebuilt).sum()) / total if total else None


def _best_features(matches: pl.DataFrame, aspects: pl.Series) -> pl.DataFrame:
    """For each of `aspects` that names any feature, the one that matched best when choosing."""
    named = matches.with_columns(aspect=aspects).filter("named")
    ranked = named.sort("kappa_choosing", descending=True, maintain_order=True)
    return ranked.unique("aspect", keep="first", maintain_order=True)


def _summary(
    method: str, matches: pl.DataFrame, into: Ints, error: float | None, dead: int
) -> dict[str, Any]:
    best = _best_features(matches, pl.Series(into).gather(matches["column"]))
    return {
        "method": method,
        "features": len(matches),
        "error": error,
        "dead": dead,
        "share_named": matches["named"].sum() / len(matches),
        "aspects": len(best),
        "good": int((best["kappa"] >= GRADES["good"]).sum()),
    }


def _top(study: Study, strengths: Floats) -> list[str]:
    firing = np.flatnonzero(strengths)
    top = firing[np.argsort(-strengths[firing], kind="stable")[:_TOP_ENTITIES]]
    return study.miner.graph.entity_labels.gather(study.members[top]).to_list()


def _sections(comparison: pl.DataFrame) -> list[Section]:
    header = ["method", "features", "error", "dead", "share named", "aspects", "with κ ≥ 0.6"]
    own, pca, random = comparison.to_dicts()
    note = (
        f"A single feature matches {own['good']:,} distinct aspects with a held-out κ of 0.6 or "
        f"more, against {pca['good']:,} for PCA and {random['good']:,} for random directions. "
        f"The features leave {score(own['error'])} of the variance unexplained."
    )
    return [
        Section("Beside PCA and random directions", header, comparison.rows()),
        Section(f"{own['share_named']:.0%} of the features have a name.", note=note),
    ]
