from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspecta.models.facts import both_ways
from aspecta.models.training.batches import Batches
from aspecta.models.training.walks import Walker


def random_facts(seed, entities, size):
    random = np.random.default_rng(seed)
    triples = random.integers((entities, 3, entities), size=(size, 3))
    triples[:, 2] //= 1 + 9 * triples[:, 1]  # so that some questions have many answers
    return both_ways(np.unique(triples, axis=0), 3)


@given(st.integers(0, 1000), st.integers(1, 600), st.integers(1, 900))
def test_an_epoch_asks_every_question_at_its_weight(seed, entities, size):
    facts = random_facts(seed, entities, size)
    batches, true, weights = Batches(facts, entities, 192, seed), set(map(tuple, facts)), Counter()
    for number in range(batches.per_epoch):
        batch = batches[number]
        assert all(len(set(row)) == len(row) for row in batch.candidates.tolist())
        for group, question, answer in np.argwhere(batch.weights):
            asked = batch.heads[group, question], batch.relations[group]
            assert (*asked, batch.candidates[group, batch.answers[group, question, answer]]) in true
            weights[asked] += batch.weights[group, question, answer]
    assert weights == pytest.approx(Counter(map(tuple, facts[:, :2])), rel=1e-5)


def test_weighted_candidates_estimate_the_sum_over_all_entities():
    batches = Batches(random_facts(0, 3000, 4000), 3000, 256, seed=0)
    values = np.linspace(1, 0, 3000) ** 4
    drawn = [batches[number] for number in range(60)]
    chosen = values[np.concatenate([batch.candidates for batch in drawn])]
    weights = np.exp(np.concatenate([batch.offsets for batch in drawn]))
    # The standard error is about 0.4%.
    assert (chosen * weights).sum(1).mean() == pytest.approx(values.sum(), rel=0.02)
    assert chosen.sum(1).mean() < values.sum() / 2


def test_walks_follow_facts_uniformly_and_end_at_dead_ends():
    facts = np.array([[0, 0, 1], [0, 1, 2], [0, 0, 3], [1, 1, 0], [2, 0, 3]])
    walks = Walker(facts, 4).walks(np.zeros(9000, int), 2, np.random.default_rng(0))
    counts = Counter(map(tuple, walks.tolist()))
    expected = dict.fromkeys([(0, 4, 1, 5, 0), (0, 5, 2, 4, 3), (0, 4, 3, -1, -1)], 3000)
    assert counts == pytest.approx(expected, abs=180)  # four standard deviations
