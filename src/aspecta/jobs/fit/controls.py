"""The figures that show what training earned: untrained vectors, and the bare graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute import bits
from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.compute.bits import Bits, PackedLabels
from aspecta.compute.rows import Rows
from aspecta.jobs.fit.links import LinkFeatures
from aspecta.jobs.fit.numbers import Numbers, cross_fitted
from aspecta.jobs.fit.settings import FitSettings
from aspecta.probes.evaluation import measure_cross_fitted
from aspecta.probes.fitting import Fit, fit_each
from aspecta.probes.problem import signs
from aspecta.probes.thresholds import FOLDS
from aspecta.space.controls import CONTROLS
from aspecta.stats import sampling
from aspecta.stats.agreement import kappa
from aspecta.stats.correlation import spearman
from aspecta.stats.ranking import Ranking
from aspecta.stats.verdicts import FEWEST_UNSEEN


@dataclass(frozen=True, eq=False)
class Controls:
    """What one class's controls are made from."""

    packed: PackedLabels
    hidden: Bits
    """The positives that are hidden facts."""
    sample: Ints
    """The positions of the members that the controls use: all, unless the class is large."""
    features: LinkFeatures
    """The training links of the sampled members."""
    links: Ints
    """The class's part of `aspect_links`."""
    ranks: Numbers
    """The numbers' `standard_ranks`, for the members of the sample."""

    @property
    def seen(self) -> Bits:
        """The members that a probe may learn from, if it is to rank the hidden facts."""
        packed = self.packed
        seen = packed.known & ~packed.unseen
        sides = self.hidden, seen & packed.positive & ~self.hidden, seen & ~packed.positive
        return seen & bits.whole_columns(np.min(bits.count(np.array(sides)), 0) >= FEWEST_UNSEEN)

    def figures(
        self,
        points: Rows,
        without_hidden: Fit,
        without_test: Fit,
        test: Bools,
        settings: FitSettings,
    ) -> pl.DataFrame:
        """Compute the columns of `CONTROLS`. Their verdicts come later, from all classes together.

        Args:
            without_hidden: The fit that trained on `seen`, and was told none of the hidden facts.
            without_test: The fit without the `test` members. It serves where every fact is hidden.
        """
        rows = [{"unseen_facts": 0} | row for row in self._untrained(points.dim, settings)]
        for column, ranks in self.ranks.items():
            rho, bounds = self._graph_order(ranks, self.links[column], settings.seed)
            rows[column] |= {"spearman_graph": rho, "spearman_graph_interval": bounds}
        for column, (vectors, graph) in self._rankings(
            points, without_hidden, without_test, test
        ).items():
            rows[column]["unseen_facts"] = vectors.positives
            if min(vectors.positives, vectors.negatives) >= FEWEST_UNSEEN:
                (auc, *interval), (graph_auc, *graph_interval) = (
                    vectors.estimate(),
                    graph.estimate(),
                )
                (_, *lead), p_value = vectors.against(graph)
                rows[column] |= {
                    "auc_unseen": auc,
                    "auc_unseen_interval": interval,
                    "auc_graph": graph_auc,
                    "auc_graph_interval": graph_interval,
                    "auc_lead_interval": lead,
                    "auc_lead_p": p_value,
                }
        return pl.DataFrame(rows, CONTROLS).fill_nan(None)

    def _untrained(self, dim: int, settings: FitSettings) -> list[dict[str, Any]]:
        """Measure the same probe on untrained vectors: a random projection of training links."""
        if settings.never_saw_graph:
            return [{}] * len(self.hidden)
        points, packed = Rows.of(self.features.projected(dim, settings.seed)), self._sampled
        [fit] = fit_each(
            points,
            packed.positive,
            [packed.known],
            settings.probe,
            settings.seed,
            cross_fit=True,
            ranks=self.ranks,
        )
        left_out = fit.leave_out(fit.probes.decide(points)) if fit.is_sampled else None
        kappas = kappa(measure_cross_fitted(fit, packed, left_out, ranked=False)[0])
        rows = [{"kappa_untrained": value} for value in kappas.tolist()]
        for column, members, scores in cross_fitted(fit, self.ranks):
            rows[column] = {"spearman_untrained": spearman(scores, self.ranks[column][members])[0]}
        return rows

    def _graph_order(
        self, ranks: Floats, link: Ints, seed: int
    ) -> tuple[float | None, list[float] | None]:
        """Measure by cross-validation how well the graph's links alone put a number in order."""
        known = ~np.isnan(ranks)
        own = sampling.folds(len(ranks), seed, FOLDS)[:, None] == np.arange(FOLDS)
        targets = np.broadcast_to(np.nan_to_num(ranks)[:, None], own.shape)
        barred = np.tile(link[[0, 2]], (FOLDS, 1))
        scores = self.features.ridge_scores(targets, known[:, None] & ~own, barred)
        return spearman(scores[own][known], ranks[known])

    def _rankings(
        self, points: Rows, without_hidden: Fit, without_test: Fit, test: Bools
    ) -> dict[int, tuple[Ranking, Ranking]]:
        """Rank each aspect's hidden positives against negatives, by the vectors and by the graph.

        A member with no training fact of the relation is compared only with others like it.
        Otherwise vectors that merely stored "female" would seem to infer "male" of all the rest.
        """
        packed, tested = self.packed, np.packbits(test)
        all_unseen = bits.whole_columns((packed.unseen == packed.known).all(axis=1))
        learnt = bits.whole_columns(self.seen.any(axis=1))
        hidden = self.hidden & (learnt | all_unseen & tested)
        # The graph's model is scored only on members that it did not learn from.
        partly_seen = bits.count(hidden & ~packed.unseen)
        spare = tested & (all_unseen | bits.whole_columns(partly_seen > 0))
        withheld = packed.known & (hidden | packed.unseen & learnt | spare & ~packed.positive)
        withheld |= packed.known & all_unseen & tested
        columns = np.flatnonzero(hidden.any(axis=1))

        def cells(marked: Bits) -> Bools:
            return bits.at(marked[columns], self.sample)

        # Where members have several values, the vectors saw the others, and so may the graph.
        barred = self.links[:, [0, 2]]
        barred[2 * partly_seen <= bits.count(hidden), 1] = -1
        by_graph = self.features.ridge_scores(
            signs(cells(packed.positive)), cells(packed.known & ~withheld), barred[columns]
        )
        by_vectors = np.where(
            all_unseen[columns].T,
            self._scores(points, without_test, withheld & all_unseen, columns),
            self._scores(points, without_hidden, withheld & learnt, columns),
        )
        positive, negative = cells(hidden), cells(withheld & ~packed.positive)
        strata = cells(packed.unseen).astype(np.int8)
        return {
            column: (
                Ranking.of(by_vectors[:, at], positive[:, at], negative[:, at], strata[:, at]),
                Ranking.of(by_graph[:, at], positive[:, at], negative[:, at], strata[:, at]),
            )
            for at, column in enumerate(columns.tolist())
        }

    def _scores(self, points: Rows, fit: Fit, wanted: Bits, columns: Ints) -> Floats:
        """Sample × columns: in the wanted cells, scores from a probe without that member."""
        places = np.full(len(points), -1)
        places[self.sample] = np.arange(len(self.sample))
        scores = np.zeros((len(self.sample) + 1, len(wanted)), np.float32)
        outside = wanted & np.packbits(places >= 0)
        for _, part in fit.parts:
            solved = np.zeros(len(points), bool)
            solved[part.rows] = True
            outside[part.columns] &= ~np.packbits(solved)
        rows, decided = fit.probes.decide_where(points, outside)
        scores[places[rows]] = decided
        for _, part in fit.parts:
            scores[np.ix_(places[part.rows], part.columns)] = part.solution.left_out
        return scores[:-1, columns]

    @cached_property
    def _sampled(self) -> PackedLabels:
        packed = self.packed
        if len(self.sample) == packed.size:
            return packed
        parts = packed.positive, packed.known, packed.unseen
        return PackedLabels(
            len(self.sample), *(bits.packed(bits.at(p, self.sample)) for p in parts)
        )
