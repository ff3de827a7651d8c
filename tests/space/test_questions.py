import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import JOBS
from sklearn.metrics import adjusted_rand_score

import aspecta
from aspecta.space.distance import Metric


def rows_of(table):
    return [int(id_[1:]) for id_ in table["id"]]


def test_similar_is_exact_and_its_reasons_sum_to_the_squared_distance(space):
    result = space.similar("person 3", k=7)
    weights = np.array([result.weights.get(name, 0) for name in space.axes["name"]])
    squares = np.square(space.coordinates.matrix - space.coordinates.matrix[3]) @ weights
    assert rows_of(result) == np.argsort(squares)[1:8].tolist()
    for neighbour in result:
        total = sum(reason["contribution"] for reason in neighbour["reasons"])
        assert total == pytest.approx(neighbour["distance"] ** 2)
    assert result[0]["shares"][0].endswith("(confirmed)")


@given(st.integers(0, 999), st.sampled_from([0, 1e3]), st.integers(1, 60))
def test_search_stays_exact_with_ties_and_large_offsets(seed, offset, k):
    rng = np.random.default_rng(seed)
    points = (rng.integers(4, size=(50, 3)) / 64 + offset).astype("f4")
    weights = rng.integers(1, 4, size=3).astype(float)
    order = np.argsort(np.square(points.astype(float) - points[5]) @ weights, kind="stable")
    found = Metric(pl.DataFrame(), points).nearest(5, weights, k)
    assert found.tolist() == order[order != 5][:k].tolist()


def test_on_ignore_and_weights_decide_what_counts(space, world):
    def genders(**options):
        return set(world.female[rows_of(space.similar("p0003", k=40, **options))])

    assert len(genders()) == len(genders(on="gender")) == 1
    assert len(genders(ignore="gender")) == len(genders(weights={"gender": 1e-4})) == 2
    assert set(space.similar("p0003", on=["job"]).weights) == {f"job = {job}" for job in JOBS}
    assert len(space.similar("p0003", original=True).original) == 10


def test_weak_and_duplicate_axes_do_not_drown_good_ones(space):
    weights = space.similar("p0003").weights
    assert not any(name.startswith("luck") for name in weights)
    alone = space.similar("p0003", on="female").weights["gender = female"]
    assert weights["gender = female"] + weights["gender = male"] == pytest.approx(alone, rel=0.05)
    assert "no better than chance" in repr(space.similar("p0003", on="luck"))


def test_explain_tells_where_two_members_differ(space, world):
    other = int(np.flatnonzero(world.female != world.female[3])[0])
    assert any("gender = " in line for line in space.explain("p0003", f"p{other:04}").differs)


def test_explain_claims_no_share_of_the_vector(space):
    result = space.explain("p0003")
    assert "account" not in repr(result) + str(result.to_json())


def test_find_ranks_by_wanted_and_unwanted(space, world):
    found = space.find(["female"], without=["actor", "job=writer"], k=15)
    assert world.female[rows_of(found)].all() and (world.job[rows_of(found)] == 2).all()
    assert found["score"].is_sorted(descending=True)
    everyone = space.find("female", k=10_000)
    assert len(everyone) == 600 and everyone["confirmed"].null_count() == 60


def test_clusters_are_the_planted_groups_and_bear_their_names(space, world):
    result = space.cluster(3, on="job")
    assert adjusted_rand_score(world.job, result.members["cluster"]) > 0.95
    assert {name.split(";")[0] for name in result["name"]} == {f"job = {job}" for job in JOBS}


