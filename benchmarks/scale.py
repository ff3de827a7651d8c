"""`fit` on millions of entities: time, memory and quality, locally and on Dask.

    python benchmarks/scale.py FOLDER [fit] [capped] [dask] [linear] [--entities N] [--seed S]

FOLDER keeps the planted graphs of `large_graph.py` and the results, about 25 GB in all.
"""

import argparse
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
from large_graph import RELATIONS, VALUES
from running import run_aspecta

import aspecta


def planted(options, entities: int, dim: int = 128) -> Path:
    folder = options.folder / f"planted-{entities}-{dim}-{options.seed}"
    if not (folder / "truth.npy").exists():
        sizes = [f"--entities={entities}", f"--dim={dim}", f"--seed={options.seed}"]
        maker = Path(__file__).with_name("large_graph.py")
        subprocess.run([sys.executable, maker, folder, *sizes], check=True)
    return folder


def fitted(folder: Path, out: str, *options, cap_gib=None):
    inputs = [folder / "graph", "--vectors", folder / "vectors", "--class", "thing"]
    return run_aspecta("fit", *inputs, "--out", folder / out, "--json", *options, cap_gib=cap_gib)


def kappas(run) -> np.ndarray:
    return np.array([axis["kappa"] for axis in run.json["spaces"][0]["axes"]])


def true_kappa(folder: Path, out: str) -> float:
    """The mean κ against the planted truth, on members about which the graph is silent."""
    from sklearn.metrics import cohen_kappa_score

    space = aspecta.load(folder / out)
    some = slice(200_000)
    numbers = space.coordinates.ids.series[some].str.slice(1).cast(int).to_numpy()
    truth, scores = np.load(folder / "truth.npy")[numbers], []
    for column, (relation, value) in enumerate(space.axes["relation", "value"].rows()):
        silent = space.labels[some, column] < 0
        has = truth[silent, RELATIONS.index(relation)] == int(value[-1])
        scores.append(cohen_kappa_score(has, space.coordinates.matrix[some, column][silent] > 0))
    return float(np.mean(scores))


