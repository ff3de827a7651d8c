import signal
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import aspecta
from aspecta import InputError
from aspecta.data.graph import TEST, TRAIN, VALID
from aspecta.data.training_record import trained_triples
from aspecta.models.training import clock, job, loop
from aspecta.models.training.recipes import MODELS, Recipe

pytest.importorskip("torch")
pytest.importorskip("gensim")

QUICK = {"dim": 16, "epochs": 12}


@pytest.fixture
def before_step(monkeypatch):
    """Set a function that is given the run before each of its steps."""
    step = loop.Run._step

    def install(hook):
        monkeypatch.setattr(loop.Run, "_step", lambda run: (hook(run), step(run)))

    return install


def ctrl_c_at(number):
    return lambda run: run.done + 1 == number and signal.raise_signal(signal.SIGINT)


def townsfolk_share(vectors):
    """How often a person's nearest neighbour is of the same town; by chance, 1 in 8."""
    rows = np.array([vectors[f"p{i}"] for i in range(240)])
    distances = np.linalg.norm(rows[:, None] - rows, axis=2) + np.diag([np.inf] * 240)
    return (distances.argmin(1) % 8 == np.arange(240) % 8).mean()


@pytest.mark.parametrize("model", MODELS)
def test_every_model_learns_planted_towns_and_saves_them(towns, model, tmp_path):
    result = aspecta.embed(towns, model, dim=16, epochs=30)
    assert result.ids == towns.entities
    assert townsfolk_share(result) > 0.9
    assert result.test.mrr is None if model == "rdf2vec" else result.test.mrr > 0.2
    result.save(tmp_path / "out")
    read = aspecta.read_vectors(tmp_path / "out")
    assert (read.matrix == result.matrix).all()
    assert read.trained_on.equals(result.trained_on)


def test_shuffled_tails_cannot_be_learned(graph_of, town_rows):
    tails = np.random.default_rng(0).permutation([row[2] for row in town_rows])
    graph = graph_of([(h, r, str(t)) for (h, r, _), t in zip(town_rows, tails, strict=True)])
    result = aspecta.embed(graph, "complex", dim=16, epochs=30)
    assert townsfolk_share(result) < 0.3
    assert result.test.mrr < 0.1


@pytest.mark.parametrize("model", MODELS)
def test_a_resumed_run_ends_where_an_unbroken_one_does(towns, model, tmp_path, before_step):
    settings = {"dim": 16, "epochs": 60 if model == "rdf2vec" else 6, "seed": 3}
    unbroken = aspecta.embed(towns, model, **settings)
    before_step(ctrl_c_at(2 if model == "rdf2vec" else 13))
    stopped = aspecta.embed(towns, model, out=tmp_path, **settings)
    assert stopped.record.stopped == "interrupted"
    assert not np.array_equal(stopped.matrix, unbroken.matrix)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    resumed = aspecta.embed(towns, model, out=tmp_path, resume=True)
    np.testing.assert_array_equal(resumed.matrix, unbroken.matrix)
    assert not (tmp_path / "checkpoint.npz").exists()
    assert aspecta.embed(towns, model, out=tmp_path, resume=True).to_json() == resumed.to_json()


def test_seeds_differ(towns):
    first, second = (aspecta.embed(towns, "distmult", seed=seed, **QUICK) for seed in (0, 1))
    assert not np.allclose(first.matrix, second.matrix)


def test_a_killed_run_leaves_a_checkpoint(towns, tmp_path, before_step, monkeypatch):
    monkeypatch.setattr(job._Trainer, "_checkpoint_is_due", lambda own: own.run.done == 20)

    def die(run):
        if run.done == 25:
            raise MemoryError

    before_step(die)
    with pytest.raises(MemoryError):
        aspecta.embed(towns, "complex", out=tmp_path, **QUICK)
    steps = []
    before_step(lambda run: steps.append(run.done))
    assert aspecta.embed(towns, "complex", out=tmp_path, resume=True).record.finished
    assert steps[0] == 20


