"""Vectors in general formats: word2vec, tables, arrays, and the files that name their rows."""

import gzip
import json
import struct
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors.numpy
from gensim.models import KeyedVectors

from aspecta import InputError, read_vectors

IDS = ["NA", "00260881", "Paris,_Texas"]


def check(vectors, matrix, ids=IDS):
    assert vectors.ids == ids
    np.testing.assert_allclose(vectors.matrix, matrix, atol=1e-7)


def keyed(ids, matrix):
    model = KeyedVectors(matrix.shape[1])
    model.add_vectors(ids, matrix)
    return model


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.gz"])
@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
def test_word2vec_form_comes_from_the_content_not_the_name(tmp_path, name, options):
    ids = ["x^", '"é', *map(str, range(40))]
    matrix = np.random.default_rng(0).standard_normal((42, 4)).astype("f4")
    keyed(ids, matrix).save_word2vec_format(str(tmp_path / name), **options)
    check(read_vectors(tmp_path / name), matrix, ids)


def test_keys_with_spaces(tmp_path, matrix):
    ids, path = ["New  York", "Apollo 11", "Web 2.0"], tmp_path / "v"
    keyed(ids, matrix).save_word2vec_format(str(path))
    check(read_vectors(path), matrix, ids)
    keyed(ids, matrix).save_word2vec_format(str(path), binary=True)
    with pytest.raises(InputError, match="a key holds a space"):
        read_vectors(path)


TABLES = {
    "index": lambda frame: frame.to_csv(),
    "no header": lambda frame: frame.to_csv(sep="\t", header=False),
    "counter and id": lambda frame: frame.reset_index(names="entity").to_csv(),
    "decimal commas": lambda frame: frame.to_csv(sep=";", decimal=","),
    "decimal commas, no header": lambda frame: frame.to_csv(sep=";", decimal=",", header=False),
    "title": lambda frame: "\ufeffMy vectors\r\n\r\n" + frame.to_csv(lineterminator="\r\n"),
    "R": lambda frame: frame.add_prefix("V").to_csv(index_label=False, quoting=2),
    "other order": lambda frame: (
        frame[[2, 0, 3, 1]].add_prefix("dim_").assign(year=1, id=IDS).to_csv(index=False)
    ),
    "lists": lambda frame: pd.DataFrame({"id": IDS, "v": frame.to_numpy().tolist()}).to_csv(),
    "printed arrays": lambda frame: pd.DataFrame({"id": IDS, "v": list(frame.to_numpy())}).to_csv(
        index=False
    ),
    "spaced lists": lambda frame: pd.Series(
        [" ".join(map(str, row)) for row in frame.to_numpy()], IDS
    ).to_csv(header=False),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_pandas_saves_them(write, matrix, form):
    check(read_vectors(write("v.tsv", TABLES[form](pd.DataFrame(matrix, IDS)))), matrix)


def test_whole_numbers_are_neither_header_nor_dimension(write):
    check(read_vectors(write("v.csv", "a,0,1,2\nb,3,4,5\n")), [[0, 1, 2], [3, 4, 5]], ["a", "b"])
    check(read_vectors(write("v.csv", "007,0.5,1\n8,2.5,3\n")), [[0.5, 1], [2.5, 3]], ["007", "8"])


def test_a_long_list_of_whole_numbers_in_one_cell(write):
    check(read_vectors(write("v.csv", f'a,"{"1," * 59}1"\n')), [[1] * 60], ["a"])


def test_frames_parquet_and_dicts(tmp_path, matrix):
    lists = pl.DataFrame({"vector": matrix, "name": IDS})
    lists.write_parquet(tmp_path / "lists.parquet")
    pd.DataFrame(matrix, IDS).rename(columns=str).to_parquet(tmp_path / "wide.parquet")
    sources = [
        lists,
        pd.DataFrame(matrix, IDS),
        pd.DataFrame({"id": IDS, "embedding": list(matrix)}),
    ]
    for source in (*sources, dict(zip(IDS, matrix, strict=True)), *tmp_path.iterdir()):
        check(read_vectors(source), matrix)


def test_arrays_never_guess_an_order(tmp_path, matrix):
    np.save(tmp_path / "a.npy", np.asfortranarray(matrix.astype(">f8")))
    np.savez_compressed(tmp_path / "b.npz", matrix)
    np.savetxt(tmp_path / "c.txt", matrix)
    np.savetxt(tmp_path / "d.csv", matrix, delimiter=",")
    safetensors.numpy.save_file(
        {"relation_emb": matrix * 2, "entity_emb": matrix}, tmp_path / "e.safetensors"
    )
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="does not name its 3 rows"):
            read_vectors(path)
        check(read_vectors(path, ids=IDS), matrix)


