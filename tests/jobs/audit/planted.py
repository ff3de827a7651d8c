"""A small graph in which it is known what the links tell and what the vectors tell."""

import numpy as np
import polars as pl

from aspecta import Vectors
from aspecta.data.graph import build_graph

SIZE = 300
IDS = [f"e{number:03}" for number in range(SIZE)]
KIND = np.arange(SIZE) % 3
KINDS = ["cat", "dog", "owl"]
QUICK = {"methods": ["linear"], "aspect_classes": []}


def table(rows, columns):
    return pl.DataFrame(rows, schema=dict.fromkeys(columns.split(), pl.String), orient="row")


def links(telling):
    """One relation for all, so only the neighbour can tell the class."""
    rng = np.random.default_rng(0)
    return [
        (id_, "visits", f"place{place + 6 * kind * telling}")
        for id_, kind in zip(IDS, KIND, strict=True)
        for place in rng.choice(6, 2, replace=False)
    ]


def types():
    return [(id_, KINDS[kind]) for id_, kind in zip(IDS, KIND, strict=True)]


def graph(telling=True, extra=(), typed=True, **options):
    return build_graph(
        table([*links(telling), *extra], "head relation tail"),
        types=table(types(), "entity class") if typed else None,
        **options,
    )


def vectors(signal=6.0, seed=0, **options):
    noise = np.random.default_rng(seed).standard_normal((SIZE, 8))
    return Vectors(IDS, (noise + signal * np.eye(8)[KIND]).astype(np.float32), **options)
