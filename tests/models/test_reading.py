import json

import numpy as np
import pytest
import torch

import aspecta
from aspecta.models.facts import both_ways
from aspecta.models.ranking import Metrics
from aspecta.models.training.recipes import MODELS
from aspecta.models.training.splits import seeded_split

pytestmark = pytest.mark.filterwarnings("ignore:Resetting regularization term")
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
        model.post_parameter_update()
    triples.to_path_binary(folder / "training_triples")
    torch.save(model.eval(), folder / "trained_model.pkl", pickle_protocol=5)
    return model, triples.mapped_triples


@pytest.mark.parametrize("inverses", [False, True])
@pytest.mark.parametrize(("name", "settings"), PYKEEN)
def test_scores_and_gradients_equal_pykeens(town_rows, tmp_path, name, settings, inverses):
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

    if not inverses:  # then a triple's score is the same whichever end is asked for
        head, _, tail = triple = triples[0]
        weights = theirs.entity_representations[0]._embeddings.weight
        (gradient,) = torch.autograd.grad(theirs.score_hrt(triple[None]).sum(), weights)
        order = np.r_[0:48:2, 1:48:2] if model.layout == "interleaved" else np.arange(24)
        both = both_ways(triple[None].numpy(), 3)
        for of_tail, ends in ((False, [head, tail]), (True, [tail, head])):
            found = model.on().gradients(both, of_tail)[:, : model.dim]
            np.testing.assert_allclose(found, gradient[ends, :][:, order], atol=1e-3)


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


def as_complex(row):
    return row[:2] + 1j * row[2:]


LIBKGE = {  # a relation's width, the model's settings, and LibKGE's score
    "transe": (4, {"l_norm": 1.0}, lambda h, r, t, _: -np.abs(h + r - t).sum()),
    "distmult": (4, {}, lambda h, r, t, _: (h * r * t).sum()),
    "rescal": (16, {}, lambda h, r, t, _: h @ r.reshape(4, 4) @ t),
    "relational_tucker3": (3, {}, lambda h, r, t, core: h @ (core @ r).reshape(4, 4) @ t),
    "rotate": (
        2,
        {"l_norm": 1.0},
        lambda h, r, t, _: -np.abs(as_complex(h) * np.exp(1j * r) - as_complex(t)).sum(),
    ),
}


@pytest.mark.parametrize("name", LIBKGE)
def test_libkge_models_follow_their_formulas(tmp_path, name):
    width, settings, formula = LIBKGE[name]
    torch.manual_seed(0)
    entities, relations, core = torch.randn(5, 4), torch.randn(2, width), torch.randn(16, 3)
    base = ".base_embedder" * (name == "relational_tucker3")
    state = {
        "_entity_embedder._embeddings.weight": entities,
        f"_relation_embedder{base}._embeddings.weight": relations,
        "_relation_embedder.projection.weight": core,
    }
    config = {"options": {"model": name, name: settings}}
    torch.save({"model": (state, {}), "config": config}, tmp_path / "checkpoint_best.pt")
    (tmp_path / "entity_ids.del").write_text("".join(f"{i}\te{i}\n" for i in range(5)))
    with pytest.raises(aspecta.InputError, match=r"relation_ids\.del"):
        aspecta.read_model(tmp_path).predict("e0", "q")
    (tmp_path / "relation_ids.del").write_text("0\tp\n1\tq\n")
    scores = aspecta.read_model(tmp_path).score([("e0", "q", "e3"), ("e3", "^q", "e0")])["score"]
    expected = formula(*(part.numpy() for part in (entities[0], relations[1], entities[3], core)))
    assert scores.to_list() == pytest.approx([expected] * 2, abs=1e-4)
    (tmp_path / "relation_ids.del").write_text("0\tp\n1\tq\n2\tr\n")
    with pytest.raises(aspecta.InputError, match=r"gives vectors.*2 relations, but 3 names"):
        aspecta.read_model(tmp_path).predict("e0", "q")


def test_the_reported_mrr_is_that_of_pykeens_evaluator(towns):
    evaluation = pytest.importorskip("pykeen.evaluation")
    from pykeen.models import ComplEx
    from pykeen.triples import CoreTriplesFactory

    ours = aspecta.embed(towns, "complex", dim=16, epochs=8)
    links = ours.on(towns)
    factory = CoreTriplesFactory.create(torch.tensor(links.trained), create_inverse_triples=True)
    theirs = ComplEx(triples_factory=factory, embedding_dim=8, random_seed=0)
    tables = ours.matrix, ours.weights.relations[[0, 3, 1, 4, 2, 5]]
    lookups = theirs.entity_representations[0], theirs.relation_representations[0]
    for lookup, table in zip(lookups, tables, strict=True):
        lookup._embeddings.weight.data = torch.tensor(table).view(-1, 2, 8).mT.flatten(1)
    result = evaluation.RankBasedEvaluator().evaluate(
        theirs,
        torch.tensor(links.encode(towns.as_text(towns.triples[seeded_split(towns) == 2]))),
        additional_filter_triples=torch.tensor(links.known),
        batch_size=32,
        use_tqdm=False,
    )
    assert ours.test.mrr > 0.1
    assert ours.test.mrr == pytest.approx(result.get_metric("both.realistic.mrr"), abs=1e-4)
