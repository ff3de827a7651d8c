"""Estimates of how far a link would fall if the model were trained without some facts.

Each training fact pulls the vectors of its two entities along the gradient of its score. Without
the fact, an entity's vector gives way, as far as its other facts let it: one Gauss-Newton step
(Koh and Liang 2017), taken for the link's head and for its tail, with all else held still. The step
is solved again for each set of facts, so those that stand in for each other count more together.
"""

from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from aspecta.compute.arrays import Floats, Ints, strided
from aspecta.data.codes import pair_keys
from aspecta.models.facts import SortedLists, both_ways
from aspecta.models.prediction.predictor import Predictor, best_first

_RIVALS = 20
_MOST_FACTS = 128
"""The most facts of one entity that are weighed. A hub's others only add to the damping."""
_SHORTLIST = 16
_DAMPING = 0.03
"""How firmly each fact holds a vector in every direction, beside 1 along its own gradient."""
_FEWEST_DAMPING_FACTS = 10
_SAMPLED_FACTS, _SAMPLED_ENTITIES = 128, 2048
_CHANCE = 0.4  # an untrained model puts half of all entities ahead of a true answer


class RankedLink:
    """A triple, with its rank and its `rivals`: the best answers that are not known to be true.

    Its *lead* over a rival is its own score minus the rival's.
    """

    def __init__(self, predictor: Predictor, triple: Ints) -> None:
        head, relation, tail = self.triple = triple
        scores = predictor.scores(triple[:1], triple[1:2])[0]
        self.score = float(scores[tail])
        scores[predictor.ranker.known_answers(head, relation)] = scores[tail] = -np.inf
        self.rank = float(1 + (scores > self.score).sum() + (scores == self.score).sum() / 2)
        best = best_first(scores, _RIVALS)
        self.rivals = best[np.isfinite(scores[best])]
        self.leads = self.score - scores[self.rivals] if len(self.rivals) else np.zeros(1)
        self.lead = float(self.leads[0]) if len(self.rivals) else None

        facts = np.array([[head, relation, answer] for answer in (tail, *self.rivals)])
        own, *others = predictor.gradients(facts, of_tail=False)
        self.head_gradients = own - np.array(others or [0 * own])
        """The gradient of the lead over each rival, with respect to the head's vector."""
        self.tail_gradients = predictor.gradients(facts[:1], of_tail=True)


