"""Which model is better: planted winners are found, and equals yield none."""

import re
from functools import cache

import numpy as np
import polars as pl
import pytest
from jobs.audit import planted
from scipy.stats import ortho_group

import aspecta
from aspecta import InputError, Vectors
from aspecta.compute.rows import Rows
from aspecta.data.graph import TEST, TRAIN, build_graph
from aspecta.jobs.audit.contests import cross_fitted_scores
from aspecta.jobs.audit.findings import findings
from aspecta.jobs.audit.standings import DOING, standings
from aspecta.stats.paired import PairedAucs

SIZE, RELATIONS = 600, ["colour", "shape", "size", "taste"]
IDS = [f"e{number:03}" for number in range(SIZE)]
_RNG = np.random.default_rng(0)
HAS, HIDDEN = _RNG.random((SIZE, 4)) < 0.5, _RNG.random((SIZE, 4)) < 0.2
IS_CAT = _RNG.random(SIZE) < 0.5


@cache
def graph(kinds=("dog", "cat"), split=True):
    rows = [
        (id_, relation, f"{relation} {'ab'[int(HAS[row, column])]}")
        for row, id_ in enumerate(IDS)
        for column, relation in enumerate(RELATIONS)
    ]
    splits = np.where(HIDDEN.ravel() & split, TEST, TRAIN)
    types = [(id_, kinds[int(is_cat)]) for id_, is_cat in zip(IDS, IS_CAT, strict=True)]
    return build_graph(
        planted.table(rows, "head relation tail").with_columns(split=splits),
        types=planted.table(types, "entity class"),
    )


def model(seed, stores=0.0, infers=0.0, classes=0.0):
    """Vectors with a signal of this strength for trained facts, hidden facts and the class."""
    matrix = np.random.default_rng(seed).standard_normal((SIZE, 12))
    matrix[:, :4] += (2 * HAS - 1) * np.where(HIDDEN, infers, stores)
    matrix[:, 4] += (2 * IS_CAT - 1) * classes
    return Vectors(IDS, matrix)


def audit(models, on=None, **options):
    return aspecta.audit(on or graph(), models, methods=[], repeats=1, **options)


@cache
def rivals():
    return audit({"parrot": model(1, 3, 0, 1), "seer": model(2, 1, 1, 1), "noise": model(3)})


def test_storing_and_inferring_have_their_own_winners():
    result = rivals()
    pair = result.comparisons.filter(first="parrot", second="seer")
    assert dict(pair["task", "ahead"].rows()) == {
        "classes": None,
        "stored": "parrot",
        "inferred": "seer",
    }
    assert (
        result.differences.filter(task="inferred")["ahead"].drop_nulls().unique().item() == "seer"
    )
    assert str(result).startswith(
        "seer is ahead of parrot at inferring hidden facts; parrot is ahead of seer at storing "
        "trained facts; neither is clearly ahead at telling classes apart."
    )


def test_vectors_that_only_store_infer_nothing():
    """Set against all negatives, whose other value is stored, they would score nearly 1."""
    [row] = rivals().standings.filter(source="parrot", task="inferred").to_dicts()
    assert row["at_chance"] and row["auc"] == pytest.approx(0.5, abs=0.06)


def assert_no_winner(first, second):
    result = audit({"a": first, "b": second})
    assert len(result.comparisons) == 3
    assert result.comparisons["ahead"].is_null().all()
    assert result.differences["ahead"].is_null().all()
    assert standings(result)[0][0].startswith("Neither")
    return result


@pytest.mark.parametrize("rotated", [False, True])
def test_a_copy_is_no_winner_however_it_is_turned(rotated):
    matrix = model(1, 1, 1, 1).matrix * np.geomspace(10, 0.1, 12)
    turn = 7 * ortho_group.rvs(12, random_state=0) if rotated else np.eye(12)
    result = assert_no_winner(Vectors(IDS, matrix), Vectors(IDS, matrix @ turn + 3))
    assert result.differences["difference"].abs().max() < 1e-3


@pytest.mark.parametrize("seed", range(4))
def test_two_noise_matrices_yield_no_winner(seed):
    wide = np.random.default_rng(100 + seed).standard_normal((SIZE, 100))
    assert_no_winner(model(seed), Vectors(IDS, wide))


