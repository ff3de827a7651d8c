import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import aspecta
from aspecta.compute import bits
from aspecta.compute.bits import PackedLabels
from aspecta.compute.rows import Rows
from aspecta.jobs.fit.links import LinkFeatures
from aspecta.probes.evaluation import measure_cross_fitted
from aspecta.probes.fitting import fit_each
from aspecta.space.findings import findings
from aspecta.stats.agreement import kappa, kappa_interval

SIZE = 900


def cross_fitted(points, labels, probe="auto", seed=0):
    everyone = bits.packed(np.ones_like(labels))
    packed = PackedLabels(len(labels), bits.packed(labels), everyone, ~everyone & everyone)
    [fit] = fit_each(Rows.of(points), packed.positive, [everyone], probe, seed, cross_fit=True)
    return fit, *measure_cross_fitted(fit, packed, None)


@pytest.mark.parametrize("probe", ["linear", "auto"])
def test_noise_earns_nothing_however_much_is_chosen(probe):
    rng = np.random.default_rng(0)
    labels = rng.random((250, 300)) < np.linspace(0.05, 0.5, 300)
    _, table, areas = cross_fitted(rng.normal(size=(250, 40)), labels, probe)
    assert kappa(table).mean() < 0.005 and areas.mean() < 0.505
    assert (kappa_interval(table, 0, left_out=True)[0] > 0).mean() <= 0.03


def test_intervals_cover_the_kappa_on_new_members():
    rng, covered = np.random.default_rng(1), []
    for _ in range(6):
        points, weights = rng.normal(size=(6400, 12)), rng.normal(size=(12, 50))
        signal = points @ weights / np.linalg.norm(weights, axis=0)
        labels = signal + rng.normal(0, 0.6, signal.shape) > np.linspace(0, 1.8, 50)
        fit, table, _ = cross_fitted(points[:400], labels[:400])
        called = fit.probes.decide(points[400:]) > 0
        truth = list(map(cohen_kappa_score, labels[400:].T, called.T, strict=True))
        low, high = kappa_interval(table, 0, left_out=True)
        covered += list((low <= truth) & (truth <= high))
    assert np.mean(covered) >= 0.93


@pytest.fixture(scope="module")
def town():
    """A club tells where a person lives. Nothing tells the sex, or which pets a person has."""
    rng = np.random.default_rng(0)
    home, female, pets = rng.integers(3, size=SIZE), rng.random(SIZE) < 0.5, rng.random((SIZE, 4))
    club = np.where(rng.random(SIZE) < 0.9, home, rng.integers(3, size=SIZE)) * 40
    club += rng.integers(40, size=SIZE)
    rows = []
    for person in range(SIZE):
        own = [("home", f"town{home[person]}"), ("sex", "f" if female[person] else "m")]
        own += [("pet", f"pet{pet}") for pet in np.flatnonzero(pets[person] < 0.6)]
        rows += [(f"p{person}", *fact, rng.random() < 0.25) for fact in own]
        rows.append((f"p{person}", "club", f"club{club[person]}", False))
    facts = pl.DataFrame(rows, ["head", "relation", "tail", "hidden"], orient="row")
    trained = facts.filter(~pl.col("hidden")).drop("hidden")
    stored = np.zeros((SIZE, 9))
    values = ["town0", "town1", "town2", "f", "m", "pet0", "pet1", "pet2", "pet3"]
    for head, _, tail in trained.filter(pl.col("relation") != "club").rows():
        stored[int(head[1:]), values.index(tail)] = 1
    stored += rng.normal(0, 0.05, stored.shape)

    def fitted(matrix, record=trained, **settings):
        vectors = aspecta.Vectors([f"p{n}" for n in range(SIZE)], matrix, trained_on=record)
        graph = aspecta.read_graph(facts.drop("hidden"))
        return aspecta.fit(graph, vectors, "all", min_count=60, **settings)

    return fitted, stored, female, facts


def of(space, relation):
    return space.axes.filter(relation=relation)


