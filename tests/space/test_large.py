"""What a space does in blocks, on samples or lazily, with the limits lowered to fit a small one."""

import json
import pickle
import shutil

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import aspecta
from aspecta.base import names
from aspecta.base.sizes import resized

QUESTIONS = {
    "similar": lambda s: s.similar("p0003", original=True),
    "explain": lambda s: s.explain("p0003", "p0599"),
    "find": lambda s: s.find("female", "job = pilot", k=30),
    "cluster": lambda s: s.cluster(3, on="job"),
    "review": lambda s: s.review(confidence=0.5),
    "bias": lambda s: s.bias("gender"),
}


@pytest.fixture
def shrink_limits(resize):
    def shrink():
        resize(bytes_in_memory=100, block_bytes=1000)

    return shrink


@pytest.mark.parametrize("question", QUESTIONS)
def test_blocks_change_no_answer(space, shrink_limits, tmp_path, question):
    expected = QUESTIONS[question](space)
    shrink_limits()
    space.save(tmp_path / "out")
    loaded = aspecta.load(tmp_path / "out")
    for _ in range(3):  # later searches keep their pages
        found = QUESTIONS[question](loaded)
        for name, part in expected.parts.items():
            if isinstance(part, pl.DataFrame):
                assert_frame_equal(found.parts[name], part)
    assert "ids" not in vars(loaded.vectors), "the originals' ids were read for nothing"


def test_probabilities_in_blocks(space, world, shrink_limits):
    shrink_limits()
    expected = 1 / (1 + np.exp(-space.probes.slope * space.left_out - space.probes.intercept))
    found = space.probabilities().matrix
    np.testing.assert_allclose(found[:540], expected[:540], atol=1e-6)
    np.testing.assert_array_equal(space.transform(world.vectors, probabilities=True).matrix, found)
    new = aspecta.Vectors(["new"], world.vectors.matrix[:1])
    np.testing.assert_allclose(
        space.transform(new, probabilities=True).matrix,
        space.probes.probabilities(space.transform(new).matrix),
    )


def test_only_the_members_vectors_and_facts_are_saved(world, shrink_limits, tmp_path):
    order = np.random.default_rng(0).permutation(600)
    vectors = aspecta.Vectors(world.vectors.ids.take(order), world.vectors.matrix[order])
    graph = aspecta.read_graph(world.triples, types=world.types[::2])
    shrink_limits()
    aspecta.fit(graph, vectors, "person", probe="linear").save(tmp_path / "out")
    loaded, members = aspecta.load(tmp_path / "out"), world.types["entity"][::2].to_list()
    assert list(loaded.vectors.ids) == [id_ for id_ in vectors.ids if id_ in members]
    originals = np.array([vectors[id_] for id_ in loaded.coordinates.ids], dtype="f4")
    np.testing.assert_array_equal(loaded.original(np.arange(300)), originals)
    facts = loaded.triples.select("head", "relation", "tail").collect()
    expected = world.triples.filter(pl.col("head").is_in(members))
    assert_frame_equal(facts, expected, check_row_order=False)

    distances = np.linalg.norm(originals - originals[7], axis=1)
    nearest = loaded.similar(loaded.coordinates.ids[7], original=True).original
    assert nearest["id"].to_list() == loaded.coordinates.ids.take(np.argsort(distances)[1:11])
    np.testing.assert_allclose(nearest["distance"], np.sort(distances)[1:11], rtol=1e-5)


def test_what_is_read_late_outlives_the_folder(saved, world, shrink_limits, tmp_path):
    shrink_limits()
    loaded = aspecta.load(shutil.copytree(saved, tmp_path / "out"))
    shutil.rmtree(tmp_path / "out")
    np.testing.assert_array_equal(loaded.vectors["p0003"], world.vectors["p0003"])
    assert loaded.triples.collect().height == len(world.triples)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("spaces/0/coordinates.npy", ["similar", "p0003"]),
        ("spaces/0/coordinates.npy", ["cluster"]),
        ("spaces/0/left_out.npy", ["find", "--with", "male"]),
        ("spaces/0/left_out.npy", ["bias", "gender"]),
        ("spaces/0/inferred.npy", ["review"]),
        ("original/vectors.npy", ["similar", "p0003", "--original"]),
        ("original/ids.txt", ["similar", "p0003"]),
    ],
)
def test_damage_to_a_large_file_is_told_plainly(cli, saved, shrink_limits, tmp_path, file, command):
    folder = shutil.copytree(saved, tmp_path / "out")
    if file.endswith(".npy"):
        np.load(folder / file, mmap_mode="r+")[401] = 0
    else:
        (folder / file).write_text("p0000\n")
    shrink_limits()
    run = cli(command[0], folder, *command[1:])
    assert run.status == 2 and "is damaged" in run.err and run.err.count("\n") == 1


@pytest.mark.parametrize("large", [False, True])
def test_no_attribute_comes_from_a_damaged_or_missing_file(saved, shrink_limits, tmp_path, large):
    folder, rng = shutil.copytree(saved, tmp_path / "out"), np.random.default_rng(0)
    if large:
        shrink_limits()
    for file in (path for path in folder.rglob("[!.]*.*") if path.suffix != ".html"):
        whole = file.read_bytes()
        at = rng.integers(20, len(whole))
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(aspecta.InputError, match="is damaged"):
            pickle.dumps(aspecta.load(folder))  # reads every attribute
        file.unlink()
        with pytest.raises(aspecta.InputError, match=r"is damaged|no saved space"):
            aspecta.load(folder)
        file.write_bytes(whole)


def test_a_search_verifies_only_the_files_that_it_reads(space, saved, shrink_limits, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "out")
    np.memmap(folder / "triples.parquet", mode="r+")[100] ^= 1
    shrink_limits()
    loaded = aspecta.load(folder)
    assert loaded.similar("p0003").neighbours["id"].equals(space.similar("p0003").neighbours["id"])
    with pytest.raises(aspecta.InputError, match=r"triples\.parquet is damaged"):
        loaded.triples.collect()


def test_a_saved_space_is_in_format_2(saved):
    assert json.loads((saved / "spaces.json").read_text())["format"] == 2
    assert aspecta.read_vectors(saved / "original").ids == aspecta.load(saved).vectors.ids


WORDS = st.text("aAiIİıßΣσς _.(/é東", min_size=1, max_size=4)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=8), st.booleans())
def test_narrowing_many_names_first_changes_no_match(rows, by_label):
    ids, labels = (pl.Series(column) for column in zip(*rows, strict=True))

    def outcome():
        try:
            return names.resolve(rows[-1][by_label].lower(), ids, labels, "entity")
        except aspecta.InputError as error:
            return str(error).partition(" Did you")[0].partition(" Known")[0]

    expected = outcome()
    with resized(compared_names=0):
        assert outcome() == expected
