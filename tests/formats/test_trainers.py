"""Trainers' files: written by the tool where it installs, else laid out as its source says."""

import gzip
import hashlib
import json
import pickle
import shutil
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from gensim.models import Word2Vec

from aspecta import InputError, read_graph, read_vectors
from aspecta.data.alignment import Alignment
from aspecta.data.training_record import trained_triples

FIXTURES = Path(__file__).parent / "fixtures"
IDS = ["NA", "00260881", 'say "hi", now']
LABELS = ["0", "1", "10", "2", "nan", "00260881", 'a "b"']


@pytest.fixture(scope="module")
def factory():
    from pykeen.triples import TriplesFactory

    rows = [(a, "r", b) for a, b in pairwise(LABELS)]
    return TriplesFactory.from_labeled_triples(np.array(rows), create_inverse_triples=True)


def looked_up(model, tables):
    with torch.no_grad():
        found = [lookup(indices=None).numpy() for lookup in model.eval().entity_representations]
    parts = [(t.real, t.imag) if np.iscomplexobj(t) else (t,) for t in found[:tables]]
    return np.hstack([part.reshape(len(part), -1) for pair in parts for part in pair])


@pytest.mark.parametrize(
    ("name", "tables"),
    [("ComplEx", 1), ("RotatE", 1), ("PairRE", 1), ("BoxE", 2), ("ConvE", 1), ("CP", 2)],
)
def test_pykeen_model_equals_its_own_lookup(tmp_path, factory, name, tables):
    from pykeen import models

    model = getattr(models, name)(triples_factory=factory, embedding_dim=16, random_seed=0)
    torch.save(model, tmp_path / "trained_model.pkl", pickle_protocol=pickle.HIGHEST_PROTOCOL)
    factory.to_path_binary(tmp_path / "training_triples")
    vectors = read_vectors(tmp_path)
    assert dict(zip(vectors.ids, range(7), strict=True)) == factory.entity_to_id
    np.testing.assert_allclose(vectors.matrix, looked_up(model, tables), atol=1e-6)


def test_pykeen_result_folder_and_checkpoint_agree(tmp_path, factory, notes):
    from pykeen.pipeline import pipeline

    result = pipeline(
        training=factory,
        testing=factory,
        model="TransE",
        random_seed=0,
        device="cpu",
        training_kwargs={
            "num_epochs": 1,
            "checkpoint_name": "c.pt",
            "checkpoint_directory": tmp_path,
            "checkpoint_frequency": 0,
            "batch_size": 8,
        },
        evaluation_kwargs={"batch_size": 8},
    )
    result.save_to_directory(tmp_path / "run")
    for source in (result, tmp_path / "c.pt", tmp_path / "run"):
        vectors = read_vectors(source)
        assert vectors.ids == sorted(LABELS)
        np.testing.assert_array_equal(vectors.matrix, looked_up(result.model, 1))
    graph = read_graph(tmp_path / "run")
    assert sorted(graph.as_text(graph.triples).rows()) == sorted(map(tuple, factory.triples))
    assert (
        trained_triples(graph, vectors).all() and trained_triples(graph, read_vectors(result)).all()
    )
    assert vectors.name == "run" and "(PyKEEN TransE): 7 × 50" in notes.text


def test_pykeen_computed_vectors_get_a_recipe_that_works(tmp_path, factory):
    from pykeen.models import NodePiece

    model = NodePiece(triples_factory=factory, random_seed=0)
    torch.save(model, tmp_path / "trained_model.pkl")
    with pytest.raises(InputError, match=r"computes its vectors.*read_vectors\(result\)"):
        read_vectors(tmp_path)
    np.testing.assert_array_equal(read_vectors(model, ids=LABELS).matrix, looked_up(model, 1))


