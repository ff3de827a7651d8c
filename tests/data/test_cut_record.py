"""Saved spaces and erased vectors keep no training triples, yet know which facts are unseen."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aspecta
from aspecta.aspects.facts import relation_facts
from aspecta.data.graph import TRAIN
from aspecta.data.ids import Ids
from aspecta.data.training_record import cut_record, trained_triples

COLUMNS = ["head", "relation", "tail"]
ENTITIES = st.sampled_from("abcdef")
FACTS = st.dictionaries(
    st.tuples(ENTITIES, st.sampled_from("rs"), ENTITIES), st.booleans(), min_size=1
)


def unseen(graph, record):
    trained = trained_triples(graph, aspecta.Vectors("abcdef", np.eye(6), trained_on=record))
    return {
        (entity, relation, reverse)
        for code, relation in enumerate(graph.relations)
        for reverse in (False, True)
        for entity in graph.entities.take(relation_facts(graph, code, trained, reverse).unseen)
    }


@settings(max_examples=40, deadline=None)
@given(FACTS, st.lists(ENTITIES, min_size=1, unique=True), st.lists(st.sampled_from("rs")))
def test_cutting_makes_no_fact_unseen_and_keeps_those_in_scope(facts, scope, hidden):
    graph = aspecta.read_graph(pl.DataFrame(list(facts), COLUMNS, orient="row"))
    schema = dict.fromkeys(COLUMNS, pl.String)
    record = pl.DataFrame([fact for fact in facts if facts[fact]], schema, orient="row")
    before = unseen(graph, record)
    for entities, relations in ((scope, hidden), ("abcdef", ())):  # cutting again widens nothing
        vectors = aspecta.Vectors("abcdef", np.eye(6), trained_on=record)
        record = cut_record(vectors, Ids(entities), relations)
        after = unseen(graph, record)
        assert after <= {key for key in before if key[1] not in hidden}
        # Only a link that the graph has in both directions can make an unseen fact look seen.
        mutual = {
            (head, relation) for head, relation, tail in facts if (tail, relation, head) in facts
        }
        assert all(e not in scope or r in hidden or (e, r) in mutual for e, r, _ in before - after)


@pytest.mark.parametrize("saw_test", [False, True])
def test_a_cut_record_shows_whether_training_kept_to_the_train_split(tmp_path, saw_test):
    (tmp_path / "train.tsv").write_text("a\tr\tb\nc\tr\td\n")
    (tmp_path / "test.tsv").write_text("a\tr\td\ne\tr\tb\n")
    graph = aspecta.read_graph(tmp_path)
    trained = (graph.split == TRAIN) | saw_test
    vectors = aspecta.Vectors("abcde", np.eye(5), trained_on=graph.as_text(graph.triples[trained]))
    vectors.trained_on = cut_record(vectors, vectors.ids)
    np.testing.assert_array_equal(trained_triples(graph, vectors), trained)


def test_later_fits_find_the_same_unseen_facts(world, tmp_path):
    record = world.triples.filter(pl.int_range(pl.len()) % 7 > 0)
    vectors = aspecta.Vectors(world.vectors.ids, world.vectors.matrix, trained_on=record)
    graph = aspecta.read_graph(world.triples, types=world.types[::2])
    space = aspecta.fit(graph, vectors, "person", probe="linear")
    space.save(tmp_path / "fit")
    aspecta.load(tmp_path / "fit").save(tmp_path / "again")
    aspecta.erase(graph, vectors, remove="gender", class_="person").save(tmp_path / "erased")
    assert 0.1 < space.unseen.mean() < 0.2
    for folder in ("fit/original", "again/original", "erased"):
        later = aspecta.fit(graph, tmp_path / folder, "person", probe="linear")
        np.testing.assert_array_equal(later.unseen, space.unseen)


def test_a_fit_with_its_own_vectors_stores_no_fact_about_others(world, tmp_path):
    graph = aspecta.read_graph(world.triples, types=world.types[::2])
    aspecta.fit(graph, class_="person", probe="linear").save(tmp_path / "out")
    assert "p0001" in aspecta.read_vectors(tmp_path / "out" / "original")
    tables = [pl.read_parquet(path) for path in (tmp_path / "out").rglob("*.parquet")]
    texts = {text for t in tables for column in t.select(pl.col(pl.String)) for text in column}
    assert texts & set(world.vectors.ids) == set(world.types["entity"][::2])
