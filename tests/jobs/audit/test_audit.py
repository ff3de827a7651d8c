"""The audit's claims on planted graphs, each with a control."""

import json

import numpy as np
import polars as pl
import pytest
from jobs.audit import planted
from jobs.audit.planted import IDS, KINDS, QUICK

import aspecta
from aspecta import InputError, Vectors
from aspecta.data.graph import TEST, TRAIN, build_graph
from aspecta.data.ids import Ids
from aspecta.data.training_record import cut_record
from aspecta.jobs.audit.findings import findings
from aspecta.jobs.audit.tables import COMPARING, TABLES


def f1(result, source, method):
    return result.classification.filter(source=source, method=method)["f1"].item()


@pytest.mark.parametrize(
    ("telling", "signal", "verdict"),
    [(False, 6, "beats the graph"), (True, 9, "matches the graph"), (True, 0, "falls short")],
)
def test_verdicts(telling, signal, verdict):
    result = aspecta.audit(planted.graph(telling), planted.vectors(signal), **QUICK)
    assert result.verdicts["verdict"].to_list() == [verdict] * 3
    assert result.verdicts["at_chance"].to_list() == [not signal] * 3


def test_no_method_finds_classes_in_noise_and_all_find_planted_ones():
    both = {"good": planted.vectors(), "noise": planted.vectors(0)}
    result = aspecta.audit(planted.graph(), both, repeats=2)
    assert f1(result, "graph", "chance") == pytest.approx(0.5)
    assert f1(result, "graph", "linear") > 0.95
    assert f1(result, "graph", "sdtype") < 0.55  # it never sees where a link leads
    assert (result.classification.filter(source="good")["f1"] > 0.95).all()
    assert (result.classification.filter(source="noise")["f1"] < 0.55).all()
    assert (result.clustering.filter(source="noise")["ami"] < 0.05).all()
    assert (
        result.clustering.filter(pl.col("method") != "optics", source="good")["ari"] > 0.9
    ).all()
    assert result.clustering.drop_nulls("noise")["method"].to_list() == ["optics"] * 2


@pytest.mark.parametrize("reverse", [False, True])
def test_type_triples_never_reach_the_baselines(reverse):
    stated = [(id_, "isA", kind)[:: -1 if reverse else 1] for id_, kind in planted.types()]
    result = aspecta.audit(planted.graph(False, stated), planted.vectors(), **QUICK)
    assert f1(result, "graph", "linear") < 0.55
    assert result.sources["saw_types"].item() == "probably"
    assert result.relations["relation"].unique().to_list() == ["visits"]
    assert any("trained on type triples" in headline for headline, _ in findings(result))
    # The control: the same links to things that are not the classes are fair evidence.
    alike = [(id_, "likes", f"{kind} food") for id_, kind in planted.types()]
    result = aspecta.audit(planted.graph(False, alike), planted.vectors(), **QUICK)
    assert f1(result, "graph", "linear") > 0.95
    assert result.sources["saw_types"].item() == "no"


@pytest.mark.parametrize(("extra", "answer"), [([], "no"), ([("e000", "rdf:type", "cat")], "yes")])
def test_a_training_record_settles_whether_types_were_seen(extra, answer):
    record = planted.table([*planted.links(True), *extra], "head relation tail")
    graph = planted.graph(type_relations=("rdf:type",))
    result = aspecta.audit(graph, planted.vectors(trained_on=record), **QUICK)
    assert result.sources["saw_types"].item() == answer


@pytest.mark.parametrize(("extra", "answer"), [([], "probably"), ([("e000", "r", "owl")], "no")])
def test_a_class_with_a_vector_hints_at_types_unless_it_is_an_entity(extra, answer):
    matrix = planted.vectors().matrix
    vectors = Vectors([*IDS, "owl"], np.vstack([matrix, matrix[:1] + 1]))
    result = aspecta.audit(planted.graph(extra=extra), vectors, **QUICK)
    assert result.sources["saw_types"].item() == answer


