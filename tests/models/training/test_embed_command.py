import signal
import subprocess
import sys

import pytest

import aspecta
from aspecta.base import errors
from aspecta.models.training import loop

pytest.importorskip("torch")

QUICK = ("--dim", 16, "--epochs", 12)


def test_json_has_the_promised_keys(cli, towns_file, tmp_path):
    out = tmp_path / "out"
    result = cli("embed", towns_file, "--model", "ComplEx", "--out", out, "--json", *QUICK).json
    test = result["test"]
    assert (result["model"], result["dim"]) == ("complex", 16)
    assert result["seconds"] > 0
    assert test["hits_at_1"] <= test["hits_at_3"] <= test["hits_at_10"] <= 1
    assert test["hits_at_1"] < test["mrr"]
    assert aspecta.read_vectors(out).matrix.shape == (256, 16)


def test_ctrl_c_saves_and_resume_finishes(cli, towns_file, tmp_path, monkeypatch, capsys):
    command = ("embed", towns_file, "--model", "transe", "--out", tmp_path / "out", *QUICK)
    step = loop.Run._step
    with monkeypatch.context() as patch:
        patch.setattr(
            loop.Run, "_step", lambda run: (step(run), signal.raise_signal(signal.SIGINT))
        )
        with pytest.raises(SystemExit, match="130"):
            cli(*command)
    stopped = capsys.readouterr()
    assert "--resume" in stopped.err
    assert "Hits@10" in stopped.out
    assert cli(*command, "--resume", "--json").json["stopped"] == "epochs"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "rotate"), "choose from transe"),
        (("--model", "complex", "--dim", 7), "multiple of 2"),
        (("--model", "complex", "--time-limit", 0), "greater than 0"),
        (("--model", "complex", "--withhold", "livesOn"), "livesIn"),
        (("--model", "complex", "--resume"), "no run to resume"),
        (("--model", "complex", "--hops", 2), "hops"),
        (("--model", "rdf2vec", "--penalty", 2), "penalty"),
    ],
)
def test_bad_options_exit_2(cli, towns_file, tmp_path, options, message):
    run = cli("embed", towns_file, "--out", tmp_path / "out", *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize(("model", "extra"), [("conve", "train"), ("rdf2vec", "rdf2vec")])
def test_a_missing_extra_is_named(cli, towns_file, tmp_path, monkeypatch, model, extra):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    run = cli("embed", towns_file, "--model", model, "--out", tmp_path / "out")
    assert run.status == 2
    assert f"the extra `{extra}`" in run.err


def test_neither_extra_is_imported_until_a_model_needs_it():
    code = (
        "import sys, aspecta; aspecta.embed; sys.exit(bool({'torch', 'gensim'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
