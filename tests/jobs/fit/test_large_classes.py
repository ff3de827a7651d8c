"""Classes past the limits for memory, which are lowered here to a few thousand members."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import make_world
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score

import aspecta
from aspecta.base.sizes import resized
from aspecta.compute import bits
from aspecta.compute.rows import Rows
from aspecta.probes import groups, kernel, linear, moments
from aspecta.probes.fitting import fit_probes
from aspecta.probes.problem import Problem, signs
from aspecta.probes.rbf import Rbf
from aspecta.probes.thresholds import calibrate


@pytest.fixture
def low_limits(resize):
    resize(
        group_members=1500,
        class_members=1500,
        simtop_members=600,
        bytes_in_memory=1000,
        block_bytes=40_000,
        task_rows=1024,
    )


@pytest.fixture(scope="module")
def world():
    """The vectors' rows are in another order than the ids."""
    world = make_world(6000)
    order = np.random.default_rng(1).permutation(6000)
    world.vectors = aspecta.Vectors(world.vectors.ids.take(order), world.vectors.matrix[order])
    return world


@given(st.integers(0, 999), st.integers(1, 70))
def test_sums_over_blocks_are_those_of_all_rows(seed, size):
    rng = np.random.default_rng(seed)
    points = (rng.normal(size=(size, 4)) + 1000).astype("f4")
    points[:, 2] = 0.1
    labels, choices = rng.random((size, 3)) < 0.4, rng.random((size, 3)) < [0.1, 0.6, 1]
    with resized(task_rows=16):
        found = moments.moments_of(Rows.of(points), [(bits.packed(choices), bits.packed(labels))])
    for sums, choice in zip(found, choices.T, strict=True):
        assert sums.size == choice.sum()
        if sums.size:
            both = np.hstack([points, labels])[choice].astype(float)
            expected = np.cov(both.T, bias=True) * len(both)
            assert np.allclose(np.hstack([sums.gram, sums.cross]), expected[:4], atol=1e-4)
            assert np.allclose(sums.centre, both.mean(axis=0)[:4], rtol=1e-9)
            assert abs(sums.gram[2, 2]) < 1e-20


def test_the_linear_probe_learns_from_every_row(low_limits, monkeypatch):
    monkeypatch.setattr(linear, "PENALTIES", np.array([1], "f4"))
    rng = np.random.default_rng(0)
    points = rng.normal(5, [1, 3, 0.1, 1, 1, 1], (9000, 6))
    labels = (points[:, :2] + rng.normal(size=(9000, 2))) > 6
    known = np.repeat(rng.random((9000, 1)) < 0.7, 2, axis=1)
    probes, _ = fit_probes(points, labels, known, "linear", 0)
    rows, spread = known[:, 0], points[known[:, 0]].std(axis=0)
    reference = Ridge(alpha=6).fit(points[rows] / spread, 2.0 * labels[rows] - 1)
    assert np.allclose(probes.weights * spread[:, None], reference.coef_.T, atol=1e-5)


def test_only_groups_with_members_to_spare_are_thinned():
    rng = np.random.default_rng(0)
    labels, lots = rng.random((10**6, 2)) < [0.3, 0.001], rng.random(10**6)
    known = bits.packed(np.ones_like(labels))
    [common] = groups.groups_of(bits.packed(labels[:, :1]), known[:1])
    [with_rare] = groups.groups_of(bits.packed(labels), known)
    assert common.thinned(128, lots).size == pytest.approx(256_000, rel=0.01)
    assert common.thinned(512, lots).size == with_rare.thinned(128, lots).size == 10**6


def test_sums_choose_the_penalty_that_leave_one_out_does():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3000, 200)).astype("f4")
    points -= points.mean(axis=0)
    positive = points.sum(axis=1, keepdims=True) + rng.normal(0, [1, 70], (3000, 2)) > 0
    everyone = bits.packed(np.ones((3000, 1), bool))
    [sums] = moments.moments_of(Rows.of(points), [(everyone, bits.packed(positive))])
    targets = signs(positive)
    weights, bias, left_out, _ = linear._from_moments(sums, points[:50], targets[:50])
    exact = linear.ridge(points, targets)
    for ours, theirs in zip((weights, bias, left_out), (*exact[:2], exact[2][:50]), strict=True):
        assert np.allclose(ours, theirs, atol=1e-4)


