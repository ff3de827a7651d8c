import html
import json
import re
import shlex
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

import aspecta
from aspecta.aspects.files import label_from_file
from aspecta.aspects.labelling import Thresholds
from aspecta.aspects.mining import Miner
from aspecta.data.graph import build_graph
from aspecta.jobs.discover.budget import ExplainedVariance
from aspecta.jobs.discover.checking import beyond_chance
from aspecta.stats.sampling import held_out


@pytest.fixture(scope="module")
def found(world):
    return aspecta.discover(world.graph, world.vectors, "person")


def graph_of(triples, types):
    return build_graph(
        pl.DataFrame(triples, schema=["head", "relation", "tail"], orient="row"),
        types=pl.DataFrame(types, schema=["entity", "class"], orient="row"),
    )


def labelled(graph, tmp_path, text):
    (tmp_path / "a.toml").write_text(text, encoding="utf-8")
    return label_from_file(Miner(graph, Thresholds()), tmp_path / "a.toml")


def test_planted_aspects_are_found_at_each_level(found):
    kept = found.axes.group_by(pl.col("name").str.split(" = ").list.first()).len()
    assert dict(kept.rows()) == {
        "bornIn → country": 6,
        "bornIn → continent": 3,
        "plays": 4,
        "hasGender": 1,
        "worksAt → type": 3,
    }
    assert found.axes["kappa"].min() > 0.9


def test_each_dropped_aspect_has_its_reason(found):
    assert set(found.dropped.filter(relation="starSign")["fate"]) == {"weak"}
    repeated = found.dropped.filter(relation="trainsIn", value="sport2")
    assert repeated["reason"].to_list() == ["says the same as plays = sport2"]
    assert found.dropped.filter(relation="hasGender")["fate"].to_list() == ["merged"]


def test_the_file_gives_fit_the_same_aspects(found, world, tmp_path):
    found.save(tmp_path / "out")
    space = aspecta.fit(world.graph, world.vectors, aspects=tmp_path / "out" / "aspects.toml")
    same = ["name", "relation", "value", "positives", "negatives"]
    assert space.axes[same].equals(found.axes[same])
    south = space.labels[:, space.axis_position("South")]
    assert np.array_equal(south, world.continent == 1)
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert page.count("</script>") == 2  # a continent's name holds a third


def test_held_out_vectors_change_the_figures_but_no_choice(world, monkeypatch):
    splits = []

    def recorded(packed, seed):
        splits.append(held_out(packed, seed))
        return splits[-1]

    monkeypatch.setattr("aspecta.jobs.discover.search.held_out", recorded)
    before = aspecta.discover(world.graph, world.vectors, "person", budget=6)
    matrix = np.where(splits[0][:, None], world.noise.matrix, world.vectors.matrix)
    after = aspecta.discover(
        world.graph, aspecta.Vectors(world.vectors.ids, matrix), "person", budget=6
    )
    chosen = ["name", "kappa_choosing", "rank"]
    assert after.axes[chosen].equals(before.axes[chosen])
    assert after.axes["kappa"].max() < 0.5 < 0.9 < before.axes["kappa"].min()


def test_noise_keeps_nothing_among_hundreds_of_candidates_even_with_no_bar():
    rng = np.random.default_rng(1)
    people = [f"p{n}" for n in range(500)]
    triples = [(p, f"r{r}", f"v{rng.integers(10)}") for r in range(30) for p in people]
    graph = graph_of(triples, [(p, "person") for p in people])
    noise = aspecta.Vectors(people, rng.standard_normal((500, 16)))
    found = aspecta.discover(graph, noise, "person", min_kappa=0)
    assert len(found.dropped) > 250
    assert "chance" in found.dropped["fate"]
    assert len(found.axes) == 0


def test_a_run_that_keeps_nothing_says_so_and_leaves_no_aspect_file(world, cli, tmp_path):
    command = ["discover", world.folder / "graph", "--out", tmp_path / "out", "--vectors"]
    first = cli(*command, world.folder / "vectors", "--budget", 3, "--json").json
    assert len(first["axes"]) == 3
    assert first["files"] == [str(tmp_path / "out" / "aspects.toml")]
    run = cli(*command, world.folder / "noise")
    assert run.status == 0
    assert "Nothing was kept" in run.out
    assert "Nothing was kept" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert not list((tmp_path / "out").glob("*.toml"))
    assert json.loads((tmp_path / "out" / "discovery.json").read_text())["explained"] is None