class Influence:
    """Finds the training facts behind one model's links. Keep it, to explain many quickly."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self._facts = both_ways(predictor.trained, len(predictor.relation_ids))
        self._by_head = SortedLists.of(self._facts[:, 0], np.arange(len(self._facts)))

    @cached_property
    def has_learned(self) -> bool:
        """Whether the model ranks its training facts clearly better than by chance."""
        return bool((self._sampled_leads < 0).mean() < _CHANCE)

    @cached_property
    def sharpness(self) -> float:
        """The factor that best turns scores into logits. A model's loss decides their scale."""
        leads = self._sampled_leads
        others = np.log(len(self.predictor.table) / leads.shape[1])
        factors = np.geomspace(0.1, 100, 30) / max(float(leads.std()), 1e-9)
        losses = [np.logaddexp(0, others + logsumexp(-f * leads, 1)).mean() for f in factors]
        return float(factors[np.argmin(losses)])

    def head_gradient(self, link: RankedLink) -> Floats:
        """Differentiate the link's lead over its rivals, of which the nearest count the most."""
        return softmax(-self.sharpness * link.leads) @ link.head_gradients

    def strongest(self, link: RankedLink, k: int) -> tuple[Ints, Floats]:
        """Greedily choose up to `k` training facts whose removal lowers the link's lead the most.

        Return them with those costs, in the units of the score, the largest first.
        """
        head, _, tail = link.triple
        ends = (
            self._end(link, head, tail, link.head_gradients),
            self._end(link, tail, head, link.tail_gradients),
        )
        leads = self.sharpness * link.leads

        def loss(removed: Ints) -> float:
            left = leads - sum(end.falls(removed) for end in ends)
            return float(logsumexp(-left) - logsumexp(-leads)) / self.sharpness

        facts, where = np.unique(np.concatenate([end.facts for end in ends]), return_inverse=True)
        alone = np.concatenate([end.falls_alone(softmax(-leads)) for end in ends])
        shortlist = facts[best_first(np.bincount(where, alone), max(_SHORTLIST, 2 * k))]
        chosen, totals = shortlist[:0], [0.0]
        while self.has_learned and len(chosen) < k and len(shortlist):
            losses = [loss(np.append(chosen, fact)) for fact in shortlist]
            if max(losses) <= totals[-1]:
                break
            chosen = np.append(chosen, shortlist[np.argmax(losses)])
            shortlist = shortlist[shortlist != chosen[-1]]
            totals.append(max(losses))
        order = np.argsort(-np.diff(totals), kind="stable")
        return self.predictor.trained[chosen[order]], np.diff(totals)[order]

    def between(self, entity: int, other: int) -> Ints:
        """Return the training facts that link two entities, in either direction."""
        own = self._by_head.under(entity)
        return self.predictor.trained[np.unique(self._numbers(own[self._facts[own, 2] == other]))]

    def overlap(self, relation: int, other: int, backwards: bool) -> float:
        """Count the pairs that two relations have in common, as a share of the larger one's."""
        trained = self.predictor.trained
        own, others = (trained[trained[:, 1] == code, ::2] for code in (relation, other))
        pairs = pair_keys(*(own[:, ::-1] if backwards else own).T)
        return int(np.isin(pairs, pair_keys(*others.T)).sum()) / max(len(own), len(others))

    def _end(self, link: RankedLink, entity: int, other: int, gradients: Floats) -> _LinkEnd:
        own = self._by_head.under(entity)
        chosen = own if len(own) <= _MOST_FACTS else self._nearest(own, other)
        # Each fact is read towards the entity, so that the entity is its answer.
        towards = self._facts[(chosen + len(self.predictor.trained)) % len(self._facts)]
        pulls = self.predictor.gradients(towards, of_tail=True)
        if entity == link.triple[0]:  # a link that was trained on also pulled on its own lead
            itself = chosen[(self._facts[chosen] == link.triple).all(axis=1)]
            pulls = np.vstack([pulls, *[self.head_gradient(link)] * len(itself)])
            chosen = np.append(chosen, itself)
        return _LinkEnd(self._numbers(chosen), pulls, gradients, len(own))

    def _nearest(self, own: Ints, other: int) -> Ints:
        """Choose the facts that lead to `other`, to its neighbours, or to entities like it."""
        table, ends = self.predictor.table, self._facts[own, 2]
        nearness = (
            4.0 * (ends == other) + np.isin(ends, self._facts[self._by_head.under(other), 2]) / 2
        )
        compared = best_first(nearness, 40 * _MOST_FACTS)
        rows = table[ends[compared]]
        lengths = np.sqrt(np.vecdot(rows, rows) * (table[other] @ table[other]))
        cosines = rows @ table[other] / np.maximum(lengths, 1e-12)
        return own[compared[best_first(nearness[compared] + cosines, _MOST_FACTS)]]

    def _numbers(self, facts: Ints) -> Ints:
        """Return the rows in `trained` of these facts or inverses."""
        return facts % len(self.predictor.trained)

    @cached_property
    def _sampled_leads(self) -> Floats:
        """How far some training facts' tails are ahead of some entities."""
        predictor = self.predictor
        heads, relations, tails = strided(predictor.trained, _SAMPLED_FACTS).T
        queries = predictor.queries(predictor.table[heads], relations)
        own = predictor.scoring.score(queries, predictor.table[tails]).diagonal()
        others = np.ascontiguousarray(strided(predictor.table, _SAMPLED_ENTITIES))
        return own[:, None] - predictor.scoring.score(queries, others)


class _LinkEnd:
    """The head or the tail of a link, held in place by the `pulls` of its `facts`.

    With G the pulls and λ the damping, the vector moves by −(GᵀG + λ)⁻¹ Σg for the removed pulls g,
    where G is what is left. Woodbury's identity gives that from one inverse for all sets.
    """

    def __init__(self, facts: Ints, pulls: Floats, gradients: Floats, degree: int) -> None:
        self.facts, kernel = facts, (pulls @ pulls.T).astype(float)
        usual = np.trace(kernel) / max(len(facts), 1)
        damping = _DAMPING * (degree + _FEWEST_DAMPING_FACTS) * usual + 1e-12
        inverse = np.linalg.inv(kernel + damping * np.eye(len(facts)))
        self._alignments, self._one_minus_hat = inverse @ (pulls @ gradients.T), damping * inverse

    def falls(self, removed: Ints) -> Floats:
        """Estimate how far the lead over each rival falls, in logits, without these facts."""
        own = np.flatnonzero((self.facts[:, None] == removed).any(axis=1))
        weights = np.linalg.solve(self._one_minus_hat[np.ix_(own, own)], np.ones(len(own)))
        return weights @ self._alignments[own]

    def falls_alone(self, rival_weights: Floats) -> Floats:
        """Estimate the same for each fact by itself, as a mean over the rivals."""
        return (self._alignments * rival_weights).sum(axis=1) / self._one_minus_hat.diagonal()
