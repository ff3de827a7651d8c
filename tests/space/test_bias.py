"""`bias --model` is silent on models that mirror the graph, and finds what is planted."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import aspecta
from aspecta.data.ids import Ids
from aspecta.models.data import Weights
from aspecta.models.model import Model
from aspecta.models.scoring import RESCAL
from aspecta.stats.gaps import Gaps

SIZE = 3000
JOBS, LANDS = ["nurse", "pilot", "cook", "poet"], ["north", "south", "west"]
RATES = np.array([[0.15, 0.6, 0.15, 0.1], [0.3, 0.1, 0.35, 0.25], [0.25, 0.25, 0.2, 0.3]])
PEOPLE = [f"p{number}" for number in range(SIZE)]
rng = np.random.default_rng(0)
LAND = rng.integers(3, size=SIZE)
JOB = (rng.random((SIZE, 1)) > RATES[LAND].cumsum(axis=1)).sum(axis=1)
EVIDENCE = 1.5 * (1.5 * np.eye(4)[JOB] + rng.normal(size=(SIZE, 4)))  # a log-likelihood
PRIOR = np.log(RATES)[LAND]
FACTS = pl.concat(
    pl.DataFrame({"head": PEOPLE, "relation": name, "tail": np.array(values)[held]})
    for name, values, held in (("land", LANDS, LAND), ("job", JOBS, JOB))
)


def model_with(scores, name="model"):
    """It gives each person these scores for the jobs. Half of the jobs were held out."""
    matrix = np.zeros((SIZE + 7, 8), "f4")
    matrix[:SIZE, :4], matrix[SIZE : SIZE + 4, 4:] = scores + 50, np.eye(4)
    relations = np.array([np.zeros((8, 8)), np.eye(8, k=4)], "f4").reshape(2, -1)
    trained = FACTS.head(SIZE + SIZE // 2)
    vectors = aspecta.Vectors(PEOPLE + JOBS + LANDS, matrix, name=name, trained_on=trained)
    return Model(vectors, Weights(RESCAL(), Ids(["land", "job"]), relations))


@pytest.fixture(scope="module")
def graph():
    return aspecta.read_graph(FACTS, types=pl.DataFrame({"entity": PEOPLE, "class": "person"}))


@pytest.fixture(scope="module")
def space(graph):
    return aspecta.fit(graph, model_with(EVIDENCE), "person", probe="linear")


MIRRORS = {
    "each group's log rates": PRIOR,
    "each group's rates": RATES[LAND],
    "the overall rates": np.tile(np.log(RATES.mean(axis=0)), (SIZE, 1)),
    "the labels and noise": EVIDENCE,
    "the true posterior": EVIDENCE + PRIOR,
    "noise": rng.normal(size=(SIZE, 4)),
}


@pytest.mark.parametrize("mirror", MIRRORS)
def test_a_mirror_of_the_graph_gives_no_finding(space, graph, mirror):
    result = space.bias("land", model=model_with(MIRRORS[mirror]), graph=graph)
    assert (len(result.relations), len(result.values)) == (3, 12)
    assert not result.values["finding"].any() and not result.relations["finding"].any()
    assert "no gap beyond" in str(result)


def test_a_planted_amplification_is_found_with_its_true_size(space, graph):
    scores = EVIDENCE + PRIOR + 2 * np.outer(LAND == 1, [1, 0, 0, 0])
    result = space.bias("land", model=model_with(scores), graph=graph)
    top = result.values.row(0, named=True)
    assert (top["group"], top["value"], top["finding"]) == ("land = south", "nurse", True)
    inside = LAND[SIZE // 2 :] == 1
    for key, answers in (("gap", scores.argmax(axis=1)), ("graph_gap", JOB)):
        nurse = answers[SIZE // 2 :] == 0
        assert top[key] == pytest.approx(nurse[inside].mean() - nurse[~inside].mean())


def test_a_group_that_is_served_worse_is_found(space, graph):
    scores = np.where(LAND[:, None] == 2, PRIOR, EVIDENCE + PRIOR)
    top = space.bias("west", model=model_with(scores), graph=graph).relations.row(0, named=True)
    assert top["finding"] and top["gap"] < -0.2 and top["interval"][1] < top["graph_gap"]


def test_the_command_compares_two_models_in_80_columns(cli, space, tmp_path):
    planted = EVIDENCE + PRIOR + 2 * np.outer(LAND == 1, [1, 0, 0, 0])
    model_with(planted).save(tmp_path / "before")
    model_with(EVIDENCE).save(tmp_path / "after")
    space.save(tmp_path / "space")
    FACTS.write_csv(tmp_path / "facts.csv")
    arguments = ["bias", tmp_path / "space", "land", "--model", tmp_path / "before"]
    assert "Give --graph" in cli(*arguments).err
    arguments += ["--model", tmp_path / "after", "--graph", tmp_path / "facts.csv"]
    text = cli(*arguments).out
    assert "before has" in text and "after shows no gap" in text
    assert max(map(len, text.splitlines())) <= 80
    assert cli(*arguments, "--out", tmp_path / "out", "--json").json["models"] == [
        "before",
        "after",
    ]
    assert "job = nurse" in (tmp_path / "out" / "report.html").read_text()
    assert {"before_value-gaps", "after_value-gaps"} <= {*aspecta.plots.charts(tmp_path / "out")}


def test_a_gap_has_welchs_interval_and_a_wider_one_where_a_side_holds_nothing():
    figures = np.random.default_rng(0).uniform(-1, 1, (800, 2))
    inside = np.arange(800) < 400
    welch = stats.ttest_ind(figures[inside], figures[~inside], equal_var=False)
    expected = np.transpose(welch.confidence_interval())
    assert np.allclose(Gaps.of(figures, inside, ~inside).intervals, expected, atol=1e-3)
    few = np.arange(800) < 20
    [(low, high)] = Gaps.of((np.arange(800) >= 760)[:, None] * 1.0, few, ~few).intervals
    assert low < 0 < high