def test_hubs_rings_and_cycles_are_not_walked():
    people, size = [f"p{n}" for n in range(400)], 20_000
    triples = [(p, "at", f"n{50 * n}") for n, p in enumerate(people)]
    triples += [(f"n{n}", "next", f"n{(n + 1) % size}") for n in range(size)]
    triples += [(f"n{50 * n}", "near", f"n{m}") for n in range(400) for m in range(1, 50)]
    triples += [(f"n{n}", "in", f"zone{n // 5000}") for n in range(size)]
    triples += [("zone0", "in", "zone1"), ("zone1", "in", "zone0")]
    graph = graph_of(triples, [(p, "person") for p in people])
    vectors = aspecta.Vectors(people, np.eye(4)[np.arange(400) // 100])
    found = aspecta.discover(graph, vectors, "person", probe="linear")
    assert "hub" in found.paths.filter(path="at → near")["note"].item()
    assert "next+" not in found.aspect_file
    assert {"zone2", "zone3"} <= set(found.axes["value"])


@pytest.mark.parametrize("method", ["paths", "sparse"])
def test_a_graph_with_no_candidates_keeps_nothing(method, tmp_path):
    if method == "sparse":
        pytest.importorskip("torch")
    people = [f"p{n}" for n in range(60)]
    graph = graph_of([(p, "has", f"{p}x") for p in people], [(p, "person") for p in people])
    vectors = aspecta.Vectors(people, np.random.default_rng(0).standard_normal((60, 3)))
    small = {"steps": 5, "features": 12} if method == "sparse" else {}
    found = aspecta.discover(graph, vectors, method=method, **small)
    found.save(tmp_path / "out")
    assert found.aspect_file is None
    assert "No aspect" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "magic"], "paths, sparse, llm"),
        (["--method", "llm"], "no default"),
        (["--method", "llm", "--url", "localhost:1", "--model", "m"], "write it like"),
        (["--method", "llm", "--url", "http://a:b@127.0.0.1/v1", "--model", "m"], "LLM_KEY"),
        (["--features", 9], "of the method sparse"),
        (["--budget", 0], "budget"),
        (["--class", "continent"], "too few"),
    ],
)
def test_bad_input_is_named(world, cli, tmp_path, options, message):
    source = [world.folder / "graph", "--vectors", world.folder / "vectors"]
    run = cli("discover", *source, "--out", tmp_path / "out", *options)
    assert run.status == 2
    assert message in run.err
    assert not (tmp_path / "out").exists()


def test_the_reports_next_command_runs_as_it_stands(world, cli, tmp_path):
    source, out = [world.folder / "graph", "--vectors", world.folder / "vectors"], tmp_path / "a b"
    cli("discover", *source, "--out", out, "--probe", "linear", "--budget", 2)
    page = (out / "report.html").read_text(encoding="utf-8")
    _, *words = shlex.split(html.unescape(re.search('id="next".*>(.*)</pre>', page)[1]))
    assert words[0] == "fit" and cli(*words).status == 0
    assert "τ" not in page


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.integers(1, 3))
def test_no_swap_improves_the_budget_and_its_figure_is_least_squares(seed, count):
    rng = np.random.default_rng(seed)
    labels = (rng.random((150, 1)) + rng.random((150, 6)) > 1).astype(np.int8)
    points = (labels @ rng.standard_normal((6, 5)) + rng.standard_normal((150, 5))).astype("f4")
    test = np.arange(150) < 40
    scaled = StandardScaler().fit(points[~test]).transform(points)

    def residual(columns, rows):
        model = LinearRegression().fit(labels[~test][:, columns], scaled[~test])
        return np.square(scaled[rows] - model.predict(labels[rows][:, columns])).sum()

    variance = ExplainedVariance(points, labels, test)
    chosen = variance.choose(count)
    # Swaps reach a local optimum: no subset that differs by one aspect is better.
    near = [s for s in combinations(range(6), count) if len(set(s) - set(chosen)) <= 1]
    assert residual(chosen, ~test) <= 1.0001 * min(residual(list(s), ~test) for s in near)
    expected = 1 - residual(chosen, test) / np.square(scaled[test]).sum()
    assert variance.held_out(chosen)[-1] == pytest.approx(expected, abs=1e-4)


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4), st.integers(1, 500))
def test_chance_is_fishers_exact_test(cells, tries):
    p = fisher_exact(np.reshape(cells, (2, 2)), alternative="greater").pvalue
    assert beyond_chance(np.array(cells), tries) == (p * tries < 0.001)