def fit(options):
    folders = {size: planted(options, size) for size in (options.entities // 10, options.entities)}
    runs = {
        (size, probe): fitted(folder, probe, "--probe", probe)
        for probe in ("auto", "linear")
        for size, folder in folders.items()
    }
    print("| entities | probe | axes | seconds | GiB | κ | κ against the truth |")
    for (size, probe), run in runs.items():
        print(
            f"| {size:,} | {probe} | {len(kappas(run))} | {run.seconds:.1f} | {run.gib:.2f} "
            f"| {kappas(run).mean():.4f} | {true_kappa(folders[size], probe):.4f} |"
        )


def capped(options):
    """A matrix over twice the size of all that the process may allocate."""
    folder = planted(options, options.entities, 1024)
    gib = (folder / "vectors/vectors.npy").stat().st_size / 2**30
    run = fitted(folder, "auto", cap_gib=gib / 2.01)
    print(
        f"A matrix of {gib:.2f} GiB under a cap of {gib / 2.01:.2f} GiB: {run.seconds:.0f} s, "
        f"{run.gib:.2f} GiB resident, κ {kappas(run).mean():.4f}"
    )


def dask(options):
    from distributed import Client, LocalCluster

    folder = planted(options, options.entities)
    if not (folder / "auto").exists():
        fitted(folder, "auto")
    local, seconds = aspecta.load(folder / "auto"), {}
    for workers, kill in ((1, False), (2, False), (2, True)):
        settings = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
        with (
            LocalCluster(n_workers=workers, threads_per_worker=1, **settings) as cluster,
            Client(cluster) as client,
        ):
            victim = min(client.run(os.getpid).values())
            if kill:
                threading.Timer(seconds[2, False] / 2, os.kill, (victim, signal.SIGKILL)).start()
            run = fitted(folder, "dask", "--scheduler", cluster.scheduler_address)
            assert (victim not in client.run(os.getpid).values()) == kill
        seconds[workers, kill] = run.seconds
        found, own = aspecta.load(folder / "dask").coordinates.matrix, local.coordinates.matrix
        gap = max(np.abs(found[start::20] - own[start::20]).max() for start in range(20))
        print(
            f"{workers} workers{', one killed' * kill}: {run.seconds:.1f} s, "
            f"{seconds[1, False] / run.seconds:.2f} times one worker's speed. Largest difference "
            f"from the local run: {gap:.1e} in a coordinate, "
            f"{np.abs(kappas(run) - local.axes['kappa'].to_numpy()).max():.1e} in κ",
            flush=True,
        )


def linear(options):
    """From arrays in memory to a coordinate for every entity, trained on four fifths."""
    from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
    from sklearn.metrics import cohen_kappa_score, roc_curve

    folder, rng = planted(options, options.entities), np.random.default_rng(options.seed)
    vectors = aspecta.read_vectors(folder / "vectors")
    points = np.array(vectors.matrix)
    values = np.load(folder / "truth.npy")[vectors.ids.series.str.slice(1).cast(int).to_numpy()]
    truth = (values[:, :, None] == np.arange(VALUES)).reshape(len(values), -1)
    test = rng.random(len(points)) < 0.2
    known = (rng.random(values.shape) < 0.5) & ~test[:, None]
    labels = np.where(known.repeat(VALUES, axis=1), truth, np.nan).astype(np.float32)

    def best_cut(scores, has):
        false, true, cuts = roc_curve(has, scores, drop_intermediate=False)
        rate = has.mean()
        called = true * rate + false * (1 - rate)
        return cuts[np.argmax(rate * (true - called) / (rate + called - 2 * rate * called))]

    def peer(make, most=None, tune=True, each=False):
        weights, biases = [], []
        for number in range(len(RELATIONS)):
            rows = np.flatnonzero(known[:, number])[:most]  # the rows are in a random order
            x, y = points[rows], truth[rows, number * VALUES : (number + 1) * VALUES]
            for part in np.hsplit(y, VALUES) if each else [y]:
                model = make().fit(x, part[:, 0] if each else part.astype(np.float32))
                coefficients, bias = np.atleast_2d(model.coef_), model.intercept_
                if tune:
                    scores = points[rows[:50_000]] @ coefficients.T
                    bias = [
                        -best_cut(*pair) for pair in zip(scores.T, part[:50_000].T, strict=True)
                    ]
                weights.append(coefficients)
                biases.append(bias)
        scores = points @ np.vstack(weights).T.astype(np.float32)
        scores += np.concatenate(biases).astype(np.float32)
        return scores

    def ridge():
        return Ridge(solver="cholesky", copy_X=False)

    routes = {
        "aspecta": lambda: aspecta.AspectProbe("linear").fit(points, labels).transform(points),
        "Ridge with a tuned cut, all rows": lambda: peer(ridge),
        "the same, 200,000 rows a relation": lambda: peer(ridge, 200_000),
        "the same, 50,000 rows": lambda: peer(ridge, 50_000),
        "RidgeClassifier, all rows": lambda: peer(RidgeClassifier, tune=False),
        "LogisticRegression with a tuned cut, 50,000 rows": lambda: peer(
            LogisticRegression, 50_000, each=True
        ),
    }
    for name, route in routes.items():
        times = []
        for _ in range(options.repeats):
            start = time.perf_counter()
            scores = route()
            times.append(time.perf_counter() - start)
        pairs = zip(truth[test].T, scores[test].T > 0, strict=True)
        kappa = np.mean([cohen_kappa_score(*pair) for pair in pairs])
        print(f"| {name} | {np.median(times):.2f} s | κ {kappa:.4f} |", flush=True)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (fit, capped, dask, linear)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("jobs", nargs="*", metavar="|".join(jobs), default=list(jobs))
    parser.add_argument("--entities", type=int, default=2_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.jobs:
        jobs[name](arguments)
