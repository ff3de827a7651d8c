"""Damage to any stored file is refused, and only the blocks that are read are verified."""

import numpy as np
import polars as pl
import pytest

import aspecta
from aspecta.compute import mapping, matrices
from aspecta.compute.checksums import StoredFiles, write_checksums
from aspecta.formats import write_vectors

ROWS, WIDTH, BAD = 9000, 1000, 5000  # 36 MB: too large to be verified on opening


@pytest.fixture
def damaged(tmp_path):
    path = tmp_path / "large.npy"
    matrices.save_npy(path, np.ones((ROWS, WIDTH), "f4"))
    write_checksums(tmp_path / "sums.json", [path])
    np.load(path, mmap_mode="r+")[BAD, -1] = 2
    return StoredFiles(tmp_path / "sums.json", "Mend it.").matrix(path)


def test_only_the_blocks_that_are_read_are_verified(damaged):
    assert (matrices.gather(damaged, np.array([0, BAD - 40, BAD + 40, -1])) == 1).all()
    assert len(list(matrices.blocks(damaged[: BAD - 40]))) == 2
    for read in (
        lambda: matrices.gather(damaged, np.array([3, BAD])),
        lambda: matrices.gather(damaged, np.array([BAD - ROWS])),
        lambda: matrices.gather(damaged[BAD:][:5], np.array([0])),
        lambda: matrices.gather(damaged.T, np.array([WIDTH - 1])),
        lambda: list(matrices.blocks(damaged)),
        lambda: list(matrices.blocks(damaged[:, -1])),
        lambda: mapping.verify(damaged),
    ):
        with pytest.raises(aspecta.InputError, match=r"large\.npy is damaged .* Mend it"):
            read()


def test_a_folder_of_vectors_is_verified_unless_its_checksums_are_deleted(tmp_path):
    record = pl.DataFrame({"head": ["a"], "relation": ["r"], "tail": ["b"]})
    write_vectors(aspecta.Vectors("ab", np.eye(2), labels="AB", trained_on=record), tmp_path)
    files = list(tmp_path.iterdir())
    assert len(files) == 5
    for file in files:
        whole = file.read_bytes()
        file.write_bytes(whole[:-2] + bytes([whole[-2] ^ 1]) + whole[-1:])
        with pytest.raises(aspecta.InputError, match="is damaged"):
            aspecta.read_vectors(tmp_path)
        file.write_bytes(whole)
    (tmp_path / "ids.txt").write_text("x\ny\n")
    with pytest.raises(aspecta.InputError, match=r"delete vectors\.crc32\.json"):
        aspecta.read_vectors(tmp_path)
    (tmp_path / "vectors.crc32.json").unlink()
    assert list(aspecta.read_vectors(tmp_path).ids) == ["x", "y"]
