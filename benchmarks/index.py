"""The approximate index on a planted space: its cost, its speed beside exact search, its recall.

python benchmarks/index.py [MEMBERS]
"""

import resource
import sys
import tempfile
import time

import numpy as np
from spaces import planted_space

import aspecta
from aspecta.space.loading import index_saved

AXES = 50
QUERIES = 100


def timed(work, inputs):
    """The results, and the median milliseconds."""
    results, times = [], []
    for item in inputs:
        start = time.perf_counter()
        results.append(work(item))
        times.append(time.perf_counter() - start)
    return results, 1000 * np.median(times)


def main(members):
    with tempfile.TemporaryDirectory() as temporary:
        folder = f"{temporary}/space"
        planted_space(members, AXES, dim=128).save(folder)
        wall, cpu = time.perf_counter(), time.process_time()
        _, figures, file = index_saved(folder, None, seed=0)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(f"{members:,} members on {AXES} independent axes")
        print(f"build and measure: {wall:.1f} s ({cpu:.1f} s of CPU); peak so far {peak:,.0f} MB")
        print(f"file: {file.stat().st_size / 1e6:,.1f} MB; {figures.candidates} candidates")
        print(figures)

        space = aspecta.load(folder)
        rows = np.random.default_rng(1).choice(members, QUERIES, replace=False).tolist()
        metric, ids = space.metric, space.coordinates.ids
        exact, slow = timed(lambda row: metric.nearest(row, metric.default_weights, 10), rows)
        near, quick = timed(lambda row: space.index.nearest(metric, row, 10), rows)
        print(f"search alone: exact {slow:.2f} ms, approximate {quick:.2f} ms")
        _, slow = timed(lambda row: space.similar(ids[row]), rows)
        _, quick = timed(lambda row: space.similar(ids[row], approximate=True), rows)
        print(f"with the name and the reasons: exact {slow:.2f} ms, approximate {quick:.2f} ms")
        found = np.mean([np.isin(*pair).mean() for pair in zip(exact, near, strict=True)])
        print(f"recall of the saved index on {QUERIES} other members: {found:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
