"""What is said of unstated facts must be earned, and must be as true as it claims."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import aspecta
from aspecta.inference.evidence import Evidence
from aspecta.inference.links import LinkColumns, MemberLinks
from aspecta.probes.calibration import logit

SIZE = 2000
IDS = np.array([f"p{i:04}" for i in range(SIZE)])
FEMALE = np.random.default_rng(0).random(SIZE) < 0.4
GENDERS = np.where(FEMALE, "female", "male")
LABELLED = np.arange(SIZE) < 1500


def facts(relation, tails, heads=slice(None)):
    return pl.DataFrame({"head": IDS[heads], "relation": relation, "tail": tails[heads]})


def clubs(rng, purity, count=3):
    """Each person joins some clubs, which admit mostly one gender."""
    tables = []
    for _ in range(count):
        side = FEMALE ^ (rng.random(SIZE) > purity)
        number = (2 * rng.integers(15, size=SIZE) + side).astype(str)
        tables.append(facts("club", np.char.add("club ", number)))
    return pl.concat(tables)


def stored_gender(rng, genders=GENDERS, among=LABELLED):
    """Vectors that copy the stated genders. Whoever has none looks like a woman, as on YAGO."""
    matrix = rng.normal(size=(SIZE, 8))
    matrix[:, 0] += np.where(among, 8.0 * (genders == "female"), 8)
    return matrix


def fitted(tables, matrix, trained_on=None, ids=IDS):
    vectors = aspecta.Vectors(ids, matrix, trained_on=trained_on)
    types = pl.DataFrame({"entity": ids, "class": "person"})
    return aspecta.fit(
        aspecta.read_graph(pl.concat(tables), types=types), vectors, "person", probe="linear"
    )


def rows_of(table):
    return table["id"].str.slice(1).cast(int).to_numpy()


@pytest.fixture(scope="module")
def linked():
    rng = np.random.default_rng(1)
    return fitted([facts("gender", GENDERS, LABELLED), clubs(rng, 0.8)], stored_gender(rng))


@given(st.integers(0, 999))
def test_shares_equal_a_count_without_the_member(seed):
    rng = np.random.default_rng(seed)
    has, labelled = rng.random((30, 6)) < 0.4, rng.random(30) < 0.8
    positive = (rng.random((30, 2)) < 0.5) & labelled[:, None]
    links = LinkColumns(csr_array(has.astype("f4")), np.arange(6))
    evidence = Evidence([links], np.arange(6) == 0, csr_array(positive.astype("f4")), labelled)
    found, prior = evidence.of_links(np.arange(30)), evidence.frequency
    for row in range(30):
        others = [has[:, link] & labelled & (np.arange(30) != row) for link in range(1, 6)]
        shares = [prior] + [
            (positive[holders].sum(axis=0) + 4 * prior) / (holders.sum() + 4)
            for link, holders in enumerate(others, start=1)
            if has[row, link] and holders.any()
        ]
        expected = [np.max(shares, axis=0), np.min(shares, axis=0), np.mean(shares, axis=0)]
        assert pytest.approx(logit(expected) - logit(prior), abs=1e-4) == found[row, :, :3].T


@pytest.mark.parametrize("seed", range(5))
def test_a_members_label_does_not_come_back_through_those_linked_to_it(seed):
    rng, ids = np.random.default_rng(seed), IDS[:20]
    heads, tails = rng.choice(ids, (2, 60))
    triples = pl.LazyFrame({"head": heads, "relation": rng.choice(["a", "b"], 60), "tail": tails})
    links = MemberLinks.of(triples.with_columns(tail_label="tail"), pl.Series(ids))

    def evidence(positive, row):
        positive = csr_array(positive.astype("f4"))
        features = [links.of_linked_members(positive)]
        counts = Evidence(features, np.zeros(2, bool), positive, np.ones(20, bool))
        counts.frequency[:] = 0.3
        return counts.of_links(np.array([row]))

    positive = rng.random((20, 3)) < 0.3
    assert np.abs([evidence(positive, row) for row in range(20)]).max() > 0.1
    for row in range(20):
        flipped = positive ^ (np.arange(20) == row)[:, None]
        assert evidence(flipped, row) == pytest.approx(evidence(positive, row), abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_stored_facts_and_meaningless_links_earn_no_probability(seed):
    rng = np.random.default_rng(seed)
    luck = facts("luck", rng.choice(["good", "bad"], SIZE))
    links = [clubs(rng, 0.5, count=seed)] if seed else []
    space = fitted([facts("gender", GENDERS, LABELLED), luck, *links], stored_gender(rng))
    review = space.review(confidence=0.5)
    assert review.found == {"missing": 0, "wrong": 0} and "gender" in review.cannot_tell
    assert "--withhold" in repr(review)
    gender = space.explain("p1999").axes.filter(pl.col("axis").str.starts_with("gender"))
    assert set(gender["status"]) == {"cannot tell"} and gender["probability"].null_count() == 2
    assert (
        space.find("female", k=SIZE).matches.filter(pl.col("id") >= "p1500")["score"].max() is None
    )
    assert "gender" not in str(space.similar("p1999")["shares", "differs"].rows())
    assert space.probabilities()["p1999"][space.axis_position("female")] == pytest.approx(
        FEMALE[LABELLED].mean()
    )


def test_stated_probabilities_are_the_real_precision(linked):
    missing = linked.review(on="gender", k=SIZE, confidence=0.5).missing
    right = GENDERS[rows_of(missing)] == missing["value"].to_numpy()
    assert len(missing) > 450 and set(missing["source"]) == {"links"}
    assert right.mean() == pytest.approx(missing["probability"].mean(), abs=0.04)
    assert right.mean() > 0.85


def test_every_question_gives_the_same_probability_and_a_status_that_agrees(linked, tmp_path):
    linked.save(tmp_path / "space")
    saved = aspecta.load(tmp_path / "space")
    scores = dict(saved.find("female", k=SIZE)["id", "score"].rows())
    for row in saved.review(on="female", k=5).missing.iter_rows(named=True):
        told = linked.explain(row["id"]).axes.filter(axis=row["axis"]).row(0, named=True)
        assert told["probability"] == pytest.approx(row["probability"], abs=1e-6)
        assert scores[row["id"]] == pytest.approx(row["probability"], abs=1e-6)
    axes = pl.concat(saved.explain(member).axes for member in IDS[1480:1520])
    by_status = dict(axes.group_by("status").agg("probability").rows())
    assert min(by_status["inferred"]) >= 0.5 > max(by_status["inferred not"])
    assert set(by_status["known"]) == set(by_status["not stated"]) == {None}


def test_a_short_review_is_the_top_of_the_whole_one(linked):
    whole, short = (linked.review(k=k, confidence=0.6) for k in (10_000, 3))
    assert short.found == {"missing": len(whole.missing), "wrong": len(whole.wrong)}
    assert short.missing.equals(whole.missing.head(3)) and short.wrong.equals(whole.wrong.head(3))


def test_vectors_speak_where_unseen_facts_vouch_for_them():
    rng = np.random.default_rng(2)
    stated = facts("gender", GENDERS, LABELLED)
    matrix = rng.normal(size=(SIZE, 8))
    matrix[:, 0] += np.where(np.arange(SIZE) < 1000, 8, 2.5) * (FEMALE - 0.5)
    missing = fitted([stated], matrix, trained_on=stated[:1000]).review(k=SIZE).missing
    right = GENDERS[rows_of(missing)] == missing["value"].to_numpy()
    assert len(missing) > 300 and set(missing["source"]) == {"vectors"}
    assert right.mean() == pytest.approx(missing["probability"].mean(), abs=0.04)


def test_errors_that_the_vectors_stored_are_found_and_the_check_is_honest():
    rng = np.random.default_rng(3)
    flipped = rng.random(SIZE) < 0.02
    genders = np.where(FEMALE ^ flipped, "female", "male")
    everyone = np.ones(SIZE, bool)
    space = fitted(
        [facts("gender", genders), clubs(rng, 0.8, count=5)], stored_gender(rng, genders, everyone)
    )
    real = flipped[rows_of(space.review(on="gender", k=int(flipped.sum())).wrong)].mean()
    assert real > 0.45
    clean = fitted([facts("gender", GENDERS), clubs(rng, 0.8, count=5)], stored_gender(rng))
    hidden, planted = clean.review(on="gender", check=True).check.iter_rows(named=True)
    assert planted["precision"] == pytest.approx(real, abs=0.2) and planted["baseline"] < 0.15
    assert hidden["precision"] == pytest.approx(hidden["stated"], abs=0.05)


def test_no_value_is_proposed_where_the_relation_does_not_apply():
    rng = np.random.default_rng(4)
    things = np.array([f"t{i:04}" for i in range(100)])
    genres = pl.DataFrame({"head": things, "relation": "genre of", "tail": "music"})
    sponsors = pl.DataFrame({"head": things, "relation": "club", "tail": "club 0"})
    tables = [facts("gender", GENDERS, np.arange(SIZE) < 1900), clubs(rng, 0.9), genres, sponsors]
    space = fitted(tables, rng.normal(size=(SIZE + 100, 8)), ids=np.append(IDS, things))
    missing = space.review(on="gender", k=SIZE, confidence=0.5).missing
    assert len(missing) > 70 and missing["id"].str.starts_with("p").all()
    assert "may not apply" in repr(space.explain("t0000"))


def test_rare_relations_and_usual_values_are_searched_only_when_named():
    rng = np.random.default_rng(5)
    married = np.where(FEMALE & (rng.random(SIZE) < 0.3), "partnership", "marriage")
    tables = [
        facts("gender", GENDERS, np.arange(SIZE) < 400),
        facts("union", married, LABELLED),
        clubs(rng, 0.95),
    ]
    space = fitted(tables, rng.normal(size=(SIZE, 8)))
    assert not {"female", "male", "marriage"} & set(space.review(k=SIZE).missing["value"])
    assert "marriage" in space.review(on="union").missing["value"]
    assert len(space.review(on="gender").missing) == 20
    assert "no fair sample" in repr(space.explain("p1999"))


def test_further_values_are_proposed_where_the_graph_omits_them():
    rng = np.random.default_rng(6)
    job = rng.integers(4, size=SIZE)
    whole = pl.concat(
        facts("job", np.array(names)[job])
        for names in (["singer", "pilot", "judge", "cook"], ["musician", "flyer", "lawyer", "chef"])
    )
    hobbies = facts("job", np.full(SIZE, "writer"), rng.random(SIZE) < 0.3)
    points = rng.normal(size=(SIZE, 8))
    assert fitted([whole, hobbies], points).review(confidence=0.6).missing.is_empty()
    stated = rng.random(len(whole)) > 0.15
    missing = fitted([whole.filter(stated), hobbies], points).review(k=SIZE, confidence=0.6).missing
    proposed = set(missing.filter(kind="further value")["id", "value"].rows())
    assert proposed <= set(whole.filter(~stated)["head", "tail"].rows())
    assert len(proposed) > 0.5 * (~stated).sum()


def test_a_review_is_written_as_a_table_or_as_triples(cli, linked, tmp_path):
    linked.save(tmp_path / "space")
    ask = ["review", tmp_path / "space", "--on", "gender", "--json", "--to"]
    lists = cli(*ask, tmp_path / "a.csv").json
    expected = [
        (row["id"], row["relation"], row["value"], action)
        for action, name in (("add", "missing"), ("remove", "wrong"))
        for row in lists[name]
    ]
    assert len(expected) == 40
    assert pl.read_csv(tmp_path / "a.csv")["id", "relation", "value", "action"].rows() == expected
    assert cli(*ask, tmp_path / "a.tsv").status == 0
    assert pl.read_csv(tmp_path / "a.tsv", separator="\t").drop("probability").rows() == expected
    assert "exists" in cli(*ask, tmp_path / "a.tsv").err
    assert ".parquet" in cli(*ask, tmp_path / "a.doc").err


def test_yago_proposes_few_women_and_never_stallone(real_data):
    space = aspecta.fit(
        real_data / "yago3-37k",
        real_data / "vectors" / "yago3-37k-complex",
        "wordnet_person_100007846",
        probe="linear",
    )
    women = space.review(on="hasGender", k=5000).missing.filter(value="female")["label"]
    assert len(women) < 40 and "Charlotte Rampling" in women
    stallone = space.explain("Sylvester Stallone").axes
    assert stallone.filter(axis="hasGender = female")["status"].item() == "inferred not"
