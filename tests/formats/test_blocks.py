"""What is read and written in blocks equals what is whole, and failures cost no file."""

import pickle
import random
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

from aspecta import InputError, Vectors, export, read_graph, read_vectors
from aspecta.compute import mapping
from aspecta.data.ids import Ids
from aspecta.data.training_record import trained_triples
from aspecta.formats import writers
from aspecta.formats.delimited import Layout, open_text

IDS = [f"e{i}" for i in range(90)]
MATRIX = np.random.default_rng(0).standard_normal((90, 4)).astype(np.float32)
ENDS = [".parquet", ".csv", ".npz", ".tsv", ".txt", ".bin"]
COLUMNS = ["head", "relation", "tail"]


@pytest.fixture
def small_blocks(resize):
    resize(bytes_in_memory=100, block_bytes=100, table_rows=7)


@pytest.mark.parametrize("seed", range(5))
def test_a_graph_equals_one_made_of_python_sets(seed, small_blocks):
    rng = random.Random(seed)
    rows = rng.choices(list(product("abcd", "pqr", "cdef", ["train", "test"])), k=60)
    types, hierarchy = ({(rng.choice(a), rng.choice("uvwxy")) for _ in a} for a in ("abg", "uvwxy"))
    graph = read_graph(
        pl.DataFrame(rows, [*COLUMNS, "split"], orient="row"),
        types=pl.DataFrame(list(types), ["entity", "class"], orient="row"),
        subclass=pl.DataFrame(list(hierarchy), ["child", "parent"], orient="row"),
    )
    facts = sorted({row[:3] for row in rows}, key=lambda row: (row[1], row))
    assert graph.as_text(graph.triples).rows() == facts
    assert list(graph.split) == [0 if (*fact, "train") in rows else 2 for fact in facts]
    for _ in range(5):
        types |= {(e, parent) for e, c in types for child, parent in hierarchy if c == child}
    found = [(graph.classes[c], graph.entities[e]) for e, c in graph.types]
    assert found == sorted((c, e) for e, c in types)

    record = rng.choices(list(product("abcz", "pqz", "cdez")), k=30)
    vectors = Vectors("ab", np.eye(2), trained_on=pl.DataFrame(record, COLUMNS, orient="row"))
    assert list(trained_triples(graph, vectors)) == [fact in record for fact in facts]


@pytest.mark.parametrize("wanted", [IDS, IDS[::-1], ["e7", "x", "e7", None], []])
def test_positions_agree_with_a_list(wanted):
    assert list(Ids(IDS).positions(wanted)) == [IDS.index(w) if w in IDS else -1 for w in wanted]


@pytest.mark.parametrize(("separator", "size"), list(product(",\t", [3, 11, 29])))
def test_quoted_rows_may_cross_blocks(separator, size, tmp_path):
    rows = [("a", "b"), ("c\nd\ne", f'f"g{separator}\nh'), ("i", "j\nk"), ("l", "m")]
    frame = pl.DataFrame(rows, ["x", "y"], orient="row")
    frame.write_csv(tmp_path / "t", separator=separator, include_header=False)
    table = replace(open_text(tmp_path / "t", separator=separator), block_size=size)
    found = table.read(Layout(0, 2, {"x": 0, "y": 1}))
    assert found.cells.rows() == rows and found.lines.to_list() == [1, 2, 6, 8]


@pytest.mark.parametrize("form", ["wide", "array", "list"])
def test_vectors_in_parts_and_their_reader(form, tmp_path, small_blocks):
    lists = pl.Series("v", MATRIX)
    numbers = {
        "wide": pl.DataFrame(MATRIX, list("wxyz")),
        "array": [lists],
        "list": [lists.arr.to_list()],
    }[form]
    frame = pl.DataFrame({"id": IDS}).hstack(numbers).with_columns(__null_dask_index__=1)
    for number, rows in {1: frame[:40], 2: frame[:0], 3: frame[40:50], 10: frame[50:]}.items():
        rows.write_parquet(tmp_path / f"part.{number}.parquet")
    vectors = read_vectors(tmp_path)
    assert (
        vectors.ids == IDS and (vectors.matrix == MATRIX).all() and mapping.map_of(vectors.matrix)
    )

    reader = pickle.loads(pickle.dumps(vectors.reader))
    for positions in (np.arange(35, 80), np.random.default_rng(0).integers(90, size=50)):
        assert (reader(positions) == MATRIX[positions]).all()
    (tmp_path / "part.1.parquet").unlink()
    assert (reader(np.arange(40, 90)) == MATRIX[40:]).all()
    with pytest.raises(InputError, match=r"part\.1\.parquet is missing"):
        reader(np.array([39]))


