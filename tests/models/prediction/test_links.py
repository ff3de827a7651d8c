"""`predict`, `why` and `reliance` on a graph whose causes are planted."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import aspecta

PEOPLE, LANDS, ASKED = 300, 5, 100


@pytest.fixture(scope="module")
def graph(graph_of):
    """People speak their land's language, and their hobby is random. So is whom they marry."""
    random = np.random.default_rng(0)
    rows = [("stranger", "speaks", "tongue0", 2)]
    for i in range(PEOPLE):
        split = 2 * (i < ASKED)
        rows += [(f"p{i}", "from", f"land{i % LANDS}", 0)]
        rows += [(f"p{i}", "speaks", f"tongue{i % LANDS}", split)]
        rows += [(f"p{i}", "hobby", f"hobby{random.integers(4)}", 0)]
        rows += [(f"p{i}", "pet", f"pet{random.integers(4)}", split)]
    for first, second in random.permutation(PEOPLE).reshape(-1, 2)[:100]:
        rows += [(f"p{first}", "married", f"p{second}", 0)]
        rows += [(f"p{second}", "married", f"p{first}", 2 * (second < 30))]
    types = pl.DataFrame({"entity": [f"p{i}" for i in range(PEOPLE)], "class": "person"})
    labels = pl.DataFrame({"id": ["p0", "tongue0"], "label": ["Ada", "<b>French</b>"]})
    return graph_of(rows, types=types, labels=labels)


@pytest.fixture(scope="module")
def model(graph):
    return aspecta.embed(graph, "complex", dim=32, epochs=25, penalty=0.06)


@pytest.fixture(scope="module")
def people(graph, model, tmp_path_factory):
    aspects = tmp_path_factory.mktemp("aspects") / "aspects.toml"
    aspects.write_text('[[aspect]]\nrelation = "from"\n[[aspect]]\nrelation = "hobby"\n')
    return aspecta.fit(graph, model, "person", aspects=aspects, probe="linear")


