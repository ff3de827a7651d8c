import numpy as np
import polars as pl
import pytest
from planted import make_world
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import aspecta
from aspecta.models.svd import neighbour_matrix, svd_vectors
from reproduce.catalogue import EXPERIMENTS


def axis(space, name):
    return space.axes.row(space.axis_position(name), named=True)


def test_planted_aspects_are_found_and_the_unplanted_one_is_marked(space, world):
    female, luck = axis(space, "female"), axis(space, "luck = good")
    assert female["kappa"] > 0.9 and female["verdict"] == "strong"
    assert female["positives"] == world.female[:540].sum() == 540 - female["negatives"]
    assert luck["at_chance"] and luck["verdict"] == "no better than chance"
    assert female["kappa_unseen"] is None  # nothing says what the vectors were trained on
    unlabelled = space.coordinates.matrix[540:, space.axis_position("female")] > 0
    assert (unlabelled == world.female[540:]).mean() > 0.95


def test_simtop_is_that_of_a_probe_that_never_saw_the_test_members(space, world):
    test, points = space.held_out, world.vectors.matrix
    labels = np.where(space.labels < 0, np.nan, space.labels)
    scores = aspecta.AspectProbe().fit(points[~test], labels[~test]).transform(points[test])
    assert test.mean() == pytest.approx(0.2, abs=0.01)
    before = StandardScaler().fit(points[~test]).transform(points[test])
    for name, matrix in (("original", before), ("aspect", scores)):
        neighbours = NearestNeighbors(n_neighbors=10).fit(matrix).kneighbors()[1]
        differ = np.abs(labels[test][neighbours] - labels[test][:, None]) == 1
        assert space.simtop10()[name]["held_out"] == pytest.approx(
            1 - differ.any(2).mean(), abs=2e-3
        )


def test_the_saved_axes_are_refitted_on_all_and_transform_new_entities(space, world):
    labels = np.where(space.labels < 0, np.nan, space.labels)
    refitted = aspecta.AspectProbe().fit(world.vectors.matrix, labels)
    new = aspecta.Vectors(["x", "y"], world.vectors.matrix[:2] + 0.01)
    moved = space.transform(new)
    assert (moved.ids, moved.columns) == (["x", "y"], space.axes["name"].to_list())
    np.testing.assert_allclose(moved.matrix, refitted.transform(new.matrix), atol=1e-3)
    chances = space.transform(new, probabilities=True).matrix
    np.testing.assert_allclose(chances, refitted.predict_proba(new.matrix), atol=1e-3)
    with pytest.raises(aspecta.InputError, match="3 dimensions"):
        space.transform(aspecta.Vectors(["x"], np.ones((1, 3))))


def test_kappa_unseen_tells_storing_from_inferring(world):
    """The first 150 people's triples were not trained on; only their gender can be inferred."""
    unseen = world.triples["head"] < "p0150"
    matrix = world.vectors.matrix.copy()
    lucky = world.triples.filter(relation="luck")["tail"].to_numpy() == "good"
    stored = np.where(np.arange(600) < 150, 0, 2.0 * lucky - 1)
    vectors = aspecta.Vectors(
        world.vectors.ids,
        np.column_stack([matrix, stored]),
        trained_on=world.triples.filter(~unseen),
    )
    space = aspecta.fit(world.graph(), vectors, "person")
    luck, gender = axis(space, "luck = good"), axis(space, "female")
    assert luck["tested_unseen"] == 150
    assert luck["kappa"] > 0.6 and abs(luck["kappa_unseen"]) < 0.25
    assert gender["kappa_unseen"] > 0.9


def test_noise_vectors_earn_nothing(world):
    noise = aspecta.Vectors(world.vectors.ids, np.random.default_rng(1).normal(size=(600, 300)))
    space = aspecta.fit(world.graph(), noise, "person")
    assert space.axes["kappa"].abs().max() < 0.25
    assert space.axes["at_chance"].sum() >= len(space.axes) - 1
    simtop = space.simtop10()
    assert simtop["aspect"]["held_out"] < simtop["random"]["held_out"] + 0.04


def test_a_seed_repeats_whatever_the_order_of_rows(space, world):
    order = np.random.default_rng(0).permutation(600)
    shuffled = aspecta.Vectors(world.vectors.ids.take(order), world.vectors.matrix[order])
    graph = world.graph(world.triples.reverse())
    assert aspecta.fit(graph, shuffled, "person").to_json() == space.to_json()
    assert (aspecta.fit(graph, shuffled, "person", seed=1).held_out != space.held_out).any()


