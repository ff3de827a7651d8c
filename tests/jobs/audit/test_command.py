import csv

import pytest
from jobs.audit import planted

from aspecta.formats import write_vectors


def write_rows(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """`aspecta audit` on the planted graph, beside two sets of vectors with one name."""
    monkeypatch.chdir(tmp_path)
    for folder, signal in (("good/run1", 6), ("weak/run1", 0)):
        (tmp_path / folder).mkdir(parents=True)
        write_vectors(planted.vectors(signal), tmp_path / folder)
    (tmp_path / "graph").mkdir()
    write_rows(tmp_path / "graph/train.tsv", planted.links(True))
    write_rows(tmp_path / "graph/types.tsv", [*planted.types(), ("e000", "yeti")])
    return lambda line: cli("audit", "graph", "--out", "out", *line.split())


def test_json_keeps_the_contract(run):
    document = run("--vectors good/run1 --classes Cat,dog,yeti --repeats 1 --json").json
    [experiment] = document["experiments"]
    assert (experiment["classes"], experiment["members"]) == (["cat", "dog"], 200)
    assert [(row["source"], row["method"]) for row in experiment["classification"]] == [
        *(("run1", method) for method in ("linear", "mlp", "knn", "forest")),
        *(("graph", method) for method in ("linear", "sdtype", "chance")),
    ]
    kmeans, *others = experiment["clustering"]
    assert [row["method"] for row in others] == ["ward", "spectral", "optics"]
    assert min(kmeans[name] for name in ("nmi", "ari", "v_measure", "ami")) > 0.9
    [dropped] = document["dropped"]
    assert dropped["class"] == "yeti"
    assert "too small" in dropped["reason"]


@pytest.mark.parametrize("between", [" ", " --vectors "])
def test_two_sources_with_one_name_stay_apart(run, between):
    printed = run(f"--vectors good/run1{between}weak/run1 --methods linear").out
    assert "good/run1 beats the graph on 0 of 3 classes, matches it on 3" in printed
    assert "weak/run1 is no better than chance on all 3 classes" in printed
    assert printed.lstrip().startswith("good/run1 is ahead of weak/run1 at telling classes apart")


def test_a_model_is_trained_on_the_way(run):
    document = run("--vectors good/run1 --model svd --methods linear --json").json
    assert [(row["source"], row["trained_on"]) for row in document["sources"]] == [
        ("run1", "all triples"),
        ("svd", "recorded"),
    ]


def test_an_experiments_file(run, tmp_path):
    (tmp_path / "x.toml").write_text(
        '[[experiment]]\nname = "pets"\nclasses = ["cat", "dog"]\nlevel = 2\n'
        '[[experiment]]\nname = "wild"\nclasses = ["owl", "yeti"]\n'
    )
    done = run("--vectors good/run1 --experiments x.toml --methods linear --json")
    assert [(each["name"], each["level"]) for each in done.json["experiments"]] == [("pets", 2)]
    assert {row["class"] for row in done.json["dropped"]} == {"owl", "yeti"}
    assert "Dropped: yeti (too small" in done.err


def test_names_stay_text_in_the_report_and_the_tables(run, tmp_path):
    markup, formula = "</script><img src=x>", "=1+1"
    write_rows(tmp_path / "graph/labels.tsv", [("cat", markup), ("dog", formula), ("owl", markup)])
    assert run("--vectors weak/run1 good/run1 --methods linear").status == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<img" not in page
    assert "&lt;/script&gt;&lt;img src=x&gt;" in page
    with (tmp_path / "out/verdicts.csv").open(encoding="utf-8") as stream:
        assert [row["label"] for row in csv.DictReader(stream)][::2] == [markup, "'=1+1", markup]


@pytest.mark.parametrize(
    ("line", "toml", "words"),
    [
        ("--classes cat,dgo", "", "Unknown class 'dgo'. Did you mean dog?"),
        ("--classes cat,yeti --min-size 500", "", "cat has 100, yeti has 1"),
        ("--classes ,", "", "--classes is empty"),
        ("--series", "", "--series needs several"),
        ("--methods svm", "", "'mlp'"),
        ("--model svd --model compex", "", "'compex'"),
        ("--repeats 0", "", "repeats"),
        ("--vectors good/run1 --ids a b c", "", "once for each"),
        ("--classes cat,dog --experiments x.toml", "", "not both"),
        ("--experiments x.toml", "", "x.toml: experiment"),
        ("--experiments x.toml", "[[experiments]]", "write 'experiment'"),
        ("--experiments x.toml", '[[experiment]]\nname="a"\nclasses=["cat","x"]', "'a': Unknown"),
        ("--experiments x.toml", '[[experiment]]\nname="a"\nclasses=["cat","dog"]\n' * 2, "named"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_no_folder(run, tmp_path, line, toml, words):
    (tmp_path / "x.toml").write_text(toml)
    done = run(f"--vectors good/run1 --json {line}")
    assert (done.status, done.out) == (2, "")
    assert words in done.err
    assert not (tmp_path / "out").exists()


def test_there_must_be_something_to_audit(run):
    assert "Give --vectors" in run("").err


@pytest.mark.parametrize("methods", ["linear", "kmeans"])
def test_the_report_shows_clustering_only_if_it_ran(run, tmp_path, opened, methods):
    assert run(f"--vectors good/run1 --repeats 1 --methods {methods}").status == 0
    page = opened(tmp_path / "out")
    assert page.locator("#classification table").count() == 1
    assert ("clustering" in page.inner_text("body").lower()) == (methods == "kmeans")
