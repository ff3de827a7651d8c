"""Spaces can be handed to other processes."""

import pickle
import shutil

import pytest
from polars.testing import assert_frame_equal

import aspecta


def test_a_fitted_and_a_loaded_space_survive_without_their_folder(space, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    pickles = [pickle.dumps(each) for each in (space, aspecta.load(folder))]
    shutil.rmtree(folder)
    expected = space.similar("p0001", original=True).to_json()
    for original, copy in zip(
        (space, aspecta.load(saved)), map(pickle.loads, pickles), strict=True
    ):
        assert copy.similar("p0001", original=True).to_json() == expected
        assert_frame_equal(copy.triples, original.triples)


def test_spaces_still_share_their_vectors(world, tmp_path):
    spaces = aspecta.fit_all(world.graph(), world.vectors, ["person", "all"], probe="linear")
    spaces.save(tmp_path / "first")
    pickle.loads(pickle.dumps(aspecta.load_all(tmp_path / "first"))).save(tmp_path / "second")
    assert aspecta.load_all(tmp_path / "second").to_json() == spaces.to_json()


def test_the_index_travels_too(space, tmp_path):
    pytest.importorskip("usearch")
    space.indexed().save(tmp_path / "indexed")
    loaded = aspecta.load(tmp_path / "indexed")
    copy = pickle.loads(pickle.dumps(loaded))
    first, second = (each.similar("p0001", approximate=True).to_json() for each in (loaded, copy))
    assert first == second and first["approximate"]