def test_other_simtop_modes_are_added(world):
    space = aspecta.fit(world.graph(), world.vectors, "person", simtop_k=3, distance="cosine")
    assert space.simtop.select("k", "distance", "alike").n_unique() == 12
    assert space.simtop["held_out"].null_count() == 0


def test_fit_all_does_each_large_class(world):
    actors = world.triples.filter(tail="actor").select(entity="head", **{"class": pl.lit("actor")})
    graph = aspecta.read_graph(world.triples, types=pl.concat([world.types, actors]))
    assert list(aspecta.fit_all(graph, world.vectors, min_members=100)) == ["person", "actor"]
    assert aspecta.fit_all(graph, world.vectors, min_members=300)["PERSON"].members == 600


def test_a_named_value_is_kept_however_rare_and_unmeasured_is_null(world, tmp_path):
    rare = pl.DataFrame({"head": ["p0001"], "relation": "job", "tail": "astronaut"})
    file = tmp_path / "rare.toml"
    file.write_text(
        'class = "person"\n[[aspect]]\nrelation = "job"\nvalues = ["astronaut", "male"]'
    )
    graph = world.graph(pl.concat([world.triples, rare]))
    axes = aspecta.fit(graph, world.vectors, aspects=file).axes
    assert axes["positives", "kappa", "auc", "verdict"].rows() == [
        (1, None, None, "not measured"),
        (0, None, None, "not measured"),
    ]


def test_the_svd_matches_the_exact_one_and_keeps_whole_facts_back():
    graph = make_world(300).graph()
    vectors = svd_vectors(graph, seed=0)
    facts = graph.as_text(graph.triples)
    kept_back = facts.join(vectors.trained_on, on=facts.columns, how="anti")
    assert 0.05 < len(kept_back) / len(facts) < 0.15
    assert kept_back.join(vectors.trained_on, on=["head", "relation"]).is_empty()
    trained = facts.with_row_index().join(vectors.trained_on, on=facts.columns)["index"].to_numpy()
    # The rank is below the dimension here, so the rows' products must be those of the matrix.
    rows = neighbour_matrix(graph.triples[trained], len(graph.entities)).toarray()
    np.testing.assert_allclose(vectors.matrix @ vectors.matrix.T, rows @ rows.T, atol=1e-3)


def test_a_kept_back_fact_that_nothing_implies_is_not_inferred():
    space = aspecta.fit(make_world(1500).graph(), class_="person", probe="linear")
    luck = axis(space, "luck = good")
    assert luck["kappa"] > 0.8 and abs(luck["kappa_unseen"]) < 0.25


def test_a_twin_relation_does_not_pass_for_inference():
    world = make_world(1500)
    twin = world.triples.filter(relation="luck")[50:].with_columns(relation=pl.lit("fortune"))
    graph = world.graph(pl.concat([world.triples, twin]))
    assert (
        abs(axis(aspecta.fit(graph, class_="person", probe="linear"), "good")["kappa_unseen"])
        < 0.25
    )
    twins_only = aspecta.Vectors(world.vectors.ids, world.vectors.matrix, trained_on=twin)
    assert (
        axis(aspecta.fit(graph, twins_only, "person", probe="linear"), "good")["tested_unseen"]
        == 50
    )


def test_an_aspect_and_its_complement_get_one_interval(space):
    assert (
        axis(space, "luck = good")["kappa_interval"] == axis(space, "luck = bad")["kappa_interval"]
    )


# The reference procedure's members, κ, and simtop10 of the original vectors over all members.
@pytest.mark.parametrize(
    ("name", "members", "kappa", "simtop"),
    [("fb-genre", 1515, 0.681, 0.203), ("fb-region", 1114, 0.777, 0.706)],
)
def test_the_papers_experiments(real_data, name, members, kappa, simtop):
    space = aspecta.fit(
        real_data / "fb15k-237",
        real_data / "vectors" / "fb15k-237-complex",
        aspects=EXPERIMENTS / f"{name}.toml",
    )
    assert space.members == members
    assert space.axes["kappa"].mean() > kappa - 0.03  # split noise
    assert space.simtop10()["original"]["all"] == pytest.approx(simtop, abs=0.01)