@pytest.mark.parametrize("as_triples", [False, True])
def test_a_record_that_is_silent_on_other_entities_shows_no_types(as_triples):
    stated = [(id_, "isA", kind) for id_, kind in planted.types()]
    graph = planted.graph(extra=stated) if as_triples else planted.graph(type_relations=("isA",))
    whole = planted.vectors(trained_on=planted.table(planted.links(True), "head relation tail"))
    part = Vectors(IDS[:180], whole.matrix[:180], trained_on=cut_record(whole, Ids(IDS[:180])))
    assert aspecta.audit(graph, part, **QUICK).sources["saw_types"].item() == "no"


def test_a_stray_type_triple_is_removed_without_alarm():
    graph = planted.graph(extra=[("e000", "visits", "cat")])
    result = aspecta.audit(graph, planted.vectors(), **QUICK)
    assert result.graph["baseline_triples"] == len(graph.triples) - 1
    assert result.sources["saw_types"].item() == "no"


def test_baselines_see_only_what_the_vectors_were_trained_on():
    telling = [(id_, "likes", f"{kind} food") for id_, kind in planted.types()]
    record = planted.table(planted.links(False), "head relation tail")
    result = aspecta.audit(
        planted.graph(False, telling), planted.vectors(trained_on=record), **QUICK
    )
    assert f1(result, "graph", "linear") < 0.55


def rows_of(result, source):
    """All that the audit says of one source and of its baseline, whatever that is called."""
    baseline = result.sources.filter(source=source)["baseline"].item()
    found = {}
    for name in TABLES.keys() - COMPARING:
        table = getattr(result, name)
        if "source" in table.columns:
            table = table.filter(pl.col("source").is_in([source, baseline]))
            table = table.with_columns(pl.col("source") == source)
        elif "baseline" in table.columns:
            table = table.filter(baseline=baseline)
        found[name] = table.drop("baseline", strict=False).to_dicts()
    return found


def test_no_figure_of_a_model_depends_on_the_other_models():
    telling = [(id_, "likes", f"{kind} food") for id_, kind in planted.types()]
    graph = planted.graph(False, telling)
    record = planted.table(planted.links(False), "head relation tail")
    models = {
        "all": planted.vectors(2, seed=1),
        "part": planted.vectors(3, trained_on=record),
        "same": planted.vectors(1, seed=2),
    }
    options = {"methods": ["knn", "ward"], "repeats": 2}
    together = aspecta.audit(graph, models, model="svd", **options)
    for name, vectors in models.items():
        alone = aspecta.audit(graph, {name: vectors}, **options)
        assert alone.sources["baseline"].item() == "graph"
        assert rows_of(together, name) == rows_of(alone, name)
    assert together.sources["baseline"].to_list() == [
        "graph for all, same", "graph for part", "graph for all, same", "graph for svd"
    ]  # fmt: skip
    assert set(together.verdicts.filter(source="part")["verdict"]) == {"beats the graph"}
    assert set(together.verdicts.filter(source="all")["verdict"]) == {"falls short"}
    assert any("part with “graph for part” (600" in detail for _, detail in findings(together))


def test_a_model_without_the_held_out_entities_changes_no_other():
    triples = planted.table(planted.links(True), "head relation tail")
    graph = build_graph(
        triples.with_columns(split=pl.when(pl.col("head") < IDS[9]).then(TEST).otherwise(TRAIN)),
        types=planted.table(planted.types(), "entity class"),
    )
    whole = planted.vectors(2)
    both = {"whole": whole, "trained": Vectors(IDS[9:], whole.matrix[9:])}
    alone = aspecta.audit(graph, {"whole": whole}, **QUICK)
    assert rows_of(aspecta.audit(graph, both, **QUICK), "whole") == rows_of(alone, "whole")


def test_a_model_is_trained_without_the_type_triples():
    stated = [(id_, "isA", kind) for id_, kind in planted.types()]
    result = aspecta.audit(planted.graph(False, stated), model="svd", **QUICK)
    assert result.sources["saw_types"].item() == "no"
    assert result.verdicts["at_chance"].all()
    # The control: it learns the same links to things that are not the classes.
    alike = [(id_, "isA", f"{kind} lover") for id_, kind in planted.types()]
    assert (
        f1(aspecta.audit(planted.graph(False, alike), model="svd", **QUICK), "svd", "linear") > 0.8
    )


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(("relation", "size"), [("isA", 300), ("visits", 60)])
def test_vectors_that_saw_types_do_not_beat_the_graph(recorded, relation, size):
    """The 60 are under a tenth of their relation, but a fifth of each class."""
    stated = [(id_, relation, kind) for id_, kind in planted.types()[:size]]
    graph = planted.graph(False, stated)
    vectors = planted.vectors(trained_on=graph.as_text(graph.triples) if recorded else None)
    result = aspecta.audit(graph, vectors, **QUICK)
    assert result.sources["saw_types"].item() == ("yes" if recorded else "probably")
    assert set(result.verdicts["verdict"]) == {"ahead, but saw types"}
    assert "beats" not in findings(result)[0][0]