def test_a_bad_vector_is_placed_in_its_part(tmp_path, small_blocks):
    pl.DataFrame({"id": IDS, "v": MATRIX}).write_parquet(tmp_path / "part-0.parquet")
    pl.DataFrame({"id": ["x"], "v": [[0.5]]}).write_parquet(tmp_path / "part-1.parquet")
    with pytest.raises(InputError, match=r"part-1\.parquet, row 1: expected 4 numbers"):
        read_vectors(tmp_path)


@pytest.mark.parametrize("end", ENDS)
def test_exports_in_blocks_come_back_mapped(end, tmp_path, small_blocks):
    vectors = Vectors(IDS, np.asfortranarray(MATRIX), columns="wxyz", labels=IDS[::-1])
    back = read_vectors(export(vectors, tmp_path / f"v{end}")[0])
    assert back.to_polars().equals(vectors.to_polars()) and mapping.map_of(back.matrix)


def test_complex_rows_go_to_a_file(small_blocks):
    matrix = Vectors(IDS, MATRIX + 2j * MATRIX).matrix
    assert (matrix == np.hstack([MATRIX, 2 * MATRIX])).all() and mapping.map_of(matrix)


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


FULL_DISK = """
import resource, sys, aspecta, numpy as np
export, matrix = aspecta.export, np.random.default_rng(0).random((20_000, 8))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
for path in sys.argv[1:]:
    try:
        export(aspecta.Vectors(range(20_000), matrix), path, overwrite=True)
    except aspecta.InputError as error:
        print(error)
"""
KILLED = """
import os, signal, sys, aspecta
from aspecta.formats import writers
writers._check_read_back = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
aspecta.export({"a": [0.5, 1.5]}, sys.argv[1], overwrite=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk_is_said_plainly_and_harms_nothing(tmp_path, write):
    paths = [write(f"v{end}", "earlier") for end in ENDS]
    assert run_python(FULL_DISK, *paths).stdout.splitlines() == [
        f"{path} could not be written (File too large). Free some space, or use another disk."
        for path in paths
    ]
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        paths, "earlier"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_stopped_export_harms_nothing_and_is_cleared_away(tmp_path, write, monkeypatch):
    path = write("v.csv", "earlier")
    assert run_python(KILLED, path).returncode == -signal.SIGKILL
    assert path.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2
    monkeypatch.setattr(writers, "_check_read_back", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        export(Vectors(IDS, MATRIX), path, overwrite=True)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]


def test_too_many_rows_are_refused_from_headers_and_footers(tmp_path, resize):
    with (tmp_path / "v.npy").open("wb") as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": (2_000_000_001, 200)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(InputError, match="2,000,000,001 rows, and the limit is 2,000,000,000"):
        read_vectors(tmp_path / "v.npy")

    # Rows that would be refused if they were read.
    nulls = pl.DataFrame({name: [None] * 6 for name in COLUMNS}).to_arrow()
    for name in ("train", "test"):
        pq.write_table(nulls, tmp_path / f"{name}.parquet")
    resize(most_rows=11)
    with pytest.raises(InputError, match="12 triples, and the limit is 11"):
        read_graph(tmp_path)


def test_a_large_export_still_refuses_an_id_that_its_format_cannot_hold(tmp_path, small_blocks):
    ids = [*(f"e{number}" for number in range(2999)), "two\nlines"]
    with pytest.raises(InputError, match="parquet"):
        export(Vectors(ids, np.ones((3000, 8))), tmp_path / "vectors.txt")
    assert not list(tmp_path.iterdir())