def test_a_path_answers_to_its_first_relation_and_bias_takes_each_value(world, tmp_path):
    sectors = pl.DataFrame({"head": JOBS, "relation": "sector", "tail": ["arts", "arts", "travel"]})
    file = tmp_path / "aspects.toml"
    aspects = ['relation = "job"\ntop = 2', 'relation = ["job", "sector+"]', 'relation = "gender"']
    file.write_text("\n[[aspect]]\n".join(['class = "person"', *aspects]))
    graph = world.graph(pl.concat([world.triples, sectors]))
    space = aspecta.fit(graph, world.vectors, aspects=file, probe="linear")
    assert set(space.similar("p0003", ignore=pl.Series(["job"])).weights) == {
        "gender = male",
        "gender = female",
    }
    leans = space.bias("job", on="gender = female").leans
    assert sorted(leans["group"]) == sorted(space.axes.filter(relation="job")["name"])


def test_bias_shows_the_graphs_lean_and_adds_none_where_the_vectors_add_none(space, world):
    leans = {row["axis"]: row for row in space.bias("female")}
    pilot = leans["job = pilot"]
    expected = np.corrcoef(world.female[:540], world.job[:540] == 2)[0, 1]
    assert pilot["graph_lean"] == pytest.approx(expected) and expected < -0.3
    assert pilot["lean"] == pytest.approx(expected, abs=0.05)
    assert abs(leans["luck = good"]["graph_lean"]) < leans["luck = good"]["margin"] * 1.5
    assert "gender = male" not in leans and "beyond_graph" not in pilot


@pytest.mark.parametrize(
    ("command", "call"),
    [
        (
            ["similar", "Person 3", "--on", "job", "--weight", "job = actor=2", "-k", "3"],
            lambda s: s.similar("p0003", on="job", weights={"actor": 2}, k=3),
        ),
        (
            ["similar", "p0003", "--like", "p0004", "--more", "pilot", "--less", "female"],
            lambda s: s.similar("p0003", like="p0004", more="pilot", less="female"),
        ),
        (["explain", "p0003"], lambda s: s.explain("p0003")),
        (["explain", "p0003", "p0004"], lambda s: s.explain("p0003", "p0004")),
        (["find", "--with", "male", "--without", "pilot"], lambda s: s.find("male", "pilot")),
        (["cluster", "-k", "3"], lambda s: s.cluster(3)),
        (["review", "--check"], lambda s: s.review(check=True)),
        (["bias", "gender"], lambda s: s.bias("gender")),
    ],
)
def test_each_command_prints_what_python_returns(cli, saved, command, call):
    name, *rest = command
    result = call(aspecta.load(saved))
    assert cli(name, saved, *rest, "--json", "--seed", "0").json == result.to_json()
    assert result.sections[0].title in cli(name, saved, *rest).out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["similar", "Persn 3"], "Did you mean p0003"),
        (["similar", "p0003", "--on", "jobb"], "Unknown axis 'jobb'"),
        (["similar", "p0003", "--on", "job", "--ignore", "job"], "No axis is left"),
        (["similar", "p0003", "--weight", "job"], "no factor"),
        (["similar", "p0003", "-k", "0"], "at least 1"),
        (["find", "--with", "job"], "job = actor"),
        (["find"], "--with"),
        (["cluster", "-k", "601"], "2 to 600"),
    ],
)
def test_bad_questions_list_candidates(cli, saved, command, message):
    run = cli(command[0], saved, *command[1:])
    assert run.status == 2 and message in run.err


def test_an_entity_in_nested_spaces_gets_the_most_specific(cli, world, tmp_path):
    actors = world.triples.filter(tail="actor").select(entity="head", **{"class": pl.lit("actor")})
    graph = aspecta.read_graph(world.triples, types=pl.concat([world.types, actors]))
    aspecta.fit_all(graph, world.vectors, min_members=100, probe="linear").save(tmp_path / "both")
    actor, pilot = (f"p{np.argmax(world.job == job):04}" for job in (0, 2))
    run = cli("similar", tmp_path / "both", actor, "--json")
    assert run.json["space"] == "actor" and "Using actor, the most specific" in run.err
    for options in ([actor, "--space", "Person"], [actor, "--like", pilot], [pilot]):
        run = cli("similar", tmp_path / "both", *options, "--json")
        assert run.json["space"] == "person" and "most specific" not in run.err
