import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from full_disk import room_for
from scipy.stats import binomtest

import aspecta
from aspecta.space import approximate
from aspecta.stats.intervals import wilson_interval

pytest.importorskip("usearch")
FILE = "spaces/0/index.usearch"


@pytest.fixture(scope="module")
def indexed(space):
    return space.indexed()


@pytest.fixture
def folder(indexed, tmp_path):
    indexed.save(tmp_path / "out")
    return tmp_path / "out"


def test_an_approximate_answer_has_exact_distances_and_states_the_recall(indexed):
    for k in (10, 10_000):
        exact = indexed.similar("p0003", k=10_000).neighbours
        result = indexed.similar("p0003", k=k, approximate=True)
        assert result.neighbours.equals(exact.filter(exact["id"].is_in(result["id"].implode())))
        assert len(result) >= 0.95 * min(k, 599)
    assert result.approximate["recall"] > 0.95 and "The index finds" in repr(result)
    assert "approximate" not in indexed.similar("p0003").parts


def test_the_stated_recall_is_what_a_poor_index_finds(space, monkeypatch):
    graph = approximate.new_graph
    poor = {"connectivity": 2, "expansion_add": 2}
    monkeypatch.setattr(approximate, "new_graph", lambda **given: graph(**given, **poor))
    monkeypatch.setattr(approximate, "_BREADTHS", (20,))
    index, metric = space.indexed().index, space.metric
    points = space.coordinates.matrix * np.sqrt(metric.weights())
    shares = [
        np.isin(
            np.argsort(np.square(points - point).sum(axis=1))[1:11], index.nearest(metric, row, 10)
        ).mean()
        for row, point in enumerate(points)
    ]
    low, high = index.figures.recall_interval
    assert low < np.mean(shares) < high < 0.95


@pytest.mark.parametrize("hits", [0, 300, 400])
def test_the_interval_is_wilsons(hits):
    expected = binomtest(hits, 400).proportion_ci(method="wilson")
    assert wilson_interval(hits / 400, 400) == pytest.approx(expected, abs=1e-5)


def test_other_weights_are_searched_exactly_and_the_answer_says_so(indexed):
    result = indexed.similar("p0003", on="job", approximate=True)
    assert result.neighbours.equals(indexed.similar("p0003", on="job").neighbours)
    assert result.approximate is None and "was exact" in repr(result)


def test_the_command_adds_an_index_that_the_next_fit_removes(cli, space, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "out")
    assert "`aspecta index`" in cli("similar", folder, "p0003", "--approximate").err
    figures = cli("index", folder, "--json").json
    answer = cli("similar", folder, "p0003", "--approximate", "--json").json
    assert answer["approximate"].items() <= figures.items() and figures["queries"] == 400
    assert "The index finds" in cli("similar", folder, "p0003", "--approximate").out
    opened = aspecta.load(folder)
    space.save(folder)
    assert not (folder / FILE).exists() and list(tmp_path.iterdir()) == [folder]
    assert opened.similar("p0003", approximate=True).to_json() == answer


def test_an_index_survives_copying_and_saving_again(indexed, folder, tmp_path):
    aspecta.load(shutil.copytree(folder, tmp_path / "copy")).save(folder)
    expected = indexed.similar("p0003", approximate=True).to_json()
    assert aspecta.load(folder).similar("p0003", approximate=True).to_json() == expected


def test_an_interrupted_build_and_a_users_file_change_nothing(cli, saved, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    folder = shutil.copytree(saved, tmp_path / "out")
    before = set(tmp_path.rglob("*"))
    monkeypatch.setattr("aspecta.space.index_file.write_checksums", interrupted)
    with pytest.raises(SystemExit, match="130"):
        cli("index", folder)
    assert set(tmp_path.rglob("*")) == before
    (folder / FILE).write_text("mine")
    assert "did not write" in cli("index", folder).err and (folder / FILE).read_text() == "mine"


def test_a_damaged_index_is_refused_and_hinders_no_exact_search(cli, folder):
    whole, rng = (folder / FILE).read_bytes(), np.random.default_rng(0)
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for at in (0, len(whole) - 200, *rng.integers(len(whole) - 200, size=4))
    ]
    plain = approximate.new_graph(ndim=3)
    plain.add(np.arange(5), rng.random((5, 3)))
    for content in (b"", b"1", b"[]\2\0", whole[:-1], whole[100:], bytes(plain.save()), *flipped):
        (folder / FILE).write_bytes(content)
        run = cli("similar", folder, "p0003", "--approximate")
        assert run.status == 2 and "index.usearch is damaged" in run.err
    assert cli("similar", folder, "p0003").status == 0


def test_an_index_of_release_0_2_opens_and_is_verified(tmp_path):
    """That release put JSON and its length after USearch's bytes, in the same file."""
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    whole = Path(__file__).with_name("format-1.usearch").read_bytes()
    (folder / FILE).write_bytes(whole)
    space = aspecta.load(folder)
    exact = space.similar("Person 3").neighbours
    assert space.similar("Person 3", approximate=True).neighbours.equals(exact)
    (folder / FILE).write_bytes(whole[:500] + bytes([whole[500] ^ 1]) + whole[501:])
    with pytest.raises(aspecta.InputError, match="is damaged"):
        aspecta.load(folder).similar("Person 3", approximate=True)


def test_another_spaces_index_is_refused(indexed):
    moved = aspecta.Vectors(indexed.coordinates.ids, indexed.coordinates.matrix[::-1])
    with pytest.raises(aspecta.InputError, match="built for another space"):
        replace(indexed, coordinates=moved).similar("p0003", approximate=True)


@pytest.mark.parametrize("lacking", [1000, 50_000])
def test_a_full_disk_spares_the_earlier_index(cli, folder, lacking):
    before = (folder / FILE).read_bytes()
    with room_for(len(before) - lacking):
        run = cli("index", folder)
    assert run.status == 2 and "Free some space" in run.err
    assert (folder / FILE).read_bytes() == before
    assert list(folder.parent.iterdir()) == [folder]