def test_the_model_is_saved_before_it_is_tested(towns, tmp_path, monkeypatch):
    monkeypatch.setattr(loop.Run, "test", lambda run: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        aspecta.embed(towns, "complex", out=tmp_path, **QUICK)
    assert townsfolk_share(aspecta.read_vectors(tmp_path)) > 0.9


def test_the_time_limit_is_kept_on_a_simulated_clock(towns, before_step, monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    for module in (clock, loop):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    before_step(lambda run: setattr(now, "seconds", now.seconds + 0.25))
    result = aspecta.embed(towns, "complex", dim=16, time_limit=20)
    assert result.record.stopped == "time_limit"
    assert 18 < now.seconds <= 20
    assert result.test.mrr > 0.2


def test_entities_that_training_never_reached_get_no_vector(towns, before_step):
    before_step(ctrl_c_at(1))
    assert 0 < len(aspecta.embed(towns, "complex", **QUICK)) < len(towns.entities)


def test_overfitting_stops_the_run_and_the_best_model_is_kept(towns):
    result = aspecta.embed(towns, "complex", dim=32, penalty=0)
    scores = [check.mrr for check in result.record.history]
    assert result.record.stopped == "early"
    assert result.valid.mrr == max(scores) > scores[-1]


def test_a_penalty_that_is_far_too_strong_is_weakened(towns, monkeypatch):
    strong = Recipe("DistMult", 16, 20, 0.3, penalty=1.5)
    monkeypatch.setitem(MODELS, "distmult", strong)
    tuned = aspecta.embed(towns, "distmult", epochs=20)
    fixed = aspecta.embed(towns, "distmult", epochs=20, penalty=1.5)
    assert tuned.record.settings.penalty < fixed.record.settings.penalty == 1.5
    assert tuned.test.mrr > fixed.test.mrr


def test_bfloat16_products_learn_as_well(towns, monkeypatch):
    import torch

    from aspecta.models.training import hardware

    scores = []
    for dtype in (torch.float32, torch.bfloat16):
        monkeypatch.setattr(hardware, "product_dtype", lambda device, dtype=dtype: dtype)
        scores.append(townsfolk_share(aspecta.embed(towns, "transe", **QUICK)))
    assert min(scores) > 0.9


def test_only_entities_in_training_get_vectors(graph_of):
    rows = [("a", "r", "b", TRAIN), ("b", "r", "a", VALID), ("a", "new", "stranger", TEST)]
    graph = graph_of(rows, types=pl.DataFrame({"entity": ["loner"], "class": ["person"]}))
    result = aspecta.embed(graph, "complex", **QUICK)
    assert result.ids == ["a", "b"]
    assert (result.test.mrr, result.test.triples) == (0, 1)
    with pytest.raises(AttributeError):
        result.name = "other"


def test_withheld_facts_give_kappa_unseen(towns):
    result = aspecta.embed(towns, "complex", withhold="livesIn", withhold_share=0.4, **QUICK)
    lives_in = towns.span(towns.code("relation", "livesIn"))
    assert trained_triples(towns, result)[lives_in].mean() <= 0.6
    axes = aspecta.fit(towns, result, "person").axes.filter(relation="livesIn")
    assert axes["kappa_unseen"].mean() > 0.8


@pytest.mark.parametrize("model", MODELS)
def test_divergence_is_reported_and_nothing_is_saved(towns, model, tmp_path):
    with pytest.raises(InputError, match=r"diverged.*learning rate"):
        aspecta.embed(towns, model, learning_rate=1e20, out=tmp_path / "out", **QUICK)
    assert not (tmp_path / "out").exists()


def test_resuming_something_else_is_refused(towns, town_rows, graph_of, tmp_path, before_step):
    before_step(ctrl_c_at(2))
    aspecta.embed(towns, "complex", out=tmp_path, **QUICK)
    for graph, model, message in (
        (towns, "transe", "model = 'complex'"),
        (graph_of(town_rows[1:]), "complex", "another graph"),
    ):
        with pytest.raises(InputError, match=message):
            aspecta.embed(graph, model, out=tmp_path, resume=True)
    checkpoint = tmp_path / "checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    with pytest.raises(InputError, match="cannot be read"):
        aspecta.embed(towns, "complex", out=tmp_path, resume=True)


def test_a_graph_with_no_training_triple_is_refused(graph_of):
    with pytest.raises(InputError, match="no training triples"):
        aspecta.embed(graph_of([("a", "r", "b", TEST)]), "complex")


def test_codex_s_is_learned_in_a_few_epochs(real_data):
    result = aspecta.embed(aspecta.read_graph(real_data / "codex-s"), "complex", dim=64, epochs=6)
    assert result.test.triples == 1828
    assert result.test.mrr > 0.3


def fail_at(number):
    return lambda run: run.done + 1 == number and 1 / 0


@pytest.mark.parametrize("stop", [ctrl_c_at(13), fail_at(2), fail_at(13)])
def test_a_finished_model_stays_until_the_next_is_finished(towns, tmp_path, before_step, stop):
    out, settings = tmp_path / "out", {"dim": 16, "epochs": 6, "seed": 3}
    unbroken = aspecta.embed(towns, "complex", **settings)
    first = aspecta.embed(towns, "distmult", out=out, dim=8, epochs=1)
    (out / "vectors.npy").chmod(0o600)
    before_step(stop)
    with suppress(ZeroDivisionError):
        aspecta.embed(towns, "complex", out=out, **settings)
    np.testing.assert_array_equal(aspecta.read_vectors(out).matrix, first.matrix)
    assert (out / "unfinished" / "vectors.npy").stat().st_mode & 0o777 == 0o600

    before_step(lambda run: None)
    aspecta.embed(towns, "complex", out=out, resume=True)
    np.testing.assert_array_equal(aspecta.read_vectors(out).matrix, unbroken.matrix)
    assert not (out / "unfinished").exists()


def test_a_time_limit_gives_a_model_that_replaces_and_is_kept(towns, tmp_path, before_step):
    aspecta.embed(towns, "distmult", out=tmp_path, dim=8, epochs=1)
    limited = aspecta.embed(towns, "complex", out=tmp_path, time_limit=1e-6, **QUICK)
    assert limited.record.stopped == "time_limit"
    before_step(ctrl_c_at(5))
    aspecta.embed(towns, "complex", out=tmp_path, resume=True)
    np.testing.assert_array_equal(aspecta.read_vectors(tmp_path).matrix, limited.matrix)
    assert aspecta.embed(towns, "complex", out=tmp_path, resume=True).record.finished


def test_the_graph_may_be_a_path_or_a_frame(towns_file, town_rows):
    frame = pl.DataFrame(town_rows, schema=["head", "relation", "tail"], orient="row")
    first, second = (aspecta.embed(g, "transe", dim=8, epochs=1) for g in (str(towns_file), frame))
    np.testing.assert_array_equal(first.matrix, second.matrix)