def test_pykeen_labels_that_lost_their_quotes_still_match(write):
    from pykeen.models import TransE
    from pykeen.triples import TriplesFactory

    path = write("g.tsv", '"Heroes"\tby\tBowie\n"Weird Al" Yankovic\tby\tBowie\n')
    factory = TriplesFactory.from_path(path)
    torch.save(TransE(triples_factory=factory, random_seed=0), path.parent / "trained_model.pkl")
    factory.to_path_binary(path.parent / "training_triples")
    graph, vectors = read_graph(path), read_vectors(path.parent)
    assert vectors.ids.take(Alignment(graph, vectors).rows) == [
        "Heroes",
        "Weird Al Yankovic",
        "Bowie",
    ]
    assert trained_triples(graph, vectors).all()


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize(
    "key", ["_entity_embedder._embeddings", "_base_model._entity_embedder.embeddings"]
)
def test_libkge_finds_table_and_map_and_drops_the_bias(write, matrix, zipped, key):
    model = {"model": "reciprocal_relations_model", "dataset": {"name": "toy"}}
    model["reciprocal_relations_model"] = {"base_model": {"type": "conve"}}
    path = write("kge/local/experiments/run/checkpoint_best.pt", b"")
    content = {"model": ({f"{key}.weight": torch.tensor(matrix)}, {}), "config": model}
    torch.save(content, path, _use_new_zipfile_serialization=zipped)
    with pytest.raises(InputError, match=r"no entity_ids\.del.*--ids"):
        read_vectors(path)
    write("kge/data/toy/entity_ids.del", "".join(f"{i}\t{name}\n" for i, name in enumerate(IDS)))
    vectors = read_vectors(path.parent)
    assert vectors.ids == IDS and (vectors.matrix == matrix[:, 1:]).all()
    write("kge/data/toy/entity_ids.del", "0\ta\n")
    with pytest.raises(InputError, match="3 rows, but there are 1 names"):
        read_vectors(path)


@pytest.mark.parametrize(
    ("key", "separator"), [("emp_file", ","), ("emap_file", "|"), ("emp_file", "\t")]
)
def test_dglke_finds_its_map_with_any_delimiter(write, matrix, key, separator):
    config = {
        key: "entities.tsv",
        "data_path": "./mine",
        "model_name": "RotatE",
        "format": "raw_udd_hrt",
    }
    folder = write("ckpts/RotatE_x_0/config.json", json.dumps(config)).parent
    np.save(folder / "x_RotatE_entity.npy", matrix)
    np.save(folder / "x_RotatE_relation.npy", matrix)
    with pytest.raises(InputError, match="does not name its 3 rows"):
        read_vectors(folder)
    write("mine/entities.tsv", "".join(f"{i}{separator}{IDS[i]}\n" for i in (2, 0, 1)))
    assert read_vectors(folder).ids == IDS


def test_a_config_cannot_lead_out_of_its_project(write, matrix):
    outside = write("outside/entities.tsv", "0\ta\n1\tb\n2\tc\n").parent
    folder = write("a/b/c/d/e/config.json", json.dumps({"data_path": str(outside)})).parent
    np.save(folder / "x_entity.npy", matrix)
    with pytest.raises(InputError, match="does not name"):
        read_vectors(folder)


def test_biggraph_adds_the_global_vector_as_its_exporter_does(notes):
    ours, theirs = (
        read_vectors(FIXTURES / "biggraph" / name) for name in ("model", "expected.tsv")
    )
    assert sorted(ours.ids) == sorted(theirs.ids) and len(ours) == 11
    np.testing.assert_allclose(ours.rows(ours.ids.positions(theirs.ids)), theirs.matrix, atol=1e-7)
    with h5py.File(FIXTURES / "biggraph/model/embeddings_city_0.v2.h5") as stored:
        assert not np.allclose(stored["embeddings"], ours.matrix[:3], atol=1e-3)
    assert "global vector added" in notes.text


@pytest.mark.parametrize("fault", ["link", "claim", "missing"])
def test_biggraph_faults(tmp_path, fault):
    folder = shutil.copytree(FIXTURES / "biggraph", tmp_path / "b") / "model"
    with h5py.File(folder / "embeddings_city_0.v2.h5", "w") as stored:
        if fault == "link":
            stored["embeddings"] = h5py.ExternalLink("embeddings_human_being_0.v2.h5", "embeddings")
        else:
            stored.create_dataset("embeddings", (10**9, 4), "f4")
    if fault == "missing":
        (folder / "embeddings_city_0.v2.h5").unlink()
    with pytest.raises(InputError, match={"missing": "lacks a partition"}.get(fault, fault)):
        read_vectors(folder)


@pytest.mark.parametrize("model", ["ComplEx", "TransE"])
def test_pyg_keeps_both_parts_and_needs_ids(model):
    path = FIXTURES / f"pyg-{model}.pt"
    with pytest.raises(InputError, match="--ids"):
        read_vectors(path)
    assert (
        read_vectors(path, ids=range(5)).matrix == np.load(FIXTURES / f"pyg-{model}-expected.npy")
    ).all()


