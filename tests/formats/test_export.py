"""Exports are read by their own tools and by us, and never cost a file."""

import csv

import numpy as np
import pandas as pd
import polars as pl
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

import aspecta
from aspecta import InputError, Vectors, export, read_vectors
from aspecta.formats import write_csv, write_vectors
from aspecta.formats.writers import WRITERS

IDS = ["NA", "00260881", '-"x",y']
AXES = ["born in = Paris, Texas", "=SUM(A1)", "year = 1", "year = 2"]
LABELS = ["=1+1", "'@home", "Gödel"]


@pytest.fixture
def named(matrix):
    return Vectors(IDS, matrix, columns=AXES, labels=LABELS)


@pytest.mark.parametrize("end", WRITERS)
def test_round_trip_with_axis_names_and_labels(tmp_path, named, end):
    export(named, tmp_path / f"out{end}")
    back = read_vectors(tmp_path / f"out{end}")
    assert (back.ids, back.columns, back.labels.to_list()) == (IDS, AXES, LABELS)
    assert (back.matrix == named.matrix).all()


@pytest.mark.parametrize("end", WRITERS)
def test_plain_half_precision_replaces_an_earlier_export_whole(tmp_path, named, end):
    plain = Vectors(["1", "0", "7"], named.matrix.astype("f2"))
    export(named, tmp_path / f"out{end}")
    export(plain, tmp_path / f"out{end}", overwrite=True)
    back = read_vectors(tmp_path / f"out{end}")
    assert (back.ids, back.columns, back.labels) == (plain.ids, None, None)
    assert (back.matrix == plain.matrix).all()


ANY_IDS = st.lists(
    st.text("a1.0 \t\n\r,;\"'=#\ufeffé", min_size=1, max_size=4),
    min_size=2,
    max_size=2,
    unique=True,
)


@given(ANY_IDS, st.sampled_from([*WRITERS, "own"]))
def test_any_id_comes_back_or_is_refused(tmp_path_factory, ids, end):
    vectors, folder = Vectors(ids, [[0.5, 1.5], [2.5, -1]]), tmp_path_factory.mktemp("any")
    try:
        write_vectors(vectors, folder) if end == "own" else export(vectors, folder / f"v{end}")
    except InputError:
        assert end != ".parquet" and not any(folder.iterdir())
    else:
        assert read_vectors(folder if end == "own" else folder / f"v{end}").ids == ids


def test_own_folder_keeps_everything_and_is_mapped(tmp_path, named):
    named.trained_on = pl.DataFrame({"head": ["NA"], "relation": ["r"], "tail": ["00260881"]})
    write_vectors(named, tmp_path)
    back = read_vectors(tmp_path)
    assert back.to_polars().equals(named.to_polars()) and back.trained_on.equals(named.trained_on)
    assert not back.matrix.flags.owndata and not back.matrix.flags.writeable


def test_other_tools_read_the_exports(tmp_path, named):
    for end in (".txt", ".bin"):
        (path, _) = export(named, tmp_path / f"v{end}")
        assert (
            KeyedVectors.load_word2vec_format(path, binary=end == ".bin")[IDS] == named.matrix
        ).all()
    frame = pd.read_parquet(export(named, tmp_path / "v.parquet")[0])
    assert list(frame) == ["id", "label", *AXES, "vector"]
    assert (np.stack(frame["vector"]) == named.matrix).all()
    with np.load(export(named, tmp_path / "v.npz")[0], allow_pickle=False) as arrays:
        assert arrays["ids"].tolist() == IDS and (arrays["vectors"] == named.matrix).all()


