import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aspecta
from aspecta.space.distance import Metric
from aspecta.space.overlaps import Overlaps


def rows_of(table):
    return [int(id_[1:]) for id_ in table["id"]]


def first(mask, place=0):
    return f"p{np.flatnonzero(mask)[place]:04}"


def test_several_examples_give_those_nearest_to_all_and_are_left_out(space):
    result = space.similar("p0003", like=["p0004", "Person 3"], k=7)
    weights = np.array([result.weights.get(name, 0) for name in space.axes["name"]])
    points = space.coordinates.matrix
    squares = sum(np.square(points - points[row]) @ weights for row in (3, 4))
    assert rows_of(result) == [row for row in np.argsort(squares) if row not in (3, 4)][:7]
    assert result.like == [{"id": "p0004", "label": "Person 4"}]


def test_only_what_all_examples_have_is_said_to_be_shared(space, world):
    woman, man = (first((world.job == 0) & (world.female == side)) for side in (True, False))
    for neighbour in space.similar(woman, like=man):
        said = " ".join(neighbour["shares"] + neighbour["differs"])
        assert "job = actor" in said and "gender" not in said


@pytest.mark.parametrize("steering", [{"more": "female"}, {"less": "male"}])
def test_steering_changes_that_aspect_and_keeps_the_others(space, world, steering):
    result = space.similar(first((world.job == 2) & ~world.female), **steering)
    assert len(result) == 10
    assert world.female[rows_of(result)].all() and (world.job[rows_of(result)] == 2).all()


def test_steering_along_two_axes_and_along_one_that_the_vectors_lack(space, world):
    man = first((world.job == 0) & ~world.female)
    rows = rows_of(space.similar(man, more="female", less="actor"))
    assert world.female[rows].all() and (world.job[rows] != 0).all()
    unlucky = space.coordinates.ids[
        int(space.coordinates.matrix[:, space.axis_position("good")].argmin())
    ]
    assert "no better than chance" in space.similar(unlucky, more="good").sections[0].title


def test_steering_that_no_member_meets_is_refused(space):
    top = space.coordinates.matrix[:, space.axis_position("pilot")].argmax()
    with pytest.raises(aspecta.InputError, match="No member of person has more job = pilot"):
        space.similar(f"p{top:04}", more="pilot")
    with pytest.raises(aspecta.InputError, match="both more and less"):
        space.similar("p0003", more="pilot", less="job = pilot")


def test_a_new_vector_finds_what_a_member_in_its_place_finds(space, world):
    vector = world.vectors.matrix[3]
    for given_ in (vector, vector.tolist(), aspecta.Vectors(["new"], vector[None])):
        result = space.similar(given_, k=6, original=True)
        assert rows_of(result) == [3, *rows_of(space.similar("p0003", k=5))]
        assert result.original["id"][0] == "p0003" and "confirmed" not in repr(result)
    assert "luck" not in str(space.similar(vector, on="luck")["shares", "differs"].rows())


@pytest.mark.parametrize(
    ("example", "message"),
    [
        (np.ones(3), "3 dimensions"),
        (np.ones((2, 16)), "one id, label or vector"),
        (["p0003", "p0004"], "with `like`"),
        (np.full(16, np.nan), "NaN"),
    ],
)
def test_a_bad_example_is_refused(space, example, message):
    with pytest.raises(aspecta.InputError, match=message):
        space.similar(example)


@given(st.integers(0, 999), st.sampled_from([0, 1e4]), st.integers(1, 60), st.floats(0, 1))
def test_search_around_any_point_is_exact_among_the_allowed(seed, offset, k, share):
    rng = np.random.default_rng(seed)
    points, barred = rng.integers(4, size=(50, 3)).astype("f4"), rng.random(50) < share
    point, weights = (rng.integers(8, size=3) / 2 + offset).astype("f4"), np.array([1.0, 2, 3])
    order = np.argsort(np.square(points.astype(float) - point) @ weights, kind="stable")
    found = Metric(pl.DataFrame(), points).around(point, weights, k, barred)
    assert found.tolist() == order[~barred[order]][:k].tolist()


@pytest.mark.parametrize(("axes", "least"), [(300, 1), (4000, 0.95)])
def test_overlaps_are_those_of_all_pairs_or_nearly(axes, least):
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(300, axes // 2))[:, rng.integers(axes // 2, size=axes)]
    sample = sources * rng.choice([-1, 1], axes) + 0.2 * rng.normal(size=sources.shape)
    exact = np.clip(2 * np.abs(np.corrcoef(sample.T, dtype="f4")) - 1, 0, 1).sum(axis=1)
    found = Overlaps(sample.astype("f4")).totals(np.ones(axes, bool))
    assert np.isclose(found, exact, rtol=1e-3).mean() >= least and (found < exact + 1e-3).all()
