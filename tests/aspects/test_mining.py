from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import graph_of

import aspecta
from aspecta.aspects.literals import _quartiles
from aspecta.base.names import resolve, schema_names


@given(st.integers(0, 999), st.integers(1, 8), st.sampled_from([0, 0.1, 0.25]))
def test_candidates_are_those_of_a_plain_count(seed, min_count, min_share):
    rng = np.random.default_rng(seed)
    facts = {(f"e{h}", f"r{r}", f"v{r}{v}") for h, r, v in rng.integers([50, 2, 6], size=(120, 3))}
    members = {f"e{i}" for i in range(40)}
    graph = graph_of(
        ";".join(map(" ".join, facts)), types=";".join(f"{member} thing" for member in members)
    )
    held = Counter((r, v) for h, r, v in facts if h in members)
    known = Counter(r for _, r in {(h, r) for h, r, _ in facts if h in members})
    expected = {
        (r, v, count, known[r] - count)
        for (r, v), count in held.items()
        if min(count, known[r] - count) >= min_count and count / 40 >= min_share
    }
    [detail] = aspecta.profile(graph, min_count=min_count, min_share=min_share).details
    assert set(detail.candidates["relation", "value", "positives", "negatives"].rows()) == expected


@pytest.fixture
def clubs():
    plays = "".join(f"p{i} plays c{i % 2}; p{i} affiliated c{i % 2};" for i in range(10))
    people = "".join(f"p{i} {'goalie' if i < 4 else 'person'};" for i in range(10))
    return graph_of(
        plays + "p0 affiliated c2",
        types=people + "c0 club; c1 club; c2 party",
        subclass="goalie athlete; athlete person",
    )


def test_profile_finds_repeats_value_types_and_the_most_specific_subclass(clubs):
    result = aspecta.profile(clubs, "Person", min_count=2)
    [detail] = result.details
    assert result.classes["class", "members"].row(0) == ("person", 10)
    assert detail.repeats["relation", "repeats", "share"].rows() == [("plays", "affiliated", 1.0)]
    assert detail.candidates["name"].to_list() == [
        "affiliated = c0",
        "affiliated = c1",
        "type = goalie",
    ]
    types = detail.relations.filter(relation="affiliated")["value_types"][0]
    assert [(row["id"], row["count"]) for row in types] == [("club", 2), ("party", 1)]


def test_profile_command(cli, tmp_path):
    (tmp_path / "graph.tsv").write_text(
        "NA\tlikes\tnull\n00260881\tlikes\tnull\n260881\tlikes\tNA\n"
    )
    [detail] = cli("profile", tmp_path / "graph.tsv", "--json").json["profiles"]
    assert (detail["class"], detail["members"]) == ("all", 4)
    assert [value["id"] for value in detail["relations"][0]["values"]] == ["null", "NA"]
    assert "null (2)" in cli("profile", tmp_path / "graph.tsv", "--relation", "Likes").out


def test_equal_labels_still_give_distinct_names():
    graph = graph_of("a in x; b in y", labels="x Georgia; y Georgia")
    names = aspecta.profile(graph, min_count=1).details[0].candidates["name"]
    assert names.to_list()[:2] == ["in = Georgia (x)", "in = Georgia (y)"]


def test_names_are_shortened_found_and_suggested():
    ids = pl.Series(
        ["wordnet_person_100007846", "/film/film/genre", "/tv/show/genre", "/a/b/born_in"]
    )
    labels = schema_names(ids)
    assert labels.to_list() == ["person", "film / genre", "show / genre", "born in"]
    assert [resolve(name, ids, labels, "class") for name in ("PERSON", "Born_In")] == [0, 3]
    with pytest.raises(aspecta.InputError, match=r"ambiguous.*/film/film/genre.*/tv/show/genre"):
        resolve("genre", ids, labels, "relation")
    with pytest.raises(aspecta.InputError, match="Did you mean wordnet_person"):
        resolve("persno", ids, labels, "class")


def test_default_ranges_are_rounded_quartiles():
    assert _quartiles(pl.Series(np.linspace(0, 1000.7, 401)), whole=False) == [250, 500, 750]
    assert _quartiles(pl.Series([0.0] * 90 + list(range(1, 11))), whole=False) == [1]
