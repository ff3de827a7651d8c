from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import graph_of

import aspecta
from aspecta.aspects.facts import Facts
from aspecta.aspects.repeats import repeats


def turned(triples, relation):
    own = triples.filter(relation=relation).select(head="tail", relation="relation", tail="head")
    return pl.concat([triples.filter(pl.col("relation") != relation), own])


def test_inverses_and_symmetric_relations_give_no_second_axis():
    lines = [
        f"d{i % 2} /film/directed f{i}; f{i} by s{i % 3}; f{i} near f{i % 2}; f{i % 2} near f{i};"
        f"s{i % 3} made f{i}; s3 made f{i % 3}; d{i % 2} shot f{i}; f{i} /x/directed x{i % 4}"
        for i in range(12)
    ]
    graph = graph_of(";".join(lines), types=";".join(f"f{i} film" for i in range(12)))
    [detail] = aspecta.profile(graph, min_count=3).details
    mined = {"by", "near", "/x/directed", "^/film/directed"}
    assert set(detail.candidates["relation"]) == set(detail.relations["relation"]) == mined
    assert set(detail.repeats["relation", "repeats"].rows()) == {
        ("^made", "by"),
        ("^shot", "^/film/directed"),
    }
    [only] = aspecta.profile(graph, relation="directed", min_count=3).details
    assert only.relations["relation"].to_list() == ["/x/directed"]


@given(st.integers(0, 999))
def test_repeats_are_those_of_comparing_all_pairs(seed):
    rng, values = np.random.default_rng(seed), pl.Series(["a", "b", "c"])
    pairs = np.argwhere(np.ones((6, 3)))
    held = [rng.random(len(pairs)) < rng.uniform(0.3, 1) for _ in range(6)]
    held = sorted((each for each in held if each.any()), key=lambda each: -each.sum())
    expected = {
        str(b)
        for (_, large), (b, small) in combinations(enumerate(held), 2)
        if (large & small).sum() >= max(0.8 * small.sum(), 0.5 * large.sum()) - 1e-9
    }
    relations = [Facts(str(at), "", pairs[each], values, values) for at, each in enumerate(held)]
    assert {repeat.dropped.relation for repeat in repeats(relations)} == expected


@pytest.fixture(scope="module")
def both_ways(world):
    """One world with "gender" stated either way round, and a third of its facts not trained on."""
    trained = world.triples.filter(pl.int_range(pl.len()) % 3 > 0)
    spaces = []
    for turn in (lambda triples, _: triples, turned):
        record = turn(trained, "gender")
        vectors = aspecta.Vectors(world.vectors.ids, world.vectors.matrix, trained_on=record)
        graph = world.graph(turn(world.triples, "gender"))
        spaces.append(aspecta.fit(graph, vectors, "person", probe="linear"))
    return graph, vectors, *spaces


def test_an_incoming_axis_has_the_controls_and_inferences_of_an_outgoing_one(both_ways):
    graph, _, outgoing, incoming = both_ways
    before, after = (s.axes.row(s.axis_position("female"), named=True) for s in both_ways[2:])
    assert (after["relation"], after["name"]) == ("^gender", "gender (reversed) = female")
    assert after["unseen_facts"] == before["unseen_facts"] > 30
    for figure in ("kappa", "auc_unseen", "auc_graph"):
        assert after[figure] == pytest.approx(before[figure], abs=0.02)
    assert after["auc_graph"] < 0.8 < after["auc_unseen"]  # the link does not speak for itself
    chances = [
        space.probabilities().matrix[540:, space.axis_position("female")]
        for space in (outgoing, incoming)
    ]
    assert chances[1] == pytest.approx(chances[0], abs=0.05) and chances[1].std() > 0.3
    [detail] = aspecta.profile(graph, "person").details
    assert detail.candidates["name"].equals(incoming.axes["name"])


def test_an_incoming_relation_can_be_erased(both_ways, world):
    graph, vectors, *_ = both_ways
    erased = aspecta.erase(graph, vectors, class_="person", remove="^gender")
    rows = erased.rows(erased.ids.positions(vectors.ids))[:540]
    female = world.female[:540]
    assert np.linalg.norm(rows[female].mean(axis=0) - rows[~female].mean(axis=0)) < 1
