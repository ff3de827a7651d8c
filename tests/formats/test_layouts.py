"""The layouts in which graphs and vectors are published. `cases/` has one shop in each."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from xlsxwriter import Workbook

from aspecta import InputError, Vectors, read_graph, read_vectors
from aspecta.data.alignment import Alignment
from aspecta.data.ids import Ids
from aspecta.data.matching import match_ids

CASES = Path(__file__).parent / "cases"
TOOLS, THINGS = [3, 6], [3, 6, 9]
KGX = {"types": "kgx/toy_nodes.tsv", "labels": "kgx/toy_nodes.tsv"}
NEO4J = {"types": "neo4j-stream/nodes.csv", "labels": "neo4j-stream/nodes.csv"}
GRAPHS = [  # the source, the options, the classes' sizes, and whether it has labels
    ("columns-by-number/quads.txt", {"columns": "1,2,3"}, [], False),
    ("columns-by-number/htr.txt", {"columns": "1,3,2"}, [], False),
    (
        "labels-rename-relations/triples_1",
        {"labels": "labels-rename-relations/ent_ids_1"},
        [],
        True,
    ),
    ("recbole-header/toy.kg", {}, [], False),
    ("kgtk-labels/all.tsv", {}, [], True),
    ("kgtk-labels/claims.tsv", {"labels": "kgtk-labels/labels.tsv"}, [], True),
    ("kgtk-labels/claims.tsv", {"labels": "kgtk-labels/labels3.tsv"}, [], True),
    ("kgtk-labels/claims.tsv", {"labels": "kgtk-labels/all.tsv"}, [], True),
    ("hetionet", {}, TOOLS, True),
    ("kgx", {}, THINGS, True),
    ("kgx/toy_edges.tsv", KGX, THINGS, True),
    ("kgx/toy_edges.jsonl", {"nodes": "kgx/toy_nodes.tsv"}, THINGS, True),
    ("neo4j-stream", {}, THINGS, True),
    ("neo4j-stream/rels.csv", NEO4J, THINGS, True),
    ("neo4j-stream/all.csv", {}, TOOLS, True),
    ("ogb/typed.csv", {}, TOOLS, False),
    ("ogb/ogbl_toy", {}, [], False),
    ("ogb/ogbl_toy/raw", {}, [], False),
    ("ragged-time/facts.txt", {}, [], False),
    ("ragged-time/facts.txt", {"columns": "1,2,3"}, [], False),
    *((f"graphml/shop.{end}", {}, TOOLS, False) for end in ("graphml", "gexf", "xml")),
    ("wikidata5m", {"labels": "wikidata5m/wikidata5m_entity.txt"}, [], True),
    ("types-json/triples.tsv", {"types": "types-json/entity2classes.json"}, TOOLS, False),
    ("types-json/triples.tsv", {"types": "types-json/one_line.json"}, TOOLS, False),
    ("primekg", {}, TOOLS, True),
    ("primekg/kg.csv", {}, TOOLS, True),
    ("primekg/kg.csv", {"columns": "x_id,relation,y_id"}, TOOLS, True),
    ("drkg/drkg.tsv", {"type_prefix": "::"}, TOOLS, False),
    ("excel/triples.xlsx", {}, [], False),
]
VECTORS = {  # the id of the third entity
    **{f"kgtk-vectors/{path.name}": "Q902" for path in CASES.glob("kgtk-vectors/*")},
    "recbole-header/toy.entemb": "m.0t2",
    "recbole-header/toy.itememb": "103",
    "neo4j-stream/all.csv": "2",
    "neo4j-stream/nodes.csv": "t2",
    "neo4j-stream/print.tsv": "chisel",
    "neo4j-stream/stream.csv": "22",
    "drkg/embed": "Tool::102",
}


@pytest.fixture(autouse=True)
def in_cases(monkeypatch):
    monkeypatch.chdir(CASES)


def facts(graph):
    return sorted(graph.as_text(graph.triples).rows())


def types(graph):
    return sorted((graph.entities[entity], graph.classes[kind]) for entity, kind in graph.types)


@pytest.mark.parametrize(("source", "options", "sizes", "labelled"), GRAPHS)
def test_each_layout_gives_the_shop(source, options, sizes, labelled):
    graph = read_graph(source, **options)
    assert (len(graph.triples), len(graph.entities), len(graph.relations)) == (12, 9, 2)
    assert sorted(np.bincount(graph.triples[:, 2])) == [1] * 6 + [2] * 3
    assert sorted(graph.class_sizes) == sizes
    assert ({"awl", "west shed"} <= set(graph.entity_labels)) == labelled
    assert not set(graph.relation_labels) & {"awl", "bevel"}


@pytest.mark.parametrize("source", VECTORS)
def test_each_layout_gives_the_shops_vectors(source):
    vectors = read_vectors(source)
    assert vectors.matrix.shape == (9, 4)
    np.testing.assert_allclose(vectors[VECTORS[source]], [2.1, 2.2, 2.3, 2.4], rtol=1e-6)


@pytest.mark.parametrize(
    ("source", "remedy"),
    [
        ("columns-by-number/quads.txt", "--columns, such as 1,2,3"),
        ("columns-by-number/htr.txt", "--columns 1,3,2"),
        ("hetionet/nodes.tsv", "--nodes"),
        ("kgtk-labels", "--edges"),
    ],
)
def test_a_refusal_names_the_remedy_that_the_layouts_above_take(source, remedy):
    with pytest.raises(InputError, match=remedy):
        read_graph(source)


@pytest.mark.parametrize("first", ["id", "person"])
def test_a_table_of_attributes_is_no_table_of_triples(write, first):
    frame = pl.DataFrame({first: list("abcd"), "sex": list("mfmf"), "town": list("XXYY")})
    path = write("people.csv", frame.write_csv())
    for source, options in ((frame, {}), (path, {"header": True})):
        with pytest.raises(InputError, match="a row for each entity"):
            read_graph(source, **options)
    with pytest.raises(InputError):
        read_graph(path)


def test_a_node_table_gives_labels_classes_and_attributes(write):
    edges = write("knows.csv", "source,target,weight\na,b,0.5\nb,c,1\nc,d,1\n")
    nodes = pd.DataFrame(
        {
            "name": ["Ada", "Bob", "Cy", "Di"],
            "label": ["Poet; Peer", "Poet; Peer", "Cook", "Cook"],
            "born": [1815, None, 1900, 1901],
            "tags": [["x", "y"], [], ["x"], ["x"]],
            "embedding": [[0.5, 1.5]] * 4,
        },
        index=list("abcd"),
    )
    nodes.to_csv(write("n.csv", ""))
    records = nodes.reset_index(names="id").to_json(orient="records", lines=True)
    for source in (nodes, edges.with_name("n.csv"), write("n.jsonl", records)):
        graph = read_graph(edges, nodes=source)
        assert facts(graph)[0] == ("a", "knows", "b") and graph.entity_labels[0] == "Ada"
        assert types(graph)[:2] == [("a", "Peer"), ("a", "Poet")]
        assert graph.literals["number"].drop_nulls().to_list() == [1815, 1900, 1901]
        assert graph.literals.filter(kind="text")["text"].to_list() == list("xyxx")


def test_neo4j_ids_that_count_within_their_groups(write):
    write("people.csv", "id:ID(Person),name,:LABEL\n1,Ada,Person\n")
    write("films.csv", "id:ID(Film),title,:LABEL\n1,Up,Film\n")
    graph = read_graph(write("saw.csv", ":START_ID(Person),:END_ID(Film),on\n1,1,May\n").parent)
    assert facts(graph) == [("Person:1", "saw", "Film:1")]
    assert graph.entity_labels.to_list() == ["Up", "Ada"]


def test_a_named_entity_may_have_another_type_in_each_row(write):
    rows = "head,head_type,relation,tail,tail_type\na,actor,in,f,film\na,writer,of,f,film\n"
    assert types(read_graph(write("g.csv", rows))) == [
        ("a", "actor"),
        ("a", "writer"),
        ("f", "film"),
    ]


def test_ogb_with_several_types(write):
    write("raw/num-node-dict.csv", "drug,gene\n1,2\n")
    write("raw/relations/drug___binds___gene/edge.csv", "0,0\n0,1\n")
    graph = read_graph(
        write("mapping/gene_entidx2name.csv", "ent idx,ent name\n0,7\n1,0\n").parents[1]
    )
    assert facts(graph) == [("drug:0", "binds", "gene:0"), ("drug:0", "binds", "gene:7")]
    assert graph.class_sizes.tolist() == [1, 2]


def test_kgtk_values_are_no_entities(write):
    rows = ["P1\tQ2", "P2\t^1815-12-10T00:00:00Z/11", "P3\t+1.5[1,2]Q11573", 'P4\t"x"']
    rows += ["label\t'Ada'@de", "label\t'L\\'Ada'@en"]
    graph = read_graph(
        write("g.tsv", "node1\tlabel\tnode2\n" + "".join(f"Q1\t{r}\n" for r in rows))
    )
    assert graph.entity_labels.to_list() == ["L'Ada", "Q2"]
    assert graph.literals["kind"].to_list() == ["date", "number", "text"]


def test_node_link_json(write):
    shop = nx.node_link_data(nx.read_graphml("graphml/shop.graphml"))
    graph, expected = read_graph(write("g.json", json.dumps(shop))), read_graph("graphml/shop.xml")
    assert facts(graph) == facts(expected) and types(graph) == types(expected)


def test_workbooks_serve_for_any_table(tmp_path):
    pl.DataFrame({"id": ["007", "t1"], "x": [0.5, 1], "y": [2.5, 3]}).write_excel(
        tmp_path / "v.xlsx"
    )
    vectors = read_vectors(tmp_path / "v.xlsx")
    assert vectors.ids == ["007", "t1"] and vectors.matrix.tolist() == [[0.5, 2.5], [1, 3]]
    assert len(read_graph("types-json/triples.tsv", nodes=tmp_path / "v.xlsx").literals) == 4


def test_several_files_of_triples_keep_their_splits(cli):
    train, test = (f"wikidata5m/wikidata5m_transductive_{s}.txt" for s in ("train", "test"))
    assert np.bincount(read_graph([train, test]).split).tolist() == [10, 0, 1]
    assert (
        json.loads(cli("profile", train, "--edges", test, "--json").out)["graph"]["triples"] == 11
    )


def test_a_graph_with_no_types_suggests_its_prefix(notes):
    read_graph("kgtk-labels/claims.tsv")
    assert "--type-prefix" not in notes.text
    read_graph("drkg/drkg.tsv")
    assert "--type-prefix ::" in notes.text
    with pytest.raises(InputError, match="no id"):
        read_graph("drkg/drkg.tsv", type_prefix="/")


@pytest.mark.parametrize("option", ["labels", "types", "nodes"])
def test_a_table_that_matches_little_draws_a_warning(notes, option):
    read_graph("kgx/toy_edges.tsv", **{option: "kgx/toy_nodes.tsv"})
    assert "only" not in notes.text
    read_graph("kgx/toy_edges.tsv", **{option: "hetionet/nodes.tsv"})
    assert "only 0 of its 9 ids" in notes.text


def test_ids_that_differ_by_a_prefix_are_matched(notes):
    graph = read_graph("short-ids/shop.nt")
    vectors = read_vectors("short-ids/entity_embeddings.csv")
    assert Alignment(graph, vectors).rows.tolist() == list(range(9))
    assert "9 ids differ" in notes.text
    assert (
        read_graph("short-ids/shop.nt", labels="neo4j-stream/nodes.csv").entity_labels[0] == "awl"
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["a/x", "b/x", "a/y", "b/y"], ["x", "y"]),
        (["Gene::1", "Gene::2"], ["Disease::1", "Disease::2"]),
        (["AC/DC", "a", "b", "c"], ["DC", "x", "y", "z"]),
    ],
)
def test_ids_that_are_alike_by_accident_are_not_matched(ours, theirs):
    assert (match_ids(Ids(theirs), Ids(ours))[0] < 0).all()


def test_several_maps_share_one_matrix(cli, tmp_path):
    matrix, maps = "openea/ent_embeds.npy", ["openea/kg1_ent_ids", "openea/kg2_ent_ids"]
    with pytest.raises(InputError, match="several maps"):
        read_vectors(matrix, ids=maps[0])
    cli("export", matrix, "--ids", maps[0], "--ids", maps[1], "--to", tmp_path / "v.csv")
    for vectors in (
        read_vectors(matrix, ids=maps),
        *map(read_vectors, ("openea", tmp_path / "v.csv")),
    ):
        assert len(vectors) == 18 and vectors["http://example.org/b/t0"][0] == np.float32(1.1)


def test_ids_for_named_rows_translate_them_or_are_refused(write):
    path = write("v.txt", "2 2\n10 0.5 1\n2 1.5 3\n")
    assert read_vectors(path, ids={"two": 2, "ten": 10, "spare": 0}).ids == ["ten", "two"]
    for source in (path, Vectors(["10", "2"], np.eye(2))):
        for ids in (["a", "b"], ["2", "10"], {"a": 0, "b": 1}):
            with pytest.raises(InputError, match=r"--ids .* no effect"):
                read_vectors(source, ids=ids)
    renamed = read_vectors("short-ids/entity_embeddings.csv", ids="short-ids/full_ids.txt")
    assert renamed.ids[2] == "http://example.org/shop#t2"


@pytest.mark.parametrize(
    "option", [{"header": False}, {"separator": ","}, {"quoted": True}, {"skip_rows": 1}]
)
def test_options_for_text_tables_are_refused_elsewhere(option):
    graph = read_graph("hetionet")
    others = ["short-ids/shop.nt", "pykeen-numbered-ids/graph", "kgx/toy_edges.jsonl"]
    for source in (*others, graph, graph.as_text(graph.triples)):
        with pytest.raises(InputError, match="no effect"):
            read_graph(source, **option)


def test_columns_count_from_one_even_where_their_names_are_numbers():
    assert facts(read_graph(pd.DataFrame([list("arbx")]), columns="1,2,3")) == [("a", "r", "b")]


@pytest.mark.parametrize("header", ["", "source,target,year\n"])
def test_weights_are_neither_relations_nor_entities(write, header):
    rows = "a,b,0.5\nb,c,0.7\nc,a,1\n"
    with pytest.raises(InputError, match="source, target, weight"):
        read_graph(write("g.csv", header + rows))
    assert facts(read_graph(write("g.csv", f"source,target,weight\n{rows}")))[0] == ("a", "g", "b")


def test_a_row_of_types_may_hold_any_number_of_classes(write):
    table = write("t.txt", "t0\tX\tY\nt1\tX\nt2\tX\tY\tZ\n")
    assert read_graph("types-json/triples.tsv", types=table).class_sizes.tolist() == [3, 2, 1]


def test_json_lines_under_any_name_and_with_a_bad_line(write):
    lines = Path("kgx/toy_edges.jsonl").read_text()
    assert len(read_graph(write("g.json", lines)).triples) == 12
    with pytest.raises(InputError, match="line 12 is not whole JSON"):
        read_graph(write("g.jsonl", lines[:-9]))


@pytest.mark.parametrize("value", ["1,5", "31/01/2024"])
def test_an_attribute_in_a_local_form_draws_a_warning(write, notes, value):
    read_graph("types-json/triples.tsv", nodes=write("n.tsv", "id\tx\nt0\t2024-01-31\n"))
    assert "stay text" not in notes.text
    read_graph("types-json/triples.tsv", nodes=write("n.tsv", f"id\tx\nt0\t{value}\n"))
    assert "stay text" in notes.text


def test_a_workbooks_table_is_found_and_never_guessed(tmp_path):
    table = pl.read_excel("excel/triples.xlsx")
    for name, first in (("notes.xlsx", table[:1, :1]), ("two.xlsx", table)):
        with Workbook(tmp_path / name) as book:
            first.write_excel(book, "first")
            table.write_excel(book, "second")
    assert len(read_graph(tmp_path / "notes.xlsx").triples) == 12
    with pytest.raises(InputError, match="'first', 'second'"):
        read_graph(tmp_path / "two.xlsx")