@pytest.mark.parametrize(
    ("options", "refused"),
    [
        ({"time_limit": 5}, "time-limit"),
        ({"time_limit": 5, "model": "svd"}, "time-limit"),
        ({"classes": KINDS, "max_experiments": 2}, "max-experiments"),
        ({"max_experiments": 0, "repeats": 5}, "repeats"),
        ({"methods": ["knn"], "max_clustered": 200}, "max-clustered"),
        ({"aspect_classes": [], "min_count": 5}, "min-count"),
        ({"aspect_classes": ["cat"], "min_members": 5}, "min-members"),
    ],
)
def test_an_option_without_effect_is_refused(options, refused):
    with pytest.raises(InputError, match=f"--{refused} "):
        aspecta.audit(planted.graph(), planted.vectors(), **options)


def test_the_report_gets_figures_unrounded(tmp_path):
    result = aspecta.audit(planted.graph(), planted.vectors(1), **QUICK)
    result.save(tmp_path / "out")
    aspecta.plots.save(tmp_path / "out", tmp_path / "figures")
    [file] = (tmp_path / "figures").glob("*verdicts.csv")
    assert pl.read_csv(file)["F1"].to_list() == result.verdicts["f1"].to_list()


def test_a_record_of_other_triples_does_not_starve_the_baselines(caplog):
    record = planted.table([("e000", "renamed", "place0")], "head relation tail")
    result = aspecta.audit(planted.graph(), planted.vectors(trained_on=record), **QUICK)
    assert f1(result, "graph", "linear") > 0.95
    assert "None of the triples" in caplog.text


def test_a_graph_of_type_triples_alone_leaves_the_baselines_at_chance():
    stated = [(id_, "isA", kind) for id_, kind in planted.types()]
    graph = aspecta.read_graph(
        planted.table(stated, "head relation tail"),
        types=planted.table(planted.types(), "entity class"),
    )
    result = aspecta.audit(graph, planted.vectors(), methods=[])
    assert (result.classification.filter(source="graph")["f1"] <= 0.5).all()
    assert result.to_json()["neighbours"] == []


def test_models_are_compared_on_the_entities_that_all_cover():
    whole = planted.vectors()
    part = Vectors(IDS[:180][::-1], whole.matrix[:180][::-1])
    result = aspecta.audit(planted.graph(), [whole, part], **QUICK)
    assert result.sources["source"].to_list() == ["vectors", "vectors (2)"]
    assert result.experiments["members"].item() == 180
    assert f1(result, "vectors", "linear") == f1(result, "vectors (2)", "linear")
    with pytest.raises(InputError, match="no entities in common"):
        aspecta.audit(planted.graph(), [part, Vectors(IDS[180:], whole.matrix[180:])])


def test_a_seed_repeats_whatever_the_order_of_the_classes():
    graph, vectors = planted.graph(), planted.vectors(1.5)
    options = {"repeats": 1, "max_members": 100, "max_clustered": 100, "min_size": 5}
    first = aspecta.audit(graph, vectors, KINDS, **options).to_json()
    assert aspecta.audit(graph, vectors, KINDS[::-1], **options).to_json() == first
    other = aspecta.audit(graph, vectors, KINDS, seed=1, **options).to_json()
    assert other["experiments"] != first["experiments"]
    [experiment] = first["experiments"]
    assert (experiment["members"], experiment["clustered"]) == (300, 100)