def test_no_cell_is_a_formula(tmp_path, named):
    write_csv(pl.DataFrame({"=a": [" +1", "'s", None], "n": [-1.5, 2, 3]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == '"\'=a","n"\n"\' +1",-1.5\n"\'s",2.0\n,3.0\n'
    rows = list(csv.reader(export(named, tmp_path / "v.csv")[0].read_text("utf-8").splitlines()))
    assert rows[1][1] == "'=1+1" and rows[0][3] == "'=SUM(A1)" and rows[3][0].startswith("'-")


def test_projector_has_a_header_only_with_several_columns(tmp_path, matrix):
    numbers, metadata = export(Vectors("abc", matrix), tmp_path / "plain.tsv")
    assert metadata.read_text() == "a\nb\nc\n" and (np.loadtxt(numbers, "f4") == matrix).all()
    _, metadata = export(Vectors("abc", matrix, labels=["x\ty\n", "", None]), tmp_path / "v.tsv")
    assert metadata.read_text() == "id\tlabel\na\tx y\nb\tb\nc\tc\n"


def test_word2vec_refuses_ids_that_gensim_could_not_load(tmp_path, matrix):
    with pytest.raises(InputError, match="ids with spaces, such as 'a b'"):
        export(Vectors(["a b", "c", "d"], matrix), tmp_path / "v.txt")


def test_no_file_is_lost(tmp_path, named, cli):
    (tmp_path / "own").mkdir()
    write_vectors(named, tmp_path / "own")
    (tmp_path / "v_metadata.tsv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for options, message in [
        ((tmp_path / "own" / "ids.txt", "--overwrite"), "part of what is being exported"),
        ((tmp_path / "v.tsv",), "--overwrite"),
        ((tmp_path / "v.xlsx",), ".parquet"),
    ]:
        run = cli("export", tmp_path / "own", "--to", *options)
        assert run.status == 2 and message in run.err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_saved_space_on_the_command_line(tmp_path, cli):
    ids = [f"e{i}" for i in range(240)]
    matrix = np.random.default_rng(0).standard_normal((240, 4))
    triples = pl.DataFrame(
        {"head": ids, "relation": "side", "tail": np.where(matrix[:, 0] > 0, "left", "right")}
    )
    graph = aspecta.read_graph(triples, types=pl.DataFrame({"entity": ids, "class": "thing"}))
    space = aspecta.fit(graph, Vectors(ids, matrix), "thing", probe="linear")
    space.save(tmp_path / "space")
    for _ in range(2):  # the same export again changes nothing, so it needs no --overwrite
        result = cli("export", tmp_path / "space", "--to", tmp_path / "s.csv", "--json").json
    assert result["rows"] == 240 and result["columns"] == space.axes["name"].to_list()
    np.testing.assert_allclose(read_vectors(tmp_path / "s.csv").matrix, space.left_out, atol=1e-6)


@pytest.mark.parametrize(
    ("source", "ids", "target"),
    [
        ("own/vectors.npy", None, "own/ids.txt"),
        ("own/vectors.npy", None, "own/trained_on.parquet"),
        ("own/vectors.npy", None, "link.txt"),
        ("linked", None, "own/ids.txt"),
        ("bare.npy", None, "bare.ids.txt"),
        ("bare.npy", "names.txt", "names.txt"),
        ("bare.npy", "out_metadata.tsv", "out.tsv"),
        ("p.tsv", None, "p_metadata.tsv"),
    ],
)
def test_no_file_that_the_source_is_read_from_is_replaced(tmp_path, named, source, ids, target):
    named.trained_on = pl.DataFrame({"head": ["NA"], "relation": ["r"], "tail": ["00260881"]})
    for folder in ("own", "linked"):
        (tmp_path / folder).mkdir()
    write_vectors(named, tmp_path / "own")
    for file in (tmp_path / "own").iterdir():
        (tmp_path / "linked" / file.name).symlink_to(file)
    (tmp_path / "link.txt").symlink_to("own/ids.txt")
    np.save(tmp_path / "bare.npy", named.matrix)
    for name in ("bare.ids.txt", "names.txt", "out_metadata.tsv"):
        (tmp_path / name).write_text("a\r\nb\r\nc\r\n")
    export(named, tmp_path / "p.tsv")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(InputError, match="part of what is being exported"):
        export(tmp_path / source, tmp_path / target, ids=ids and tmp_path / ids, overwrite=True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_overwriting_keeps_the_mode_and_the_link(tmp_path, named):
    np.save(tmp_path / "bare.npy", named.matrix)
    [file] = export(tmp_path / "bare.npy", tmp_path / "v.txt", ids=["a", "b", "c"])
    file.chmod(0o600)
    (tmp_path / "link.txt").symlink_to(file)
    export(tmp_path / "bare.npy", tmp_path / "link.txt", ids=["x", "y", "z"], overwrite=True)
    assert read_vectors(file).ids == ["x", "y", "z"]
    files = export(named, file, overwrite=True)
    assert [path.stat().st_mode & 0o777 for path in files] == [0o600, 0o600]
