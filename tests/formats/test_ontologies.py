"""Anonymous classes, and labels from a vocabulary's own names."""

import networkx as nx
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from aspecta import read_graph

CLASS = st.sampled_from(["A", "B", "C", "Z", "_:x", "_:y", "_:z"])
NAMED = """
@prefix : <http://x/> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix dc: <http://purl.org/dc/terms/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:a rdfs:label "Standard"@de ; :name "Own"@en .
:b foaf:name "Anders"@de, "Bob"@en ; dc:title "A title" ; :nick "Bobby" .
:c dc:title "A book" ; :name " " .
:d foaf:title "Dr" ; :booktitle "Proceedings" ; :name :a .
:e :title "Manager" . :f :title "Manager" .
"""


@given(st.lists(st.tuples(CLASS, CLASS), max_size=10), CLASS)
def test_anonymous_classes_go_and_named_ancestors_stay(edges, own):
    rows = [("e", "rdf:type", own), *((a, "rdfs:subClassOf", b) for a, b in edges)]
    graph = read_graph(pl.DataFrame(rows, schema=["head", "relation", "tail"], orient="row"))
    stated = nx.DiGraph([("e", own), *edges])
    named = {node for node in stated if node.isupper()}
    assert graph.classes.series.to_list() == sorted(named)
    assert graph.entities.series.to_list() == ["e"]
    assert set(graph.classes.series[graph.types[:, 1]]) == nx.descendants(stated, "e") & named
    kept = nx.DiGraph([tuple(graph.classes.series[pair]) for pair in graph.subclass])
    kept.add_nodes_from(named)
    for name in named:
        assert nx.descendants(kept, name) == nx.descendants(stated, name) & named


def labels(graph):
    return {id_[-1]: label for id_, label in graph.labels.rows()}


def test_names_label_what_has_no_label_and_stay_literals(tmp_path):
    (tmp_path / "g.ttl").write_text(NAMED)
    graph = read_graph(tmp_path / "g.ttl")
    assert labels(graph) == {"a": "Standard", "b": "Bob", "c": "A book"}
    assert {"Own", "Bob", "Anders", "A book", "Dr", "Manager"} <= set(graph.literals["text"])
    for source in (graph, tmp_path / "g.ttl"):
        assert labels(read_graph(source, label_relation="nick"))["b"] == "Bobby"
        assert labels(read_graph(source, label_relation="booktitle"))["b"] == "Bob"