def test_near_vectors_against_a_plain_count_and_without_types():
    rng = np.random.default_rng(0)
    held = rng.random((300, 40)) < 0.15
    facts = [(IDS[row], "r", f"t{column}") for row, column in zip(*held.nonzero(), strict=True)]
    graph = aspecta.read_graph(planted.table(facts, "head relation tail"))
    held, ids = held[held.any(axis=1)], np.array(IDS)[held.any(axis=1)]
    blurred = held + 0.2 * rng.standard_normal(held.shape)
    both = {"blurred": Vectors(ids, blurred), "noise": Vectors(ids, rng.normal(size=held.shape))}
    result = aspecta.audit(graph, both, aspect_classes=[])
    assert result.to_json()["experiments"] == []

    units, shares = blurred / np.linalg.norm(blurred, axis=1, keepdims=True), []
    for row in range(len(held)):
        jaccard = np.delete((held & held[row]).sum(1) / (held | held[row]).sum(1), row)
        nearest = np.argsort(-np.delete(units @ units[row], row))[:10]
        shares.append(np.mean(jaccard[nearest] >= np.sort(jaccard)[-10]))
    own, noise = result.neighbours.filter(k=10).to_dicts()
    assert own["overlap"] == pytest.approx(np.mean(shares), abs=0.002)
    assert noise["overlap_low"] <= noise["chance"] <= noise["overlap_high"] < own["overlap_low"]


@pytest.mark.parametrize(
    ("spoil", "word"),
    [
        (lambda m: m * (np.arange(300) >= 2)[:, None], "zero vectors: 2"),
        (lambda m: m[np.arange(300) % 250], "duplicate vectors: 50"),
        (lambda m: m * np.where(np.arange(32) == 5, 40, 1), "dimension 5 dominates"),
        (lambda m: m[:, :1] * np.ones(32) + 0.01 * m, "collapsed: they vary in about 1"),
        (lambda m: m + 30, "collapsed: they all point one way"),
    ],
)
def test_the_health_check_names_each_fault_and_no_other(spoil, word):
    sound = np.random.default_rng(0).standard_normal((300, 32))
    both = {"sound": Vectors(IDS, sound), "spoilt": Vectors(IDS, spoil(sound))}
    result = aspecta.audit(planted.graph(typed=False), both, aspect_classes=[])
    nothing, [problem] = result.health["problems"].to_list()
    assert not nothing
    assert problem.startswith(word)


@pytest.mark.parametrize("matrix", [np.zeros((300, 4)), np.ones((300, 1))])
def test_degenerate_vectors_get_a_verdict_and_valid_json(matrix, tmp_path):
    result = aspecta.audit(planted.graph(), Vectors(IDS, matrix), repeats=1)
    result.save(tmp_path / "out")
    document = json.loads((tmp_path / "out" / "audit.json").read_text())
    assert {row["verdict"] for row in document["experiments"][0]["verdicts"]} == {"falls short"}
    assert any("collapsed" in problem for problem in document["health"][0]["problems"])


def test_kappa_unseen_tells_storing_from_inferring():
    rng = np.random.default_rng(0)
    red, seen = rng.random(300) < 0.5, np.arange(300) < 240
    colours = [(id_, "colour", "red" if r else "blue") for id_, r in zip(IDS, red, strict=True)]
    record = planted.table([*planted.links(True), *colours[:240]], "head relation tail")
    noise, signal = rng.standard_normal((300, 8)), 4 * (2 * red - 1)
    both = {
        name: Vectors(IDS, noise + np.outer(told, np.eye(8)[0]), trained_on=record)
        for name, told in (("stores", signal * seen), ("infers", signal))
    }
    result = aspecta.audit(planted.graph(extra=colours), both, methods=[])
    stores, infers = result.aspects.filter(value="red").to_dicts()
    assert stores["kappa"] > 0.65 > 0.3 > stores["kappa_unseen"]
    assert min(infers["kappa"], infers["kappa_unseen"]) > 0.95


def test_the_weak_model_is_exposed_on_real_data(real_data):
    folders = [
        real_data / "vectors" / name for name in ("fb15k-237-complex", "pykeen-fb15k237-transe")
    ]
    classes = ["artist", "officeholder", "writer", "scientist", "wordnet_politician_110450303"]
    result = aspecta.audit(real_data / "fb15k-237", folders, classes, **QUICK)
    assert f1(result, folders[0].name, "linear") == pytest.approx(0.809, abs=0.03)
    assert set(result.verdicts.filter(source=folders[1].name)["verdict"]) == {"falls short"}
    good, weak = result.neighbours.filter(k=10)["overlap"]
    assert good > 3 * weak
