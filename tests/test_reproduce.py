"""`make reproduce`, on a made-up graph with FB15k-237's ids. Nothing here is downloaded."""

import json
import shutil
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import aspecta
from aspecta.formats import write_vectors
from reproduce import inference, interprete, running, training
from reproduce.__main__ import main
from reproduce.catalogue import DATASETS, EXPERIMENTS, MODELS, aspect_files, audit_experiments
from reproduce.results import PUBLISHED
from reproduce.steps import step

PEOPLE = [f"/m/p{number}" for number in range(240)]
FACTS = np.random.default_rng(0).random((len(PEOPLE), 3)) < 0.5  # male, American, an artist
NARROW = ["--models", "complex", "transe", "--splits", "2", "--rbf-splits", "0"]


def write_graph(data):
    """A fifth of the people have their gender and birthplace only in the test split."""
    files = {"train": [], "test": [], "types": []}
    for number, (person, (male, american, artist)) in enumerate(zip(PEOPLE, FACTS, strict=True)):
        files["train"].append((person, "knows", PEOPLE[number - 1]))
        files["train" if number % 5 else "test"] += [
            (person, "/people/person/gender", "/m/05zppz" if male else "/m/female"),
            (person, "/people/person/place_of_birth", "/m/boston" if american else "/m/lyon"),
        ]
        job = "wordnet_artist_109812338" if artist else "wordnet_writer_110794014"
        files["types"] += [(person, "wordnet_person_100007846"), (person, job)]
    for folder in ("fb15k-237", "extra"):
        (data / folder).mkdir(parents=True)
    for name, rows in files.items():
        (data / "fb15k-237" / f"{name}.tsv").write_text("".join("\t".join(r) + "\n" for r in rows))
    places = "place,country\n/m/boston,United States\n/m/lyon,France\n"
    (data / "extra" / "fb15k-237-places.csv").write_text(places)


def planted(graph, model, folder, time_limit, device):
    """ComplEx knows every fact, and TransE is noise."""
    noise = np.random.default_rng(1).normal(size=(len(PEOPLE), 3))
    folder.mkdir(parents=True, exist_ok=True)
    write_vectors(aspecta.Vectors(PEOPLE, noise + 20 * FACTS * (model == "complex")), folder)
    return {"training": [{"dim": 3, "finished": True, "mrr": None}]}


def reproduce(folder, *options):
    assert main(["--data", str(folder / "data"), "--out", str(folder / "out"), *options]) == 0
    document = json.loads((folder / "out" / "report" / "results.json").read_text())
    return {name: pl.DataFrame(rows, infer_schema_length=None) for name, rows in document.items()}


def written(folder):
    return {
        file.relative_to(folder).as_posix(): file.stat().st_mtime_ns
        for file in folder.rglob("*.json")
    }


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduce")
    write_graph(folder / "data")
    (folder / "page.md").write_text("Intro\n<!-- generated: kappa-fb -->\nstale\n<!-- end -->\nEnd")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "train", planted)
        return folder, reproduce(folder, *NARROW, "--docs", str(folder / "page.md"))


def test_planted_facts_are_found_and_noise_falls_below_the_published_values(finished):
    folder, results = finished
    good, noise = results["interprete"].sort("model").to_dicts()
    assert (good["kappa"], good["published"], good["verdict"]) == (1, 0.9, "above")
    assert abs(noise["kappa"]) < 0.2 and (noise["published"], noise["verdict"]) == (0.78, "below")
    knn = results["classification"].filter(method="knn")
    assert knn["published", "verdict"].rows() == [(0.781, "above"), (0.792, "below")]
    assert results["controls"]["kappa_untrained"].min() > 0.3
    assert len(results["controls"]) == results["training"].height
    best, other = results["inference"].to_dicts()
    assert (best["model"], best["axes"], best["members"]) == ("complex", 2, 48)
    assert other["behind_low"] > 0.5

    cell, page = "1.000 (.90) ▲", (folder / "page.md").read_text("utf-8")
    assert cell in page and "stale" not in page and page.endswith("<!-- end -->\nEnd")
    report = (folder / "out" / "report" / "report.html").read_text("utf-8")
    assert cell in report and report.count("data:image/png") == 5


def test_every_experiment_is_either_run_or_listed_with_its_reason(finished):
    _, results = finished
    done, skipped = (
        {row for name in names for row in results[name]["dataset", "experiment"].rows()}
        for names in (["interprete", "audits"], ["not_run"])
    )
    assert done == {("fb", "fb-born-us"), ("fb", "L2 persons")}
    assert len(done | skipped) == len(done) + len(skipped) == 12 + 2 * 8
    assert "has no folder yago3-10" in results["not_run"].filter(dataset="yago")["reason"][0]


def test_a_second_run_redoes_only_what_changed(finished, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "train", planted)
    monkeypatch.setattr("reproduce.report.figures", lambda results: [])
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    steps = tmp_path / "out" / "steps" / "fb15k-237"
    before = written(steps)
    (steps / "transe" / "fb-born-us-auto-1.json").write_text('{"inputs": [')
    assert reproduce(tmp_path, *NARROW)["interprete"].equals(finished[1]["interprete"])
    changed = [name for name, time in written(steps).items() if before[name] != time]
    assert changed == ["transe/fb-born-us-auto-1.json"]

    (tmp_path / "data" / "extra" / "fb15k-237-places.csv").unlink()
    results = reproduce(tmp_path, *NARROW, "--experiments", "fb-born-us")
    assert results["interprete"].is_empty()
    assert "fb15k-237-places.csv" in results["not_run"]["reason"][0]


