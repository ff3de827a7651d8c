import signal

import numpy as np
import polars as pl
import pytest

from aspecta.data.graph import build_graph


@pytest.fixture(autouse=True)
def _ctrl_c_as_in_a_terminal():
    """A test run in the background inherits an ignored SIGINT."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def _graph_of(rows, **tables):
    columns = ["head", "relation", "tail", "split"][: len(rows[0])]
    return build_graph(pl.DataFrame(rows, schema=columns, orient="row"), **tables)


@pytest.fixture(scope="session")
def graph_of():
    """Makes a graph from rows of head, relation, tail and optionally split."""
    return _graph_of


@pytest.fixture(scope="session")
def town_rows():
    """240 people in 8 towns. Each knows some townsfolk, and lives in and supports that town."""
    random = np.random.default_rng(0)
    rows = []
    for person in range(240):
        town = person % 8
        rows += [(f"p{person}", "livesIn", f"town{town}"), (f"p{person}", "likes", f"club{town}")]
        rows += [(f"p{person}", "knows", f"p{town + 8 * i}") for i in random.integers(30, size=4)]
    return rows


@pytest.fixture(scope="session")
def towns(town_rows):
    types = pl.DataFrame({"entity": [f"p{i}" for i in range(240)], "class": "person"})
    return _graph_of(town_rows, types=types)


@pytest.fixture
def towns_file(town_rows, tmp_path):
    path = tmp_path / "towns.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in town_rows))
    return path
