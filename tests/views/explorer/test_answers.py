"""What the server answers, checked against the library and against independent references."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path as Polygon
from sklearn.decomposition import PCA

from aspecta import Spaces
from aspecta.views.explorer import colours, lasso, planes, sampling
from aspecta.views.explorer.planes import Plane
from aspecta.views.explorer.search import Directory

HAND_AND_JOB = {"x": "hand = left", "y": "job = cook"}
EVERYWHERE = "-99,-99,99,-99,99,99,-99,99"
RIGHT_HALF = "0,-99,99,-99,99,99,0,99"


def test_points_travel_as_the_left_out_coordinates(ask, people):
    about, points = ask("points", x="hand = left", y="luck = good").unpacked("<f4")
    columns = [people.axis_position(name) for name in ("hand = left", "luck = good")]
    np.testing.assert_array_equal(points.reshape(2, -1).T, people.left_out[:, columns])
    assert about["titles"] == ["hand = left", "luck = good (no better than chance)"]


@pytest.mark.parametrize("plane", ["pca", "original"])
def test_principal_planes_agree_with_scikit_learn(people, plane, resize):
    resize(block_bytes=2000)
    weighted = people.left_out * np.sqrt(people.metric.weights())
    source = weighted if plane == "pca" else people.original(np.arange(people.members))
    reference = PCA(2).fit(source)
    found = planes.Planes(people).get(plane, "", "")
    expected = reference.transform(source)
    expected *= np.sign(expected[0] * found.points[:, 0])
    # float32, and components of nearly equal variance.
    np.testing.assert_allclose(found.points.T, expected, atol=1e-3)
    assert f"{reference.explained_variance_ratio_[0]:.0%}" in found.titles[0]


def test_colours_tell_the_known_from_the_inferred(ask, people):
    about, codes = ask("colours", axis="job = cook").unpacked("u1")
    texts = np.array([entry["text"] for entry in about["legend"]])[codes]
    labels = people.labels[:, people.axis_position("job = cook")]
    assert set(texts[labels == 1]) == {"the graph states it"}
    assert set(texts[labels == 0]) == {"the graph lists other values"}
    assert about["title"] == "job = cook"
    for row in np.flatnonzero(labels == -1)[:5].tolist():
        told = people.explain(people.coordinates.ids[row]).axes.filter(axis="job = cook")
        assert texts[row].startswith(told["status"].item())


def test_colouring_by_a_relation_counts_its_values(ask, people):
    legend = ask("colours", relation="job").unpacked("u1")[0]["legend"]
    expected = dict(people.axes.filter(relation="job")["value_label", "positives"].rows())
    counts = {entry["text"]: entry["members"] for entry in legend}
    assert counts == expected | {"another value": 0, "not stated": 20}


def test_a_member_with_several_values_shows_the_rarest_and_the_legend_says_so(people):
    jobs = people.axes.with_row_index().filter(relation="job")
    labels = people.labels.copy()
    labels[0, jobs["index"].to_numpy()] = 1
    about, codes = colours.by_relation(replace(people, labels=labels), "job")
    assert about["legend"][codes[0]]["text"] == jobs.sort("positives")["value_label"][0]
    assert "rarest" in about["note"]
    assert colours.by_relation(people, "job")[0]["note"] == ""


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("ANN", ["Ann", "Ann Lee", "Joanna"]),
        ("bronte zoe", ["Zoë Brontë"]),
        ("p003", ["Ann"]),
        ("1+1", ["=1+1"]),
        ("aj oneil", ["A. J. O'Neil"]),
        ("O’Neil, A.J.", ["A. J. O'Neil"]),
        ("ann-lee", ["Ann Lee"]),
        ("!!!", ["!!!"]),
        ("name q199", ["Name q199"]),
        (".*", []),
        (" _ ", []),
    ],
)
def test_search_ranks_the_best_match_first(ask, text, labels):
    assert [member["label"] for member in ask("search", text=text).json["best"]] == labels


def test_an_entity_is_found_once_with_all_its_spaces_and_the_open_space_comes_first(
    planted, resize
):
    resize(explorer_members=100)
    few = replace(sampling.showable(planted["person"]), class_id="few")
    directory = Directory(Spaces(planted | {"few": few}))
    id_ = few.coordinates.ids[50]
    assert [found["spaces"] for found in directory.search(id_, "place")["best"]] == [
        ["few", "person"]
    ]
    for space, letter in (("person", "p"), ("place", "q")):
        assert {found["id"][0] for found in directory.search("name", space)["best"]} == {letter}


def test_neighbours_are_those_of_similar(ask, people):
    factors = [{"hand": 0, "job": 4}.get(relation, 1) for relation in people.axes["relation"]]
    found = ask("neighbours", entity="Ann", k=7, factors=",".join(map(str, factors))).json
    expected = people.similar("Ann", ignore="hand", weights={"job": 4}, k=7, original=True)
    assert [(n["id"], n["distance"]) for n in found] == expected.table["id", "distance"].rows()
    assert [n["id"] for n in found] != people.similar("Ann", k=7)["id"].to_list()
    before = ask("neighbours", entity="Ann", k=7, among="original").json
    assert [n["id"] for n in before] == expected.original["id"].to_list()
    assert all(people.coordinates.ids[n["row"]] == n["id"] for n in found + before)


def test_facts_run_both_ways_and_link_only_members(ask):
    facts = ask("entity", entity="p001").json["facts"]
    assert [(fact["relation"], fact["incoming"], fact["link"]) for fact in facts] == [
        ("hand", False, None),
        ("job", False, None),
        ("luck", False, None),
        ("knows", True, "p000"),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_lasso_agrees_with_matplotlib(seed):
    rng = np.random.default_rng(seed)
    points, corners = rng.normal(size=(2, 2000)).astype(np.float32), rng.normal(size=(9, 2))
    inside = lasso.inside(points, corners.ravel())
    assert 0 < inside.sum() < 2000
    np.testing.assert_array_equal(inside, Polygon(corners).contains_points(points.T))


def test_a_selection_is_told_by_what_sets_it_apart(ask, people):
    about, inside = ask("selection", lasso=RIGHT_HALF, **HAND_AND_JOB).unpacked("?")
    np.testing.assert_array_equal(inside, people.labels[:, people.axis_position("left")] == 1)
    told = {people.axes["name"][a["axis"]]: (a["here"], a["elsewhere"]) for a in about["apart"]}
    assert told == {"hand = left": (inside.sum(), 0), "hand = right": (0, (~inside).sum())}
    assert ask("selection", lasso=EVERYWHERE, **HAND_AND_JOB).unpacked("?")[0]["apart"] == []


def test_a_selection_gives_the_graphs_counts_and_its_estimate_apart(people):
    cook = people.axis_position("cook")
    labels = people.labels[:, cook]
    selected = (people.left_out[:, cook] > 0) | (np.arange(people.members) % 4 == 0)
    # Coordinates that are all wrong must change no count.
    wrong = replace(people, left_out=-people.left_out, saved_inference=people.inference)
    (found,) = (each for each in lasso.summary(wrong, selected)["apart"] if each["axis"] == cook)
    assert found["here"] == (labels[selected] == 1).sum() < selected.sum()
    assert found["elsewhere"] == (labels[~selected] == 1).sum()
    silent = np.flatnonzero(selected & (labels == -1))
    chances = people.inference.of_members(silent, people.labels[silent])[:, cook]
    assert found["silent"] == len(silent) > 0
    assert found["estimate"] == pytest.approx(np.nansum(chances), abs=1e-4)


def test_neither_luck_nor_a_useless_axis_sets_a_selection_apart(people):
    rng = np.random.default_rng(0)
    draws = [rng.permutation(people.members) < size for size in [3, 10, 40, 150] * 25]
    assert sum(bool(lasso.summary(people, selected)["apart"]) for selected in draws) <= 5
    assert lasso.summary(people, people.labels[:, people.axis_position("good")] == 1)["apart"] == []


def test_an_export_keeps_labels_as_text_across_its_pieces(ask, people, resize):
    resize(block_bytes=10_000)
    body = ask("export", lasso=EVERYWHERE, **HAND_AND_JOB).body
    header, *rows = csv.reader(io.StringIO(body.decode()))
    assert [row[0] for row in rows] == list(people.coordinates.ids)
    assert [row[1] for row in rows[1:3]] == ["'=1+1", "Zoë Brontë"]
    assert "luck = good (no better than chance)" in header
    np.testing.assert_array_equal(np.float32([row[2:] for row in rows]), people.left_out)


@pytest.mark.parametrize(
    ("question", "query", "message"),
    [
        ("axes", {"space": "nowhere"}, "Unknown space"),
        ("entity", {"entity": "Joana"}, "Did you mean p005 (Joanna)"),
        ("links", {"entity": "Ann"}, "--model"),
        ("points", {"x": "job", "y": "left"}, "ambiguous"),
        ("points", {"plane": "umap"}, "Unknown plane"),
        ("colours", {"relation": "age"}, "no relation 'age'"),
        ("member", {"row": 300}, "from 0 to 299"),
        ("neighbours", {"entity": "Ann", "k": "many"}, "whole number"),
        ("neighbours", {"entity": "Ann", "k": 3, "factors": "1,1"}, "each axis"),
        ("neighbours", {"entity": "Ann", "k": 3, "factors": "0,0,0,0,0,0,0"}, "No axis is left"),
        ("selection", {"plane": "pca", "lasso": "0,0,1,1,2"}, "three whole corners"),
        ("selection", {"plane": "pca", "lasso": "0,0,1,1,2,nan"}, "list of numbers"),
        ("export", {"plane": "pca", "lasso": "90,90,91,90,91,91"}, "Nobody"),
    ],
)
def test_bad_questions_get_a_plain_message(ask, question, query, message):
    answer = ask(question, **query)
    assert answer.status == 400
    assert message in answer.json["error"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost", 200), ("127.0.0.1", 200), ("other.test", 400), ("localhost.other.test", 400)],
)
def test_only_its_own_host_names_are_answered(explorer, fetch, host, status):
    for path in ("/", "/api/spaces"):
        answer = fetch(explorer.port, path, headers={"Host": f"{host}:{explorer.port}"})
        assert answer.status == status


def test_it_serves_its_page_and_no_other_file(explorer, fetch):
    assert fetch(explorer.port, "/main.js").status == 200
    for path in ("/spaces.json", "/report.html", "/base.html", "/app.py", "/../app.py"):
        assert fetch(explorer.port, path).status == 404
    assert fetch(explorer.port, "/api/spaces", method="POST").status == 405


def test_the_page_may_load_nothing_from_elsewhere(explorer, fetch):
    policy = fetch(explorer.port, "/").headers["content-security-policy"]
    rules = dict(rule.split(maxsplit=1) for rule in policy.split(";"))
    assert rules["default-src"] == "'none'"
    assert set(rules.values()) == {"'none'", "'self'"}


def test_a_space_too_large_for_the_page_is_shown_by_a_sample(people, resize):
    assert sampling.showable(people) is people
    resize(explorer_members=100, block_bytes=500)
    part = sampling.showable(people)
    rows = people.coordinates.ids.positions(part.coordinates.ids)
    assert part.members == 100 and rows.max() > 200
    np.testing.assert_array_equal(part.coordinates.matrix, people.coordinates.matrix[rows])
    np.testing.assert_array_equal(part.labels, people.labels[rows])
    np.testing.assert_array_equal(part.original(np.arange(100)), people.original(rows))


def test_a_sample_keeps_those_who_have_a_rare_aspect(people, resize):
    labels = np.zeros((people.members, 1), np.int8)
    labels[::100] = 1
    axes = people.axes.head(1).with_columns(positives=3)
    resize(explorer_members=20)
    part = sampling.showable(replace(people, axes=axes, labels=labels))
    assert (part.members, part.labels.sum()) == (20, 3)


def test_the_holders_of_a_rare_aspect_are_no_outliers():
    side = np.concatenate([np.linspace(-2, -1, 996), [3, 3, 3, 90]])
    points = np.stack([side, side])
    assert Plane(points, [], points > [[0], [100]]).bulk == [-2, 3, -2, -1]
