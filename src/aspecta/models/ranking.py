"""Filtered ranks of true answers among all entities, a bounded block of scores at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, Ints, row_blocks
from aspecta.models.facts import SortedLists, both_ways, question_keys

Scorer = Callable[[Ints, Ints], Floats]
"""Takes heads and relations, and returns new scores (questions × entities). Higher is likelier."""

_MOST_QUESTIONS_PER_BLOCK = 256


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
        self._answers = SortedLists.by_question(facts, entities)

    def known_answers(self, entity: int, relation: int) -> Ints:
        """Return the answers that the known triples give to (entity, relation, ?)."""
        return self._answers.under(question_keys(np.array([[entity, relation]]), self._entities)[0])

    def ranks(self, score: Scorer, triples: Ints, out_of_time: Callable[[], bool] = bool) -> Floats:
        """Return the ranks of each triple's tail and head, as two columns.

        Tied entities share their mean rank, and a triple with a code of -1 has an infinite one.
        Once `out_of_time()`, only the leading triples that were ranked by then are returned.
        """
        size = max(1, self._questions_per_block // 2)
        ranks = np.full((len(triples), 2), np.inf)
        for start in range(0, len(triples), size):
            if start and out_of_time():
                return ranks[:start]
            rows = start + np.flatnonzero((triples[start : start + size] >= 0).all(axis=1))
            facts = both_ways(triples[rows], self._relations)
            ranks[rows] = self.ranks_and_scores(score, facts)[0].reshape(2, -1).T
        return ranks

    def ranks_and_scores(self, score: Scorer, facts: Ints) -> tuple[Floats, Floats]:
        """Return the rank and the score of each fact's tail. Each question is scored once."""
        keys = question_keys(facts, self._entities)
        questions, asked = np.unique(keys, return_inverse=True)
        relations, heads = np.divmod(questions, self._entities)
        order = np.argsort(asked, kind="stable")
        ranks, scores = np.empty(len(facts)), np.empty(len(facts))
        for part in row_blocks(len(questions), self._questions_per_block):
            own = order[slice(*np.searchsorted(asked, [part.start, part.stop], sorter=order))]
            block = score(heads[part], relations[part])
            rows, targets = asked[own] - part.start, facts[own, 2].astype(np.int64)
            spans = self._spans(facts[own])
            ranks[own] = _mean_ranks(block, rows, targets, spans, self._answers.entities)
            scores[own] = block[rows, targets]
        return ranks, scores

    @property
    def _questions_per_block(self) -> int:
        return min(matrices.rows_per_block(2 * self._entities), _MOST_QUESTIONS_PER_BLOCK)

    def _spans(self, facts: Ints) -> Ints:
        """Where each question's known answers start and stop."""
        keys = question_keys(facts, self._entities)
        return self._answers.starts[np.searchsorted(self._answers.keys, np.c_[keys, keys + 1])]


@njit(cache=True)
def _mean_ranks(scores: Floats, rows: Ints, targets: Ints, spans: Ints, answers: Ints) -> Floats:
    ranks = np.empty(len(targets))
    for i, target in enumerate(targets):
        row = scores[rows[i]]
        own = row[target]
        # A rival counts 2 if it is ahead and 1 if tied. So written, NaN counts as ahead.
        halves = (own <= own) - 2
        for j in range(len(row)):
            halves += 2 - (row[j] < own) - (row[j] <= own)
        for j in answers[spans[i, 0] : spans[i, 1]]:
            halves -= (j != target) * (2 - (row[j] < own) - (row[j] <= own))
        ranks[i] = 1 + halves / 2
    return ranks