@pytest.mark.parametrize("signal", [0, 0.3])
def test_intervals_of_cross_fitted_differences_hold_zero_for_equal_models(signal):
    rng, members = np.random.default_rng(0), np.arange(200)
    held = []
    for seed in range(200):
        labels = (rng.random((200, 1)) < 0.3).astype(np.int8)
        points = rng.standard_normal((2, 200, 8)) + signal * labels
        scores = np.array([cross_fitted_scores(Rows.of(p), labels, seed)[:, 0] for p in points])
        (_, low, high), _ = PairedAucs.of(scores, labels[:, 0] == 1, members, 1).difference(0, 1)
        held.append(low <= 0 <= high)
    assert np.mean(held) >= 0.93


def test_a_fact_that_one_model_saw_or_a_twin_shows_is_not_hidden():
    whole, trained = graph(), graph().triples[graph().split == TRAIN]
    colours = whole.triples[whole.span(whole.relations.index("colour"))]
    record = whole.as_text(np.concatenate([trained, colours]))
    models = {"a": model(1), "b": Vectors(IDS, model(2).matrix, trained_on=record)}
    names = audit(models).differences.filter(task="inferred")["name"]
    assert {name.split()[0] for name in names} == set(RELATIONS) - {"colour"}

    triples = whole.as_text(whole.triples).with_columns(split=whole.split)
    twins = triples.filter(relation="shape").select(
        head="tail", relation=pl.lit("shape of"), tail="head", split=pl.col("split") * 0 + TRAIN
    )
    result = audit([model(1), model(2)], build_graph(pl.concat([triples, twins])))
    names = result.differences.filter(task="inferred")["name"]
    assert {name.split()[0] for name in names} == set(RELATIONS) - {"shape"}


def test_with_no_hidden_facts_it_says_so():
    result = audit([model(1, 1), model(2)], graph(split=False))
    assert result.comparisons["task"].to_list() == ["classes", "stored"]
    assert "Inferring was not compared." in str(result)


@pytest.mark.parametrize(("kinds", "classes"), [(("cat", "cat"), []), (("dog", "cat"), ["cat"])])
def test_one_class_is_compared_by_its_aspects(kinds, classes):
    result = audit({"good": model(1, 2, 2), "weak": model(2)}, graph(kinds), classes=classes)
    assert result.comparisons["task", "ahead"].rows() == [("stored", "good"), ("inferred", "good")]
    assert set(result.differences["group"]) == set(result.aspects["label"]) == {"cat"}


@cache
def checkpoints():
    strengths = [[0, 0, 0, 2], [2, 0, 2, 2], [2, 0, 2, 2], [2, 1, 1, 2], [2, 2, 0, 2]]
    models = {f"step {n}": model(0, np.array(each)) for n, each in enumerate(strengths)}
    return audit(models, series=True)


def test_a_series_shows_what_is_learnt_early_late_and_forgotten():
    series = checkpoints().series
    stored = series.filter(task="stored")
    assert {(name.split()[0], trend) for name, trend in stored["name", "trend"].rows()} == {
        ("colour", "learnt early"),
        ("shape", "learnt late"),
        ("size", "forgotten"),
        ("taste", "no clear change"),
    }
    assert set(series.filter(pl.col("task") != "stored")["trend"]) == {"not clearly learnt"}


def test_seeds_get_a_spread_and_no_trend():
    result = audit([model(seed, 1, 1, 1) for seed in range(3)], series=True)
    assert set(result.series["trend"]) == {"no clear change"}
    spreads = result.aucs.group_by("task", "group", "name", maintain_order=True).agg(
        pl.col("auc").std()
    )
    assert result.series["sd"].to_list() == pytest.approx(spreads["auc"].to_list())
    spread = np.std(result.standings.filter(task="stored")["auc"].to_numpy(), ddof=1)
    assert f"standard deviation of {spread:.3f}" in str(result)
    with pytest.raises(InputError, match="--series needs several"):
        audit(model(0), series=True)