def test_vectors_that_only_store_infer_nothing_and_lose_to_the_graph(town):
    fitted, stored, _, facts = town
    space = fitted(stored)
    assert (space.axes["auc_unseen"] - 0.5).abs().max() < 0.12
    assert set(of(space, "home")["against_graph"]) == {"worse"}
    assert set(of(space, "pet")["against_graph"]) == {"at chance"}
    assert set(of(space, "sex")["reading"]) == {"stored but not inferred"}
    hidden = facts.filter("hidden", tail="f")
    assert of(space, "sex").filter(value="f")["unseen_facts"].item() == len(hidden)
    headlines = " ".join(headline for headline, _ in findings({"": space}))
    assert "infer 0 better than the bare graph does, 0 as well, and 3 worse" in headlines
    assert "know" not in headlines


def test_vectors_that_hold_what_the_graph_cannot_tell_beat_it(town):
    fitted, stored, female, _ = town
    space = fitted(
        np.column_stack([stored, female + np.random.default_rng(1).normal(0, 0.3, SIZE)])
    )
    assert set(space.axes.filter(against_graph="better")["relation"]) == {"sex"}
    assert set(of(space, "sex")["reading"]) == {"stored and inferred"}


def test_untrained_vectors_store_the_links_whatever_the_vectors_are(town):
    space = town[0](np.random.default_rng(2).normal(size=(SIZE, 32)))
    assert space.axes["kappa_untrained"].min() > 0.55 > 0.1 > space.axes["kappa"].max()
    assert not {"better", "as well"} & set(space.axes["against_graph"])
    assert findings({"": space})[0][0].startswith(
        "The vectors store 0 of 9 aspects well; untrained"
    )


def test_the_controls_change_no_other_figure_and_are_null_when_off(town):
    fitted, stored, *_ = town
    on, off = fitted(stored), fitted(stored, controls=False)
    for figure in ("kappa", "kappa_unseen", "auc"):
        np.testing.assert_allclose(on.axes[figure], off.axes[figure], atol=0.005)
    assert off.axes["kappa_untrained", "auc_unseen", "auc_graph"].count().row(0) == (0, 0, 0)
    assert off.simtop10()["pca"]["held_out"] is None is not on.simtop10()["pca"]["held_out"]


def test_an_assumed_training_set_is_said_and_can_be_denied(town):
    fitted, _, female, _ = town
    matrix = np.random.default_rng(3).normal(0, 0.2, (SIZE, 8)) + female[:, None]
    assumed, denied = fitted(matrix, None), fitted(matrix, None, never_saw_graph=True)
    assert "--never-saw-graph" in str(findings({"": assumed}))
    assert not assumed.axes["auc_unseen"].count()
    assert of(denied, "sex")["reading", "against_graph"].unique().rows() == [("inferred", "better")]
    assert "store" not in str(findings({"": denied}))


def test_a_lead_over_a_graph_model_that_saw_only_a_sample_is_not_claimed(town, resize):
    fitted, stored, female, _ = town
    resize(class_members=600, group_members=500)
    space = fitted(np.column_stack([stored, female]))
    assert of(space, "sex")["auc_unseen"].min() > 0.9
    assert set(space.axes["against_graph"]) == {"worse", None}


def test_the_graphs_model_is_ridge_regression_without_the_barred_links(town):
    graph = aspecta.read_graph(town[3].drop("hidden"))
    people = graph.entities.positions([f"p{n}" for n in range(SIZE)])
    everything = np.ones(len(graph.triples), bool), np.ones(len(graph.entities), bool)
    features = LinkFeatures.of(graph, *everything).only(people)
    home = graph.relations.index("home")
    roles, neighbours = np.divmod(features.keys, features.entities)
    links = features.matrix.toarray()
    label = links[:, neighbours == graph.entities.index("town0")] > 0
    fitted = np.arange(SIZE)[:, None] < 700
    ours = features.ridge_scores(2 * np.float32(label) - 1, fitted, np.array([[home, -1]]))[700:, 0]
    others = links[:, roles // 2 != home]
    theirs = Ridge().fit(others[:700], label[:700, 0]).predict(others[700:])
    assert roc_auc_score(label[700:], ours) == pytest.approx(
        roc_auc_score(label[700:], theirs), abs=0.02
    )


def test_an_erased_aspect_reads_as_chance_and_not_as_a_negative_finding(world):
    graph = world.graph()
    erased = aspecta.erase(graph, world.vectors, remove="female", class_="person", method="linear")
    space = aspecta.fit(graph, erased, "person", probe="linear")
    female = space.axes.row(space.axis_position("female"), named=True)
    assert female["verdict"] == "no better than chance"
    assert female["kappa"] > -0.1 and female["kappa_interval"][1] >= 0
