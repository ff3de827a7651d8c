"""What commands print can be run, and what they would ignore is refused."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import make_world

import aspecta
from aspecta import InputError
from aspecta.results.display import command_line

needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="bash is not on the PATH")
AWKWARD = ["a  b", 'it\'s "$HOME" `x`!', "-x", "line\nbreak\x1b\\"]


def pasted(command):
    """The arguments that a shell would hand to aspecta."""
    script = f"aspecta() {{ printf '%s\\0' \"$@\"; }}\n{command}"
    return subprocess.check_output(["bash", "-c", script]).decode().split("\0")[:-1]


def next_steps(run):
    assert run.status == 0, run.err
    return [pasted(line) for line in re.findall("^Next: (.*)$", run.out + run.err, re.MULTILINE)]


@pytest.fixture(scope="module")
def world():
    return make_world()


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@needs_bash
@given(st.text(st.sampled_from("a7 -'\"\\$!~*#\n\t\x1b\x7fé\xa0\u2028"), max_size=6))
def test_any_text_reaches_the_command_as_it_is(text):
    command = command_line("similar", text, on=text)
    assert command.isprintable()
    dashed = ["similar", f"--on={text}", "--", text]
    assert pasted(command) == (dashed if text[:1] == "-" else ["similar", text, "--on", text])


@needs_bash
@pytest.mark.parametrize("name", AWKWARD)
def test_each_next_step_runs_as_printed(cli, world, here, name):
    graph, types, vectors = (Path(f"{name}.{end}") for end in ("tsv", "types.tsv", "parquet"))
    world.triples.select("tail", "head", "relation").write_csv(
        graph, separator="\t", include_header=False
    )
    pl.DataFrame({"entity": world.vectors.ids.series, "class": "-my class"}).write_csv(
        types, separator="\t"
    )
    aspecta.export(world.vectors, vectors)
    reading = [f"--types={types}", "--columns=2,3,1", "--no-header", "--", graph]

    [fit] = next_steps(cli("profile", *reading))
    assert (
        cli(fit[0], "--probe=linear", "--json", *fit[1:]).json["spaces"][0]["class"] == "-my class"
    )

    options = [f"--vectors={vectors}", f"--out={name}", "--probe=linear"]
    [fit] = next_steps(cli("discover", *options, *reading))
    explore, similar = next_steps(cli(*fit))
    assert explore[-1] == f"{name}-space"
    assert cli(*similar).status == 0


@needs_bash
@pytest.mark.parametrize("label", [*AWKWARD, "nul\0", "--help"])
def test_the_member_in_the_next_step_is_found_whatever_its_label(cli, world, here, capsys, label):
    from aspecta.cli.fit import save_and_print

    first = min(world.vectors.ids.series)
    graph = aspecta.read_graph(
        world.triples, labels=pl.DataFrame({"id": [first], "label": [label]})
    )
    save_and_print(aspecta.fit_all(graph, world.vectors, "all", probe="linear"), Path("o"), False)
    [line] = re.findall("^Next: (aspecta similar.*)$", capsys.readouterr().out, re.MULTILINE)
    name, *rest = pasted(line)
    assert first in json.dumps(cli(name, "--json", *rest).json["entity"])


@needs_bash
def test_the_printed_resume_finishes_the_run(cli, world, here):
    pytest.importorskip("torch")
    world.triples.select("tail", "head", "relation").write_csv("-a b.csv", include_header=False)
    options = ["--model=transe", "--dim=8", "--epochs=1", "--columns=2,3,1", "--out=-it's"]
    [resume] = next_steps(cli("embed", *options, "--time-limit=1e-6", "--", "-a b.csv"))
    assert cli("embed", "--json", *resume[1:]).json["stopped"] == "epochs"


@pytest.mark.parametrize(
    ("option", "call"),
    [
        ("time_limit", lambda g, v: aspecta.fit(g, v, "person", time_limit=5)),
        ("time_limit", lambda g, v: aspecta.fit_all(g, model="SVD", time_limit=5)),
        ("min_members", lambda g, v: aspecta.fit(g, v, "person", min_members=200)),
        ("min_members", lambda g, v: aspecta.fit_all(g, v, aspects="a.toml", min_members=5)),
        ("min_members", lambda g, v: aspecta.profile(g, min_members=5)),
        ("min_members", lambda g, v: aspecta.discover(g, v, min_members=5)),
        ("hops", lambda g, v: aspecta.embed(g, "transe", hops=4)),
        ("penalty", lambda g, v: aspecta.embed(g, "rdf2vec", penalty=0)),
        ("withhold_share", lambda g, v: aspecta.embed(g, "transe", withhold_share=0.3)),
        ("ids", lambda g, v: aspecta.export(v, "v.csv", ids=["a"])),
    ],
)
def test_an_option_without_effect_is_refused(world, here, option, call):
    with pytest.raises(InputError, match=f"{option}=.* has no effect"):
        call(world.graph(), world.vectors)


def test_commands_refuse_options_without_effect(cli, world, tmp_path, here):
    fit = ["fit", *world.write(tmp_path), "--class=person", "--min-members=200"]
    for command in (fit, ["demo", "--copy-graph=graph"]):
        run = cli(*command, "--out=out")
        assert run.status == 2 and "has no effect" in run.err


@pytest.mark.parametrize("opening", ["[", "{a="])
def test_deep_nesting_gives_one_plain_message(cli, world, tmp_path, here, opening):
    inputs = world.write(tmp_path)
    Path("deep.toml").write_text("aspect = " + opening * 100_000)
    Path("marked").mkdir()
    for name in ("deep.json", "marked/.aspecta.json"):
        Path(name).write_text("[" * 100_000)
    for message, *command in [
        ("nested too deeply", "fit", *inputs, "--aspects=deep.toml", "--out=out"),
        ("nested too deeply", "audit", *inputs, "--experiments=deep.toml", "--out=out"),
        ("did not write", "fit", *inputs, "--out=marked"),
        ("deep.json", "export", "deep.json", "--to=v.csv"),
    ]:
        run = cli(*command)
        assert run.status == 2 and message in run.err.splitlines()[-1]


def test_deep_nesting_in_a_stored_file_gives_one_plain_message(cli, world, here):
    aspecta.fit(world.graph(), world.vectors, "person", probe="linear").save("space")
    Path("v.safetensors").write_bytes((100_005).to_bytes(8, "little") + b'{"a":' + b"[" * 100_000)
    assert cli("export", "v.safetensors", "--to=v.csv").status == 2
    for file in Path("space").glob("[!.]*.json"):
        sound = file.read_bytes()
        file.write_text("[" * 100_000)
        assert cli("cluster", "space").status == 2
        file.write_bytes(sound)


def test_the_report_gets_figures_that_are_not_yet_rounded(world, tmp_path):
    space = aspecta.fit(world.graph(), world.vectors, "person", probe="linear")
    replace(space, axes=space.axes.with_columns(kappa=0.66495)).save(tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert '"values":[0.66495,' in page and '"cells":["0.66 (' in page
