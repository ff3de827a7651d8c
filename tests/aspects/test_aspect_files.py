import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import graph_of, make_world

import aspecta
from aspecta.aspects.files import label_from_file
from aspecta.aspects.labelling import Thresholds
from aspecta.aspects.mining import Miner

PEOPLE = "a person; b person; c person; d person;"
FRANCE = """
    a born Lyon; b born Paris; c born Sydney; d born France;
    Lyon in France; Paris in France; Paris in Europe; Sydney in Australia; Australia in Oceania;
    France in Europe; France in America; France in Oceania;
"""
WITNESSES = "".join(f"town{i} in France; town{i} in Europe;" for i in range(4))
CONTINENTS = "Europe continent; America continent; Oceania continent"


@pytest.fixture
def labels(tmp_path):
    """Each aspect's labels as text, one character a member: 1, 0, or ? for unknown."""

    def read(graph, aspects, head='class = "person"'):
        file = tmp_path / "aspects.toml"
        file.write_text(f"{head}\n[[aspect]]\n{aspects}")
        result = label_from_file(Miner(graph, Thresholds(min_count=1)), file)
        columns = ("".join("01?"[label] for label in column) for column in result.labels.T)
        return dict(zip(result.aspects["value"], columns, strict=True))

    return read


@pytest.fixture
def jobs():
    return graph_of(
        "a job cook; a job poet; b job poet; c job poet; c job pilot; a born Lyon; d born Rome",
        types=PEOPLE + "a sculptor; b artist",
        subclass="sculptor artist",
        labels="poet Bard",
    )


def test_values_keep_the_files_order_and_unknown_is_not_negative(labels, jobs):
    found = labels(jobs, 'relation = "JOB"\nvalues = ["pilot", "bard"]')
    assert list(found.items()) == [("pilot", "001?"), ("poet", "111?")]


def test_top_thresholds_closed_world_and_types(labels, jobs):
    assert labels(jobs, 'relation = "job"\ntop = 1') == {"poet": "111?"}
    assert labels(jobs, 'relation = "job"') == {"cook": "100?", "pilot": "001?"}
    assert labels(jobs, 'relation = "job"\ntop = 1\nmissing = "negative"') == {"poet": "1110"}
    assert labels(jobs, 'types = ["artist"]') == {"artist": "1100"}


def test_complete_members_are_known_on_every_aspect(labels, jobs):
    aspects = (
        'relation = "job"\nvalues = ["cook"]\n[[aspect]]\nrelation = "born"\nvalues = ["Lyon"]'
    )
    assert labels(jobs, aspects, 'class = "person"\nmembers = "complete"') == {
        "cook": "1",
        "Lyon": "1",
    }


def test_a_value_that_the_table_lacks_is_unknown(labels, jobs, tmp_path):
    (tmp_path / "places.csv").write_text("place,country\nLyon,NA\nOslo,Norway\nRome,\n")
    aspect = 'relation = "born"\nmap = {file = "places.csv", key = "place", value = "country"}\n'
    assert labels(jobs, aspect + 'values = ["NA", "Norway"]') == {"NA": "1???", "Norway": "0???"}


@pytest.mark.parametrize("to", ['to = "continent"', ""])
@pytest.mark.parametrize("typed", [True, False])
def test_nobody_born_in_lyon_is_born_in_oceania(labels, to, typed):
    types = PEOPLE + (CONTINENTS if typed or to else "")
    aspect = f'relation = ["born", "in+"]\n{to}\nvalues = ["Europe", "Oceania"]'
    unsettled = labels(graph_of(FRANCE, types=types), aspect)
    assert unsettled["Europe"][:3] == "?10"
    assert [label == "1" for label in unsettled["Oceania"]] == [False, False, True, False]
    settled = labels(graph_of(FRANCE + WITNESSES, types=types), aspect)
    assert settled == {"Europe": "1101", "Oceania": "0010"}


ISLANDS = "".join(f"isle{i} in France; isle{i} in Oceania;" for i in range(4))


@pytest.mark.parametrize(
    ("triples", "path"),
    [
        (FRANCE.replace("France in Europe", "France in West; West in Europe"), '"in+"'),
        (FRANCE + ISLANDS, '"in+"'),
        (FRANCE + "Oceania in France", '"in+"'),
        (re.sub(r"(\w+) in (\w+)", r"\2 has \1", FRANCE), '"^has+"'),
        (
            "a born Lyon; Lyon of France; Berlin of Germany; Sydney of Australia; "
            "Germany in Europe; Australia in Oceania; France in Europe; France in Oceania",
            '"of", "in"',
        ),
    ],
)
@pytest.mark.parametrize("to", ['to = "continent"', ""])
def test_nor_in_graphs_of_other_shapes(labels, triples, path, to):
    aspect = f'relation = ["born", {path}]\n{to}\nvalues = ["Oceania"]'
    assert labels(graph_of(triples, types=PEOPLE + CONTINENTS), aspect)["Oceania"][0] == "?"