def test_openke_complex_rotate_and_json(write, matrix, notes):
    folder = write("entity2id.txt", "3\nb\t1\nc\t2\na\t0\n").parent
    halves = {"ent_re_embeddings.weight": matrix[:, :2], "ent_im_embeddings.weight": matrix[:, 2:]}
    rotate = {
        "ent_embeddings.weight": matrix,
        "rel_embeddings.weight": matrix[:, :2],
        "pi_const": matrix[0],
    }
    for state in (halves, rotate):
        torch.save(
            {key: torch.from_numpy(table) for key, table in state.items()}, folder / "m.ckpt"
        )
        as_json = write("m.json", json.dumps({key: table.tolist() for key, table in state.items()}))
        for path in (folder, as_json):
            notes.clear()
            vectors = read_vectors(path)
            assert vectors.ids == list("abc") and (vectors.matrix == matrix).all()
            assert "2 complex = 4 real" in notes.text
    write("entity2id.txt", "3\na\t0\nb\t1\nc\t7\n")
    with pytest.raises(InputError, match="from 0 to 2, each once, but 2 is missing"):
        read_vectors(folder)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_ampligraph_1(write, matrix, protocol):
    content = {
        "class_name": "ComplEx",
        "ent_to_idx": {np.str_(IDS[i]): np.int64(i) for i in (2, 0, 1)},
        "model_params": [np.asfortranarray(matrix), matrix[:1]],
    }
    vectors = read_vectors(write("x.model.pkl", pickle.dumps(content, protocol)))
    assert vectors.ids == IDS and (vectors.matrix == matrix).all()


def test_ampligraph_2_is_read_through_its_projector_export(write, matrix):
    folder = write("x_metadata.ampkl", pickle.dumps({})).parent
    with pytest.raises(InputError, match="create_tensorboard_visualizations"):
        read_vectors(folder)
    np.savetxt(folder / "embeddings_projector.tsv", matrix, delimiter="\t")
    write("metadata.tsv", "\n".join(IDS))
    vectors = read_vectors(folder)
    assert vectors.ids == IDS and (vectors.matrix == matrix).all()


@pytest.fixture(scope="module")
def walks_model():
    hashed = str(hashlib.md5(b"vertex").digest()[:8])
    return Word2Vec([["a", "p", hashed, "p", "b"]], vector_size=4, min_count=1, workers=1)


@pytest.mark.parametrize("name", ["m.model", "m.gz"])
@pytest.mark.parametrize("limit", [1, 10**7])
def test_gensim_files_without_hashed_vertices(tmp_path, walks_model, name, limit):
    for saved in (walks_model, walks_model.wv):
        saved.save(str(tmp_path / name), sep_limit=limit)
        for vectors in map(read_vectors, (tmp_path / name, saved)):
            assert sorted(vectors.ids) == ["a", "b", "p"]
            assert (vectors.matrix == walks_model.wv[list(vectors.ids)]).all()


def test_pyrdf2vec_keeps_only_the_entities_asked_for(write, walks_model):
    state = {"embedder": {"_model": walks_model}, "_entities": ["b", "a"]}
    head = b"\x80\x02cpyrdf2vec.rdf2vec\nRDF2VecTransformer\n)\x81"
    vectors = read_vectors(write("transformer_data", head + pickle.dumps(state, 3)[2:-1] + b"b."))
    assert sorted(vectors.ids) == ["a", "b"] and (vectors["b"] == walks_model.wv["b"]).all()


def test_a_list_of_arrays_takes_its_order_from_a_file_only(write, matrix):
    path = write("embeddings.pkl", pickle.dumps(list(matrix)))
    with pytest.raises(InputError, match="does not name"):
        read_vectors(path)
    write("entities.txt", "\n".join(IDS))
    assert read_vectors(path).ids == IDS and (read_vectors(path).matrix == matrix).all()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("libkge-codex-s-complex/checkpoint_best.pt", [0.0784, -0.6175, 0.3314]),
        ("libkge-codex-s-complex/package.pt", [0.0784, -0.6175, 0.3314]),
        ("libkge-codex-s-conve", [-0.3218, -0.6241]),
    ],
)
def test_real_libkge_files(real_data, name, start):
    vectors = read_vectors(real_data / "vectors" / name)
    assert vectors.matrix.shape == (2034, 32)
    np.testing.assert_allclose(vectors["Q656801"][: len(start)], start, atol=5e-5)


def test_real_pykeen_folder_holds_the_source_triples(real_data):
    vectors = read_vectors(real_data / "vectors" / "pykeen-fb15k237-transe")
    lines = (
        gzip.decompress((real_data / "fb15k-237/train.tsv.gz").read_bytes()).decode().splitlines()
    )
    assert {"\t".join(row) for row in vectors.trained_on.rows()} == set(lines)
    np.testing.assert_allclose(np.linalg.norm(vectors.matrix, axis=1), 1, atol=1e-5)