def test_npz_with_ids_from_pandas_and_complex_rows(tmp_path, matrix):
    np.savez(
        tmp_path / "v.npz",
        entities=np.array(IDS, dtype=object),
        x=matrix[:, :2] + 1j * matrix[:, 2:],
    )
    check(read_vectors(tmp_path / "v.npz"), matrix)


ID_FILES = {
    "lines.txt": "\ufeffNA\r\n00260881 \r\nParis,_Texas\r\n\r\n",
    "header.csv": 'entity\nNA\n00260881\n"Paris,_Texas"\n',
    "title.csv": "Names\n\nindex;name\n2.0;Paris,_Texas\n0.0;NA\n1.0;00260881\n",
    "number first.txt": "2,Paris,_Texas\n0,NA\n1,00260881\n",
    "all quoted.tsv": '"Paris,_Texas"\t"2"\n"NA"\t"0"\n"00260881"\t"1"\n',
    "list.json": json.dumps(IDS),
    "map.json": json.dumps({IDS[i]: i for i in (1, 2, 0)}),
    "reverse.json": json.dumps({i: IDS[i] for i in (1, 2, 0)}),
}


@pytest.mark.parametrize("name", ID_FILES)
def test_id_files(write, matrix, name):
    check(read_vectors(matrix, ids=write(name, ID_FILES[name])), matrix)


def test_a_map_of_numbers_to_numbers_is_not_guessed(write, matrix):
    pairs = "0\t1\n1\t2\n2\t0\n"
    with pytest.raises(InputError, match="either column"):
        read_vectors(matrix, ids=write("map.tsv", pairs))
    assert read_vectors(matrix, ids=write("entity_ids.del", pairs)).ids == list("120")
    assert read_vectors(matrix, ids=write("entity2id.txt", pairs)).ids == list("201")


NPY = b"\x93NUMPY\1\0\x48\0" + b"{'descr':'<f4','fortran_order':False,'shape':(999999999,4)}".ljust(
    72
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 2\nb 3 4\n", "counts 3 vectors, but 2 follow"),
        ("2 2\na 1 2\nb 3\n", "line 3: expected 2 numbers"),
        ("2 2\na 0.1 0.2 0.3\nb 0.1 0.2 0.3\n", "line 2: there are more than 2"),
        ("2 2\na 1 2\nb nan 4\n", "line 3: 'nan' is not a finite"),
        ("2 999999999\na 1 2\n", "line 2: expected 999999999"),
        (b"999999999 2\na " + struct.pack("<2f", 1, 2), "claims 999,999,999 vectors"),
        ("id,x,y\na,0.5,1.5\nb,0.5\n", "line 3: expected 3 columns"),
        ("id,x,y\na,0.5,(1.5)\nb,0.5,(2.5)\n", r"line 2: '\(1.5\)'"),
        ("id,x,y\na,0.5,oops\nb,0.5,1.5\n", "line 2: 'oops'"),
        ("id,x,y\na,0.5,1.5\na,1.5,0.5\n", "duplicate id 'a'"),
        ("id,v\na,[0.1 0.2 ... 0.3]\n", "NumPy shortened"),
        ("a\tknows\tb\n", "expected an id and numbers"),
        (NPY, "needs 15,999,999,984 bytes"),
        (struct.pack("<Q", 10**12) + b'{"a":1}', "claims"),
        (b"PK\3\4cut", "zip archive is damaged"),
        (b"PAR1\x15cut", "not whole Parquet"),
        (b"\x89PNG\r\n\x1a\n\0\0", "no format of vectors"),
        (gzip.compress(b"1 1\na 1\n", mtime=0), "no format of vectors"),
        ("id,x,y\na,0.5,1.5\n".encode("utf-16"), "Save a table as UTF-8"),
        ("id,x,y\na,0.5,1.5\n# 1 hit,0.5\n", "line 3: expected 3 columns"),
        ("", "is empty"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_files_are_refused_by_name_and_place(write, content, message):
    with pytest.raises(InputError, match=rf"bad\.dat.*{message}"):
        read_vectors(write("bad.dat", content))


def test_collapsed_vectors_draw_a_warning(matrix, notes):
    read_vectors(matrix, ids=IDS)
    assert "nearly the same" not in notes.text
    read_vectors(1 + matrix / 1000, ids=IDS)
    assert "nearly the same" in notes.text


def test_plain_files_need_no_heavy_library(write, matrix):
    import torch

    folder = write("ids.txt", "a\nb\nc\n").parent
    write("g.tsv", "a\tr\tb\n")
    np.save(folder / "vectors.npy", matrix)
    torch.save(torch.tensor(matrix), folder / "m.pt")
    code = (
        "import sys, aspecta as a; a.read_graph('g.tsv'); a.read_vectors('.');"
        "a.read_vectors('m.pt'); heavy = 'torch scipy numba pandas h5py pyoxigraph gensim'.split();"
        "print(*set(heavy) & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder).strip() == b""
