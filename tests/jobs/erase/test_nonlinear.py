"""The default eraser, against scikit-learn's attackers, and what becomes of a model."""

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR

import aspecta
from aspecta.jobs.erase.attacks import Attack, judged

SIZE, TOLD = 1200, 800
IDS = [f"p{number:04}" for number in range(SIZE)]


def graph_with(**columns):
    """The first people's values of each relation. Everyone is a person."""
    facts = pl.concat(
        pl.DataFrame({"head": IDS[: len(own)], "relation": name, "tail": list(map(str, own))})
        for name, own in columns.items()
    )
    types = pl.DataFrame({"entity": IDS, "class": "person"})
    literals = ["born"] if "born" in columns else []
    return aspecta.read_graph(facts, types=types, literal_relation=literals)


@pytest.fixture(scope="module")
def people():
    """Gender shifts one direction, and in each job another one of its own."""
    rng = np.random.default_rng(0)
    job, female = rng.integers(2, size=SIZE), rng.random(SIZE) < 0.4
    matrix = rng.normal(size=(SIZE, 12))
    matrix[:, 0] += 5 * female
    matrix[:, 1] += 5 * job
    matrix[:, 2] += 3 * (female ^ job)
    matrix = matrix @ np.linalg.qr(rng.normal(size=(12, 12)))[0]
    vectors = aspecta.Vectors(IDS, matrix.astype("f4"))
    return graph_with(job=job, female=female[:TOLD]), vectors, female


@pytest.fixture(scope="module")
def erased(people):
    return aspecta.erase(*people[:2], remove="female", class_="person")


def strongest(matrix, truth):
    attackers = SVC(kernel="linear"), SVC(), KNeighborsClassifier(15)
    attackers += (ExtraTreesClassifier(30, random_state=0),)
    aucs = [
        cross_val_score(each, matrix, truth, cv=3, scoring="roc_auc").mean() for each in attackers
    ]
    return 0.5 + np.abs(np.array(aucs) - 0.5).max()


@pytest.mark.parametrize("members", [slice(TOLD), slice(TOLD, None)], ids=["told", "untold"])
def test_outside_attackers_fail_where_they_beat_leace(people, erased, members):
    graph, vectors, female = people
    linear = aspecta.erase(graph, vectors, remove="female", method="linear")
    assert strongest(linear.matrix[members], female[members]) > 0.85
    assert set(linear.figures.erased["verdict"]) == {"not erased"}
    assert strongest(erased.matrix[members], female[members]) < 0.62
    assert "not erased" not in erased.figures.erased["verdict"]
    assert erased.figures.mean_auc_lost < 0.05


def test_the_verdict_counts_a_mirror_and_claims_nothing_of_noise_or_of_few_members():
    rng = np.random.default_rng(0)
    truth, test = rng.random((2000, 3)) < [0.5, 0.5, 0.004], np.arange(2000) % 2 == 0
    vectors = rng.normal(size=(2000, 4))
    vectors[:, 0] += 2 * truth[:, 0] * np.where(test, -1, 1)
    aspects = pl.DataFrame({"name": ["mirrored", "noise", "rare"], "relation": "r"})
    attacks = Attack(aspects, truth, np.ones_like(truth), 0).figures(vectors, {"told": test})
    assert attacks.filter(name="mirrored")["auc"].max() < 0.3
    verdicts = dict(judged(attacks).select("name", "verdict").rows())
    assert verdicts == {"mirrored": "not erased", "noise": "erased", "rare": "cannot tell"}


def test_a_number_and_a_many_valued_relation_go_together():
    rng = np.random.default_rng(1)
    born, land = rng.uniform(1900, 2000, SIZE).round(1), rng.integers(4, size=SIZE)
    matrix = rng.normal(size=(SIZE, 16))
    matrix[:, 0] += (born - 1950) / 6
    matrix[:, 1] += np.abs(born - 1950) / 8
    matrix[:, 2:6] += 5 * np.eye(4)[land]
    matrix[:, 6] *= np.where(land == 0, 4, 1)
    graph, vectors = graph_with(born=born, land=land), aspecta.Vectors(IDS, matrix)
    erased = aspecta.erase(graph, vectors, remove=["born", "land"], class_="person")
    years = (born - 1950) / 30
    for each, least, most in ((vectors, 0.8, 1), (erased, -1, 0.03)):
        assert least < cross_val_score(SVR(), each.matrix, years, cv=2).mean() < most
    assert strongest(erased.matrix, land == 0) < 0.62
    assert erased.figures.erased.group_by("relation").len().sort("len").rows() == [
        ("land", 4),
        ("born", 7),
    ]
    assert erased.figures.others.is_empty()


