"""A number or a date is one axis: its figures, its units, and every question about it."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import aspecta
from aspecta.aspects.units import number_text
from aspecta.base.sizes import resized
from aspecta.stats.correlation import spearman
from aspecta.views.explorer import colours, members, planes, sampling

SIZE, STATED = 700, 600
TYPO, SWAPPED = 3, 4


class People:
    """The vectors hold age, a skewed wealth and a date, but not luck. The last have no age."""

    def __init__(self, seed=0):
        rng = np.random.default_rng(seed)
        hidden = rng.normal(size=(SIZE, 3))
        hidden[SWAPPED, 0] = 2
        self.ids = [f"p{i:03}" for i in range(SIZE)]
        self.age, self.wealth = (45 + 10 * hidden[:, 0]).round(), np.exp(10 + 2 * hidden[:, 1])
        self.joined = np.datetime64("1990-01-01") + (3000 * hidden[:, 2]).astype("timedelta64[D]")
        stated = self.age.copy()
        stated[TYPO], stated[SWAPPED] = 4_500_000, 25
        columns = {"age": stated, "wealth": self.wealth, "luck": rng.random(SIZE)}
        nodes = pl.DataFrame(columns | {"joined": self.joined.astype(str)})
        row = pl.int_range(SIZE)
        nodes = nodes.with_columns(
            pl.when(row < STATED).then("age"),
            pl.when(row % 7 < 6).then("wealth"),
            pl.when(row != 650).then("luck"),
        )
        self.nodes = nodes.with_columns(id=pl.Series(self.ids), type=pl.lit("person"))
        # A club goes with the date, so the bare graph knows that number, and no other.
        clubs = [f"club{int(club)}" for club in (2 * hidden[:, 2]).clip(-3, 3).round()]
        self.triples = pl.DataFrame({"head": self.ids, "relation": "club", "tail": clubs})
        self.graph = aspecta.read_graph(self.triples, nodes=self.nodes)
        noisy = np.hstack([hidden + 0.15 * rng.normal(size=(SIZE, 3)), rng.normal(size=(SIZE, 5))])
        self.vectors = aspecta.Vectors(self.ids, noisy @ np.linalg.qr(rng.normal(size=(8, 8)))[0])

    def fit(self, **settings):
        return aspecta.fit(self.graph, self.vectors, "person", **settings)


@pytest.fixture(scope="module")
def people():
    return People()


@pytest.fixture(scope="module")
def folder(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbers") / "space"
    people.fit().save(folder)
    return folder


@pytest.fixture(scope="module")
def space(folder):
    return aspecta.load(folder)


def axis(space, name):
    return space.axes.row(space.axis_position(name), named=True)


def rows_of(table):
    return [int(id_[1:]) for id_ in table["id"]]


def test_spearman_agrees_with_scipy_despite_ties():
    rng = np.random.default_rng(0)
    numbers = rng.poisson(1, 300).astype(float)
    scores = (numbers + rng.normal(size=300)).round(1)
    assert spearman(scores, numbers)[0] == pytest.approx(spearmanr(scores, numbers)[0], abs=1e-6)
    assert spearman(scores, np.ones(300)) == (None, None)


def test_a_number_is_one_axis_with_figures_in_its_units(space):
    numbers = space.axes.filter(kind="number")
    assert sorted(numbers["name"]) == ["age", "joined", "luck", "wealth"]
    assert numbers["value"].is_null().all() and numbers["kappa"].is_null().all()
    age, joined = axis(space, "age"), axis(space, "joined")
    low, high = age["spearman_interval"]
    assert 0.94 < low < age["spearman"] < high < 1 and age["verdict"] == "strong"
    # The planted noise has a median size of 0.15 × 0.674 standard deviations.
    assert age["error"] == pytest.approx(1.0, abs=0.3)
    assert age["error_baseline"] == pytest.approx(6.7, abs=1)
    assert joined["unit"] == "year" and joined["error"] == pytest.approx(0.83, abs=0.25)
    assert axis(space, "wealth")["spearman"] > 0.97


def test_the_controls_know_only_what_the_links_hold(space):
    age, joined = axis(space, "age"), axis(space, "joined")
    assert min(joined["spearman_untrained"], joined["spearman_graph"]) > 0.9
    assert max(age["spearman_untrained"], age["spearman_graph"]) < 0.15


def test_a_number_is_called_inferred_only_if_training_is_known_to_lack_it(people, space):
    assert axis(space, "age")["reading"] == "stored; cannot tell if inferred"
    ages = pl.DataFrame({"head": people.ids, "relation": "age", "tail": "40"})
    trained_on = pl.concat([people.triples, ages])
    vectors = aspecta.Vectors(people.ids, people.vectors.matrix, trained_on=trained_on)
    found = aspecta.fit(people.graph, vectors, "person", probe="linear", controls=False)
    assert [axis(found, name)["reading"] for name in ("age", "wealth", "luck")] == [
        "stored; cannot tell if inferred",
        "inferred",
        "not inferred",
    ]


def test_noise_earns_nothing(space):
    rng = np.random.default_rng(1)
    ids = [f"p{i}" for i in range(150)]
    nodes = pl.DataFrame({f"n{i}": rng.lognormal(size=150) for i in range(40)} | {"id": ids})
    graph = aspecta.read_graph(
        pl.DataFrame({"head": ids, "relation": "r", "tail": ids[::-1]}), nodes=nodes
    )
    axes = aspecta.fit(graph, aspecta.Vectors(ids, rng.normal(size=(150, 16))), "all").axes
    assert len(axes) == 40 and axes["at_chance"].sum() >= 38
    assert (axes["error"] / axes["error_baseline"]).median() >= 1

    luck = space.explain("p650").axes.row(by_predicate=pl.col("axis") == "luck", named=True)
    assert (luck["status"], luck["estimate"]) == ("cannot tell", None)
    assert "luck" not in space.similar("p650").weights
    assert "luck" in space.review().cannot_tell


@pytest.mark.parametrize("probe", ["linear", "svm"])
def test_a_large_class_and_other_probes_give_the_same_axis(people, probe):
    with resized(group_members=300, class_members=400):
        space = people.fit(probe=probe, min_share=0.25)
    assert axis(space, "age")["spearman"] > 0.94
    found = space.left_out_coordinates().to_polars()["age"].to_numpy()
    assert np.median(np.abs(found - people.age)) < 1.3


def test_coordinates_are_in_the_numbers_units_everywhere(people, space, folder, tmp_path):
    aspecta.export(folder, tmp_path / "space.parquet")
    exported = pl.read_parquet(tmp_path / "space.parquet")
    placed = space.transform(people.vectors)
    np.testing.assert_allclose(placed.matrix, space.coordinates.matrix, rtol=1e-3, atol=1e-4)
    for table in (exported, pickle.loads(pickle.dumps(space)).coordinates.to_polars()):
        assert np.abs(table["age"].to_numpy() - people.age)[STATED:].mean() < 1.6
        assert np.median(np.abs(np.log(table["wealth"].to_numpy() / people.wealth))) < 0.3
    assert exported["age"][TYPO] == pytest.approx(people.age[TYPO], abs=5)


def test_estimates_of_missing_numbers_hold_their_ranges(people, space):
    found = space.review(on=["age", "wealth"], k=1000).missing_numbers
    assert len(found) == 2 * (SIZE - STATED)
    truth = [
        getattr(people, name)[row] for name, row in zip(found["axis"], rows_of(found), strict=True)
    ]
    assert (
        0.72
        < ((found["low"] <= pl.Series(truth)) & (pl.Series(truth) <= found["high"])).mean()
        < 0.9
    )


def test_review_doubts_the_planted_errors_and_no_rich_person(space, tmp_path):
    review = space.review(to=tmp_path / "review.csv", check=True)
    assert rows_of(review.wrong_numbers) == [TYPO, SWAPPED]
    assert "age" not in [*review.missing["axis"], *review.wrong["axis"]]
    assert "4500000" in (tmp_path / "review.csv").read_text()


def test_explain_tells_a_stated_number_from_an_estimate(people, space):
    stated, lacking = (
        space.explain(id_).axes.row(by_predicate=pl.col("axis") == "age", named=True)
        for id_ in ("p010", "p650")
    )
    assert (stated["status"], stated["stated"]) == ("known", people.age[10])
    assert (lacking["status"], lacking["stated"]) == ("inferred", None)
    assert lacking["estimate"] == pytest.approx(people.age[650], abs=4)
    assert str(people.joined[10]) in str(space.explain("p010"))


def test_find_takes_ranges(people, space):
    stated = people.nodes
    for with_, without, wanted in [
        (["age=30..35"], [], pl.col("age").is_between(30, 35)),
        (["age>30", "age <= 35"], [], pl.col("age").is_between(31, 35)),
        (["age<40"], ["age=38"], (pl.col("age") < 40) & (pl.col("age") != 38)),
        (["joined=1990"], [], pl.col("joined").str.starts_with("1990")),
        (["joined<=1980-06"], [], pl.col("joined") < "1980-07"),
        ([f"joined>={people.joined[7]}"], [], pl.col("joined") >= str(people.joined[7])),
    ]:
        matches = space.find(with_, without, k=SIZE).matches
        assert set(matches.filter("confirmed")["id"]) == set(stated.filter(wanted)["id"])
    guessed = space.find("age>=50", k=SIZE).matches.filter(pl.col("confirmed").is_null())
    truth = people.age[rows_of(guessed)] >= 50
    assert np.mean((guessed["score"].to_numpy() - truth) ** 2) < 0.06
    with pytest.raises(aspecta.InputError, match="'age>=30'"):
        space.find("age>old")


def test_neighbours_on_a_skewed_number_are_near_by_ratio(people, space):
    poor = int(np.argsort(people.wealth)[70])
    neighbours = space.similar(people.ids[poor], on=["wealth", "age"]).neighbours
    assert np.abs(np.log(people.wealth[rows_of(neighbours)] / people.wealth[poor])).mean() < 0.8
    assert np.abs(people.age[rows_of(neighbours)] - people.age[poor]).mean() < 4
    assert any(text.startswith("wealth: ") for text in neighbours["shares"][0])


def test_steering_goes_past_the_examples_own_number(people, space):
    # A bare vector has only an estimate of its date.
    for example, slack in (("p010", 0), (people.vectors["p010"], 500)):
        for way, sign in (("more", 1), ("less", -1)):
            found = rows_of(space.similar(example, **{way: "joined"}).neighbours)
            days = sign * (people.joined[found] - people.joined[10]).astype(int)
            assert days.min() > -slack and days.mean() > 500
    with pytest.raises(aspecta.InputError, match="Nothing tells the luck of p650"):
        space.similar("p650", more="luck")


def test_the_explorer_shows_numbers_in_their_units_in_a_sample_too(people, space):
    with resized(explorer_members=300):
        shown = sampling.showable(space)
    rows = rows_of({"id": shown.coordinates.ids})
    ages = planes.Planes(shown).get("axes", "age", "club0").points[0]
    assert np.median(np.abs(ages - people.age[rows])) < 1.3
    legend, codes = colours.by_relation(shown, "age")
    assert legend["legend"][-1]["members"] == sum(row >= STATED for row in rows)
    assert np.all(np.diff([np.median(people.age[rows][codes == band]) for band in range(5)]) > 0)
    values = {row["axis"]: row["value"] for row in members.entity(space, 650)["profile"]}
    assert values["joined"] == str(people.joined[650]) and "80% range" in values["age"]


def test_a_space_of_numbers_alone_has_a_report_and_answers(people, tmp_path):
    space = people.fit(probe="linear", min_share=0.5)
    assert set(space.axes["kind"]) == {"number"}
    space.save(tmp_path / "space")
    page = (tmp_path / "space" / "report.html").read_text()
    assert (
        "The vectors order 3 of 4 numbers well" in page and "Far outliers are left out: 1" in page
    )
    assert rows_of(space.review(check=True).wrong_numbers) == [TYPO, SWAPPED]
    assert "high" in space.cluster(2).clusters["name"].str.join().item()


def test_an_aspect_file_gives_a_number_or_its_ranges(people, tmp_path):
    file = tmp_path / "aspects.toml"
    entry = '[[aspect]]\nrelation = "age"\n'
    file.write_text(f'class = "person"\nmissing = "negative"\n{entry}{entry}ranges = [50]')
    space = people.fit(aspects=file, probe="linear", controls=False)
    assert space.axes["name", "kind"].rows() == [
        ("age", "number"),
        ("age = under 50", "yes/no"),
        ("age = 50 and up", "yes/no"),
    ]
    assert space.find("age = under 50").to_json()["with"] == ["age = under 50"]
    file.write_text(f'class = "person"\n{entry}missing = "negative"')
    with pytest.raises(aspecta.InputError, match="ranges"):
        people.fit(aspects=file)


def test_an_estimate_has_no_more_digits_than_it_deserves():
    assert number_text(123456.789, None, error=2000) == "123,000"
    assert number_text(1.989e30, None, error=2e28) == "1.99e+30"
    assert number_text(0.123456, None, error=0.02) == "0.12"
    assert number_text(1990.9, "year", error=3) == "1990"
    assert number_text(1990.5, "year", error=0.2) == "1990-07"
