"""A real graph that ships with the package: major-league baseball players. See NOTICE."""

from pathlib import Path

from aspecta.data.graph import Graph
from aspecta.formats import read_graph

CREDIT = "Data: the Lahman Baseball Database, by Sean Lahman and SABR, under CC BY-SA 3.0."
DEMO_ASPECTS = Path(__file__).with_name("players.toml")


def demo_graph() -> Graph:
    """Long-serving major-league players, with their teams, colleges, awards and birthplaces."""
    return read_graph(Path(__file__).with_name("baseball"))
