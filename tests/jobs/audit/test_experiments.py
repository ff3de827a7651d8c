import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs.audit.planted import table

from aspecta.data.graph import build_graph
from aspecta.jobs.audit.experiments import Experiment, Sample
from aspecta.jobs.audit.settings import AuditSettings
from aspecta.jobs.audit.siblings import sibling_experiments


def typed(spans, subclass=()):
    rows = [(f"e{number}", name) for name, span in spans.items() for number in range(*span)]
    return build_graph(
        table([("e0", "r", "e1")], "head relation tail"),
        types=table(rows, "entity class"),
        subclass=table(list(subclass), "child parent"),
    )


def planned(graph, **settings):
    everyone = np.ones(len(graph.entities), bool)
    found, dropped, _ = sibling_experiments(graph, everyone, AuditSettings(**settings))
    return (
        [(each.level, [graph.classes[code] for code in each.classes]) for each in found],
        {graph.classes[each.code]: each.reason for each in dropped},
    )


def test_siblings_come_level_by_level_past_chains_and_twins():
    graph = typed(
        {"poet": (0, 50), "actor": (50, 100), "mime": (100, 105), "city": (200, 300)},
        [
            *((child, "person") for child in ("poet", "actor", "mime")),
            *(("person", "organism"), ("organism", "thing"), ("city", "thing")),
        ],
    )
    found, dropped = planned(graph)
    assert found == [(1, ["city", "person"]), (2, ["actor", "poet"])]
    assert dropped["mime"].startswith("too small: 5 of the 40")
    assert dropped["organism"] == "the same members as person"
    assert "--max-experiments" in planned(graph, max_experiments=1)[1]["poet"]


def test_flat_types_nest_by_their_members():
    graph = typed({"person": (0, 200), "poet": (0, 50), "actor": (40, 100), "city": (200, 300)})
    assert planned(graph) == ([(1, ["city", "person"]), (2, ["actor", "poet"])], {})


def test_a_dominant_class_gives_way_unless_nothing_else_is_left():
    spans = {"star": (0, 2000), "moon": (2000, 2050), "comet": (2050, 2100)}
    found, dropped = planned(typed(spans))
    assert found == [(1, ["comet", "moon"])]
    assert dropped == {"star": "too skewed: it holds 95% of the members"}
    del spans["comet"]
    assert planned(typed(spans)) == ([(1, ["moon", "star"])], {})


@given(
    st.lists(st.tuples(st.integers(0, 80), st.integers(1, 40)), min_size=1, max_size=7),
    st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=8),
)
def test_in_any_hierarchy_each_class_is_audited_once_or_dropped(spans, edges):
    graph = typed(
        {f"c{number}": (start, start + size) for number, (start, size) in enumerate(spans)},
        [(f"c{child}", f"c{parent}") for child, parent in edges],
    )
    found, dropped = planned(graph, min_size=5)
    audited = [name for _, classes in found for name in classes]
    assert sorted([*audited, *dropped]) == list(graph.classes.take(graph.class_sizes.nonzero()[0]))
    assert all(len(classes) > 1 for _, classes in found)


@pytest.mark.parametrize("length", [2, 3, 4])
def test_a_cycle_at_the_top_hides_nothing(length):
    cycle = [(f"top{number}", f"top{(number + 1) % length}") for number in range(length)]
    graph = typed({"a": (0, 50), "b": (50, 100)}, [("a", "top0"), ("b", "top1"), *cycle])
    assert planned(graph)[0] == [(1, ["a", "b"])]


def test_a_sample_keeps_rare_classes_and_five_splits_test_everyone_once():
    graph = typed({"common": (0, 20_000), "rare": (19_990, 20_040)})
    sample = Sample.of(
        graph, Experiment("both", (0, 1)), np.ones(len(graph.entities), bool), 500, 50, seed=0
    )
    assert len(sample.members) <= 550
    assert (sample.population, sample.truth[:, 1].sum()) == (20_040, 50)
    assert (sample.smallest_classes() == sample.truth[:, 1]).all()
    tests = sample.test_masks(5, seed=0)
    assert (np.sum(tests, axis=0) == 1).all()
    assert [sample.truth[test, 1].sum() for test in tests] == [10] * 5
