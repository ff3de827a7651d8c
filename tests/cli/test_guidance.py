"""The commands as a newcomer meets them: defaults, hints and mistakes."""

import re
import shlex
from dataclasses import replace

import polars as pl
import pytest

import aspecta
from aspecta.base.names import schema_names
from aspecta.models.training import job as training
from aspecta.space.findings import findings


@pytest.mark.parametrize("command", ["fit", "audit"])
def test_the_time_limit_reaches_training(cli, command, tmp_path, monkeypatch):
    pytest.importorskip("torch")

    def embed(graph, model, *, seed, time_limit):
        raise aspecta.InputError(f"{model} got {time_limit} s")

    monkeypatch.setattr(training, "embed", embed)
    graph = tmp_path / "graph.tsv"
    graph.write_text("a\tknows\tb\nb\tknows\tc\n")
    common = [command, graph, "--out", tmp_path / "out", "--time-limit", 7]
    everyone = ["--class", "all"] if command == "fit" else []
    assert "transe got 7.0 s" in cli(*common, *everyone, "--model", "transe").err
    assert "Give both, or neither" in cli(*common).err


def test_a_pykeen_run_gives_its_own_vectors(cli, real_data, tmp_path):
    run = real_data / "vectors" / "pykeen-nations-transe"
    arguments = ["fit", run, "--class", "all", "--min-count", 3, "--probe", "linear", "--json"]
    arguments += ["--out", tmp_path / "out"]
    assert not cli(*arguments).json["vectors"]["embedded_here"]
    assert cli(*arguments, "--model", "svd").json["vectors"]["embedded_here"]
    assert cli("audit", run, "--out", tmp_path / "audit").status == 0


def test_erasing_by_name_equals_erasing_by_file(cli, world, tmp_path):
    (tmp_path / "gender.toml").write_text('class = "person"\n[[aspect]]\nrelation = "gender"')
    common = ["erase", *world.write(tmp_path), "--json", "--out", tmp_path / "out"]
    by_file = cli(*common, "--aspects", tmp_path / "gender.toml").json
    assert cli(*common, "--remove", "gender", "--class", "person").json == by_file
    one_value = cli(*common, "--remove", "job = pilot").json
    assert [row["name"] for row in one_value["erased"]] == ["job = pilot"]
    assert "Did you mean gender = " in cli(*common, "--remove", "gender = mal").err
    assert "--remove gender" in cli(*common).err


@pytest.mark.parametrize("classes", [["person"], ["person", "all"]])
def test_the_next_step_after_fit_runs_as_printed(cli, world, tmp_path, classes):
    options = [f"--class={name}" for name in classes]
    run = cli("fit", *world.write(tmp_path), *options, "--probe=linear", "--out", tmp_path / "a b")
    [step] = re.findall(r"Next: aspecta (similar .*)", run.out)
    assert "Nearest to" in cli(*shlex.split(step)).out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("similar folder Willie Mays", "Did not expect 'Mays'. Quote"),
        ("erase graph --out new", "--vectors is required. See `aspecta erase --help`."),
        ("fit graph --out", "requires an argument"),
    ],
)
def test_a_mistyped_command_is_explained(cli, arguments, words):
    run = cli(*arguments.split())
    assert run.status == 2 and words in run.err


def test_profile_cuts_long_values(cli, tmp_path):
    lines = [
        f'<x:/{i}> <x:/knows> <x:/0> .\n<x:/{i}> <x:/name> "N{i}" .\n'
        f'<x:/{i}> <x:/cv> "{"z" * 300}" .'
        for i in range(4)
    ]
    (tmp_path / "g.nt").write_text("\n".join(lines) + "\n")
    run = cli("profile", tmp_path / "g.nt")
    assert "z…" in run.out and "z" * 50 not in run.out


def test_the_headline_counts_the_axes_of_every_class_in_the_table(space):
    twins = aspecta.Spaces({"person": space, "human": replace(space, name="human")})
    assert f"of {2 * len(space.axes)} aspects" in findings(twins)[0][0]


def test_a_blank_node_keeps_its_id_as_its_name():
    ids = pl.Series(["_:g-1", "http://x/has_part"])
    assert schema_names(ids).to_list() == ["_:g-1", "has part"]
