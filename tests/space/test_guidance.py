"""The commands as a newcomer meets them: defaults, hints and mistakes."""

import pytest

import aspecta
from aspecta.embedding import training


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
