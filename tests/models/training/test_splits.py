import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspecta import InputError
from aspecta.data.graph import TEST, TRAIN, VALID
from aspecta.models.training.splits import WITHHELD, seeded_split


@given(st.integers(0, 1000), st.integers(20, 200))
def test_every_entity_and_relation_stays_in_training(graph_of, seed, entities):
    rows = np.random.default_rng(seed).integers((entities, 9, entities), size=(200, 3))
    graph = graph_of([(f"e{h}", f"r{r}", f"e{t}") for h, r, t in rows])
    split = seeded_split(graph, seed=seed, withhold=["r0", "r1"], withhold_share=0.9)
    train = graph.triples[split == TRAIN]
    assert len(np.unique(train[:, [0, 2]])) == len(graph.entities)
    assert len(np.unique(train[:, 1])) == len(graph.relations)
    assert (split == VALID).sum() == (split == TEST).sum() > 0


def test_the_seed_decides_the_split(towns):
    first = seeded_split(towns, seed=1)
    assert (first == TEST).sum() == len(first) // 20
    assert (first == seeded_split(towns, seed=1)).all()
    assert (first != seeded_split(towns, seed=2)).any()


def test_a_given_split_is_kept_and_only_validation_is_added(graph_of, town_rows):
    whole = graph_of([(*row, i % 3) for i, row in enumerate(town_rows)])
    assert (seeded_split(whole) == whole.split).all()
    partial = graph_of([(*row, TEST * (i % 7 == 0)) for i, row in enumerate(town_rows)])
    split = seeded_split(partial)
    assert ((split == TEST) == (partial.split == TEST)).all()
    assert (split == VALID).any()


def test_withholding_takes_all_of_an_entitys_facts(towns):
    split = seeded_split(towns, withhold=["LIVESIN"], withhold_share=0.25)
    heads, relations, _ = towns.triples.T
    chosen = np.unique(heads[split == WITHHELD])
    assert len(chosen) == 60
    facts = np.isin(heads, chosen) & (relations == towns.code("relation", "livesIn"))
    assert (facts == (split == WITHHELD)).all()


@pytest.mark.parametrize("seed", range(5))
def test_no_inverse_or_copy_gives_a_withheld_fact_away(graph_of, seed):
    rows = []
    for i in range(60):
        person, town, club = f"p{i}", f"t{i % 4}", f"c{i % 7}"
        rows += [(person, "in", town, TRAIN), (town, "has", person, TRAIN)]
        rows += [(person, "near", town, TRAIN)]
        if i >= 10:  # the first ten have nothing else, so they cannot be spared
            rows += [(person, "in", club, TEST), (club, "has", person, TRAIN)]
            rows += [(person, "likes", "tea", TRAIN)]
    graph = graph_of([*rows, ("p0", "likes", "t0", VALID)])
    split = seeded_split(graph, seed=seed, withhold=["in"], withhold_share=0.5)
    chosen = set(graph.as_text(graph.triples[split == WITHHELD]).filter(relation="in")["head"])
    train = graph.as_text(graph.triples[split == TRAIN]).rows()
    assert len(chosen) == 30
    assert {row for row in train if chosen & set(row)} == {(p, "likes", "tea") for p in chosen}
    assert (split == WITHHELD).sum() == 4 * 30
    assert len(np.unique(graph.triples[split == TRAIN][:, [0, 2]])) == len(graph.entities)


def test_a_relation_that_no_entity_can_spare_is_refused(graph_of):
    with pytest.raises(InputError, match="Withhold another"):
        seeded_split(graph_of([("a", "r", "b"), ("c", "r", "d")]), withhold=["r"])
