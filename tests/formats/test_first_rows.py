"""A first row that looks like a header, a comment or data is taken for what it is."""

import pytest

from aspecta import InputError, read_graph, read_vectors
from aspecta.formats.roles import SIDE_TABLES, TRIPLES
from aspecta.formats.tables import read_table

ROWS = [("a", "likes", "b"), ("b", "likes", "c"), ("c", "r", "a")]
PAIRS = [("a", "Person"), ("b", "City")]


def text(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "first", [("# 1 hit", "likes", "b"), ("Paris", "type", "City"), ("s", "r", "t")]
)
def test_a_first_row_of_data_is_kept(write, first, separator):
    rows = [first, *ROWS]
    assert read_table(write("g.csv", text(rows, separator)), TRIPLES).rows() == rows


def test_header_words_that_all_recur_are_data(write):
    rows = [("source", "type", "object"), ("object", "type", "source"), *ROWS]
    assert read_table(write("g.csv", text(rows)), TRIPLES).rows() == rows


@pytest.mark.parametrize(
    "top",
    ["0,1,2", "V1,V2,V3", "column_1,column_2,column_3", "h_id,r_id,t_id", "# made, by me, in May"],
)
def test_a_header_or_comment_is_left_out(write, top):
    assert read_table(write("g.csv", f"{top}\n{text(ROWS)}"), TRIPLES).rows() == ROWS


def test_a_frame_saved_with_its_index_and_no_names(write):
    rows = [("", "0", "1", "2"), *((str(i), *row) for i, row in enumerate(ROWS))]
    assert read_table(write("g.csv", text(rows)), TRIPLES).rows() == ROWS


def test_numbered_ids_are_no_header(write):
    rows = [("0", "1", "2"), ("2", "0", "1"), ("3", "1", "0")]
    assert read_table(write("g.csv", text(rows)), TRIPLES).rows() == rows


def test_a_header_under_a_title_may_share_words_with_the_data(write):
    rows = [*ROWS, ("head", "far from", "tail")]
    path = write("g.csv", f"Anatomy\nhead,relation,tail\n{text(rows)}")
    assert read_table(path, TRIPLES).rows() == rows


def test_a_comment_among_spaces_is_no_triple(write):
    assert read_table(write("g.txt", f"# my graph\n{text(ROWS, ' ')}"), TRIPLES).rows() == ROWS


def test_a_full_row_that_may_be_a_comment_is_refused(write):
    path = write("g.tsv", text([("# 1 hit", "sung by", "Ada"), *ROWS], "\t"))
    with pytest.raises(InputError, match=r"line 1.*--no-header"):
        read_graph(path)
    assert len(read_graph(path, header=False).triples) == 4


@pytest.mark.parametrize(
    ("kind", "header", "step"),
    [
        ("labels", "name,label", 1),
        ("labels", "label,wikidata_id", -1),
        ("subclass", "subclass,class", 1),
        ("subclass", "class,subclass", -1),
    ],
)
def test_side_tables_follow_their_headers(write, kind, header, step):
    path = write("t.csv", f"{header}\n{text(pair[::step] for pair in PAIRS)}")
    assert read_table(path, SIDE_TABLES[kind]).rows() == PAIRS


@pytest.mark.parametrize(("kind", "header"), [("labels", "name,Name"), ("subclass", "class,type")])
def test_a_header_that_gives_no_order_is_refused(write, kind, header):
    with pytest.raises(InputError, match="could be a header or data"):
        read_table(write("t.csv", f"{header}\n{text(PAIRS)}"), SIDE_TABLES[kind])


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("# 1 hit,0.5,1\nb,0.25,2\n", "# 1 hit"),
        ("# made in May, 2024\na,0.5,1\nb,0.25,2\n", "a"),
        ("word,0,1\na,0.5,1\nb,0.25,2\n", "a"),
        ("id 0 1\na 0.5 1\nb 0.25 2\n", "a"),
        ("entity x y\na 0.5 1\nb 0.25 2\n", "a"),
        ("id 0.5 1\nb 0.25 2\n", "id"),
    ],
)
def test_the_first_vector_is_found(write, content, first):
    vectors = read_vectors(write("v.txt", content))
    assert list(vectors.ids) == [first, "b"]
    assert vectors.matrix.tolist() == [[0.5, 1], [0.25, 2]]


