"""How far the figures of FB15k-237's people move with the seed, and how wide their intervals are.

ASPECTA_TEST_DATA=DIR python benchmarks/steadiness.py
"""

import os
from pathlib import Path

import numpy as np

import aspecta

DATA = Path(os.environ["ASPECTA_TEST_DATA"])
SEEDS = 5

if __name__ == "__main__":
    graph = aspecta.read_graph(DATA / "fb15k-237")
    vectors = aspecta.read_vectors(DATA / "vectors" / "fb15k-237-complex")
    fits = [
        aspecta.fit(graph, vectors, "person", seed=seed, controls=False).axes
        for seed in range(SEEDS)
    ]
    spread = np.std([axes["kappa"] for axes in fits], axis=0, ddof=1)
    widths = np.ptp(fits[0]["kappa_interval"].to_list(), axis=1)
    print(f"SD of κ over {SEEDS} seeds: median {np.median(spread):.3f}, mean {spread.mean():.3f}")
    outgoing = ~fits[0]["relation"].str.starts_with("^").to_numpy()
    print(f"median width of its interval: {np.median(widths):.3f} over {len(widths)} axes")
    print(f"without incoming links: {np.median(widths[outgoing]):.3f} over {outgoing.sum()}")