def test_a_doubt_survives_a_mapping_table(labels, tmp_path):
    (tmp_path / "worlds.csv").write_text("place,world\nEurope,old\nOceania,new\nFrance,French\n")
    aspect = (
        'relation = ["born", "in+"]\nmap = {file = "worlds.csv", key = "place", value = "world"}'
    )
    assert labels(graph_of(FRANCE, types=PEOPLE), aspect + '\nvalues = ["old"]')["old"][:3] == "?10"


def test_a_fixed_path_through_the_fork_is_as_careful(labels):
    aspect = 'relation = ["born", "in", "in"]\nvalues = ["Oceania"]'
    assert labels(graph_of(FRANCE, types=PEOPLE), aspect)["Oceania"] == "??1?"


def test_to_keeps_the_nearest_end_which_may_be_the_value_itself(labels):
    graph = graph_of(
        "a born Leeds; b born England; c born Belfast; d born Mars; "
        "Leeds in England; England in UK; Belfast in UK",
        types=PEOPLE + "England country; UK country",
    )
    found = labels(graph, 'relation = ["born", "in+"]\nto = "country"')
    assert found == {"England": "110?", "UK": "001?"}


def test_many_values_on_the_way_are_no_fork_and_steps_reverse(labels):
    graph = graph_of(
        "f stars a; g stars b; f genre drama; f genre comedy; g genre war", types=PEOPLE
    )
    found = labels(graph, 'relation = ["^stars", "genre"]')
    assert found == {"comedy": "10??", "drama": "10??", "war": "01??"}


@given(st.lists(st.integers(0, 7), min_size=8, max_size=8))
def test_repeated_steps_end_on_cycles_and_reach_the_closure(tmp_path_factory, parents):
    edges = "".join(f"n{node} in n{parent};" for node, parent in enumerate(parents))
    file = tmp_path_factory.mktemp("cycle") / "aspects.toml"
    file.write_text('class = "person"\n[[aspect]]\nrelation = ["born", "in+"]\ntop = 9')
    graph = graph_of("a born n0;" + edges, types="a person")
    reached, node = set(), parents[0]
    while node not in reached:
        reached.add(node)
        node = parents[node]
    found = label_from_file(Miner(graph, Thresholds()), file).aspects["value"]
    assert set(found) - {"n0"} == {f"n{node}" for node in reached} - {"n0"}


def test_literals_are_categories_or_named_ranges(labels, tmp_path):
    xsd = "http://www.w3.org/2001/XMLSchema#"
    lines = [
        f'<x:{name}> a <x:person>; <x:knows> <x:a>; <x:eyes> "{eyes}"; <x:height> {height}; '
        f'<x:born> "{born}"^^<{xsd}date> .'
        for name, eyes, height, born in [
            ("a", "blue", 150, "1899-12-31"),
            ("b", "blue", 170, "1900-01-01"),
            ("c", "grey", 190.5, "1970-06-01"),
        ]
    ]
    (tmp_path / "graph.ttl").write_text("\n".join(lines))
    graph, head = aspecta.read_graph(tmp_path / "graph.ttl"), 'class = "x:person"'
    assert labels(graph, 'relation = "x:eyes"', head) == {"blue": "110", "grey": "001"}
    assert labels(graph, 'relation = "x:height"\nranges = [170, 180]', head) == {
        "under 170": "100",
        "170 to under 180": "010",
        "180 and up": "001",
    }
    found = labels(graph, 'relation = "x:born"\nranges = [1900]', head)
    assert found == {"1900 and up": "011", "before 1900": "100"}


@pytest.mark.parametrize(
    ("aspect", "message"),
    [
        ('relation = "job"\nvalue = ["poet"]', "aspect 1: unknown key 'value'; write 'values'"),
        ('relation = "jobs"', "aspect 1: Unknown relation 'jobs'. Did you mean job"),
        ('relation = "job"\nvalues = ["pilt"]', "Did you mean pilot"),
        ('relation = "job"\ntop = 1\nvalues = ["poet"]', "not both"),
        ("top = 2", "either `relation` or `types`"),
        ('relation = "job"\nranges = [1]', "numbers or dates"),
        ("relation = job", "not valid TOML.*line 3"),
    ],
)
def test_a_faulty_file_is_named_with_its_remedy(labels, jobs, aspect, message):
    with pytest.raises(aspecta.InputError, match=f"aspects.toml.*{message}"):
        labels(jobs, aspect)


def test_thresholds_are_refused_beside_a_file_that_leaves_nothing_to_mine(tmp_path):
    world, path = make_world(size=150), tmp_path / "aspects.toml"
    graph = aspecta.read_graph(world.triples)
    path.write_text('class = "all"\n[[aspect]]\nrelation = "gender"\nvalues = ["female"]\n')
    with pytest.raises(aspecta.InputError, match=r"--min-count .* no effect"):
        aspecta.fit(graph, world.vectors, aspects=path, min_count=5)
    path.write_text('class = "all"\n[[aspect]]\nrelation = "gender"\n')
    assert (
        aspecta.fit(graph, world.vectors, aspects=path, min_count=5, probe="linear").class_id
        == "all"
    )