@pytest.fixture(scope="module")
def folder(graph, model, people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    model.save(folder / "model")
    people.save(folder / "space")
    graph.as_text(graph.triples).write_csv(folder / "graph.csv")
    return folder


def languages(graph, model):
    """The held-out languages that the model gets right."""
    asked = [(f"p{i}", "speaks", f"tongue{i % LANDS}") for i in range(ASKED)]
    right = model.score(asked, graph=graph).triples.filter(rank=1)
    assert len(right) > 0.8 * ASKED
    return right.head(30)


def test_predict_ranks_tails_and_heads_and_marks_what_is_known(graph, model):
    best, second = model.predict("ada", "speaks", k=2, graph=graph)
    assert (best["label"], best["known"], second["known"]) == ("<b>French</b>", True, False)
    assert not model.predict("p0", "speaks")[0]["known"]
    assert best["score"] == pytest.approx(model.score([("p0", "speaks", "tongue0")])[0]["score"])
    heads = model.predict("land1", "^from", k=20)["id"]
    assert all(int(head[1:]) % LANDS == 1 for head in heads)


def test_triples_keep_their_order_and_filter_other_answers(graph, model):
    asked = [("land1", "^from", "p6"), ("Ada", "from", "land1"), ("stranger", "speaks", "tongue0")]
    table = model.score([*asked, asked[0]], graph=graph).triples
    assert table["head"].to_list() == ["land1", "p0", "stranger", "land1"]
    assert table["rank"][0] == table["rank"][3] == 1 and table["rank"][2] is None
    order = model.predict("p0", "from", k=1000)["id"].to_list()
    assert table["rank"][1] == [id_ for id_ in order if id_ != "land0"].index("land1") + 1


def test_why_names_the_planted_cause_first(graph, model):
    explanations = model.why(triples=languages(graph, model), graph=graph).explanations
    firsts = [row["facts"][0] for row in explanations.to_dicts()]
    assert np.mean([fact["relation"] == "from" for fact in firsts]) > 0.9
    trained = set(model.trained_on.rows())
    for row in explanations.to_dicts():
        effects = [fact.pop("effect") for fact in row["facts"]]
        assert effects == sorted(effects, reverse=True) and 0 < len(effects) <= 4
        assert {tuple(fact.values()) for fact in row["facts"]} <= trained
        assert not row["trained_on"] and not row["twins"]


def test_why_says_when_a_link_or_its_inverse_was_trained_on(graph, model):
    recalled = model.why("land0", "^from", "p0")
    assert recalled[0]["trained_on"] and "itself a training fact" in str(recalled)
    assert [*recalled[0]["facts"][0].values()][:3] == ["p0", "from", "land0"]
    links = model.on(graph)
    held_out = links.decode(links.held_out).filter(relation="married")
    trained = set(model.trained_on.rows())
    head, _, tail = next(row for row in held_out.rows() if row[::-1] in trained)
    answer = model.why(head, "married", tail, graph=graph)
    assert [(twin["head"], twin["kind"]) for twin in answer[0]["twins"]] == [(tail, "inverse")]
    assert (answer[0]["facts"][0]["head"], answer[0]["facts"][0]["tail"]) == (tail, head)


def test_why_names_no_facts_for_untrained_vectors(model):
    noise = model.with_vectors(np.random.default_rng(0).normal(size=model.matrix.shape))
    answer = noise.why("p0", "speaks", "tongue0")
    assert answer[0]["facts"] == [] and "by chance" in str(answer)


def test_axes_sum_to_the_score_and_the_top_one_is_the_cause(graph, model, people):
    explanations = model.why(triples=languages(graph, model), graph=graph, space=people)
    tops, drawn = model.matrix.copy(), model.matrix.copy()
    causes, random, splitter = [], np.random.default_rng(0), people.parts(model)
    for row in explanations:
        total = sum(axis["contribution"] for axis in row["axes"]) + row["unexplained"]
        assert total == pytest.approx(row["score"])
        causes.append(row["axes"][0]["axis"] == f"from = land{row['tail'][-1]}")
        axes, parts = splitter.of(row["head"])
        tops[model.ids.index(row["head"])] -= parts[axes["axis"].index_of(row["axes"][0]["axis"])]
        drawn[model.ids.index(row["head"])] -= random.choice(parts)
    assert np.mean(causes) > 0.9
    without_top, without_any = (
        model.with_vectors(matrix).score(explanations.table[:, :3], graph=graph).metrics["mrr"]
        for matrix in (tops, drawn)
    )
    assert without_top < without_any - 0.1


def test_axes_that_say_the_same_share_their_contribution(graph, model, people, tmp_path):
    (tmp_path / "a.toml").write_text(
        '[[aspect]]\nrelation = "from"\n[[aspect]]\nrelation = "speaks"'
    )
    doubled = aspecta.fit(graph, model, "person", aspects=tmp_path / "a.toml", probe="linear")
    alone, shared = (
        [
            axis["contribution"]
            for axis in model.why("p0", "speaks", "tongue0", space=space)[0]["axes"]
        ]
        for space in (people, doubled)
    )
    assert np.abs(shared).sum() < 1.5 * np.abs(alone).sum()


def test_why_takes_all_the_spaces_of_a_fit(model, people):
    link, spaces = ("p0", "speaks", "tongue0"), aspecta.Spaces({"person": people})
    assert model.why(*link, space=spaces).to_json() == model.why(*link, space=people).to_json()


def test_a_head_outside_the_space_has_no_axes(model, people):
    row = model.why("land0", "^from", "p0", space=people)[0]
    assert row["axes"] == [] and row["unexplained"] == row["score"]


def test_reliance_finds_the_cause_and_nothing_else(graph, model, people, tmp_path):
    result = aspecta.reliance(people, model, graph)
    found = result.cells.filter("relies")
    assert found["aspect", "relation"].rows() == [("from", "speaks")]
    assert found["interval"][0][1] < -0.3 and abs(found["control"][0]) < 0.1
    result.save(tmp_path)
    assert "Predicting “speaks” relies on “from”." in (tmp_path / "report.html").read_text("utf-8")
    losses = aspecta.plots.charts(tmp_path)["losses"].axes[0].lines[0]
    assert list(losses.get_xdata()) == list(found["change"])


@pytest.mark.parametrize("seed", range(3))
def test_reliance_finds_nothing_for_shuffled_aspects(graph, model, people, seed):
    shuffled = replace(people, labels=np.random.default_rng(seed + 9).permutation(people.labels))
    assert not aspecta.reliance(shuffled, model, graph, seed=seed).cells["relies"].any()


def test_what_does_not_belong_to_the_model_is_refused(graph, model, people, towns, graph_of):
    rows = graph.as_text(graph.triples)
    mixed = graph_of(rows.with_columns(pl.col("tail").shuffle(0)).rows())
    other = model.with_vectors(model.matrix[::-1])
    for call, message in [
        (lambda: model.predict("nobody", "speaks"), "Unknown entity 'nobody'"),
        (lambda: model.predict("p0", "^sings", graph=graph), "Unknown relation 'sings'"),
        (lambda: model.predict("stranger", "speaks", graph=graph), "has no vector"),
        (lambda: model.score([("a", "b", "c")]), "1 of the 1 triples"),
        (lambda: model.score(rows.clear()), "no triples"),
        (lambda: model.why("p0", "speaks", "tongue0", space="people"), "aspecta.load"),
        (lambda: model.predict("p0", "speaks", graph=towns), "is not that of the model"),
        (lambda: model.predict("p0", "speaks", graph=mixed), "is not that of the model"),
        (lambda: other.why("p0", "speaks", "tongue0", space=people), "not the model"),
        (lambda: aspecta.reliance(people, other, graph), "not the model"),
        (lambda: aspecta.reliance(people, model, model.trained_on), "No relation has held-out"),
        (lambda: aspecta.read_model({"a": [1.0, 2.0]}).predict("a", "r"), "cannot predict links"),
    ]:
        with pytest.raises(aspecta.InputError, match=message):
            call()


def test_the_commands_print_their_documents(folder, cli, tmp_path):
    model, graph = folder / "model", ("--graph", folder / "graph.csv")
    answers = cli("predict", model, "p1", "speaks", "-k", 2, *graph, "--json").json["answers"]
    assert [(each["rank"], each["known"]) for each in answers] == [(1, True), (2, False)]
    (tmp_path / "asked.tsv").write_text("p1\tspeaks\ttongue1\np2\tspeaks\ttongue1\n")
    asked = ("--triples", tmp_path / "asked.tsv")
    first, second = cli("predict", model, *asked, "--json").json["triples"]
    assert first["score"] == pytest.approx(answers[0]["score"]) and second["rank"] > 1
    why = ("why", model, *asked, "--space", folder / "space")
    assert cli(*why, "--json").json["explanations"][0]["axes"][0]["axis"] == "from = land1"
    assert "from = land1" in cli(*why).out
    run = cli(
        "reliance", folder / "space", "--model", model, *graph, "--out", tmp_path / "out", "--json"
    )
    assert {"aspect", "relation", "mrr", "change", "interval", "control"} <= {*run.json["cells"][0]}
    assert cli("predict", model, "p1").status == cli("why", model, "p1", *asked).status == 2


def test_using_a_model_imports_no_pytorch(folder):
    code = (
        "import sys, aspecta; aspecta.read_model(sys.argv[1]).why('p0', 'speaks', 'tongue0'); "
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, folder / "model"], check=True)