def test_the_opening_sentences_agree_with_the_tables():
    result, checked = rivals(), 0
    *pairs, (assumption, _) = standings(result)
    assert assumption.endswith("assumed to have been seen by parrot, seer and noise.")
    for (headline, detail), other in zip(pairs, ["parrot", "noise"], strict=True):
        for task, doing in DOING.items():
            aucs = dict(result.standings.filter(task=task)["source", "auc"].rows())
            pair = pl.col("first").is_in(["seer", other]) & pl.col("second").is_in(["seer", other])
            ahead = result.comparisons.filter(pair, task=task)["ahead"].item()
            [clause] = [clause for clause in headline.split("; ") if doing in clause]
            assert clause.startswith(f"{ahead or 'neither'} is")
            sentence = detail.split(doing.capitalize())[1].split(". ")[0]
            assert f"{aucs['seer']:.3f} against {aucs[other]:.3f}" in sentence
            leads = result.differences.filter(pair, task=task)["ahead"].drop_nulls()
            said = {name: int(n) for name, n in re.findall(r"(\w+) leads on (\d+)", sentence)}
            assert said == dict(leads.value_counts().rows())
            checked += len(said)
    assert checked >= 4


@pytest.mark.parametrize("source", ["parrot", "seer", "noise"])
def test_each_sources_sentences_agree_with_its_rows(source):
    result = rivals()
    text = " ".join(" ".join(each) for each in findings(result) if source in each[0])
    aspects = result.aspects.filter(source=source)
    assert f"stores {(aspects['kappa'] >= 0.6).sum()} of {len(aspects)} aspects" in text
    assert f"median κ of all {len(aspects)} is {aspects['kappa'].median():z.2f}" in text
    both = aspects.drop_nulls("kappa_unseen")
    assert f"On the {len(both)} with" in text
    assert f"{both['kappa_unseen'].median():z.2f} on those" in text
    overlap, chance = result.neighbours.filter(source=source, k=10)["overlap", "chance"].row(0)
    assert f"hold {overlap:.1%}" in text and f"gives {chance:.1%}" in text
    assert f"Mean F1 is {result.verdicts.filter(source=source)['f1'].mean():.2f}" in text


def test_noise_earns_no_praise_even_where_chance_is_high():
    result = aspecta.audit(planted.graph(False), planted.vectors(0), methods=[])
    assert result.neighbours.filter(k=10)["chance"].item() > 0.05
    assert [headline for headline, _ in findings(result)] == [
        "vectors is no better than chance on all 3 classes.",
        "vectors stores 0 of 5 aspects well (κ from 0.6).",
        "In vectors, near vectors are similar entities no more often than by chance.",
        "The health check found nothing.",
    ]


def test_finer_classes_are_judged_for_each_model_alone(tmp_path):
    file = tmp_path / "levels.toml"
    file.write_text(
        '[[experiment]]\nname = "top"\nclasses = ["cat", "owl"]\n'
        '[[experiment]]\nname = "fine"\nclasses = ["cat", "dog"]\nlevel = 2\n'
    )
    noise = planted.vectors(0)
    coarse = Vectors(planted.IDS, noise.matrix + 6 * (planted.KIND == 2)[:, None])
    models = {"coarse": coarse, "fine": planted.vectors(), "noise": noise}
    result = aspecta.audit(planted.graph(), models, experiments=file, **planted.QUICK)
    [(headline, detail)] = [each for each in findings(result) if "Finer" in each[0]]
    f1 = result.verdicts.filter(source="coarse", experiment="fine")["f1"].mean()
    assert headline.endswith("for coarse.") and f"to {f1:.2f} at level 2" in detail


@pytest.mark.parametrize("result", [rivals, checkpoints])
def test_the_report_opens_with_the_comparison(result, tmp_path, opened):
    result().save(tmp_path / "out")
    page = opened(tmp_path / "out")
    assert page.inner_text("li b") == standings(result())[0][0]
    assert page.locator("#comparisons tbody tr").count() == len(result().comparisons)
    option = page.locator("#comparison option", has_text="storing trained facts").first
    page.select_option("#comparison select", option.inner_text())
    assert "colour" in page.inner_text("#differences")
    if result is checkpoints:
        page.locator("#series tbody tr", has_text="forgotten").first.click()
        assert "size" in page.inner_text("#row-name h2")
        assert page.locator("#curve circle").count() == 5
        assert len(aspecta.plots.charts(tmp_path / "out")) == len(aspecta.plots.charts(result()))
