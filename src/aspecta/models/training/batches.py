"""Training batches: groups of questions that share a relation and a few candidate answers.

A softmax over all entities spends nearly all its time on entities of the wrong kind. Here most
candidates are drawn from the relation's own answers, and each is weighted by one over its chance
of being drawn, so a few hundred estimate the full softmax's denominator well.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from aspecta.compute.arrays import Floats, Ints
from aspecta.models.facts import SortedLists

QUESTIONS = 32
"""The most questions in one group."""
ANSWERS = 4
"""The most answers that a question is trained on at once. One with more is asked several times."""
_GROUPS = 32
_FEWEST_STEPS = 8
_SHARE_FROM_RELATION = 0.7


class Batch(NamedTuple):
    relations: Ints
    """(groups,)"""
    heads: Ints
    """(groups, QUESTIONS)"""
    candidates: Ints
    """(groups, candidates): distinct entities, among them the group's heads and answers."""
    offsets: Floats
    """(groups, candidates): minus the log of the chance that the candidate was included."""
    answers: Ints
    """(groups, QUESTIONS, ANSWERS): positions in `candidates`."""
    weights: Floats
    """(groups, QUESTIONS, ANSWERS): 0 for padding. In an epoch they sum to the number of facts."""


class Batches:
    """The batches of a run. Each depends only on the seed and its number."""

    def __init__(self, facts: Ints, entities: int, candidates: int, seed: int) -> None:
        self._seed = seed
        self._candidates = min(candidates, entities)
        self._questions = SortedLists.by_question(facts, entities)
        self._ranges = SortedLists.of(facts[:, 1], facts[:, 2])
        askings = -(-np.diff(self._questions.starts) // ANSWERS)
        self._asked = np.repeat(np.arange(len(askings)), askings)
        self._relations = self._questions.keys[self._asked] // entities
        self._bounds = _even_groups(self._relations)
        groups = len(self._bounds) - 1
        self.per_epoch = min(groups, max(-(-groups // _GROUPS), _FEWEST_STEPS))
        self._slots = np.full(entities, -1, dtype=np.int32)
        self._shuffle(0)

    def __getitem__(self, number: int) -> Batch:
        epoch, position = divmod(number, self.per_epoch)
        if epoch != self._epoch:
            self._shuffle(epoch)
        groups = self._groups[position :: self.per_epoch]
        batch = Batch(
            relations=self._relations[self._bounds[groups]],
            heads=np.zeros((len(groups), QUESTIONS), np.int64),
            candidates=np.zeros((len(groups), self._candidates), np.int64),
            offsets=np.zeros((len(groups), self._candidates), np.float32),
            answers=np.zeros((len(groups), QUESTIONS, ANSWERS), np.int64),
            weights=np.zeros((len(groups), QUESTIONS, ANSWERS), np.float32),
        )
        random = np.random.default_rng([self._seed, epoch, position + 1])
        spans = np.column_stack([self._bounds[groups], self._bounds[groups + 1]])
        _fill(batch, spans, self._order, self._questions, self._ranges, self._slots, random)
        return batch

    def _shuffle(self, epoch: int) -> None:
        random = np.random.default_rng([self._seed, epoch])
        self._epoch = epoch
        self._order = self._asked[np.argsort(self._relations + random.random(len(self._asked)) / 2)]
        self._groups = random.permutation(len(self._bounds) - 1)


def _even_groups(relations: Ints) -> Ints:
    """Cut each relation's questions into nearly equal groups, and return the groups' bounds."""
    _, starts, sizes = np.unique(relations, return_index=True, return_counts=True)
    counts = -(-sizes // QUESTIONS)
    run = np.repeat(np.arange(len(counts)), counts)
    position = np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
    return np.append(starts[run] + position * sizes[run] // counts[run], len(relations))


@njit(cache=True)
def _fill(
    batch: Batch,
    spans: Ints,
    order: Ints,
    questions: SortedLists,
    ranges: SortedLists,
    slots: Ints,
    random: np.random.Generator,
) -> None:
    """`slots` holds each entity's position among the present group's candidates, or -1."""
    for group in range(len(spans)):
        chosen, filled = batch.candidates[group], 0
        for i in range(spans[group, 1] - spans[group, 0]):
            question = order[spans[group, 0] + i]
            batch.heads[group, i] = head = questions.keys[question] % len(slots)
            # A symmetric model scores the head itself highly, so it is always a candidate.
            filled = _include(head, chosen, filled, slots)
            first = questions.starts[question]
            count = questions.starts[question + 1] - first
            taken, phase = min(count, ANSWERS), int(random.random() * count)
            for j in range(taken):
                answer = questions.entities[first + (j * count + phase) // taken]
                filled = _include(answer, chosen, filled, slots)
                batch.answers[group, i, j] = slots[answer]
                batch.weights[group, i, j] = count / (taken * -(-count // ANSWERS))
        at = _position(ranges.keys, batch.relations[group])
        usual = ranges.entities[ranges.starts[at] : ranges.starts[at + 1]]
        _draw_rivals(chosen, batch.offsets[group], filled, usual, slots, random)
        for entity in chosen:
            slots[entity] = -1


@njit(cache=True)
def _draw_rivals(
    chosen: Ints, offsets: Floats, sure: int, usual: Ints, slots: Ints, random: np.random.Generator
) -> None:
    """Fill `chosen` from position `sure` on, from the `usual` answers and from all entities."""
    filled, draws = sure, 0
    while filled < len(chosen):
        draws += 1
        draw = random.random() / _SHARE_FROM_RELATION
        entity = usual[int(draw * len(usual))] if draw < 1 else int(random.random() * len(slots))
        filled = _include(entity, chosen, filled, slots)
    if draws and len(chosen) < len(slots):
        chance = (1 - _SHARE_FROM_RELATION) / len(slots)
        if_other = -np.log1p(-((1 - chance) ** draws))
        if_usual = -np.log1p(-((1 - chance - _SHARE_FROM_RELATION / len(usual)) ** draws))
        for j in range(sure, len(chosen)):
            offsets[j] = if_usual if usual[_position(usual, chosen[j])] == chosen[j] else if_other


@njit(cache=True, inline="always")
def _include(entity: int, chosen: Ints, filled: int, slots: Ints) -> int:
    if slots[entity] >= 0:
        return filled
    slots[entity], chosen[filled] = filled, entity
    return filled + 1


@njit(cache=True, inline="always")
def _position(ordered: Ints, value: int) -> int:
    """Where `value` is, if present. Free of branches, which `np.searchsorted` mispredicts."""
    low, size = 0, len(ordered)
    while size > 1:
        half = size >> 1
        low += half * (ordered[low + half] <= value)
        size -= half
    return low
