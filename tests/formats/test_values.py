"""Graph encoding, Vectors, and how the two line up."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspecta import InputError, Vectors, read_graph
from aspecta.data.alignment import Alignment
from aspecta.data.graph import build_graph
from aspecta.data.ids import Ids
from aspecta.data.training_record import trained_triples

NAME = st.sampled_from(["a", "B", "é", "10", "9"])


def graph_of(*entities):
    return read_graph(pl.DataFrame({"head": entities, "relation": "r", "tail": entities[0]}))


@given(st.lists(st.tuples(NAME, NAME, NAME, st.integers(0, 2)), min_size=1, max_size=30))
def test_triples_are_sorted_distinct_and_in_their_earliest_split(rows):
    graph = build_graph(
        pl.DataFrame(rows, schema=["head", "relation", "tail", "split"], orient="row")
    )
    earliest = {row[:3]: row[3] for row in sorted(rows, reverse=True)}
    expected = sorted(earliest, key=lambda row: (row[1], row[0], row[2]))
    assert graph.as_text(graph.triples).rows() == expected
    assert graph.split.tolist() == [earliest[row] for row in expected]


def test_ids_read_like_a_list():
    ids = Ids(["b", 7, "NA"])
    assert ids == ["b", "7", "NA"] and ids[1:] == ["7", "NA"] and ids.index("NA") == 2
    assert ids.positions(["NA", "x", "b"]).tolist() == [2, -1, 0]


@pytest.mark.parametrize(
    ("ids", "matrix", "message"),
    [
        ("aa", np.eye(2), "duplicate id 'a', in rows 1 and 2"),
        ("abc", np.eye(2), "3 ids but 2 rows"),
        ("ab", [[0, 1], [np.nan, 1]], "row 2 holds NaN"),
        ("ab", [[0, 1], [1]], "differ in length"),
    ],
)
def test_bad_vectors(ids, matrix, message):
    with pytest.raises(InputError, match=message):
        Vectors(ids, matrix)


def test_frames(matrix):
    vectors = Vectors("abc", matrix, columns=list("wxyz"), labels="ABC")
    assert vectors.to_polars().row(1) == ("b", "B", *matrix[1])
    assert vectors.to_pandas().loc["b"].tolist() == ["B", *matrix[1]]


def test_an_iri_is_one_id_with_or_without_brackets():
    graph = graph_of("<http://e/a>", "http://e/b", "unk")
    vectors = Vectors(["<http://e/b>", "http://e/a", "<unk>"], np.eye(3))
    assert Alignment(graph, vectors).rows.tolist() == [1, 0, -1]
    assert vectors["<http://e/a>"].tolist() == [0, 1, 0]


def test_no_shared_ids_shows_both_sides_and_the_likely_cause():
    with pytest.raises(InputError, match=r"'00260881'.*'260881'.*leading zeros"):
        Alignment(graph_of("00260881", "007"), Vectors(["260881", "7"], np.eye(2)))


def test_partial_overlap_is_counted_and_quotes_never_make_a_guess(notes):
    graph = graph_of('"a"', '"b"', "b", '"c"', '"c')
    assert Alignment(graph, Vectors("abc", np.eye(3))).rows.tolist() == [0, -1, -1, -1, 1]
    assert "covers 2 of the graph's 5 entities" in notes.text


def test_trained_triples():
    known = pl.DataFrame({"head": ["b", "z"], "relation": ["r", "r"], "tail": ["a", "a"]})
    vectors = Vectors("ab", np.eye(2), trained_on=known)
    assert trained_triples(graph_of("a", "b"), vectors).tolist() == [False, True]


def test_asking_whether_training_is_recorded_reads_nothing():
    lazy = Vectors("ab", np.eye(2), trained_on=lambda: pytest.fail("it was read"))
    assert lazy.has_trained_on and not Vectors("ab", np.eye(2)).has_trained_on


def test_ids_that_found_their_entity_suggest_no_misspelling(caplog):
    graph = graph_of("person/1", "person/2", "paper/1", "paper/2")
    Alignment(graph, Vectors(["person/1", "person/2"], np.eye(2)))
    assert "left out" in caplog.text and "seem to differ" not in caplog.text
    Alignment(graph, Vectors(["person/1", "person/2", "x:1", "x:2"], np.eye(4)))
    assert "differ only in a prefix" in caplog.text


def test_a_frame_keeps_numbers_beyond_the_largest_integer():
    triples = pl.DataFrame({"head": ["a", "b"], "relation": "r", "tail": ["b", "c"]})
    nodes = pl.DataFrame({"id": ["a", "b", "c"], "mass": [2e30, 2.5, 7.0]})
    assert sorted(read_graph(triples, nodes=nodes).literals["number"]) == [2.5, 7, 2e30]
