import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from full_disk import room_for

import aspecta
from aspecta.base.folders import output_folder
from aspecta.data.training_record import trained_triples


def test_loading_changes_nothing(space, saved, world):
    loaded = aspecta.load(saved)
    assert loaded.to_json() == space.to_json()
    assert loaded.settings == space.settings and loaded.settings["seed"] == 0
    for name in ("left_out", "labels", "unseen", "held_out"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(space, name))
    np.testing.assert_array_equal(loaded.transform(world.vectors).matrix, space.coordinates.matrix)
    assert loaded.triples.collect().height == len(world.triples)


def test_only_data_is_stored(saved):
    files = [path for path in saved.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".parquet", ".npy", ".npz", ".txt", ".html"}
    with np.load(saved / "spaces" / "0" / "probes.npz", allow_pickle=False) as arrays:
        assert all(array.dtype != object for array in arrays.values())


def test_a_loaded_space_can_be_saved_over_itself(space, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    aspecta.load(folder).save(folder)
    assert aspecta.load(folder).to_json() == space.to_json()


def test_vectors_made_by_the_fit_are_kept_whole(world, tmp_path):
    space = aspecta.fit(world.graph(), class_="person", probe="linear")
    space.save(tmp_path / "out")
    aspecta.load(tmp_path / "out").save(tmp_path / "out")
    again = aspecta.fit(world.graph(), tmp_path / "out" / "original", "person", probe="linear")
    assert again.vectors.ids == space.vectors.ids and "pilot" in again.vectors
    assert again.axes.equals(space.axes)


def test_the_training_record_is_kept_and_a_loaded_space_outlives_its_folder(world, tmp_path):
    vectors = aspecta.Vectors(world.vectors.ids, world.vectors.matrix, trained_on=world.triples)
    aspecta.fit(world.graph(), vectors, "person", probe="linear").save(tmp_path / "out")
    loaded = aspecta.load(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    assert trained_triples(world.graph(), loaded.vectors).all() and loaded.vectors.has_trained_on
    assert loaded.triples.collect().height == len(world.triples)


def test_a_newer_or_damaged_space_says_so(saved, tmp_path):
    newer = shutil.copytree(saved, tmp_path / "newer")
    (newer / "spaces.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(aspecta.InputError, match="newer aspecta"):
        aspecta.load(newer)
    for number, file in enumerate(
        path for path in saved.rglob("[!.]*.*") if path.suffix != ".html"
    ):
        folder = shutil.copytree(saved, tmp_path / str(number))
        (folder / file.relative_to(saved)).write_bytes(
            file.read_bytes()[: file.stat().st_size // 2]
        )
        with pytest.raises(aspecta.InputError, match="damaged"):
            aspecta.load(folder)


def test_a_foreign_folder_or_another_kind_of_result_is_never_overwritten(space, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "report.html").write_text("my thesis")
    with output_folder(tmp_path / "model", "embed") as folder:
        (folder / "vectors.npy").write_text("hours of training")
    for target, message in (
        ("mine", "did not write"),
        ("model", "embed"),
        ("mine/report.html", "a file"),
    ):
        with pytest.raises(aspecta.InputError, match=message):
            space.save(tmp_path / target)
    assert (tmp_path / "mine" / "report.html").read_text() == "my thesis"
    assert (tmp_path / "model" / "vectors.npy").read_text() == "hours of training"


def test_a_rerun_keeps_added_files_and_a_failed_one_keeps_everything(tmp_path):
    out = tmp_path / "out"
    with output_folder(out, "fit") as folder:
        (folder / "old.txt").write_text("old")
    (out / "notes").mkdir()
    (out / "notes" / "mine.txt").write_text("mine")
    with pytest.raises(KeyboardInterrupt), output_folder(out, "fit") as folder:
        (folder / "old.txt").write_text("half")
        raise KeyboardInterrupt
    assert (out / "old.txt").read_text() == "old"
    with output_folder(out, "fit") as folder:
        (folder / "new.txt").write_text("new")
    assert sorted(path.name for path in out.rglob("*.txt")) == ["mine.txt", "new.txt"]
    assert list(tmp_path.iterdir()) == [out]


def test_a_space_saved_in_format_1_opens_whole(tmp_path):
    """The folder is never regenerated: it stands for what users have stored."""
    loaded = aspecta.load(Path(__file__).with_name("format-1"))
    assert (loaded.class_id, loaded.members, len(loaded.axes)) == ("person", 150, 7)
    assert set(loaded.probes.kinds) == {"linear", "kernel"}
    rebuilt = loaded.transform(loaded.vectors)
    np.testing.assert_allclose(rebuilt.matrix, loaded.coordinates.matrix, atol=1e-4)
    assert len(loaded.similar("Person 3")) == 10
    loaded.save(tmp_path / "again")


def test_without_checksums_a_number_that_is_not_finite_is_still_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    np.load(folder / "spaces/0/left_out.npy", mmap_mode="r+")[40] = np.nan
    with pytest.raises(aspecta.InputError, match=r"left_out\.npy is damaged"):
        aspecta.load(folder)


def test_large_matrices_are_verified_when_their_attribute_is_read(space, tmp_path):
    tall = np.ones((9000, 1000), "f4")  # 36 MB: too large to be verified on opening
    ids = [*space.coordinates.ids, *range(len(tall) - space.members)]
    origin = space.origin | {"vectors": space.origin["vectors"] | {"embedded_here": True}}
    replace(space, vectors=aspecta.Vectors(ids, tall), origin=origin).save(tmp_path / "out")
    np.load(tmp_path / "out/original/vectors.npy", mmap_mode="r+")[-1] = 0
    loaded = aspecta.load(tmp_path / "out")
    assert (loaded.original(np.arange(space.members)) == 1).all()
    for read in (
        lambda: loaded.vectors.matrix,
        lambda: aspecta.read_vectors(tmp_path / "out/original"),
    ):
        with pytest.raises(aspecta.InputError, match=r"vectors\.npy is damaged"):
            read()


def test_a_space_can_be_sent_to_another_process(space, saved, tmp_path):
    for each in (space, aspecta.load(saved)):
        copy = pickle.loads(pickle.dumps(each))
        assert copy.triples.collect().equals(each.triples.collect())
        assert copy.vectors.ids == each.vectors.ids
        assert copy.explain("p0003").to_json() == each.explain("p0003").to_json()
        copy.save(tmp_path / "out")
        assert aspecta.load(tmp_path / "out").to_json() == space.to_json()


@pytest.mark.parametrize("size", [50, 5000, 20_000])
def test_a_full_disk_is_named_and_spares_the_earlier_result(space, saved, tmp_path, size):
    folder = shutil.copytree(saved, tmp_path / "out")
    with pytest.raises(aspecta.InputError, match="no room to write"), room_for(size):
        space.save(folder)
    assert list(tmp_path.iterdir()) == [folder]
    assert aspecta.load(folder).to_json() == space.to_json()
