"""Tables as people save them give the same graph as clean ones, or a refusal that says why."""

import bz2
import csv
import gzip
import io
import lzma
from dataclasses import replace

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspecta import InputError, read_graph
from aspecta.formats import read_columns
from aspecta.formats.delimited import Layout, open_text

TRIPLES = [
    ("NA", "knows", "null"),
    ("00260881", "knows", "260881"),
    ("Ada Lovelace", "born in", "nan"),
    ("null", "born in", "nan"),
]


def facts(graph):
    return sorted(graph.as_text(graph.triples).rows())


def types(graph):
    return sorted((graph.entities[entity], graph.classes[kind]) for entity, kind in graph.types)


def text(rows, separator="\t", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


HEADER = [("head", "relation", "tail")]
FORMS = {
    "tab": text(TRIPLES),
    "comma": text(TRIPLES, ","),
    "semicolon": text(TRIPLES, ";"),
    "header": text(HEADER + TRIPLES, ","),
    "other order": text(
        [("Object", "Subject ID", "predicate"), *((t, h, r) for h, r, t in TRIPLES)]
    ),
    "extra column": text([("weight", *HEADER[0]), *(("1", *row) for row in TRIPLES)], ","),
    "pandas index": pd.DataFrame(TRIPLES, columns=HEADER[0]).to_csv(),
    "title": "My graph\n\n" + text(TRIPLES),
    "title and header": "My graph;;\nSaved;today;\n;;\n" + text(HEADER + TRIPLES, ";"),
    "byte-order mark": "\ufeff" + text(TRIPLES),
    "CRLF": text(TRIPLES, end="\r\n"),
    "CR": text(TRIPLES, end="\r"),
    "empty rows": text(TRIPLES, ",", "\n\n,,\n"),
    "spaces": text(TRIPLES, " , ", " \n"),
    "trailing separator": text(TRIPLES, end="\t\n"),
    "all quoted": text([[f'"{cell}"' for cell in row] for row in TRIPLES]),
    "sep line": "sep=;\n" + text(TRIPLES, ";"),
    "comment": text(TRIPLES[:2]) + "# more\n" + text(TRIPLES[2:]),
    "joined files": text(HEADER + TRIPLES[:2] + HEADER + TRIPLES[2:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_equal_the_clean_one(write, form):
    assert facts(read_graph(write("g.txt", FORMS[form]))) == sorted(TRIPLES)


@pytest.mark.parametrize(("end", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_and_cut_short(write, end, module):
    packed = module.compress(FORMS["tab"].encode())
    assert facts(read_graph(write(f"g.tsv.{end}", packed))) == sorted(TRIPLES)
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_graph(write(f"cut.tsv.{end}", packed[:-9]))


NAMES = st.text('ab,;"\t é', min_size=1, max_size=6).map(lambda name: f"x{name}y")


@given(st.lists(st.tuples(NAMES, st.just("r"), NAMES), min_size=1, max_size=6), st.data())
def test_agrees_with_the_csv_module(tmp_path_factory, rows, data):
    stream = io.StringIO()
    quoting = data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    csv.writer(stream, delimiter=data.draw(st.sampled_from(",;\t")), quoting=quoting).writerows(
        HEADER + rows
    )
    path = tmp_path_factory.mktemp("csv") / "g.csv"
    path.write_bytes(stream.getvalue().encode())
    assert facts(read_graph(path)) == sorted(set(rows))


CELLS = st.text('ab,"\n ', max_size=5)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.integers(1, 40))
def test_cells_and_lines_agree_with_the_csv_module_in_any_blocks(tmp_path_factory, rows, size):
    stream, expected, lines = io.StringIO(), [], []
    for row in rows:
        lines.append(stream.getvalue().count("\n") + 1)
        csv.writer(stream).writerow(["k", *row])
        expected.append(tuple(cell.strip() or None for cell in row))
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    path.write_bytes(stream.getvalue().encode())
    table = replace(open_text(path, separator=","), block_size=size)
    found = table.read(Layout(0, 3, {"x": 1, "y": 2}))
    assert found.cells.rows() == expected and found.lines.to_list() == lines


def test_quotes_in_plain_tsv_are_part_of_names(write):
    rows = [('"Heroes"', "by", "Bowie"), ('"Weird', "by", "Al"), ("disc", "by", '12"')]
    assert facts(read_graph(write("g.tsv", text(rows)))) == sorted(rows)


@pytest.mark.parametrize("name", ['5" disk', 'Dwayne "Rock" Johnson'])
def test_a_quote_inside_a_bare_csv_cell_is_part_of_the_name(write, name):
    rows = [(name, "by", "Al"), ("disc", "by", "Al")]
    assert facts(read_graph(write("g.csv", text(rows, ",")))) == sorted(rows)


@pytest.mark.parametrize("name", ['"Heroes" (album)', '"Weird', '"Up" and "Down"'])
def test_a_quote_that_encloses_no_whole_csv_cell_is_refused(write, name):
    rows = [("disc", "by", "Al"), (name, "by", "Bowie"), ('5" disk', "by", "Al")]
    path = write("g.csv", text(rows, ","))
    with pytest.raises(InputError, match=r"line 2: a quote .* --no-quoted"):
        read_graph(path)
    assert facts(read_graph(path, quoted=False)) == sorted(rows)


def test_spaces_around_quoted_cells_and_bare_quotes_beside_them(write):
    path = write("g.csv", ' "a, b" , "r", "c ""d"" e" \nx "y" z, r, "c"\n')
    assert facts(read_graph(path)) == [("a, b", "r", 'c "d" e'), ('x "y" z', "r", "c")]


def test_first_triple_is_not_lost_as_a_header(write, notes):
    rows = [("head", "part of", "body"), ("tail", "part of", "body")]
    assert facts(read_graph(write("g.tsv", text(rows)))) == rows
    assert "no header" in notes.text and "2 triples" in notes.text


def test_a_start_that_looks_compressed_is_text(write):
    assert facts(read_graph(write("g.tsv", "x^a\tr\tb\n"))) == [("x^a", "r", "b")]


CHAIN = [(f"e{i}", "r", f"e{i + 1}") for i in range(12)]
AMBIGUOUS = [
    (text([("Von", "Art", "Nach"), *CHAIN]), "--header", {"header": True}),
    (text((h, t, r) for h, r, t in CHAIN), "--columns 1,3,2", {"columns": "1,3,2"}),
    (text((*row, "0.5") for row in CHAIN), "--columns", {"columns": [1, 2, 3]}),
    (text([("a", "b", "c"), *HEADER, *CHAIN]), "--skip-rows", {"skip_rows": 1}),
]


@pytest.mark.parametrize(("content", "option", "answer"), AMBIGUOUS)
def test_ambiguity_names_the_option_that_settles_it(write, content, option, answer):
    path = write("g.tsv", content)
    with pytest.raises(InputError, match=option):
        read_graph(path)
    assert facts(read_graph(path, **answer)) == sorted(CHAIN)


def test_columns_by_number_are_not_looked_for_in_the_first_row_of_data(write):
    graph = read_graph(write("g.tsv", "3\t1\t2\t9\n2\t1\t4\t9\n"), columns="1,2,3")
    assert facts(graph) == [("2", "1", "4"), ("3", "1", "2")]


def test_a_separator_that_polars_cannot_take_is_refused(write):
    with pytest.raises(InputError, match="one ASCII character"):
        read_graph(write("g.txt", "a§r§b\n"), separator="§")


def test_two_even_separators_are_not_guessed(write):
    path = write("g.csv", "a;b,r;s,c\nd;e,r;s,f\n")
    with pytest.raises(InputError, match="--separator"):
        read_graph(path)
    assert facts(read_graph(path, separator="comma"))[0] == ("a;b", "r;s", "c")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tr\tb\n\nc\tr\nd\tr\te\n", "line 3: expected 3 columns, but found 2"),
        ("a\tr\tb\n#tag\tr\nb\tr\ta\n", "line 2: expected 3 columns"),
        ("a\tr\nc\tr\td\nd\tr\te\n", "line 1: expected 3 columns"),
        ("a r c\nc\tr\td\nd\tr\ta\n", "line 1: expected head, relation, tail"),
        ("a,r,b\nb,r,c\nParis, Texas,r,b\n", "line 3: .* double quotes"),
        ("a\tr\tb\nc\t\td\nb\tr\ta\n", "line 2: the relation is empty"),
        ('a,r,"b\nc,r,d"\n', "line 1: a quote .* --no-quoted"),
        (b"a\tr\tb\ncaf\xe9\tr\tb\n", "line 2: this is not UTF-8"),
        ("a\tr\tb\n".encode("utf-16"), "line 1: this is not UTF-8"),
        ("", "is empty"),
        ("head,relation,tail\n", "holds no triples"),
    ],
)
def test_bad_rows_are_refused_with_their_line(write, content, message):
    with pytest.raises(InputError, match=rf"g\.txt.*{message}"):
        read_graph(write("g.txt", content))


def test_rows_and_line_numbers_survive_block_edges(write):
    def read(content):
        table = replace(open_text(write("g.tsv", content)), block_size=7)
        return table.read(Layout(0, 3, {"head": 0, "relation": 1, "tail": 2})).cells.rows()

    assert read(text(CHAIN, end="\r\n")) == CHAIN
    with pytest.raises(InputError, match="line 14:"):
        read(text(CHAIN) + "\nx\ty\n")


def test_oversized_input_is_refused(write):
    with pytest.raises(InputError, match="line 1: longer than the limit"):
        read_graph(write("g.tsv.gz", gzip.compress(b"a" * (24 << 20), 1)))
    with pytest.raises(InputError, match="line 1: more than the limit of 100,000 columns"):
        read_graph(write("g.tsv", "a\t" * 100_001))
    with pytest.raises(InputError, match="unpacks to over"):
        read_graph(write("g.tsv.bz2", bz2.compress(b"\n" * 1_000_000) * 70))


def test_folder_with_splits_types_hierarchy_and_labels(write):
    write("kg/train.txt", "a\tr\tb\nb\tr\tc\n")
    write("kg/dev.csv", "a,r,b\nc,r,a\n")
    write("kg/test.tsv.gz", gzip.compress(b"a\tr\tc\n"))
    write("kg/types.csv", "Type,Entity\npoet,a\n,b\n")
    write("kg/subclass.tsv", "poet\tperson\nperson\tpoet\n")
    folder = write("kg/labels.csv", 'id,label\na,"Ada,\nthe first"\n').parent
    graph = read_graph(folder)
    assert graph.split.tolist() == [0, 2, 0, 1]
    assert types(graph) == [("a", "person"), ("a", "poet")]
    assert graph.entity_labels.to_list() == ["Ada,\nthe first", "b", "c"]
    assert types(read_graph(folder, types=write("other.tsv", "c\tcity\n"))) == [("c", "city")]
    added = read_graph(graph, types=pl.DataFrame({"entity": ["c"], "class": ["city"]}))
    assert types(added) == [*types(graph), ("c", "city")]
    assert added.split.tolist() == graph.split.tolist() and read_graph(graph) is graph


def test_types_in_the_other_order_are_refused(write):
    with pytest.raises(InputError, match="header: class, entity"):
        read_graph(write("g.tsv", text(CHAIN)), types=write("t.tsv", "thing\te1\nthing\te2\n"))


def test_named_relations_leave_the_triples(write):
    rows = (
        "a\tis a\tpoet\npoet\tunder\tperson\na\tcalled\tAda\na\tborn\t1815\na\tP31\tQ5\na\tr\tb\n"
    )
    graph = read_graph(
        write("g.tsv", rows),
        type_relation="Is A",
        subclass_relation="under",
        label_relation="called",
        literal_relation=["born"],
    )
    assert facts(graph) == [("a", "r", "b")] and graph.type_relations == ("is a", "P31")
    assert types(graph) == [("a", "Q5"), ("a", "person"), ("a", "poet")]
    assert graph.labels.rows() == [("a", "Ada")]
    assert graph.literals.rows() == [(0, "born", "number", "1815", 1815.0)]
    with pytest.raises(InputError, match="Did you mean called"):
        read_graph(write("g.tsv", rows), label_relation="caled")


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(TRIPLES, schema=["s", "p", "o"], orient="row").select("o", "s", "p")
    frame.write_parquet(tmp_path / "g.parquet")
    for source in (frame, frame.lazy(), pd.DataFrame(TRIPLES), tmp_path / "g.parquet"):
        assert facts(read_graph(source)) == sorted(TRIPLES)
    assert read_graph(frame.with_columns(split=pl.lit("test"))).split.tolist() == [2] * 4
    with pytest.raises(InputError, match="row 2: the tail is empty"):
        read_graph(pd.DataFrame([("a", "r", "b"), ("a", "r", None)]))
    with pytest.raises(InputError, match="row of data as its column names"):
        read_graph(pd.read_csv(io.StringIO(text(CHAIN, ","))))


def test_read_columns(write):
    path = write("map.csv", "Places\nContinent;x;place\nEurope;1;<http://e/Rome>\n;2;NA\n")
    assert read_columns(path, ["place", "continent"]).rows() == [
        ("http://e/Rome", "Europe"),
        ("NA", None),
    ]
    with pytest.raises(InputError, match=r"no column 'country'.*'place'"):
        read_columns(path, ["place", "country"])


def test_an_unknown_name_lists_the_data_sets():
    with pytest.raises(InputError, match=r"known data sets are .*fb15k-237"):
        read_graph("fb15k-732")
