"""What holds for every row of the table of models."""

from pathlib import Path

import polars as pl
import pytest

import aspecta
from aspecta.cli.embed import embed
from aspecta.models import memory
from aspecta.models.sources import vectors_for
from aspecta.models.training.recipes import MODELS


@pytest.mark.parametrize("model", MODELS)
def test_the_manual_and_the_help_name_it(model):
    rows = (Path(__file__).parents[3] / "docs/embedding.md").read_text("utf-8").splitlines()
    [row] = [row for row in rows if row.startswith(f"| `{model}` |")]
    assert f"| {MODELS[model].dim}" in row and model in embed.__doc__


@pytest.mark.parametrize("model", [*MODELS, "svd"])
def test_what_cannot_fit_in_memory_is_refused(monkeypatch, model):
    monkeypatch.setattr(memory, "installed_bytes", lambda: 1000)
    graph = aspecta.read_graph(pl.DataFrame({"head": ["a", "b"], "relation": "r", "tail": "c"}))
    with pytest.raises(aspecta.InputError, match=r"needs at least .* of memory"):
        vectors_for(graph, None, model, 0)
