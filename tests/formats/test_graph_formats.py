"""RDF, other tools' data folders, and graph objects."""

import gzip

import networkx as nx
import pyoxigraph
import pytest
import rdflib

from aspecta import InputError, read_graph, read_vectors

TURTLE = """
@prefix : <http://e/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
:ada a :Poet ; :knows :bob ; rdfs:label "Adah"@de, "Ada \\"L\\""@en ; :height 1.65 ;
    :born "1815-07-01"^^xsd:date ; :zip "00123" ; :age "old"^^xsd:integer .
:bob wdt:P31 :Person ; :died "-0044"^^xsd:gYear .
:Poet rdfs:subClassOf :Person .
"""
XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">'
NODE = '<rdf:Description rdf:about="http://e/a"><e:p>&x;</e:p></rdf:Description>'


def facts(graph):
    return sorted(graph.as_text(graph.triples).rows())


def types(graph):
    return sorted((graph.entities[entity], graph.classes[kind]) for entity, kind in graph.types)


def check_example(graph):
    assert facts(graph) == [("http://e/ada", "http://e/knows", "http://e/bob")]
    assert [(e[9:], c[9:]) for e, c in types(graph)] == [
        ("ada", "Person"),
        ("ada", "Poet"),
        ("bob", "Person"),
    ]
    assert graph.labels.rows() == [("http://e/ada", 'Ada "L"')]
    assert len(graph.type_relations) == 2
    values = {r[9:]: (kind, number) for _, r, kind, _, number in graph.literals.rows()}
    assert values == {
        "height": ("number", 1.65),
        "born": ("date", 1815.5),
        "died": ("date", -44),
        "zip": ("text", None),
        "age": ("text", None),
    }


@pytest.mark.parametrize("end", ["nt", "nq", "ttl", "trig", "n3", "rdf", "jsonld"])
def test_every_syntax_gives_one_graph(write, end):
    quads = pyoxigraph.parse(TURTLE, pyoxigraph.RdfFormat.TURTLE)
    data = pyoxigraph.serialize(quads, format=pyoxigraph.RdfFormat.from_extension(end))
    check_example(read_graph(write(f"g.{end}", b"\xef\xbb\xbf" + data)))
    check_example(read_graph(write(f"g.{end}.gz", gzip.compress(data))))


def test_rdflib_objects_and_the_files_it_writes(write):
    graph = rdflib.Graph().parse(data=TURTLE)
    check_example(read_graph(graph))
    for form in ("nt", "turtle", "xml"):
        check_example(read_graph(write("g.owl", graph.serialize(format=form))))


def test_plain_lines_read_as_the_parser_reads_them(write):
    objects = [
        "<http://e/é>",
        '"a b ."',
        '""',
        '"x"@en-GB',
        '"<a>"',
        '"5"^^<http://www.w3.org/2001/XMLSchema#int>',
    ]
    lines = [f"<http://e/a> <http://e/p> {tail} .\n" for tail in objects]
    quick = read_graph(write("quick.nt", "".join(lines)))
    parsed = read_graph(write("parsed.nt", "".join(" " + line for line in lines)))
    assert facts(quick) == facts(parsed) and quick.literals.equals(parsed.literals)
    assert len(quick.literals) == 5


def test_blank_nodes_repeat_from_run_to_run(write):
    turtle = "@prefix : <http://e/> . :a :p [ :q [ :r :b ] ], [ :q [ :r :b ] ], ( :a :b :a ) ."
    path = write("g.ttl", turtle)
    assert facts(read_graph(path)) == facts(read_graph(path))
    runs = [facts(read_graph(rdflib.Graph().parse(data=turtle))) for _ in range(6)]
    assert len(runs[0]) == 13 and all(run == runs[0] for run in runs)


def test_n3_rules_state_nothing(write):
    assert len(read_graph(write("g.n3", "{<a> <b> <c>} => {<a> <b> <d>} .")).triples) == 1


