"""`erase`: what goes, what stays, and what its folder gives away."""

import json
import tracemalloc

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import aspecta

COLUMNS = ["head", "relation", "tail"]


@pytest.fixture(scope="module")
def towns(world):
    """The world with a `town` for everyone: two common ones, and four of 1 to 4 people."""
    town = np.array(["big", "wide"] * 300, dtype=object)
    town[:10] = [f"hamlet{size}" for size in range(1, 5) for _ in range(size)]
    facts = pl.DataFrame({"head": world.vectors.ids.series, "relation": "town", "tail": list(town)})
    return world.graph(pl.concat([world.triples, facts])), town


def gap(vectors, holders):
    """How far the holders' mean is from the others'."""
    matrix = vectors.matrix[: len(holders)]
    return np.abs(matrix[holders].mean(axis=0) - matrix[~holders].mean(axis=0)).max()


def aspect_file(folder, *lines):
    (folder / "aspects.toml").write_text("\n".join(['class = "person"', "[[aspect]]", *lines]))
    return folder / "aspects.toml"


def test_the_linear_eraser_removes_gender_and_spares_the_rest(cli, world, tmp_path):
    (tmp_path / "gender.toml").write_text('class = "person"\n[[aspect]]\nrelation = "gender"')
    arguments = ["erase", *world.write(tmp_path), "--aspects", tmp_path / "gender.toml"]
    arguments += ["--method", "linear", "--out"]
    figures = cli(*arguments, tmp_path / "fair", "--json").json
    assert figures["rank"] == 1
    assert figures["erased"][0]["linear_auc_before"] > 0.99
    assert abs(figures["erased"][0]["linear_auc_after"] - 0.5) < 0.15
    others = {row["name"]: row for row in figures["others"]}
    assert others["job = actor"]["auc_after"] > 0.95 and "gender = male" not in others
    erased = aspecta.read_vectors(tmp_path / "fair")
    assert erased.ids == world.vectors.ids
    outside = LogisticRegression().fit(erased.matrix[:540], world.female[:540])
    assert np.abs(outside.coef_).max() < 1e-3
    assert (
        roc_auc_score(world.job == 0, erased.matrix @ erased.matrix[world.job == 0].mean(0)) > 0.8
    )
    assert cli(*arguments, tmp_path / "vectors").status == 2


@pytest.mark.parametrize("by_file", [False, True])
def test_a_relation_means_all_its_values(world, towns, tmp_path, by_file):
    graph, town = towns
    what = (
        {"aspects": aspect_file(tmp_path, 'relation = "town"')} if by_file else {"remove": "town"}
    )
    erased = aspecta.erase(graph, world.vectors, class_="person", method="linear", **what)
    for value in set(town):
        assert gap(erased, town == value) < 1e-5 < 0.01 < gap(world.vectors, town == value)
    assert (erased.figures.rank, erased.figures.values, len(erased.figures.erased)) == (5, 6, 6)
    variances = [each.matrix.var(axis=0).sum() for each in (erased, world.vectors)]
    assert erased.figures.variance_kept == pytest.approx(variances[0] / variances[1], rel=1e-4)
    assert "Not tested: 4 values" in repr(erased.figures)
    assert erased.figures.erased["verdict"][2:].to_list() == ["too rare to test"] * 4
    erased.save(tmp_path / "out")
    stored = (tmp_path / "out" / "erase.json").read_text()
    assert "hamlet" not in stored + (tmp_path / "out" / "report.html").read_text()
    assert len(json.loads(stored)["erased"]) == 2


@pytest.mark.parametrize("name", ["town = hamlet3", "hamlet3"])
def test_one_rare_value_can_be_erased(world, towns, name):
    graph, town = towns
    erased = aspecta.erase(graph, world.vectors, remove=name)
    assert gap(erased, town == "hamlet3") < 1e-5 < 0.01 < gap(erased, town == "hamlet4")
    assert erased.figures.erased["name"].to_list() == ["town = hamlet3"]