def test_a_step_that_fails_leaves_the_earlier_result(tmp_path):
    file = tmp_path / "step.json"
    assert step(file, lambda: [1], lambda: {"rows": [1]}) == {"rows": [1]}
    with pytest.raises(ZeroDivisionError):
        step(file, lambda: [2], lambda: 1 / 0)
    assert step(file, lambda: [1], dict) == {"rows": [1]}
    assert step(file, lambda: [2], dict) == {}


def test_a_download_that_fails_is_listed_and_the_report_is_still_written(tmp_path, monkeypatch):
    def offline(name):
        raise aspecta.InputError(f"No way to {name}.")

    monkeypatch.setattr(running, "fetch", offline)
    assert main(["--out", str(tmp_path)]) == 0
    report = (tmp_path / "report" / "report.html").read_text("utf-8")
    assert "No way to fb15k-237." in report and "No way to yago3-10." in report


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--models", "rotate"], "has no 'rotate'. Give complex"),
        (["--experiments", "genre"], "fb-genre"),
        (["--splits", "0"], "splits"),
    ],
)
def test_bad_options_are_refused_in_one_line(options, message, tmp_path, capsys):
    assert main(["--data", str(tmp_path), "--out", str(tmp_path), *options]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1


def test_training_goes_on_with_a_run_and_starts_again_on_another_graph(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    write_graph(tmp_path)
    monkeypatch.setattr(aspecta, "embed", embed := Mock(wraps=aspecta.embed), raising=False)
    folder, demo = tmp_path / "vectors", aspecta.demo_graph()
    for graph in (demo, demo, aspecta.read_graph(tmp_path / "fb15k-237")):
        [row] = training.train(graph, "transe", folder, 0.01, "cpu")["training"]
        assert not row["finished"]
    assert [call.kwargs["resume"] for call in embed.mock_calls] == [False, True, True, False]
    assert PEOPLE[1] in aspecta.read_vectors(folder)


def test_one_fit_on_the_same_split_gives_the_figures_of_a_whole_fit(tmp_path):
    write_graph(tmp_path)
    shutil.copy(tmp_path / "extra" / "fb15k-237-places.csv", tmp_path / "places.csv")
    file = shutil.copy(EXPERIMENTS / "fb-born-us.toml", tmp_path)
    graph = aspecta.read_graph(tmp_path / "fb15k-237")
    vectors = aspecta.Vectors(PEOPLE, np.random.default_rng(1).normal(size=FACTS.shape) + 2 * FACTS)
    whole, space = (
        aspecta.fit(graph, vectors, aspects=file),
        interprete.labelled(graph, vectors, file),
    )
    found = interprete.measure(space, "auto")
    # The papers' protocol scores a fifth of the members, and a fit scores them all.
    kappas = [row["kappa"] for row in found["axes"]]
    assert kappas == pytest.approx(whole.axes["kappa"].to_list(), abs=0.15)
    after = {"all": found["simtop"][0]["after"], "held_out": found["simtop"][0]["held_out_after"]}
    assert after == pytest.approx(whole.simtop10()["aspect"], abs=0.01)
    cases = pl.DataFrame(interprete.infer(space)["unseen"]).with_columns(model=pl.lit("m"))
    [row] = inference.compare(cases)
    assert 0.3 < row["kappa_unseen"] == pytest.approx(whole.axes["kappa_unseen"].mean(), abs=0.02)


def test_models_are_compared_in_pairs_on_the_cases_that_all_have():
    rng = np.random.default_rng(0)
    has = rng.random(300) < 0.5
    said = has ^ (rng.random(300) < 0.2)
    one = pl.DataFrame({"experiment": "e", "axis": "a", "has": has, "said": said})
    one = one.with_columns(id=pl.int_range(300).cast(pl.String))
    models = {"twin": one, "short": one[:250], "repeat": one[:250]}
    unseen = pl.concat(rows.with_columns(model=pl.lit(name)) for name, rows in models.items())
    smaller = unseen.filter(pl.col("id").str.len_chars() < 3).with_columns(experiment=pl.lit("f"))
    rows = inference.compare(inference.common_cases(pl.concat([smaller, unseen])))
    for row in rows:
        assert row["kappa_unseen"] == pytest.approx(cohen_kappa_score(has[:250], said[:250]))
        assert row["behind_low"] == row["behind_high"] == 0
        # κ is about 2 × accuracy − 1, whose binomial 95% interval is 0.2 wide here.
        assert row["kappa_unseen_high"] - row["kappa_unseen_low"] == pytest.approx(0.2, abs=0.03)


def test_published_values_name_our_experiments_and_models():
    files = {file.stem for dataset in DATASETS for file in aspect_files(dataset)}
    audits = {experiment["name"] for experiment in audit_experiments()}
    published = {file.stem: pl.read_csv(file) for file in PUBLISHED.iterdir()}
    assert set(published["interprete"]["experiment"]) == files
    assert set(published["classification"]["experiment"]) == audits
    assert set(published["clustering"]["experiment"]) == audits
    assert {model for table in published.values() for model in table["model"]} == {*MODELS, "graph"}
