import operator
import os
import pickle
import signal
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
import pytest
from full_disk import room_for
from polars.testing import assert_frame_equal
from threadpoolctl import threadpool_limits

import aspecta
from aspecta.compute.tasks import checkpointable, job, run_tasks, task_results


def slow_square(calls, failing, number):
    if number in failing:
        raise KeyboardInterrupt
    time.sleep(0.08)
    calls.append(number)
    return number**2


class Calls(list):
    """Left out of a task's name, as a spy must be."""

    def __reduce__(self):
        return Calls, ()


def squares(calls, numbers, failing=()):
    work = partial(slow_square, calls, Calls(failing))
    return task_results("Squaring", work, numbers, [1] * len(numbers))


def test_results_come_in_order_and_items_are_drawn_as_there_is_room():
    drawn, ahead = [], []

    def items():
        for number in range(200):
            drawn.append(number)
            yield number

    def work(number):
        ahead.append(len(drawn) - len(ahead))
        return -number

    results = []
    run_tasks("Negating", work, items(), [1] * 200, results.append)
    assert results == [-number for number in range(200)]
    assert max(ahead) <= 10


def test_a_stopped_job_repeats_only_what_was_unfinished(tmp_path):
    folder, first, second = tmp_path / "kept", Calls(), Calls()
    numbers = list(range(24))
    with pytest.raises(KeyboardInterrupt), job(checkpoints=folder):
        squares(first, numbers, failing=[20])
    kept = sorted(folder.iterdir())
    assert len(kept) >= 10
    kept[0].write_bytes(kept[0].read_bytes()[:-30])
    (folder / "notes.txt").write_text("mine")
    with job(checkpoints=folder):
        assert squares(second, numbers) == [number**2 for number in numbers]
    assert len(second) == len(numbers) - len(kept) + 1
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]


def test_kept_work_serves_no_other_input(tmp_path):
    with pytest.raises(KeyboardInterrupt), job(checkpoints=tmp_path):
        squares(Calls(), list(range(12)), failing=[11])
    with job(checkpoints=tmp_path):
        assert squares(Calls(), [20, 21, 22]) == [400, 441, 484]


@checkpointable
@dataclass
class Mixed:
    parts: dict


def mixed(number):
    time.sleep(0.08)
    frame = pl.DataFrame({"a": [[0.5, None]], "b": ["x"]})
    return Mixed({(1, "k"): [np.float32(number), None, float("inf")], 2: (np.eye(2), frame)})


def test_results_of_every_kind_come_back_as_they_were(tmp_path, caplog):
    caplog.set_level("INFO", "aspecta")
    with job(checkpoints=tmp_path):
        task_results("Mixing", mixed, [1, 2], [1, 1])
        found = task_results("Mixing", mixed, [1, 2], [1, 1])[1].parts
    assert "Resuming" in caplog.text
    assert found[1, "k"] == [2, None, float("inf")]
    assert type(found[1, "k"][0]) is np.float32
    assert np.array_equal(found[2][0], np.eye(2))
    assert_frame_equal(found[2][1], mixed(0).parts[2][1])


def test_rows_of_a_file_travel_as_their_place_and_others_as_numbers(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(5000, 40)).astype(np.float16)
    ids, wanted = [f"e{i}" for i in range(5000)], np.arange(1000, 2000)
    np.save(tmp_path / "vectors.npy", matrix)
    sizes = []
    for vectors in (aspecta.read_vectors(tmp_path, ids=ids), aspecta.Vectors(ids, matrix)):
        sent = pickle.dumps(vectors.select(wanted))
        assert np.array_equal(pickle.loads(sent)[5:].read(), matrix[1005:2000])
        sizes.append(len(sent))
    assert sizes[0] < sizes[1] / 10


def test_a_file_that_changed_is_not_read_as_the_same(tmp_path):
    np.save(tmp_path / "vectors.npy", np.eye(3))
    sent = pickle.dumps(aspecta.read_vectors(tmp_path, ids=["a", "b", "c"]).select(np.arange(3)))
    np.save(tmp_path / "vectors.npy", np.eye(4))
    with pytest.raises(aspecta.InputError, match="has changed"):
        pickle.loads(sent).read()


def test_tasks_run_on_the_workers_and_outlive_one(dask_client):
    workers = set(dask_client.run(os.getpid).values())
    received = []

    def receive(result):
        received.append(result)
        if len(received) == 3:
            os.kill(min(workers), signal.SIGKILL)

    with job(dask_client):
        places = task_results("Asking", operator.call, [os.getpid] * 2, [1, 1])
        run_tasks("Sleeping", time.sleep, [0.1] * 20, [1] * 20, receive)
    assert set(places) <= workers
    assert len(received) == 20
    dask_client.wait_for_workers(2)
    assert set(dask_client.run(os.getpid).values()) != workers


@pytest.mark.parametrize("scheduler", ["", 5, "nonsense://127.0.0.1:1"])
def test_a_bad_scheduler_is_named(scheduler):
    pytest.importorskip("distributed")
    with pytest.raises(aspecta.InputError, match="scheduler"), job(scheduler):
        pass


def test_results_do_not_pile_up_behind_a_slow_task():
    done, behind = [], []

    def work(number):
        if number == 0:
            time.sleep(0.5)
            behind.append(len(done))
        done.append(number)

    with threadpool_limits(2):
        run_tasks("Waiting", work, range(200), [1] * 200, lambda _: None)
        task_results("Waiting", work, range(200), [1] * 200)
    assert behind[0] <= 10
    assert behind[1] > 220


def test_a_full_disk_leaves_no_half_checkpoint(tmp_path):
    with (
        pytest.raises(aspecta.InputError, match="Make room"),
        job(checkpoints=tmp_path),
        room_for(50),
    ):
        squares(Calls(), [1, 2])
    assert not any(tmp_path.iterdir())


def test_a_scheduler_that_stops_midway_is_named(monkeypatch):
    monkeypatch.setattr("aspecta.compute.tasks.cluster._PATIENCE", 3)
    distributed = pytest.importorskip("distributed")
    settings = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=0, **settings) as cluster,
        pytest.raises(aspecta.InputError, match="The cluster failed"),
        job(cluster.scheduler_address),
    ):
        cluster.close()
        task_results("Negating", operator.neg, [1, 2], [1, 1])


def test_edited_vectors_travel_as_they_now_are(tmp_path):
    np.save(tmp_path / "vectors.npy", np.eye(3))
    mapped = aspecta.read_vectors(tmp_path, ids=list("abc"))
    [table] = aspecta.export(mapped, tmp_path / "table.parquet")
    mapped.matrix = mapped.matrix * 2
    copied = aspecta.read_vectors(table)
    copied.matrix[:] *= 2
    for vectors in (mapped, copied, pickle.loads(pickle.dumps(mapped))):
        sent = pickle.dumps(vectors.select(np.arange(3)))
        assert np.array_equal(pickle.loads(sent).read(), 2 * np.eye(3))
