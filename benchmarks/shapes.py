"""Unusual shapes, by CPU time and peak memory: many relations, many axes, many large classes.

python benchmarks/shapes.py [relations] [axes] [classes]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from running import run_aspecta
from spaces import planted_space

import aspecta
from aspecta.base.sizes import resized

MEMBERS = 3000


def random_graph(relations, facts, values, classes=1, members=MEMBERS):
    """Each relation has so many facts, on values that all relations share."""
    rng = np.random.default_rng(0)
    ids = "e" + pl.int_range(members, eager=True).cast(pl.String)
    triples = {
        "head": ids.gather(rng.integers(members, size=relations * facts)),
        "relation": "r" + pl.Series(np.arange(relations).repeat(facts)).cast(pl.String),
        "tail": ids.gather(rng.integers(values, size=relations * facts)),
    }
    entity, class_ = np.nonzero(rng.random((members, classes)) < (0.5 if classes > 1 else 1))
    types = {"entity": ids.gather(entity), "class": "c" + pl.Series(class_).cast(pl.String)}
    return aspecta.read_graph(pl.DataFrame(triples), types=pl.DataFrame(types))


def relations():
    def seconds(graph):
        start = time.process_time()
        aspecta.profile(graph)
        return time.process_time() - start

    for facts, values in ((100, MEMBERS), (300, 4)):
        graphs = [random_graph(count, facts, values) for count in (300, 3000)]
        few, many = np.min([[seconds(graph) for graph in graphs] for _ in range(3)], axis=0)
        print(
            f"profile, {facts} facts a relation on {values:,} values: 300 relations {few:.2f} s, "
            f"3,000 relations {many:.2f} s, {many / few:.1f} times as long"
        )


def save_wide_space(folder, width):
    """A space in which every axis has weight, and each has a direction of its own."""
    space, rng = planted_space(MEMBERS, 2, dim=128), np.random.default_rng(0)
    first, number = np.zeros(width, int), pl.int_range(width)
    axes = space.axes[first].with_columns(
        name=pl.format("axis {}", number), relation=pl.format("r{}", number // 10)
    )
    copied = {name: getattr(space.probes, name)[first] for name in ("bias", "slope", "intercept")}
    weights = rng.standard_normal((128, width), np.float32) / 20
    probes = replace(space.probes, kinds=("linear",) * width, weights=weights, **copied)
    scores, inference = probes.decide(space.vectors.matrix), space.inference
    replace(
        space,
        axes=axes,
        probes=probes,
        coordinates=aspecta.Vectors(space.coordinates.ids, scores, columns=axes["name"].to_list()),
        left_out=scores,
        labels=(scores > 0).astype(np.int8),
        unseen=np.zeros(scores.shape, bool),
        saved_inference=replace(
            inference, logits=inference.logits[:, first], axes=inference.axes[first]
        ),
    ).save(folder)


def axes():
    for width in (6000, 12_000, 24_000):
        with tempfile.TemporaryDirectory() as temporary:
            folder = f"{temporary}/space"
            with ProcessPoolExecutor(1) as pool:  # this process must stay small
                pool.submit(save_wide_space, folder, width).result()
            for command, *options in (["similar", "e000000007"], ["cluster"]):
                run = run_aspecta(command, folder, *options)
                print(
                    f"{command}, {width:,} axes: {run.cpu_seconds:.1f} s, {run.gib * 1024:.0f} MiB"
                )


def classes():
    """The sizes are lowered, so that each small class lives in files as a large one does."""
    count, members = 300, 300
    graph = random_graph(1, members, 2, count, members)
    vectors = aspecta.Vectors(graph.entities, np.random.default_rng(0).normal(size=(members, 8)))
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    with resized(bytes_in_memory=64), tempfile.TemporaryDirectory() as temporary:
        spaces = aspecta.fit_all(graph, vectors, min_members=50, probe="linear", controls=False)
        spaces.save(f"{temporary}/spaces")
        loaded = aspecta.load_all(f"{temporary}/spaces")
        held = len(list(Path("/dev/fd").iterdir()))
        print(f"{len(loaded)} classes fitted, saved and loaded under ulimit -n 1024: {held} open")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (axes, relations, classes)}
    for name in sys.argv[1:] or cases:
        cases[name]()
