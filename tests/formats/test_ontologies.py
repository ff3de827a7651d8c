"""Anonymous classes, and labels from a vocabulary's own names."""

import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspecta import InputError, read_graph, read_vectors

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


OWL = """
@prefix : <http://x/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
:Human owl:equivalentClass :Person, [ a owl:Restriction ; owl:onProperty :height ] .
:a a :Human ; :height "1.8"^^:metre ; owl:sameAs :b .
:b a :Person ; :height "1.6"^^:metre . :c :height "6"^^:foot .
"""


def test_equivalent_classes_units_and_same_as(write, notes):
    graph = read_graph(write("g.ttl", OWL))
    assert graph.class_labels.to_list() == ["Human", "Person"]
    assert graph.class_sizes.tolist() == [2, 2]
    assert graph.literals["number"].to_list() == [1.8, 1.6, None]
    assert "owl:sameAs is read as an ordinary relation" in notes.text


@pytest.mark.parametrize(
    ("name", "content", "syntax"),
    [
        ("o.owl", '<?xml version="1.0"?>\n<Ontology xmlns="http://x/"/>', "OWL/XML"),
        ("o.owl", "Prefix(:=<http://x/>)\nOntology()", "functional"),
        ("o.omn", "Prefix: : <http://x/>\nOntology: <http://x/>", "Manchester"),
        ("o.obo", "format-version: 1.2\n\n[Term]\n", "OBO"),
        ("g.gml", "graph [\n  directed 1\n]", "GML"),
        ("g.xml", '<?xml version="1.0"?>\n<graph label="x"/>', "<graph>"),
    ],
)
def test_a_syntax_that_is_not_read_is_named(write, name, content, syntax):
    with pytest.raises(InputError, match=f"{syntax}.*does not read"):
        read_graph(write(name, content))


def test_deeply_nested_json_is_refused(write):
    nest = '{"@id":"a:a","a:p":' * 20_000 + "1" + "}" * 20_000
    for name in ("g.jsonld", "g.json", "g.jsonl"):
        with pytest.raises(InputError, match="more than 100 deep"):
            read_graph(write(name, nest))
    with pytest.raises(InputError, match="more than 100 deep"):
        read_vectors(write("v.safetensors", len(nest).to_bytes(8, "little") + nest.encode()))
    assert len(read_graph(write("g.jsonld", '{"@id":"a:a","a:p":"' + "[" * 200 + '"}')).literals)
