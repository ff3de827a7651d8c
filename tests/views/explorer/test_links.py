"""A member's predicted links, checked against `predict`, `score` and `why`."""

import numpy as np
import polars as pl
import pytest

import aspecta
from aspecta.views.explorer.links import Links


def test_the_answers_are_those_of_predict_without_the_training_facts(ask, with_model, linked):
    model, graph, _ = linked
    for member, trained, stated in (("Ada", [], ["<b>French</b>"]), ("p41", ["tongue1"], [])):
        found = ask("links", port=with_model.port, entity=member, relation="speaks").json
        best = model.predict(member, "speaks", k=11, graph=graph).answers["label"]
        assert [each["label"] for each in found["trained"]] == trained
        others = [label for label in best if label not in trained]
        assert [each["label"] for each in found["answers"]] == others[:10]
        assert [each["label"] for each in found["answers"] if each["stated"]] == stated


def test_the_record_on_held_out_facts_exposes_an_untrained_model(linked):
    model, graph, space = linked
    spoken = graph.as_text(graph.triples).filter(relation="speaks")
    held_out = spoken.join(model.trained_on.cast(pl.String), on=spoken.columns, how="anti")
    found = Links(space, model, graph).predicted("Ada", "speaks")
    assert found["tested"] == len(held_out) >= 40
    assert found["first"] == (model.score(held_out, graph=graph).triples["rank"] == 1).sum() > 30
    assert found["first_by_frequency"] < len(held_out) / 3

    noise = model.with_vectors(np.random.default_rng(0).normal(size=model.matrix.shape))
    of_noise = aspecta.fit(graph, noise, "person", probe="linear", controls=False)
    assert Links(of_noise, noise, graph).predicted("Ada", "speaks")["first"] <= 10


def test_a_model_that_the_space_was_not_fitted_on_is_refused(linked, cli, tmp_path):
    model, _, space = linked
    space.save(tmp_path / "space")
    model.with_vectors(-model.matrix).save(tmp_path / "other")
    run = cli("explore", tmp_path / "space", "--model", tmp_path / "other", "--no-browser")
    assert run.status == 2
    assert "is not the model that this space was fitted on" in run.err


def test_vectors_that_cannot_predict_are_refused(people):
    with pytest.raises(aspecta.InputError, match="predict"):
        aspecta.explore(people, model=people.vectors, port=0, browser=False, block=False)
