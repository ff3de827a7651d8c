"""The probes beside InterpretE's reference procedure, on the same splits, in one run.

    ASPECTA_TEST_DATA=DIR python benchmarks/fit_probes.py [EXPERIMENT ... | --paper]

The experiments are those of `make reproduce`, less the one that needs all of YAGO3-10.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import aspecta

sys.path.append(str(Path(__file__).parents[1]))
from reproduce.catalogue import aspect_files, with_places

DATA = Path(os.environ["ASPECTA_TEST_DATA"])
GRAPHS = {"fb": "fb15k-237", "yago": "yago3-37k"}
SPLITS = {"fb": 3, "yago": 1}


def experiments(prefix):
    for file in aspect_files(prefix):
        if file.stem != "yago-prizes":
            with with_places(file, DATA / GRAPHS[prefix]) as aspects:
                yield aspects


def reference(train, labels, test):
    """What the authors' notebooks run: a grid-searched RBF SVM an aspect, on all cores."""
    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    search = GridSearchCV(
        SVC(class_weight="balanced"),
        {"C": [0.1, 1, 2.5, 5, 7.5, 10]},
        scoring=make_scorer(cohen_kappa_score),
        cv=5,
        n_jobs=-1,
    )
    return np.column_stack([search.fit(train, column).predict(test) for column in labels.T])


def ours(probe):
    return lambda train, labels, test: aspecta.AspectProbe(probe).fit(train, labels).predict(test)


def timed(work, *arguments, **options):
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def measure(file, graph, vectors, seed):
    row = {"experiment": file.stem}
    for probe in ("linear", "auto"):
        space, row[f"{probe} whole s"] = timed(
            aspecta.fit, graph, vectors, aspects=file, probe=probe, seed=seed, controls=False
        )
    _, row["controls s"] = timed(aspecta.fit, graph, vectors, aspects=file, seed=seed)
    row |= {"members": space.members, "auto simtop": space.simtop10()["aspect"]["held_out"]}
    points, labels, test = space.original(np.arange(space.members)), space.labels, space.held_out
    for name, method in (("linear", ours("linear")), ("auto", ours("auto")), ("ref", reference)):
        predicted, row[f"{name} s"] = timed(method, points[~test], labels[~test], points[test])
        row[f"{name} κ"] = np.mean(
            list(map(cohen_kappa_score, labels[test].T, predicted.T, strict=True))
        )
    return row


def paper():
    """Our `svm-rbf` on the Freebase experiments, for comparison with the paper's own figures."""
    graph = aspecta.read_graph(DATA / GRAPHS["fb"])
    vectors = aspecta.read_vectors(DATA / "vectors" / f"{GRAPHS['fb']}-complex")
    for file in experiments("fb"):
        figures = []
        for seed in range(SPLITS["fb"]):
            space = aspecta.fit(graph, vectors, aspects=file, probe="svm-rbf", seed=seed)
            simtop = space.simtop10()
            scores = [
                simtop[s][scope] for scope in ("all", "held_out") for s in ("original", "aspect")
            ]
            figures.append([space.axes["kappa"].mean(), *scores])
        line = "κ {:.3f}, simtop10 {:.3f} → {:.3f}, held out {:.3f} → {:.3f}"
        print(file.stem, line.format(*np.mean(figures, axis=0)), flush=True)


def main(wanted):
    rows = []
    warm = np.random.default_rng(0).normal(size=(200, 8))
    for method in (reference, ours("auto")):  # imports and worker processes are not timed
        method(warm, warm[:, :1] > 0, warm)
    for prefix, name in GRAPHS.items():
        graph = aspecta.read_graph(DATA / name)
        vectors = aspecta.read_vectors(DATA / "vectors" / f"{name}-complex")
        for file in experiments(prefix):
            for seed in range(SPLITS[prefix] if not wanted or file.stem in wanted else 0):
                rows.append(measure(file, graph, vectors, seed))
                print(*(f"{k}={v:.4g}" if k != "experiment" else v for k, v in rows[-1].items()))
                sys.stdout.flush()

    table = pl.DataFrame(rows).group_by("experiment", maintain_order=True).mean()
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        print(table)
    gain = table["auto κ"] - table["ref κ"]
    print(f"κ of auto less the reference's: mean {gain.mean():+.3f}, least {gain.min():+.3f}")
    for column in ("auto s", "linear s", "auto whole s", "linear whole s", "controls s"):
        ratios = table["ref s"] / table[column]
        print(
            f"{column[:-2]}: {table['ref s'].sum() / table[column].sum():.0f} times the "
            f"reference's speed in total; {ratios.min():.0f} to {ratios.max():.0f} by experiment"
        )


if __name__ == "__main__":
    paper() if sys.argv[1:] == ["--paper"] else main(sys.argv[1:])
