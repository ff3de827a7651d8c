"""Fresh classifiers that try to find the erased values, and the verdict on each value."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.probes.fitting import fit_probes
from aspecta.probes.problem import standardised
from aspecta.stats import sampling
from aspecta.stats.ranking import Ranking

LIMIT = 0.65
"""A value counts as erased if every attacker's AUC surely lies between this and its mirror."""
ERASED, REDUCED, NOT_ERASED = "erased", "reduced", "not erased"
UNSURE, TOO_RARE = "cannot tell", "too rare to test"
_TRACE = 0.55  # an AUC above this shows that something of the value is left
_SURE = 3.0  # standard errors, which allows for a value's several attacks
_NEIGHBOURS = 15
_ROWS_LEARNT = 80_000  # by the network, over all its epochs
_SCHEMA = pl.Schema(
    dict.fromkeys(["name", "members", "attacker"], pl.String)
    | {"auc": pl.Float64, "interval": pl.List(pl.Float64), "beyond_chance": pl.Boolean}
)


def _probe(kind: str, train: Floats, truth: Bools, test: Floats, seed: int) -> Floats:
    return fit_probes(train, truth, np.ones_like(truth), kind, seed)[0].decide(test)


def _neighbours(train: Floats, truth: Bools, test: Floats, seed: int) -> Floats:
    from sklearn.neighbors import KNeighborsRegressor

    voters = KNeighborsRegressor(min(_NEIGHBOURS, len(train)), algorithm="brute")
    return voters.fit(train, truth.astype(np.float32)).predict(test)


def _network(train: Floats, truth: Bools, test: Floats, seed: int) -> Floats:
    from sklearn.neural_network import MLPClassifier

    epochs = int(np.clip(_ROWS_LEARNT // len(train), 15, 100))
    network = MLPClassifier(max_iter=epochs, learning_rate_init=0.003, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # it stops early on purpose
        return network.fit(train, truth).predict_proba(test)[:, -truth.shape[1] :]


ATTACKERS: dict[str, Callable[[Floats, Bools, Floats, int], Floats]] = {
    "linear": partial(_probe, "linear"),
    "kernel": partial(_probe, "kernel"),
    "neighbours": _neighbours,
    "mlp": _network,
}


@dataclass(frozen=True, eq=False)
class Attack:
    """Attacks on one sample of the members, whose vectors come in several versions."""

    aspects: pl.DataFrame
    positive: Bools
    known: Bools
    seed: int

    def figures(self, vectors: Floats, tests: dict[str, Bools]) -> pl.DataFrame:
        """Train each attacker on the members outside all tests, and score it on each test."""
        tested, rows = np.any(list(tests.values()), axis=0), []
        for attacker in ATTACKERS:
            scores = self._scores(attacker, vectors, ~tested, tested)
            for members, test in tests.items():
                rows += [
                    {"members": members, "attacker": attacker} | found
                    for found in self._rated(scores, test)
                ]
        return pl.DataFrame(rows, _SCHEMA)

    def linear_within(self, vectors: Floats, among: Bools) -> pl.DataFrame:
        """The `name` and `auc` of a linear attacker that is cross-validated among some members."""
        folds = sampling.folds(len(among), self.seed)
        rows: list[dict[str, Any]] = []
        for fold in range(sampling.FOLDS):
            test = among & (folds == fold)
            rows += self._rated(self._scores("linear", vectors, among & ~test, test), test)
        return pl.DataFrame(rows, _SCHEMA).group_by("name").agg(pl.mean("auc"))

    def _scores(self, attacker: str, vectors: Floats, train: Bools, test: Bools) -> Floats:
        """Members × values. An attacker learns the values of one relation together."""
        scores = np.full(self.known.shape, np.nan)
        for columns in self._relations():
            labelled = self.known[:, columns].any(axis=1)
            truth, asked = self.positive[train & labelled][:, columns], test & labelled
            learnt = truth.any(axis=0) & ~truth.all(axis=0)
            if learnt.any() and asked.any():
                points, centre, scale = standardised(vectors[train & labelled])
                unseen = ((vectors[asked] - centre) * scale).astype(np.float32)
                found = ATTACKERS[attacker](points, truth[:, learnt], unseen, self.seed)
                scores[np.flatnonzero(asked)[:, None], columns[learnt]] = found
        return scores

    def _relations(self) -> Iterator[Ints]:
        relations = self.aspects["relation"]
        return (np.flatnonzero(relations == own) for own in relations.unique(maintain_order=True))

    def _rated(self, scores: Floats, test: Bools) -> Iterator[dict[str, Any]]:
        counted = self.known & test[:, None] & ~np.isnan(scores)
        for column, name in enumerate(self.aspects["name"]):
            yes = self.positive[:, column] & counted[:, column]
            no = counted[:, column] & ~yes
            if yes.any() and no.any():
                auc, *interval = Ranking.of(scores[:, column], yes, no).estimate()
                by_chance = ((1 / yes.sum() + 1 / no.sum()) / 12) ** 0.5
                beyond = bool(abs(auc - 0.5) > _SURE * by_chance)
                yield {"name": name, "auc": auc, "interval": interval, "beyond_chance": beyond}


def judged(attacks: pl.DataFrame) -> pl.DataFrame:
    """For each value, the strongest of these attacks as `auc`, and the `verdict` that they give.

    An AUC below 0.5 counts by its mirror, since an attacker can turn its scores round.
    """
    strength = 0.5 + (pl.col("auc") - 0.5).abs()
    found = strength.filter("beyond_chance").max()
    reach = 0.5 + pl.col("interval").list.eval((pl.element() - 0.5).abs()).list.max().max()
    verdict = (
        pl.when(found > LIMIT)
        .then(pl.lit(NOT_ERASED))
        .when(reach <= LIMIT)
        .then(pl.lit(ERASED))
        .when(found > _TRACE)
        .then(pl.lit(REDUCED))
        .otherwise(pl.lit(UNSURE))
    )
    return attacks.group_by("name").agg(auc=strength.max(), verdict=verdict)