BOMB = '<!ENTITY x0 "aaaaaaaaaa">' + "".join(
    f'<!ENTITY x{i + 1} "{f"&x{i};" * 10}">' for i in range(9)
)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.nt", "<a:a> <a:p> <a:b> .\n" * 2 + '<a:a> <a:p> "cut', "line 3"),
        ("g.nt", "<a:a\n<a:b> <a:p> _:c .\n", "never closed"),
        ("g.ttl", "<a> <b> <c> .\nx:a <b> <c> .", "line 2"),
        ("g.ttl", "<a> <b> " + "<<( <a> <b> " * 50_000 + "<c>" + " )>>" * 50_000, "nests"),
        ("g.rdf", XML + NODE.replace("&x;", "cut short"), "not whole XML"),
        ("g.rdf", f"<!DOCTYPE r [{BOMB}]>{XML}</rdf:RDF>", "XML entity"),
        (
            "g.rdf",
            f'<!DOCTYPE r [<!ENTITY x SYSTEM "g.rdf">]>{XML}{NODE}</rdf:RDF>',
            "another file",
        ),
        ("g.jsonld", '{"@context": "other.jsonld", "@id": "a", "b": 1}', "Paste the context"),
        pytest.param("g.jsonld", '{"a:p":' * 500_000, "more than 100 deep", id="nested too deep"),
    ],
    ids=lambda value: value[:16],
)
def test_bad_rdf_is_refused(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_graph(write(name, content))


def test_ordinary_xml_entities_are_expanded(write):
    path = write("g.rdf", f'<!DOCTYPE r [<!ENTITY x "y">]>{XML}{NODE}</rdf:RDF>')
    assert read_graph(path).literals["text"].to_list() == ["y"]


EXPECTED = [("b,\\u0022", "r", "c"), ("c", "r", "a")]


@pytest.mark.parametrize(
    ("count", "triples"), [("3\r\n", "2\n1 2 0\n2 0 0\n"), ("", "1\t0\t2\n2\t0\t0\n")]
)
def test_openke_column_order_comes_from_the_content(write, count, triples):
    write("entity2id.txt", count + "c\t2\r\na\t0\r\nb,\\u0022\t1\r\n")
    write("relation2id.txt", "r\t0\n")
    assert facts(read_graph(write("train2id.txt", triples).parent)) == EXPECTED


def test_openke_count_that_claims_too_much(write):
    write("entity2id.txt", "a\t0\n")
    write("relation2id.txt", "r\t0\n")
    with pytest.raises(InputError, match="counts 9 triples, but 1 follow"):
        read_graph(write("train2id.txt", "9\n0 0 0\n").parent)


def test_libkge_folder(write):
    write("entity_ids.del", "0\ta\n1\tb,\\u0022\n2\tc\n")
    write("relation_ids.del", "0\tr\n")
    write("train.del", "1\t0\t2\n")
    graph = read_graph(write("test.del", "2\t0\t0\n").parent)
    assert facts(graph) == EXPECTED and graph.split.tolist() == [0, 2]
    with pytest.raises(InputError, match="line 1: the tail is not among its map's 3"):
        read_graph(write("test.del", "2\t0\t3\n").parent)


def test_neo4j_gds_folder(write):
    write("node-schema.csv", "label,propertyKey\nMusic_Fan,name\nPoet,name\n")
    write("nodes_Music_Fan_Poet_header.csv", ":ID,name:string,age:long,emb:float[]\n")
    write("nodes_Music_Fan_Poet_0.csv", '0,"Ada, L",36,0.5;1.5\n')
    write("nodes_Music_Fan_Poet_3.csv", "7,Bob,,2.5;-1\n")
    write("nodes_Music_header.csv", ":ID\n")
    write("nodes_Music_1.csv", "9\n")
    write("relationships_LISTENS_TO_header.csv", ":START_ID,:END_ID,weight:double\n")
    folder = write("relationships_LISTENS_TO_0.csv", "0,9,1.0\n").parent
    graph, vectors = read_graph(folder), read_vectors(folder)
    assert facts(graph) == [("0", "LISTENS_TO", "9")]
    assert types(graph) == [(n, c) for n in "07" for c in ("Music_Fan", "Poet")] + [("9", "Music")]
    assert graph.entity_labels.to_list() == ["Ada, L", "Bob", "9"]
    assert graph.literals.rows() == [(0, "age", "number", "36", 36.0)]
    assert vectors.ids == ["0", "7"] and vectors["7"].tolist() == [2.5, -1]


def test_neo4j_apoc_file(write):
    content = (
        '"_id","_labels","kids","name","_start","_end","_type","name"\n'
        '"0",":Poet:User","[""a"",""b""]","Ada",,,,\n"1",":User","","",,,,\n,,,,"0","1","KNOWS","x"\n'
    )
    graph = read_graph(write("all.csv", content))
    assert facts(graph) == [("0", "KNOWS", "1")] and graph.labels.rows() == [("0", "Ada")]
    assert types(graph) == [("0", "Poet"), ("0", "User"), ("1", "User")]
    assert graph.literals["text"].to_list() == ["a", "b"]


def test_networkx():
    multi = nx.MultiDiGraph([("a", 1, "knows", {}), ("a", 1, 0, {"relation": "likes"})])
    multi.add_node("a", type=["poet"], name="Ada", born=1815, pos=(0.1, 0.2))
    graph = read_graph(multi)
    assert facts(graph) == [("a", "knows", "1"), ("a", "likes", "1")]
    assert types(graph) == [("a", "poet")] and graph.labels.rows() == [("a", "Ada")]
    assert graph.literals["number"].to_list() == [1815]
    assert facts(read_graph(nx.Graph(["ab"]))) == [("a", "linked to", "b"), ("b", "linked to", "a")]


def test_aifb_agrees_with_rdflib(real_data):
    path = real_data / "rdf" / "aifb.nt.gz"
    ours = read_graph(path)
    theirs = rdflib.Graph().parse(data=gzip.decompress(path.read_bytes()), format="nt")
    links = {
        tuple(map(str, triple))
        for triple in theirs
        if all(isinstance(term, rdflib.URIRef) for term in triple)
        and triple[1] not in (rdflib.RDF.type, rdflib.RDFS.subClassOf)
    }
    assert {row for row in facts(ours) if "_:" not in (row[0][:2], row[2][:2])} == links
    assert set(ours.literals["text"]) == {
        str(o) for o in theirs.objects() if isinstance(o, rdflib.Literal)
    }