def test_with_no_class_entities_of_another_kind_only_lose_the_linear_direction(people):
    graph, vectors, female = people
    matrix = vectors.matrix.copy()
    matrix[TOLD:] += 20
    both = [
        aspecta.erase(graph, aspecta.Vectors(IDS, matrix), remove="female", method=method).matrix
        for method in ("linear", "nonlinear")
    ]
    np.testing.assert_array_equal(both[0][TOLD:], both[1][TOLD:])
    assert strongest(both[1][:TOLD], female[:TOLD]) < 0.62


def test_a_large_class_is_erased_from_a_sample(people, resize):
    graph, vectors, female = people
    resize(group_members=900, task_rows=256, bytes_in_memory=1000)
    erased = aspecta.erase(graph, vectors, remove="female", class_="person")
    assert strongest(erased.matrix, female) < 0.65


def test_the_saved_eraser_repeats_the_result_and_refuses_other_vectors(
    cli, people, erased, tmp_path
):
    vectors, file = people[1], tmp_path / "eraser.npz"
    erased.eraser.save(file)
    assert not file.stat().st_mode & 0o077
    aspecta.export(aspecta.Vectors(["a", "b"], vectors.matrix[:2]), tmp_path / "new.csv")
    arguments = ["erase", "--vectors", tmp_path / "new.csv", "--out", tmp_path / "out", "--eraser"]
    assert cli(*arguments, file).status == 0
    assert np.allclose(aspecta.read_vectors(tmp_path / "out").matrix, erased.matrix[:2], atol=1e-3)
    assert "no eraser" in cli(*arguments, tmp_path / "new.csv").err
    assert "--remove (in Python" in cli(*arguments, file, "--remove", "job").err
    with pytest.raises(aspecta.InputError, match="not the model"):
        aspecta.read_eraser(file).transform(erased)
    with pytest.raises(aspecta.InputError, match="exists"):
        erased.eraser.save(file)


def test_the_eraser_is_kept_out_of_the_shared_folder(cli, world, tmp_path):
    arguments = ["erase", *world.write(tmp_path), "--remove", "gender", "--out", tmp_path / "out"]
    assert "for sharing" in cli(*arguments, "--save-eraser", tmp_path / "out" / "e.npz").err


def test_the_table_goes_back_into_pykeen_with_the_reported_mrr(world, tmp_path):
    pykeen_models = pytest.importorskip("pykeen.models")
    import torch
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.triples import TriplesFactory

    rows = world.triples.sample(fraction=1.0, shuffle=True, seed=0).to_numpy()
    train = TriplesFactory.from_labeled_triples(rows[100:].astype(str))
    test = train.map_triples(rows[:100].astype(str))
    theirs = pykeen_models.ComplEx(triples_factory=train, embedding_dim=6, random_seed=0)
    train.to_path_binary(tmp_path / "run" / "training_triples")
    torch.save(theirs, tmp_path / "run" / "trained_model.pkl")
    erased = aspecta.erase(world.graph(), tmp_path / "run", remove="gender", class_="person")
    erased.save(tmp_path / "out")

    def mrr():
        found = RankBasedEvaluator().evaluate(
            theirs, test, 100, additional_filter_triples=train.mapped_triples, use_tqdm=False
        )
        return found.get_metric("mrr")

    assert mrr() == pytest.approx(erased.figures.links["mrr_before"], rel=1e-3)
    table = torch.from_numpy(np.load(tmp_path / "out" / "source_table.npy"))
    theirs.entity_representations[0]._embeddings.weight.data.copy_(table)
    assert mrr() == pytest.approx(erased.figures.links["mrr_after"], rel=1e-3)
    assert mrr() != pytest.approx(erased.figures.links["mrr_before"], rel=1e-2)
    shared = aspecta.read_model(tmp_path / "out")
    assert shared.trained_on is None
    scores = shared.on().scores(test[:5, 0].numpy(), test[:5, 1].numpy())
    assert np.allclose(scores, theirs.predict_t(test[:5, :2]).detach(), atol=1e-3)