def test_entities_outside_the_class_stay_as_they_were(world):
    graph = aspecta.read_graph(world.triples, types=world.types[::2])
    ids = [*world.vectors.ids, "stranger"]
    vectors = aspecta.Vectors(ids, np.vstack([world.vectors.matrix, np.ones((1, 16), "f4")]))
    erased = aspecta.erase(graph, vectors, remove="gender", class_="person")
    changed = (erased.matrix.view("u4") != vectors.matrix.view("u4")).any(axis=1)
    assert changed.tolist() == [True, False] * 300 + [False]
    assert (
        (aspecta.erase(graph, vectors, remove="gender").matrix != vectors.matrix).any(axis=1).all()
    )


def test_very_many_values_take_little_memory_and_the_loss_is_told():
    size, rng = 60_000, np.random.default_rng(0)
    ids = [f"p{number}" for number in range(size)]
    rows = [(id_, "phone", f"number{id_}") for id_ in ids]
    rows += [(id_, "side", "LR"[number % 2]) for number, id_ in enumerate(ids)]
    graph = aspecta.read_graph(pl.DataFrame(rows, COLUMNS, orient="row"))
    matrix = rng.normal(size=(size, 4)).astype("f4")
    matrix[::2, 0] += 5
    tracemalloc.start()
    erased = aspecta.erase(graph, aspecta.Vectors(ids, matrix), remove="phone")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size * size / 8 / 3  # a third of a bit for each member and value
    figures = erased.figures
    assert (figures.values, figures.rank, figures.variance_kept) == (size, 4, 0)
    assert np.ptp(erased.matrix, axis=0).max() < 1e-6
    assert "Nothing is left" in " ".join(repr(figures).split())
    assert figures.others["auc_after"].to_list() == pytest.approx([0.5, 0.5], abs=0.02)


def test_measuring_survives_vectors_of_which_nothing_is_left(world, towns):
    vectors = aspecta.Vectors(world.vectors.ids, world.vectors.matrix[:, :2])
    figures = aspecta.erase(towns[0], vectors, remove="town").figures
    assert figures.variance_kept == 0
    assert figures.erased["kernel_auc_after"].drop_nulls().to_list() == pytest.approx([0.5] * 2)


def test_a_value_that_divides_nobody_is_refused(world):
    with pytest.raises(aspecta.InputError, match="nothing to erase"):
        aspecta.erase(world.graph(), world.vectors, remove="type", class_="person")


@pytest.mark.parametrize(
    "setting", [{"probe": "linear"}, {"simtop_k": 5}, {"distance": "cosine"}, {"min_members": 9}]
)
def test_settings_that_would_be_ignored_are_refused(world, setting):
    with pytest.raises(aspecta.InputError, match=f"erase has no setting {next(iter(setting))!r}"):
        aspecta.erase(world.graph(), world.vectors, remove="gender", **setting)


def test_the_folder_is_the_same_whoever_holds_the_erased_values(world, tmp_path):
    """Two worlds differ in who is female, also in an inverse relation and in a flag."""

    def record(seed):
        order = np.random.default_rng(seed).permutation(540)
        others, gender = (
            world.triples.filter((pl.col("relation") == "gender") == b) for b in (0, 1)
        )
        gender = gender.with_columns(pl.col("tail").gather(order))
        inverse = gender.select(head="tail", relation=pl.lit("gender of"), tail="head")
        flag = gender.filter(tail="female").with_columns(relation=pl.lit("is"))
        triples = pl.concat([others, gender, inverse, flag]).sort("tail")
        vectors = aspecta.Vectors(world.vectors.ids, world.vectors.matrix, trained_on=triples)
        erased = aspecta.erase(world.graph(triples), vectors, remove="gender", method="linear")
        assert erased.trained_on is None
        erased.save(tmp_path / "out")
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    first, second = record(0), record(1)
    differing = {name for name in first if first[name] != second[name]}
    assert "seen_relations.parquet" in first and first.keys() == second.keys()
    checksums = {"vectors.crc32.json", "model.crc32.json"}
    assert differing - checksums == {"vectors.npy", "erase.json", "report.html"}
    assert not any(name.endswith(".npz") for name in first)
