"""Damaged copies of sound files are read or refused, and never raise anything else.

ASPECTA_FUZZ_ROUNDS sets how many copies are made of each file.
"""

import io
import os
import pickle
import random
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy
import torch

from aspecta import InputError, read_graph, read_vectors

MATRIX = np.arange(6, dtype="f4").reshape(3, 2) / 4
ROUNDS = int(os.environ.get("ASPECTA_FUZZ_ROUNDS", "60"))
TOKENS = [
    b'"',
    b"\t",
    b",",
    b";",
    b"\n",
    b" ",
    b"0",
    b"-",
    b"\xff",
    b"9" * 20,
    b"<",
    b"#",
    b"[",
    b"N",
    b"]",
    b"}",
]


def saved(save, *arguments, **options):
    stream = io.BytesIO()
    save(*(stream if argument is ... else argument for argument in arguments), **options)
    return stream.getvalue()


STATE = {"model": {"ent_embeddings.weight": torch.tensor(MATRIX)}, "ids": list("abc")}
TORCH_ZIP = zipfile.ZipFile(io.BytesIO(saved(torch.save, STATE, ...)))
NAMED = {"ent_to_idx": {np.str_(c): i for i, c in enumerate("abc")}, "model_params": [MATRIX]}
SEEDS = {
    "inner.pt": TORCH_ZIP.read("archive/data.pkl"),
    "legacy.pt": saved(torch.save, STATE, ..., _use_new_zipfile_serialization=False),
    "two.pkl": pickle.dumps(NAMED, 2),
    "five.pkl": pickle.dumps({"ids": list("abc"), "vectors": MATRIX, "rows": [[1.5]]}, 5),
    "list.pkl": pickle.dumps(dict(zip("abc", MATRIX, strict=True)), 4),
    "v.npy": saved(np.save, ..., MATRIX),
    "v.npz": saved(np.savez_compressed, ..., vectors=MATRIX, ids=list("abc")),
    "v.safetensors": safetensors.numpy.save({"x": MATRIX}),
    "v.bin": b"3 2\n" + b"".join(b"k%d %s\n" % (i, row.tobytes()) for i, row in enumerate(MATRIX)),
    "v.txt": b"3 2\na 0.5 1\nb c 2 3\nd 4 5e-1\n",
    "wide.csv": b'id,label,x,y\na,"A, a",0.5,1\nb,B,2.5,3\nc,C,4.5,5\n',
    "lists.tsv": b"id\tv\na\t[0.5, 1]\nb\t[2.5, 3]\n",
    "ids.tsv": b"3\na\t0\nb\t2\nc\t1\n",
    "ids.csv": b'index,name\n0,a\n2,"b"\n1,c\n',
    "graph.csv": b'Title\nhead,relation,tail\na,r,"b, c"\n"d ""e""",P31,a\n',
    "graph.tsv": b'a\tr\t"b"\nc\tr\ta\nc\trdfs:label\tC\n',
    "graph.nt": b'<a:a> <a:p> <a:b> .\n_:b <a:p> "x\\n"@en .\n<a:a> <a:q> "1"^^<xsd:int> .\n',
    "graph-ends.csv": b"x_id,x_type,x_name,relation,y_id,y_type\n0,a,A,r,0,b\n1,a,B,r,0,b\n",
    "graph-kgtk.tsv": b"node1\tlabel\tnode2\nQ1\tP1\tQ2\nQ1\tlabel\t'a'@en\nQ2\tP2\t+3\n",
    "graph.jsonl": b'{"head": "a", "relation": "r", "tail": 1, "x": [1]}\n' * 2,
    "graph.json": b'{"nodes":[{"id":0,"type":["A"]}],"edges":[{"source":0,"target":0}]}',
    "nodes.csv": b'id:ID,name,:LABEL,age:int,tags\na,A,X;Y,3,"[""p"",""q""]"\nb,B,X\n',
    "nodes.json": b'{"a": {"type": ["X"], "age": 3}, "b": {"name": "B"}}',
    "graph-apoc.csv": b"_id,_labels,name,_start,_end,_type\n0,:A,x,,,\n,,,0,0,R\n",
}


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at, other = (chance.randrange(len(data) + 1) for _ in range(2))
        new = chance.choice(
            [chance.randbytes(1), chance.choice(TOKENS), data[other : other + chance.randrange(12)]]
        )
        data[at : at + chance.choice([0, 1, 1, len(new), len(new), 8])] = new
    return bytes(data[: chance.randrange(len(data) + 1)] if chance.random() < 0.1 else data)


def rezipped(pickled):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in TORCH_ZIP.namelist():
            archive.writestr(name, pickled if name.endswith(".pkl") else TORCH_ZIP.read(name))
    return stream.getvalue()


def read(write, name, data):
    path = write(name, rezipped(data) if name == "inner.pt" else data)
    if name.startswith("graph"):
        return len(read_graph(path).entities)
    if name.startswith("nodes"):
        return len(read_graph(write("g.tsv", "a\tr\tb\n"), nodes=path).entities)
    if name.startswith("ids"):
        return len(read_vectors(MATRIX, ids=path))
    is_bare = name.endswith((".npy", ".safetensors", ".pt"))
    return len(read_vectors(path, ids=list("abc") if is_bare else None))


@pytest.mark.parametrize("name", SEEDS)
def test_damage_is_read_or_refused(write, name):
    assert read(write, name, SEEDS[name]) > 0
    chance = random.Random(name)
    for _ in range(ROUNDS):
        data = damaged(SEEDS[name], chance)
        with suppress(InputError):
            assert read(write, name, data) > 0, data
