import mmap
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aspecta
from aspecta.base.sizes import resized
from aspecta.compute import bits, mapping, matrices


@pytest.fixture(scope="module", autouse=True)
def tiny_blocks():
    with resized(bytes_in_memory=0, block_bytes=200):
        yield


@given(st.lists(st.integers(-60, 59), max_size=80), st.sampled_from("CF"), st.booleans())
def test_gather_is_indexing(positions, order, ascending):
    plain = np.arange(420.0).reshape(60, 7)
    matrix = matrices.new_matrix(plain.shape, plain.dtype, order)
    matrix[:] = plain
    positions = np.array(sorted(positions) if ascending else positions, dtype=int)
    assert np.array_equal(matrices.gather(matrix, positions), plain[positions])
    assert np.array_equal(matrix, plain)  # giving pages back lost nothing


@pytest.mark.parametrize("order", "CF")
def test_saving_in_blocks_is_numpys_save(tmp_path, order):
    matrix, some = np.arange(420.0).reshape(60, 7).copy(order), np.array([0, 3, 4, 59])
    for positions, expected in ((None, matrix), (some, matrix[some])):
        matrices.save_npy(tmp_path / "a.npy", matrix, positions)
        assert np.array_equal(np.load(tmp_path / "a.npy"), expected)


def test_changes_that_exist_only_in_memory_are_never_dropped(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((100, 100)))
    private = mmap.mmap(-1, 80_000, access=mmap.ACCESS_COPY)
    for matrix in (np.load(tmp_path / "a.npy", "c"), np.frombuffer(private).reshape(100, 100)):
        matrix[:] = 1
        mapping.release(np.asarray(matrix)[5:])
        assert matrix.all()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the size of files")
def test_a_full_disk_is_told_before_the_work():
    code = """
import resource, signal
from aspecta.compute import matrices
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
matrices.new_matrix((10**6, 100), "f4")
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "InputError" in run.stderr
    assert "no room for a working file of 0.4 GiB" in run.stderr


@given(st.integers(0, 999), st.integers(1, 40))
def test_bits_hold_the_matrix(seed, size):
    rng = np.random.default_rng(seed)
    matrix, rows = rng.random((size, 5)) < 0.4, rng.integers(size, size=9)
    packed = bits.packed(matrix)
    assert np.array_equal(bits.at(packed, rows), matrix[rows])
    assert np.array_equal(bits.count(packed), matrix.sum(axis=0))
    assert np.array_equal(bits.members(packed[2]), np.flatnonzero(matrix[:, 2]))


@pytest.mark.skipif(os.name != "posix", reason="only there is the number of open files limited")
def test_matrices_in_files_keep_no_file_open(resize, saved):
    resize(bytes_in_memory=8)
    aspecta.load(saved)
    before = len(list(Path("/dev/fd").iterdir()))
    kept = [matrices.new_matrix((4, 4), np.float32) for _ in range(50)]
    assert not any(map(matrices.is_in_memory, kept))
    kept += [aspecta.load(saved) for _ in range(10)]
    assert len(list(Path("/dev/fd").iterdir())) <= before + 2 * 10
