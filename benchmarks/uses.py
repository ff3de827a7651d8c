"""Search: speed beside a peer, and quality beside a baseline.

ASPECTA_TEST_DATA=DIR python benchmarks/uses.py [search] [cold] [transfer]
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors
from spaces import planted_space

import aspecta
from aspecta.probes.problem import standardised
from aspecta.stats.neighbours import nearest
from aspecta.stats.simtop import simtop

PERSON = "wordnet_person_100007846"


@cache
def freebase():
    data = Path(os.environ["ASPECTA_TEST_DATA"])
    vectors = aspecta.read_vectors(data / "vectors" / "fb15k-237-complex")
    return aspecta.read_graph(data / "fb15k-237"), vectors


@cache
def people():
    return aspecta.fit(*freebase(), PERSON)


def median_seconds(work, inputs):
    times = []
    for item in inputs:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def search():
    """The peer gets the weighted matrix ready made; ours also looks up names and explains."""
    space = planted_space(1_000_000, 50)
    ids, names = space.coordinates.ids, space.axes["name"].to_list()
    rows = np.random.default_rng(0).integers(space.members, size=21).tolist()
    weighted = space.coordinates.matrix * np.sqrt(space.metric.weights(), dtype=np.float32)
    peer = NearestNeighbors(n_neighbors=11, algorithm="brute").fit(weighted)
    theirs = median_seconds(lambda row: peer.kneighbors(weighted[[row]]), rows)
    same = sum(
        space.similar(ids[row])["id"].to_list() == ids.take(found[1:])
        for row, found in zip(rows, peer.kneighbors(weighted[rows])[1], strict=True)
    )
    print(f"scikit-learn, brute force: {theirs * 1e3:.1f} ms; same ten in {same} of {len(rows)}")

    def reweighted(row):
        scale = np.sqrt(space.metric.weights(factors={names[0]: row}), dtype=np.float32)
        matrix = space.coordinates.matrix * scale
        peer.fit(matrix).kneighbors(matrix[[row]])

    afresh = median_seconds(reweighted, rows)
    print(f"scikit-learn, when it must apply new weights: {afresh * 1e3:.1f} ms")
    for title, work, other in (
        ("similar", lambda row: space.similar(ids[row]), theirs),
        ("new weights", lambda row: space.similar(ids[row], weights={names[0]: row}), afresh),
        ("find, three axes", lambda row: space.find(names[row % 40 :][:2], names[-1]), theirs),
    ):
        ours = median_seconds(work, rows)
        print(f"{title}: {ours * 1e3:.1f} ms, {other / ours:.1f} times as fast")


def cold():
    with tempfile.TemporaryDirectory() as folder:
        people().save(folder)
        commands = {
            "import": [sys.executable, "-c", "import numpy, polars"],
            "similar": [
                Path(sys.executable).with_name("aspecta"),
                "similar",
                folder,
                "Meryl Streep",
            ],
        }
        times = {name: [] for name in commands}
        for _ in range(15):
            for name, command in commands.items():
                start = time.perf_counter()
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                times[name].append(time.perf_counter() - start)
    base, ours = (np.median(seconds) for seconds in times.values())
    print(f"cold similar: {ours:.3f} s, {ours / base:.2f} times importing NumPy and Polars")


def transfer():
    """Search on half of the relations; judge held-out members' neighbours on the other half."""
    space = people()
    relations = space.axes["relation"].unique().sort().to_numpy()
    rows = np.flatnonzero(space.held_out)
    points = space.original(np.arange(space.members))
    labels, queries, results = np.asarray(space.labels), np.arange(len(rows)), []
    for seed in range(6):
        fitted = np.random.default_rng(seed).permutation(relations)[: len(relations) // 2].tolist()
        used = space.axes["relation"].is_in(fitted).to_numpy()
        train = np.where(labels < 0, np.nan, labels)[~space.held_out][:, used]
        probe = aspecta.AspectProbe().fit(points[~space.held_out], train)
        candidates = {
            "named axes": probe.transform(points[rows])
            * np.sqrt(space.metric.weights(fitted)[used]),
            "original": points[rows],
            "original, standardised": standardised(points[rows])[0],
        }
        judged = labels[rows][:, ~used]
        results.append(
            [
                simtop(judged == 1, judged >= 0, queries, nearest(matrix, queries, 10))["graded"]
                for matrix in candidates.values()
            ]
        )
    for name, scores in zip(candidates, np.transpose(results), strict=True):
        print(f"graded simtop10 on unfitted aspects, {name}: {scores.mean():.3f}", scores.round(3))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (search, cold, transfer)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
