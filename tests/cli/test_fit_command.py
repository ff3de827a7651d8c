import subprocess
import sys

import numpy as np
import pytest

import aspecta
from aspecta.cli import COMMANDS

AXIS_KEYS = {"name", "relation", "value", "positives", "negatives"}
AXIS_KEYS |= {"kappa", "kappa_interval", "auc", "kappa_unseen"}


@pytest.fixture
def arguments(world, tmp_path):
    return ["fit", *world.write(tmp_path), "--out", tmp_path / "out"]


def test_json_keeps_the_contract_and_equals_python(cli, arguments, space, tmp_path):
    [result] = cli(*arguments, "--class", "PERSON", "--json").json["spaces"]
    assert result == space.to_json() == aspecta.load(tmp_path / "out").to_json()
    assert (result["class"], result["members"]) == ("person", 600)
    assert set(result["axes"][0]) >= AXIS_KEYS
    assert set(result["simtop10"]["aspect"]) == {"all", "held_out"}
    assert (tmp_path / "out" / "report.html").exists()


def test_the_table_marks_chance_and_partial_coverage_is_counted(cli, arguments):
    run = cli(*arguments)
    [line] = [line for line in run.out.splitlines() if line.startswith("luck = good")]
    assert "no better than chance" in line
    assert "covers 600 of the graph's 607 entities" in run.err


def test_demo(cli, tmp_path):
    run = cli("demo", "--out", tmp_path / "demo", "--json")
    [space] = run.json["spaces"]
    axes = {axis["name"]: axis for axis in space["axes"]}
    assert axes["played for = New York Yankees"]["kappa"] > 0.8
    assert axes["debut = 1950s"]["kappa_unseen"] > 0.4 > axes["throws = left"]["kappa_unseen"]
    assert "SABR" in run.err and "SVD" in run.err


def append(name, text):
    def change(folder):
        with (folder / name).open("a") as file:
            file.write(text)

    return change


def write(name, text):
    return lambda folder: (folder / name).write_text(text)


def rename_ids(pattern):
    return write("vectors/ids.txt", "".join(pattern(i) + "\n" for i in range(600)))


def put_nan(folder):
    matrix = np.load(folder / "vectors/vectors.npy")
    matrix[7, 3] = np.nan
    np.save(folder / "vectors/vectors.npy", matrix)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (append("graph/train.tsv", "p0001\tjob\n"), [], "line 1741"),
        (rename_ids(lambda i: f"p{i % 599:04}"), [], "duplicate id 'p0000'"),
        (put_nan, [], "p0007"),
        (append("vectors/ids.txt", "extra\n"), [], "601"),
        (rename_ids(lambda i: f"Q{i}"), [], "the vectors have 'Q0'"),
        (lambda folder: (folder / "graph/types.tsv").unlink(), [], "--class all"),
        (None, ["--class", "persn"], "Did you mean person"),
        (None, ["--class", "person", "--min-count", "400"], "no usable aspect"),
        (None, ["--min-members", "5000"], "--min-members"),
        (None, ["--probe", "tree"], "linear, kernel"),
        (None, ["--min-share", "5"], "less than or equal to 1"),
        (None, ["--aspects", "missing.toml"], "missing.toml"),
        (None, ["--model", "complex"], "not both"),
        (None, ["--colour"], "--colour"),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(
    cli, arguments, space, tmp_path, change, options, message
):
    space.save(tmp_path / "out")
    if change:
        change(tmp_path)
    run = cli(*arguments, *options, "--json")
    assert (run.status, run.out) == (2, "")
    assert message in run.err.splitlines()[-1].replace("1,741", "1741")
    assert aspecta.load(tmp_path / "out").to_json() == space.to_json()


def test_a_graph_with_no_types_is_one_class(cli, arguments, tmp_path):
    (tmp_path / "graph/types.tsv").unlink()
    assert cli(*arguments, "--class", "all", "--json").json["spaces"][0]["members"] == 600


def modules_after(*commands):
    script = "import sys; from aspecta.cli import main\n"
    script += "".join(f"assert main({list(map(str, command))}) == 0\n" for command in commands)
    script += "print(*sys.modules, file=sys.stderr)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(run.stderr.split())


def test_help_imports_no_numerical_library():
    modules = modules_after(["--help"], *([command, "--help"] for command in COMMANDS))
    assert "cyclopts" in modules
    assert not modules & {"numpy", "polars", "scipy", "sklearn", "numba", "torch", "pandas"}


def test_similar_imports_little(saved):
    modules = modules_after(["similar", saved, "p0001"])
    assert "polars" in modules
    assert not modules & {"scipy", "sklearn", "pydantic", "rich.console", "jinja2", "numpy.ma"}