def test_pykeen_callback_files_and_labels_that_differ_by_a_space(tmp_path):
    from pykeen.checkpoints import save_model
    from pykeen.models import TransE
    from pykeen.triples import TriplesFactory

    factory = TriplesFactory.from_labeled_triples(np.array([("a", "r", "a "), ("a", "r", " ")]))
    model = TransE(triples_factory=factory, random_seed=0)
    save_model(model, tmp_path / "checkpoint_0000001.pt")
    with pytest.raises(InputError, match="does not name its 3 rows"):
        read_vectors(tmp_path)
    factory.to_path_binary(tmp_path / "training_triples")
    vectors = read_vectors(tmp_path)
    assert vectors.ids == [" ", "a", "a "] and (vectors.matrix == looked_up(model, 1)).all()


def test_a_map_translates_the_numbers_that_pykeen_was_trained_on(tmp_path):
    from pykeen.models import TransE
    from pykeen.triples import TriplesFactory

    factory = TriplesFactory.from_labeled_triples(np.array([(i, 0, i + 1) for i in range(11)], str))
    model = TransE(triples_factory=factory, random_seed=0)
    torch.save(model, tmp_path / "trained_model.pkl")
    factory.to_path_binary(tmp_path / "training_triples")
    vectors = read_vectors(
        tmp_path, ids=FIXTURES / "../cases/pykeen-numbered-ids/graph/entity2id.txt"
    )
    assert (vectors["tool_2"] == looked_up(model, 1)[factory.entity_to_id["2"]]).all()
    assert vectors.trained_on is None


def test_dglke_takes_the_map_that_its_config_names(write, matrix):
    folder = write("config.json", json.dumps({"emp_file": "names.txt"})).parent
    np.save(folder / "x_TransE_entity.npy", matrix)
    write("entities.tsv", "0\tx\n1\ty\n2\tz\n")
    with pytest.raises(InputError, match=r"no names\.txt"):
        read_vectors(folder)
    write("names.txt", "0\ta\n1\tb\n2\tc\n")
    assert read_vectors(folder).ids == list("abc")


@pytest.mark.parametrize("limit", [1, 10**7])
def test_doc2vec_gives_documents_and_fasttext_a_recipe_that_works(tmp_path, limit):
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument
    from gensim.models.fasttext import FastText

    small, path = {"vector_size": 4, "min_count": 1, "workers": 1}, tmp_path / "m.model"
    model = Doc2Vec([TaggedDocument(["x", "y", "z"], [tag]) for tag in "ab"], **small)
    model.save(str(path), sep_limit=limit)
    for vectors in map(read_vectors, (path, model)):
        assert vectors.ids == ["a", "b"] and (vectors.matrix == model.dv.vectors).all()
    model = FastText([["xx", "yy"]], bucket=10, **small)
    model.save(str(path), sep_limit=limit)
    with pytest.raises(InputError, match=r"FastText.*save_word2vec_format"):
        read_vectors(path)
    model.wv.save_word2vec_format(str(tmp_path / "vectors.txt"))
    np.testing.assert_allclose(read_vectors(tmp_path / "vectors.txt")["xx"], model.wv["xx"])


@pytest.mark.parametrize(
    ("name", "more", "is_scaled"),
    [("transe", [], True), ("m", ["norm_vector"], True), ("distmult", [], False)],
)
def test_openke_trans_models_get_unit_rows(write, matrix, name, more, is_scaled):
    keys = ["ent_embeddings", "rel_embeddings", *more]
    path = write(f"run/{name}.json", json.dumps({f"{k}.weight": matrix.tolist() for k in keys}))
    expected = torch.nn.functional.normalize(torch.tensor(matrix)) if is_scaled else matrix
    np.testing.assert_allclose(read_vectors(path, ids=IDS).matrix, expected, atol=1e-6)


def test_dice_folder(write, matrix):
    folder = write("entity_to_idx.csv", ",entity\n0,a\n1,b\n2,c\n").parent
    np.save(folder / "train_set.npy", np.eye(3, dtype=int))
    state = {f"{kind}_embeddings.weight": torch.tensor(matrix) for kind in ("entity", "relation")}
    torch.save(state, folder / "model.pt")
    vectors = read_vectors(folder)
    assert vectors.ids == list("abc") and (vectors.matrix == matrix).all()