def test_sketched_leverages_give_the_exact_left_out_scores(resize):
    resize(exact_kernel_members=600, landmarks=500)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(5000, 12)).astype("f4")
    problem = Problem(points, points[:, :1] * points[:, 1:2] + rng.normal(size=(5000, 1)) > 0, 0)
    [exact] = kernel.solve(problem)
    resize(exact_leverage_members=0)
    [sketched] = kernel.solve(problem)
    fitted = Rbf(points[exact.landmarks], exact.gamma)(points) @ exact.weights + exact.bias
    assert 0 < np.std(sketched.left_out - exact.left_out) < 0.1 * np.std(fitted - exact.left_out)


def test_a_weighted_row_counts_as_its_copies():
    rng = np.random.default_rng(0)
    positive = rng.random((3000, 1)) < 0.4
    scores = (rng.normal(size=(3000, 1)) + 2 * positive).astype("f4")
    mass = np.where(positive[:, 0], 1, 9)
    copies = scores.repeat(mass, axis=0), positive.repeat(mass, axis=0)
    fitted = np.ravel(calibrate(scores, positive, mass.astype("f4")))
    assert np.allclose(fitted, np.ravel(calibrate(*copies)), atol=0.03)
    assert not np.allclose(fitted, np.ravel(calibrate(scores, positive)), atol=0.5)


@pytest.mark.parametrize("probe", ["linear", "kernel"])
def test_a_rare_aspect_is_learnt_and_calibrated_from_the_sample(resize, probe):
    resize(group_members=3500)
    rng = np.random.default_rng(0)
    labels = rng.random((120_000, 1)) < 0.002  # a plain sample would hold seven of them
    points = (rng.normal(size=(120_000, 5)) + 2 * labels).astype("f4")
    fit = aspecta.AspectProbe(probe).fit(points[:60_000], labels[:60_000])
    bayes = 2 * points.sum(axis=1) - 10 > np.log(0.998 / 0.002)
    ours, best = (
        cohen_kappa_score(labels[60_000:], y[60_000:]) for y in (fit.predict(points), bayes)
    )
    assert ours > best - 0.05
    assert fit.predict_proba(points[60_000:]).mean() == pytest.approx(labels.mean(), rel=0.3)


@pytest.mark.parametrize("curved", [False, True])
def test_auto_spends_a_kernel_fit_only_where_a_trial_shows_a_gain(monkeypatch, resize, curved):
    resize(untried_members=1000, trial_landmarks=200)
    sizes, solve = [], kernel.at_each_width
    monkeypatch.setattr(
        kernel, "at_each_width", lambda p, *a, **k: sizes.append(len(p.points)) or solve(p, *a, **k)
    )
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, 30))
    points[:, 1:9] += 3 * np.sign(points[:, 1:2])
    labels = (points[:, 0] * np.sign(points[:, 1]) ** curved + rng.normal(0, 0.2, 2000)) > 0
    kinds = aspecta.AspectProbe().fit(points, labels).probes_.kinds
    assert (kinds, sizes) == ((("kernel",), [2000]) if curved else (("linear",), []))


def test_a_large_class_gives_what_a_small_one_does(world, request, tmp_path):
    whole = aspecta.fit(world.graph(), world.vectors, "person", probe="linear")
    request.getfixturevalue("low_limits")
    aspecta.fit(world.graph(), world.vectors, "person", probe="linear").save(tmp_path / "out")
    space = aspecta.load(tmp_path / "out")
    assert space.coordinates.ids == world.vectors.ids
    assert np.allclose(space.axes["kappa"], whole.axes["kappa"], atol=0.06)
    assert space.axes["at_chance"].to_list() == [n.startswith("luck") for n in space.axes["name"]]

    same = whole.coordinates.ids.positions(space.coordinates.ids)
    assert np.array_equal(space.labels, whole.labels[same])
    learnt = ~space.axes["at_chance"].to_numpy()
    for ours, theirs in (
        (space.coordinates.matrix, whole.coordinates.matrix),
        (space.left_out, whole.left_out),
    ):
        assert np.ptp((ours - theirs[same])[:, learnt], axis=0).max() < 0.05  # a shifted threshold
    assert np.allclose(space.transform(world.vectors).matrix, space.coordinates.matrix, atol=1e-5)
    row = space.simtop.filter(alike="graded", neighbours="aspect").row(0, named=True)
    assert row["held_out_pool"] == row["all_pool"] == 600
    assert row["held_out_interval"][0] < row["held_out"] < row["held_out_interval"][1]


def gender_file(folder):
    path = folder / "gender.toml"
    path.write_text('class = "person"\n[[aspect]]\nrelation = "gender"\nvalues = ["female"]\n')
    return path


