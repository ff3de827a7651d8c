import json

import numpy as np
import pytest
import torch

import aspecta
from aspecta.models.facts import both_ways
from aspecta.models.ranking import Metrics
from aspecta.models.recipes import MODELS

PYKEEN = [
    ("TransE", {}),
    ("TransE", {"scoring_fct_norm": 2}),
    ("TransE", {"scoring_fct_norm": 3, "power_norm": True}),
    ("DistMult", {}),
    ("ComplEx", {}),
    ("RotatE", {}),
    ("RESCAL", {}),
    ("TuckER", {"relation_dim": 5}),
    ("TuckER", {"apply_batch_normalization": False}),
    ("ConvE", {"output_channels": 3}),
    ("ConvE", {"output_channels": 3, "apply_batch_normalization": False}),
    ("ConvE", {"output_channels": 3, "input_channels": 2, "embedding_height": 4}),
]


def pykeen_run(rows, folder, name, inverses=False, **settings):
    """Save a model as PyKEEN does, after a few steps that move its batch normalisation."""
    models = pytest.importorskip("pykeen.models")
    from pykeen.triples import TriplesFactory

    triples = TriplesFactory.from_labeled_triples(np.array(rows), create_inverse_triples=inverses)
    model = getattr(models, name)(
        triples_factory=triples, embedding_dim=24, random_seed=0, **settings
    )
    optimiser = torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(3):
        optimiser.zero_grad()
        model.score_hrt(triples.mapped_triples[::9]).sigmoid().mean().neg().backward()
        optimiser.step()
    triples.to_path_binary(folder / "training_triples")
    torch.save(model.eval(), folder / "trained_model.pkl", pickle_protocol=5)
    return model, triples.mapped_triples


@pytest.mark.parametrize("inverses", [False, True])
@pytest.mark.parametrize(("name", "settings"), PYKEEN)
def test_scores_equal_pykeens(town_rows, tmp_path, name, settings, inverses):
    theirs, triples = pykeen_run(town_rows, tmp_path / "run", name, inverses, **settings)
    model = aspecta.read_model(tmp_path / "run")
    model.save(tmp_path / "saved")
    triples = triples[::200]
    with torch.no_grad():
        expected = torch.cat([theirs.predict_t(triples[:, :2]), theirs.predict_h(triples[:, 1:])])
    heads, relations, _ = both_ways(triples.numpy(), 3).T
    table = theirs.entity_representations[0]._embeddings.weight.detach()
    for ours in (model, aspecta.read_model(tmp_path / "saved")):
        assert np.abs(ours.on().scores(heads, relations) - expected.numpy()).max() < 1e-3
        np.testing.assert_allclose(ours.source_table(), table, atol=1e-6)


def test_another_pykeen_model_gives_its_vectors_and_says_why_it_cannot_predict(town_rows, tmp_path):
    pykeen_run(town_rows, tmp_path, "TransH")
    model = aspecta.read_model(tmp_path)
    assert model.matrix.shape == (256, 24)
    with pytest.raises(aspecta.InputError, match="it is a TransH model"):
        model.on()


@pytest.mark.parametrize(("name", "mrr"), [("complex", 0.298267), ("conve", 0.230194)])
def test_a_libkge_package_ranks_as_libkge_recorded(real_data, name, mrr):
    model = aspecta.read_model(real_data / f"vectors/libkge-codex-s-{name}/package.pt")
    graph = aspecta.read_graph(real_data / "codex-s")
    links = model.on(graph)
    valid = links.encode(graph.as_text(graph.triples[graph.split == 1]))
    # LibKGE takes nearly equal scores for ties.
    assert Metrics.of(links.ranks(both_ways(valid, 42))).mrr == pytest.approx(mrr, abs=1e-4)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "rdf2vec"])
def test_a_saved_embedding_ranks_as_training_reported(towns, tmp_path, name):
    from aspecta.models.splits import seeded_split

    trained = aspecta.embed(towns, name, dim=16, epochs=2, out=tmp_path)
    links = aspecta.read_model(tmp_path).on(towns)
    test = links.encode(towns.as_text(towns.triples[seeded_split(towns) == 2]))
    assert len(links.held_out) == 2 * len(test)
    assert Metrics.of(links.ranks(both_ways(test, 3))).mrr == pytest.approx(trained.test.mrr, 1e-3)


def test_every_stored_file_has_a_checksum(towns, tmp_path):
    aspecta.embed(towns, "conve", dim=16, epochs=1, out=tmp_path)
    assert json.loads((tmp_path / "embedding.json").read_text())["format_version"] == 2
    for file in tmp_path.glob("[!.]*"):
        whole = file.read_bytes()
        middle = len(whole) // 2
        file.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
        with pytest.raises(aspecta.InputError, match="is damaged"):
            aspecta.read_model(tmp_path)
            aspecta.embed(towns, "conve", out=tmp_path, resume=True)
        file.write_bytes(whole)


def test_a_folder_of_format_1_gives_its_vectors_and_resumes(towns, tmp_path):
    trained = aspecta.embed(towns, "transe", dim=16, epochs=1, out=tmp_path)
    for file in {*tmp_path.glob("model.*"), *tmp_path.glob("*.crc32.json")}:
        file.unlink()
    (tmp_path / "embedding.json").write_text(json.dumps(trained.to_json() | {"format_version": 1}))
    for model in (
        aspecta.read_model(tmp_path),
        aspecta.embed(towns, "transe", out=tmp_path, resume=True),
    ):
        assert np.array_equal(model.matrix, trained.matrix)
        with pytest.raises(aspecta.InputError, match=r"0\.2\.0 saved no relations"):
            model.on()