@pytest.mark.parametrize(("island_towns", "label"), [(0, 1), (20, -1)])
def test_ground_settles_a_fork_only_when_it_is_one_sided(island_towns, label, tmp_path):
    """Five rivers against three islands leave the count open. They speak for 150 towns."""
    links = [("land", "West"), ("land", "Ocean"), ("village", "land")]
    for n in range(5):
        links += [(f"river{n}", "West"), (f"river{n}", f"state{n}"), (f"state{n}", "land")]
        links += [(f"town{n}.{t}", f"state{n}") for t in range(30)]
    for n in range(3):
        links += [(f"island{n}", "Ocean"), (f"island{n}", "land")]
        links += [(f"port{n}.{t}", f"island{n}") for t in range(island_towns)]
    triples = [(a, "in", b) for a, b in links] + [
        ("a", "born", "village"),
        ("b", "born", "island0"),
    ]
    types = [("a", "person"), ("b", "person"), ("West", "continent"), ("Ocean", "continent")]
    text = 'class="person"\n[[aspect]]\nrelation=["born","in+"]\nto="continent"\nvalues=["West"]'
    assert labelled(graph_of(triples, types), tmp_path, text).labels[:, 0].tolist() == [label, 0]


def test_value_types_lift_values_and_leave_untyped_ones_unknown(tmp_path):
    triples = [("a", "at", "x"), ("b", "at", "y"), ("c", "at", "z")]
    graph = graph_of(triples, [*((p, "person") for p in "abc"), ("x", "bank"), ("y", "farm")])
    text = 'class="person"\n[[aspect]]\nrelation="at"\nvalue_types=true\nvalues=["bank"]\n'
    assert labelled(graph, tmp_path, text).labels[:, 0].tolist() == [1, 0, -1]
    with pytest.raises(aspecta.InputError, match="value_types"):
        labelled(graph, tmp_path, text + "ranges=[1]")


def test_yago_forks(real_data, tmp_path):
    text = """class = "wordnet_location_100027167"
        [[aspect]]
        relation = "isLocatedIn+"
        to = "continent"
        values = ["Europe", "Asia", "North_America", "Oceania"]"""
    graph = aspecta.read_graph(real_data / "yago3-37k")
    labelling = labelled(graph, tmp_path, text)
    places = dict(zip(graph.entities.take(labelling.members), labelling.labels, strict=True))
    assert places["Lyon"].tolist() == [1, 0, 0, 0]
    assert places["Chicago"].tolist() == [0, 0, 1, 0]
    assert places["Pago_Pago"].tolist() == [0, 0, 0, 1]
    assert places["Kazan"][:2].tolist() == places["Trabzon"][:2].tolist() == [-1, -1]


def test_a_graph_without_types_still_gives_literals_and_ancestors(tmp_path):
    rng = np.random.default_rng(0)
    people, town = [f"p{n}" for n in range(400)], rng.integers(100, size=400)
    tall = rng.random(400) < 0.5
    rows = [(p, "lives", f"town{t}") for p, t in zip(people, town, strict=True)]
    rows += [(f"town{t}", "in", f"county{t % 20}") for t in range(100)]
    rows += [(f"county{c}", "in", f"state{c % 4}") for c in range(20)]
    rows += [(p, "height", str(160 + 30 * t)) for p, t in zip(people, tall, strict=True)]
    (tmp_path / "g.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    graph = aspecta.read_graph(tmp_path / "g.tsv", literal_relation=("height",))
    vectors = aspecta.Vectors(people, np.column_stack([np.eye(4)[town % 4], tall]))
    found = aspecta.discover(graph, vectors, probe="linear")
    assert sorted(found.axes["value"]) == ["160", "state0", "state1", "state2", "state3"]
    found.save(tmp_path / "out")
    space = aspecta.fit(graph, vectors, aspects=tmp_path / "out" / "aspects.toml", probe="linear")
    assert space.axes["name"].equals(found.axes["name"])


def test_a_large_class_is_studied_on_a_sample(world, found, tmp_path):
    sampled = aspecta.discover(world.graph, world.vectors, "person", max_members=400)
    assert (sampled.members, sampled.population, found.members) == (400, 600, 600)
    assert sampled.axes["positives"].max() < found.axes["positives"].max()
    assert sampled.axes["name"].str.starts_with("bornIn → country").sum() == 6
    assert not sampled.axes["name"].str.starts_with("starSign").any()
    sampled.save(tmp_path / "found")
    assert "drawn at random from 600" in (tmp_path / "found/report.html").read_text("utf-8")