def test_erasing_in_blocks_gives_the_same_vectors(world, request, tmp_path):
    whole = aspecta.erase(world.graph(), world.vectors, gender_file(tmp_path), method="linear")
    request.getfixturevalue("low_limits")
    erased = aspecta.erase(world.graph(), world.vectors, gender_file(tmp_path), method="linear")
    assert np.allclose(erased.matrix, whole.matrix, atol=1e-5)
    [row] = erased.figures.erased.to_dicts()
    assert row["linear_auc_before"] > 0.99
    assert row["linear_auc_after"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("kill", [False, True])
def test_dask_gives_the_local_result(world, low_limits, dask_client, tmp_path, monkeypatch, kill):
    graph, _, vectors = world.write(tmp_path)
    local = aspecta.fit(graph, vectors, "person")
    dask_client.wait_for_workers(2)
    victim, add, added = min(dask_client.run(os.getpid).values()), moments.Moments.__add__, []

    def add_and_kill(own, other):
        added.append(other)
        if kill and len(added) == 1:
            os.kill(victim, signal.SIGKILL)
        return add(own, other)

    monkeypatch.setattr(moments.Moments, "__add__", add_and_kill)
    space = aspecta.fit(graph, vectors, "person", scheduler=dask_client)
    assert len(added) == 5 * 4  # six blocks of four fits; the workers did all other sums
    assert np.allclose(space.coordinates.matrix, local.coordinates.matrix, atol=1e-3)
    assert np.allclose(space.axes["kappa"], local.axes["kappa"], atol=2e-3)


def test_commands_take_a_schedulers_address(world, low_limits, dask_client, cli, tmp_path):
    arguments = [*world.write(tmp_path), "--aspects", gender_file(tmp_path), "--json"]
    for command, scores in (
        ("fit", lambda r: r["spaces"][0]["axes"]),
        ("erase", lambda r: r["erased"]),
    ):
        arguments += ["--method", "linear"] * (command == "erase")
        local = cli(command, *arguments, "--out", tmp_path / command).json
        address = ["--scheduler", dask_client.scheduler.address]
        run = cli(command, *arguments, *address, "--out", tmp_path / command)
        assert "Running on Dask" in run.err
        ours, theirs = (
            pl.DataFrame(scores(r)).select(pl.col(pl.Float64)) for r in (run.json, local)
        )
        assert np.allclose(ours, theirs, atol=2e-3)


def test_a_killed_fit_harms_nothing_and_resumes(cli, tmp_path):
    world = make_world(2000)
    numbers = pl.int_range(pl.len())
    world.types = pl.concat(
        world.types.filter(numbers % 8 != part).with_columns(pl.lit(f"c{part}").alias("class"))
        for part in range(8)
    )
    out, kept = tmp_path / "out", tmp_path / ".out.unfinished"
    arguments = ["fit", *map(str, world.write(tmp_path)), "--out", str(out), "--json"]
    earlier = cli(*arguments, "--class", "c0").json["spaces"][0]
    index = (out / "spaces.json").read_bytes()

    with subprocess.Popen([sys.executable, "-m", "aspecta", *arguments]) as process:
        while process.poll() is None and len(list(kept.glob("*"))) < 2:
            time.sleep(0.01)
        process.kill()
    assert (out / "spaces.json").read_bytes() == index

    run = cli(*arguments)
    assert "Resuming" in run.err
    assert (
        len(run.json["spaces"]) == len(json.loads((out / "spaces.json").read_text())["spaces"]) == 8
    )
    [resumed] = [space for space in run.json["spaces"] if space["class"] == "c0"]
    assert [a["kappa"] for a in resumed["axes"]] == pytest.approx(
        [a["kappa"] for a in earlier["axes"]], abs=0.01
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["graph", "out", "vectors"]


def test_too_many_aspects_are_refused_before_they_are_labelled():
    numbers = pl.int_range(60_000, eager=True).cast(pl.String)
    triples = pl.DataFrame({"head": "e" + numbers, "relation": "has", "tail": "v" + numbers})
    with pytest.raises(aspecta.InputError, match="120,000 aspects"):
        aspecta.profile(triples, min_share=0, min_count=1)


def test_wide_vectors_are_read_in_fewer_rows_at_a_time(low_limits, resize):
    resize(task_cells=10_000)
    points, sizes = np.random.default_rng(0).normal(size=(3000, 100)).astype("f4"), []
    rows = Rows(
        lambda at: sizes.append(len(at)) or points[at], np.arange(len(points)), points.shape[1]
    )
    labels, everyone = points[:, :1] > 0, np.ones((3000, 1), bool)
    [sums] = moments.moments_of(rows, [(bits.packed(everyone), bits.packed(labels))])
    probes, _ = fit_probes(points, labels, everyone, "linear", 0)
    assert ((probes.decide(rows) > 0) == labels).mean() > 0.9
    assert sums.share == pytest.approx(labels.mean())
    assert max(sizes) == 96
