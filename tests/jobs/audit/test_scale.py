"""Features of a sample alone, running on Dask, and resuming."""

import os
import pickle
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs.audit import planted
from jobs.audit.planted import IDS, table
from polars.testing import assert_frame_equal

import aspecta
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpoints, job
from aspecta.data.graph import build_graph
from aspecta.formats import write_vectors
from aspecta.jobs.audit import health, scheduling
from aspecta.jobs.audit.classification import Classification
from aspecta.jobs.audit.clustering import cluster
from aspecta.jobs.audit.features import Features
from aspecta.jobs.audit.tables import TABLES
from aspecta.models.svd import neighbour_matrix

OPTIONS = {"repeats": 1, "methods": ["knn", "ward"]}
_CODE = st.integers(0, 9)


def gram(matrix):
    return (matrix @ matrix.T).toarray()


@given(st.lists(st.tuples(_CODE, st.integers(0, 2), _CODE), min_size=1, max_size=60), _CODE)
def test_a_samples_features_are_its_rows_of_the_whole_graphs(facts, seed):
    graph = build_graph(table([list(map(str, fact)) for fact in facts], "head relation tail"))
    rng, size = np.random.default_rng(seed), len(graph.entities)
    trained, members = rng.random(len(graph.triples)) < 0.8, np.flatnonzero(rng.random(size) < 0.7)
    own = Features.of(graph, trained, members, block=7).among(members[1:])
    held, degrees = np.zeros((size, 2, len(graph.relations))), np.zeros(size)
    for head, relation, tail in graph.triples[trained]:
        held[head, 0, relation] = held[tail, 1, relation] = 1
        np.add.at(degrees, [head, tail], 1)
    held = held.reshape(size, -1)[own.members]
    assert np.array_equal(own.relations.toarray(), held)
    assert np.array_equal(own.degrees, degrees[own.members])
    expected = gram(neighbour_matrix(graph.triples[trained], size)[own.members])
    assert gram(own.neighbours) == pytest.approx(expected, abs=1e-6)
    held /= np.sqrt(np.maximum(held.sum(axis=1, keepdims=True), 1))
    assert gram(own.joined()) == pytest.approx(expected + held @ held.T, abs=1e-6)


def test_no_task_grows_with_the_rest_of_the_graph(monkeypatch):
    sizes = []

    def weighed(task):
        sizes[-1] += len(pickle.dumps(task))
        return task()

    monkeypatch.setattr(
        scheduling, "task_results", lambda _, __, tasks, ___: [*map(weighed, tasks)]
    )
    for others in (10, 20_000):
        sizes.append(0)
        extra = [(f"other{number}", "visits", f"place{number % 6}") for number in range(others)]
        aspecta.audit(planted.graph(extra=extra), planted.vectors(), **OPTIONS)
    assert 0 < sizes[1] < 1.01 * sizes[0]


def test_duplicates_are_found_across_blocks():
    matrix = np.random.default_rng(0).integers(-1, 2, (300, 4)) * -1.0
    vectors, kept = aspecta.Vectors(IDS, matrix), matrix[matrix.any(axis=1)]
    zero, duplicates = health.count_zero_and_duplicate(vectors, block_rows=16)
    assert zero == 300 - len(kept) > 0
    assert duplicates == len(kept) - len(set(map(tuple, kept)))


def assert_same(first, second):
    for name in TABLES:
        assert_frame_equal(getattr(first, name), getattr(second, name), abs_tol=1e-5)


def test_dask_gives_what_one_machine_does(dask_client, tmp_path):
    write_vectors(planted.vectors(2), tmp_path)
    inputs = planted.graph(), {"file": tmp_path, "memory": planted.vectors(1, seed=1)}
    local = aspecta.audit(*inputs, repeats=2)
    assert all(len(getattr(local, name)) for name in TABLES if name not in ("dropped", "series"))
    with pytest.importorskip("distributed").get_task_stream(dask_client) as stream:
        assert_same(aspecta.audit(*inputs, repeats=2, scheduler=dask_client), local)
    assert len(stream.data) > 20


def test_workers_hide_the_same_warnings_and_are_left_as_they_were(dask_client):
    task = partial(cluster, Rows.of(np.ones((20, 2))), np.arange(20) % 2, 2, ["kmeans"], 0)
    with pytest.warns(UserWarning, match="distinct clusters"):
        expected = task()
    dask_client.run(warnings.filterwarnings, "error", "Number of distinct clusters")
    with job(dask_client):
        results = scheduling.run_all(scheduling.Task(1, task) for _ in range(3))
    assert list(results.values()) == [expected] * 3
    with pytest.raises(UserWarning, match="distinct clusters"):
        dask_client.submit(task).result()


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_stopped_audit_resumes_and_reuses_only_what_is_unchanged(monkeypatch, tmp_path):
    write = checkpoints.Checkpoints.write
    # Only a task that took long enough is kept.
    monkeypatch.setattr(checkpoints.Checkpoints, "write", lambda *args: write(*args[:3], 60))
    folder, graph, vectors = tmp_path / "kept", planted.graph(), planted.vectors(2)

    def newly_kept(graph, vectors):
        before = {file: file.stat().st_mtime_ns for file in folder.glob("*")}
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Classification, "rows", interrupt)
            aspecta.audit(graph, vectors, checkpoints=folder, **OPTIONS)
        return sum(before.get(file) != file.stat().st_mtime_ns for file in folder.iterdir())

    # Two classifiers, three baselines, clustering, aspects, neighbours and health.
    assert newly_kept(graph, vectors) == 9
    assert newly_kept(graph, vectors) == 0
    assert (
        newly_kept(planted.graph(False), planted.vectors(3)) == 7
    )  # SDType and chance see the same
    assert newly_kept(graph, planted.vectors(1)) == 6  # the baselines see no vectors
    resumed = aspecta.audit(graph, vectors, checkpoints=folder, **OPTIONS)
    assert resumed.to_json() == aspecta.audit(graph, vectors, **OPTIONS).to_json()
    assert not folder.exists()


_KILLED = """
import os, sys
from aspecta.jobs.audit.result import Audit
from aspecta.cli import main
from aspecta.compute.tasks import checkpoints
write = checkpoints.Checkpoints.write
checkpoints.Checkpoints.write = lambda *args: write(*args[:3], 60)
Audit.save = lambda *_: os._exit(9)
main(sys.argv[1:])
"""


def test_a_killed_command_resumes_in_another_process(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_vectors(planted.vectors(2), tmp_path)
    table(planted.links(True), "head relation tail").write_csv("graph.csv")
    table(planted.types(), "entity class").write_csv("types.csv")
    line = "audit graph.csv --types types.csv --vectors vectors.npy --ids ids.txt --methods ward"
    words = [*line.split(), "--json", "--out", "out"]
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    killed = subprocess.run([sys.executable, "-c", _KILLED, *words], env=environment, check=False)
    assert killed.returncode == 9
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.Checkpoints, "write", None)  # nothing is left to compute
        resumed = cli(*words)
    assert "Resuming" in resumed.err
    assert not (tmp_path / ".out.unfinished").exists()
    assert resumed.json == cli(*words).json
    assert "scheduler" in cli(*words, "--scheduler", " ").err