@pytest.mark.parametrize(
    ("first", "message"), [("a,nan,nan", "not a finite number"), ("a,1,2", "header or a vector")]
)
def test_a_doubtful_first_vector_is_not_dropped(write, first, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_vectors(write("v.csv", f"{first}\nb,0.5,1\nc,0.25,2\n"))


@pytest.mark.parametrize("header", ["Index\tLabel", "\tword"])
def test_the_projectors_row_numbers_are_no_ids(write, header):
    write("metadata.tsv", f"{header}\n0\ta\n1\tb\n")
    assert list(read_vectors(write("vectors.tsv", "1\t2\n4\t3\n")).ids) == ["a", "b"]


def test_plain_json_is_not_read_as_json_ld(write):
    graph = read_graph(write("g.json", '[{"head": "a", "relation": "likes", "tail": "b"}]'))
    assert graph.as_text(graph.triples).rows() == ROWS[:1]


def test_an_empty_held_out_file_is_an_empty_split(tmp_path):
    (tmp_path / "train.txt").write_text("a\tlikes\tb\nb\tlikes\tc\n")
    (tmp_path / "valid.txt").touch()
    graph = read_graph(tmp_path)
    assert len(graph.triples) == 2 and not graph.has_split


@pytest.mark.parametrize(
    ("first", "rows"),
    [
        (("Von", "Art", "Nach"), ROWS[:2]),
        (("Von", "Art", "Nach"), [("Q1", "P1", "Q2")]),
        (("subject", "type", "object"), [("a", "type", "b"), *ROWS]),
        (("target", "link", "source"), [("a", "link", "b"), *ROWS]),
    ],
)
def test_a_first_row_that_could_be_either_is_settled_by_the_user(write, first, rows):
    path = write("g.csv", text([first, *rows]))
    with pytest.raises(InputError, match=r"line 1.*--header or --no-header"):
        read_graph(path)
    assert len(read_graph(path, header=True).triples) == len(rows)
    assert len(read_graph(path, header=False).triples) == len(rows) + 1


@pytest.mark.parametrize("line", ["# made, by me, in May", "# a,likes,c"])
def test_a_full_comment_lower_down_is_no_triple(write, line):
    with pytest.raises(InputError, match=r"line 4: .*could open a comment"):
        read_graph(write("g.csv", f"{text(ROWS)}{line}\n"))


@pytest.mark.parametrize(
    "more", [[("# 1 hit", "likes", "b")], [("# 1", "sung by", "a"), ("a", "sang", "# 1")]]
)
def test_an_id_lower_down_may_open_like_a_comment(write, more):
    assert read_table(write("g.csv", text([*ROWS, *more])), TRIPLES).rows() == [*ROWS, *more]


@pytest.mark.parametrize("row", ["Total,0.75,3", "mean,0.375,1.5"])
def test_a_last_row_that_is_a_summary_is_refused(write, row):
    with pytest.raises(InputError, match=r"line 4: the last row.*Delete it"):
        read_vectors(write("v.csv", f"id,x,y\na,0.5,1\nb,0.25,2\n{row}\n"))
    assert len(read_vectors(write("v.csv", f"id,x,y\na,0.5,1\n{row}\nb,0.25,2\n"))) == 3
    assert len(read_vectors(write("v.csv", f"id,x,y\na,0.5,1\nb,0.25,7\n{row}\n"))) == 3


@pytest.mark.parametrize("header", ["", "head,relation,tail\n"])
def test_triples_joined_by_cat(write, header):
    joined = "".join(f"\ufeff{header}{text([row])}" for row in ROWS)
    assert read_table(write("g.csv", joined), TRIPLES).rows() == ROWS


@pytest.mark.parametrize("header", ["", "id,0,1\n", "id,x,y\n"])
def test_vectors_joined_by_cat(write, header):
    joined = f"\ufeff{header}a,0.5,1\n\ufeff{header}b,0.25,2\n"
    assert list(read_vectors(write("v.csv", joined)).ids) == ["a", "b"]
