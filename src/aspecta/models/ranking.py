"""Filtered ranks of true answers among all entities, a bounded block of scores at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, Ints
from aspecta.models.facts import Lists, both_ways, question_keys

Scorer = Callable[[Ints, Ints], Floats]
"""Heads and relations to a new (questions, entities) array of scores; higher is likelier."""

_MOST_TRIPLES_PER_BLOCK = 128


@dataclass(frozen=True)
class Metrics:
    """Filtered metrics over head and tail prediction; None where nothing was ranked."""

    mrr: float | None = None
    hits_at_1: float | None = None
    hits_at_3: float | None = None
    hits_at_10: float | None = None
    triples: int = 0
    """How many triples were ranked."""

    @classmethod
    def of(cls, ranks: Floats) -> Metrics:
        if not len(ranks):
            return cls()
        at_1, at_3, at_10 = (float((ranks <= k).mean()) for k in (1, 3, 10))
        return cls(float((1 / ranks).mean()), at_1, at_3, at_10, len(ranks))


class Ranker:
    """Ranks answers, passing over the other answers that `known` triples give.

    In any triple, the code -1 stands for something that has no vector.
    """

    def __init__(self, known: Ints, entities: int, relations: int) -> None:
        self._entities, self._relations = entities, relations
        facts = both_ways(known[(known >= 0).all(axis=1)], relations)
        self._answers = Lists.by_question(facts, entities)

    def ranks(self, score: Scorer, triples: Ints, is_late: Callable[[], bool] = bool) -> Floats:
        """The ranks of each known triple's tail and head, as two columns.

        Tied entities share their mean rank, and a triple with a code of -1 has an infinite one.
        Once `is_late()`, only the leading triples that were ranked by then are returned.
        """
        size = min(matrices.rows_per_block(4 * self._entities), _MOST_TRIPLES_PER_BLOCK)
        ranks = np.full((len(triples), 2), np.inf)
        for start in range(0, len(triples), size):
            if start and is_late():
                return ranks[:start]
            rows = start + np.flatnonzero((triples[start : start + size] >= 0).all(axis=1))
            if len(rows):
                ranks[rows] = self._block(score, triples[rows]).reshape(2, -1).T
        return ranks

    def _block(self, score: Scorer, triples: Ints) -> Floats:
        facts = both_ways(triples, self._relations).astype(np.int64)
        lists = np.searchsorted(self._answers.keys, question_keys(facts, self._entities))
        scores = score(facts[:, 0], facts[:, 1])
        return _mean_ranks(
            scores, facts[:, 2].copy(), lists, self._answers.starts, self._answers.entities
        )


@njit(cache=True)
def _mean_ranks(scores: Floats, targets: Ints, lists: Ints, starts: Ints, answers: Ints) -> Floats:
    ranks = np.empty(len(targets))
    for i in range(len(targets)):
        row = scores[i]
        own = row[targets[i]]
        # A rival counts 2 if it is ahead and 1 if tied. So written, NaN counts as ahead.
        halves = 0
        for j in range(len(row)):
            halves += 2 - (row[j] < own) - (row[j] <= own)
        for j in answers[starts[lists[i]] : starts[lists[i] + 1]]:
            halves -= 2 - (row[j] < own) - (row[j] <= own)
        ranks[i] = 1 + halves / 2
    return ranks
