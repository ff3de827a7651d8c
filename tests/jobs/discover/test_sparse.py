import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

import aspecta
from aspecta.jobs.discover.autoencoder import train
from aspecta.jobs.discover.matching import best_matches
from aspecta.jobs.discover.settings import SparseSettings

pytest.importorskip("torch")
SMALL = {"method": "sparse", "features": 24, "active": 4, "steps": 400, "probe": "linear"}


def test_planted_directions_are_recovered():
    rng = np.random.default_rng(0)
    planted = rng.standard_normal((24, 16))
    planted /= np.linalg.norm(planted, axis=1, keepdims=True)
    picks = rng.random((3000, 24)).argsort(axis=1)[:, :2]
    points = (planted[picks] * rng.uniform(2, 4, (3000, 2, 1))).sum(axis=1).astype(np.float32)
    model = train(points, SparseSettings(features=48, active=2, steps=600))
    assert np.median((planted @ model.directions.T).max(axis=1)) > 0.97
    codes = model.encode(points)
    assert np.diff(codes.indptr).max() == 2
    assert np.square(points - codes @ model.directions).sum() < 0.15 * np.square(points).sum()


def test_features_name_planted_aspects_and_fit_runs_the_file(world, tmp_path):
    found = aspecta.discover(world.graph, world.vectors, "person", **SMALL)
    own, _, random = found.comparison.to_dicts()
    assert own["good"] >= 6
    assert own["error"] < random["error"] / 3
    assert "starSign" not in [*found.axes["relation"], *found.dropped["relation"]]
    sport = found.features.filter(name="plays = sport1").sort("kappa").row(-1, named=True)
    assert {world.sport[int(person[1:])] for person in sport["top"]} == {1}
    found.save(tmp_path / "out")
    space = aspecta.fit(world.graph, world.vectors, aspects=tmp_path / "out" / "aspects.toml")
    assert space.axes["name"].equals(found.axes["name"])
    assert (
        aspecta.discover(world.graph, world.vectors, "person", **SMALL).to_json() == found.to_json()
    )


def test_noise_names_no_feature_even_with_a_low_bar(world):
    found = aspecta.discover(world.graph, world.noise, "person", **SMALL, min_match=0.01)
    assert found.comparison["share_named"].to_list() == [0, 0, 0]
    assert found.aspect_file is None
    assert found.features.filter(pl.col("members") > 4)["top"].list.len().min() == 5


@given(st.integers(0, 10_000))
def test_a_match_is_chosen_on_one_part_and_scored_on_the_other(seed):
    rng = np.random.default_rng(seed)
    labels = (rng.random((300, 4)) < 0.3).astype(np.int8)
    test = np.arange(300) < 100
    strengths = np.where(test, labels[:, 0] | labels[:, 1], labels[:, 2]) * rng.uniform(1, 2, 300)
    labels[rng.random(labels.shape) < 0.1] = -1
    [match] = best_matches([strengths], labels, test, 0.4).to_dicts()
    assert (match["column"], match["named"], match["kappa_choosing"]) == (2, True, 1)
    rows = test & (labels[:, 2] >= 0)
    assert match["kappa"] == pytest.approx(cohen_kappa_score(labels[rows, 2], strengths[rows] > 0))
