"""`aspecta fit` on all of FB15k-237's Freebase classes, beside scikit-learn's bare ridge fits.

ASPECTA_TEST_DATA=DIR python benchmarks/fit_graph.py [PROBE ...]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from running import run_aspecta
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

import aspecta
from aspecta.probes.linear import PENALTIES

DATA = Path(os.environ["ASPECTA_TEST_DATA"])


def whole_command(probe, out, *options):
    """Seconds and peak GiB, from the start of the process to the written report."""
    command = [
        *("fit", DATA / "fb15k-237"),
        *("--types", DATA / "extra" / "fb15k-237-freebase-types.tsv.gz"),
        *("--subclass", DATA / "extra" / "fb15k-237-freebase-subclass.tsv.gz"),
        *("--vectors", DATA / "vectors" / "fb15k-237-complex"),
        *("--probe", probe, "--out", out, *options),
    ]
    run = run_aspecta(*command)
    return run.seconds, run.gib


def bare_ridge_fits(spaces):
    """Seconds inside RidgeCV.fit alone: each class and relation, on 80% and on all."""
    seconds = 0.0
    for space in spaces.values():
        points = space.original(np.arange(space.members))
        model = RidgeCV(PENALTIES * points.shape[1], alpha_per_target=True)
        for _, axes in space.axes.with_row_index().group_by("relation"):
            labels = space.labels[:, axes["index"].to_numpy()]
            known = labels[:, 0] >= 0
            for rows in (known & ~space.held_out, known):
                features, targets = (
                    StandardScaler().fit_transform(points[rows]),
                    labels[rows].astype(np.float32),
                )
                start = time.perf_counter()
                model.fit(features, targets)
                seconds += time.perf_counter() - start
    return seconds


def main(probes):
    with tempfile.TemporaryDirectory() as folder:
        runs = {}
        for probe in ["linear", *probes]:
            runs[probe] = whole_command(probe, Path(folder) / probe, "--no-controls")
            runs[f"{probe} with controls"] = whole_command(probe, Path(folder) / probe)
        spaces = aspecta.load_all(Path(folder) / "linear")
        print(f"{sum(len(s.axes) for s in spaces.values()):,} axes in {len(spaces)} classes")
        peer = bare_ridge_fits(spaces)
    print(f"RidgeCV, bare fits: {peer:.1f} s")
    for probe, (seconds, memory) in runs.items():
        print(
            f"{probe}: {seconds:.1f} s, {memory:.2f} GiB; {seconds / peer:.2f} of RidgeCV's time, "
            f"{seconds / runs['linear'][0]:.1f} times linear's"
        )


if __name__ == "__main__":
    main([probe for probe in sys.argv[1:] or ["auto"] if probe != "linear"])
