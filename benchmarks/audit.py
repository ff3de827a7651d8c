"""The audit's targets, each beside scikit-learn in the same run.

    ASPECTA_TEST_DATA=... python benchmarks/audit.py [PART]... [--smoke]

quality   F1 on FB15k-237 against the reference figures; the linear probe against the MLP; SDType
speed     one split of the paper's seven methods, against a plain loop on the same members
default   `aspecta audit` on FB15k-237 with no options, as a whole process
large     a class of a million members
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from fractions import Fraction
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.cluster import OPTICS, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score, normalized_mutual_info_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

import aspecta
from aspecta.data.graph import build_graph
from aspecta.jobs.audit.baselines import sdtype_scores
from aspecta.jobs.audit.classifiers import CLASSIFIERS
from aspecta.jobs.audit.experiments import Experiment, Sample
from aspecta.jobs.audit.ward import ward_clusters

sys.path.append(str(Path(__file__).parents[1]))
from reproduce.catalogue import audit_experiments

FB, YAGO = "fb15k-237", "yago3-37k"
CLASSES = {each["name"]: each["classes"] for each in audit_experiments()}
# Weighted F1 of scikit-learn's classifiers on these vectors, from one split.
REFERENCE = {
    "L1": {"knn": 98.8, "mlp": 98.8, "forest": 99.0},
    "L2 organizations": {"knn": 89.8, "mlp": 92.3, "forest": 83.5},
    "L2 persons": {"knn": 78.7, "mlp": 79.3, "forest": 77.9},
}
EXPERIMENTS = [*((FB, name) for name in REFERENCE), (YAGO, "L1"), (YAGO, "L2 persons")]
PLAIN_CLASSIFIERS = {
    "mlp": lambda: MLPClassifier(max_iter=1000, random_state=0),
    "knn": lambda: KNeighborsClassifier(n_jobs=-1),
    "forest": lambda: RandomForestClassifier(n_jobs=-1, random_state=0),
}
PLAIN_CLUSTERERS = {
    "kmeans": lambda k: KMeans(k, random_state=0),
    "ward": AgglomerativeClustering,
    "spectral": lambda k: SpectralClustering(k, affinity="nearest_neighbors", random_state=0),
    "optics": lambda k: OPTICS(min_samples=2),
}


def data() -> Path:
    return Path(os.environ["ASPECTA_TEST_DATA"])


@cache
def loaded(name):
    vectors = aspecta.read_vectors(data() / "vectors" / f"{name}-complex")
    return aspecta.read_graph(data() / name), vectors


def prepared(graph_name, experiment):
    """The usable classes, a function that samples them, and one from a sample to its vectors."""
    graph, vectors = loaded(graph_name)
    rows = vectors.ids.positions(graph.entities)
    codes = graph.classes.positions(CLASSES[experiment])
    codes = sorted(code for code in codes.tolist() if code >= 0 and graph.class_sizes[code] >= 40)
    names = [graph.classes[code] for code in codes]
    sampled = partial(Sample.of, graph, Experiment(experiment, tuple(codes)), rows >= 0, seed=0)
    return names, sampled, lambda s: vectors.rows(rows[s.members])


def timed(work, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments, **options)
    return result, np.array([time.perf_counter() - wall, time.process_time() - cpu])


def plain(method, train, truth, test, seed):
    return PLAIN_CLASSIFIERS[method]().fit(train, truth).predict(test)


def pooled(predict, points, truth, tests):
    found = [predict(points[~test], truth[~test], points[test], 0) for test in tests]
    wanted = np.concatenate([truth[test] for test in tests])
    return 100 * f1_score(wanted, np.concatenate(found), average="weighted")


def mark(met):
    return "met" if met else "MISSED"


def quality(smoke):
    # Columns: wrote, bornIn, and the two reversed. Rows: a, p, x, b1, b2, b3, c.
    features = sparse.csr_array([[1, 1, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0], *[[0, 0, 1, 0]] * 3])
    features = sparse.vstack([features, sparse.csr_array([[0, 0, 0, 1]])], format="csr")
    scores = sdtype_scores(features, np.eye(7, 2, dtype=bool), features)[2]
    found = [str(Fraction(score).limit_denominator(10**6)) for score in scores]
    print(f"SDType's worked case: {found}  {mark(found == ['1039/2334', '128/1167'])}")
    repeats = 1 if smoke else 5
    for experiment in ["L2 organizations"] if smoke else REFERENCE:
        names, sampled, points_of = prepared(FB, experiment)
        sample = sampled(10_000, 200)
        result = aspecta.audit(
            *loaded(FB), names, repeats=repeats, methods=list(PLAIN_CLASSIFIERS), aspect_classes=[]
        )
        ours = result.classification.filter(pl.col("source") != "graph")
        print(f"\n{FB} {experiment}: {len(sample.members):,} members, {repeats} splits")
        problem = points_of(sample), sample.truth, sample.test_masks(repeats, 0)
        for method, reference in REFERENCE[experiment].items():
            f1 = 100 * ours.filter(method=method)["f1"].item()
            gap = f1 - reference
            print(f"  {method:7} F1 {f1:.1f}, reference {reference}: {gap:+.1f}  ", end="")
            print(mark(abs(gap) <= 3))
            if abs(gap) > 3:
                same = pooled(partial(plain, method), *problem)
                print(f"          scikit-learn's own {method} on these splits: {same:.1f}")
        linear, own = timed(pooled, CLASSIFIERS["linear"], *problem)
        for name, predict in (
            ("scikit-learn's", partial(plain, "mlp")),
            ("our compiled", CLASSIFIERS["mlp"]),
        ):
            mlp, other = timed(pooled, predict, *problem)
            print(
                f"  linear F1 {linear:.2f} against {name} MLP's {mlp:.2f}  {mark(linear >= mlp)}; "
                f"{own[0]:.2f} s against {other[0]:.2f} s, {other[0] / own[0]:.0f}× "
                f"(CPU {other[1] / own[1]:.0f}×)  {mark(other[0] >= 10 * own[0])}"
            )


def speed(smoke):
    """Both sides classify every member, and cluster the same sample of the largest experiment."""
    most = 500 if smoke else 10_000
    settings = {"repeats": 1, "max_members": 600 if smoke else 10**6, "max_clustered": most}
    totals = np.zeros((2, 2))
    for graph_name, experiment in EXPERIMENTS[1::3] if smoke else EXPERIMENTS:
        names, sampled, points_of = prepared(graph_name, experiment)
        result, own = timed(
            aspecta.audit, *loaded(graph_name), names, aspect_classes=[], **settings
        )
        classified = sampled(settings["max_members"], 200)
        clustered = sampled(most, 40)
        print(
            f"\n{graph_name} {experiment}: {len(classified.members):,} classified, "
            f"{len(clustered.members):,} clustered"
        )
        other = np.zeros(2)
        problem = points_of(classified), classified.truth, classified.test_masks(1, 0)
        for method in PLAIN_CLASSIFIERS:
            f1, spent = timed(pooled, partial(plain, method), *problem)
            other += spent
            row = result.classification.filter(method=method)["f1", "f1_low", "f1_high"].row(0)
            mine, low, high = (100 * value for value in row)
            print(
                f"  {method:8} F1  ours {mine:.1f} ({low:.1f} to {high:.1f}), plain {f1:.1f} "
                f"in {spent[0]:.1f} s{'' if low <= f1 <= high else '  OUTSIDE'}"
            )
        for method, model in PLAIN_CLUSTERERS.items():
            found, spent = timed(model(len(names)).fit_predict, points_of(clustered))
            other += spent
            mine = result.clustering.filter(method=method)["nmi"].item()
            nmi = normalized_mutual_info_score(clustered.smallest_classes(), found)
            print(f"  {method:8} NMI ours {mine:.3f}, plain {nmi:.3f} in {spent[0]:.1f} s")
        wall, cpu = other / own
        print(f"  ours {own[0]:.1f} s, plain {other[0]:.1f} s: {wall:.1f}× (CPU {cpu:.1f}×)")
        totals += own, other
    wall, cpu = totals[1] / totals[0]
    print(
        f"\nAll: ours {totals[0, 0]:.1f} s with its baselines and checks, plain "
        f"{totals[1, 0]:.1f} s: {wall:.1f}× (CPU {cpu:.1f}×); target 10×  {mark(wall >= 10)}"
    )


def default(smoke):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "aspecta", "audit", data() / FB, "--out", f"{folder}/out"]
        command += ["--vectors", data() / "vectors" / f"{FB}-complex"]
        command += ["--max-experiments", "0"] * smoke
        _, spent = timed(subprocess.run, command, check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"\naspecta audit {FB}: {spent[0]:.1f} s (CPU {used.ru_utime + used.ru_stime:.1f} s), "
        f"{used.ru_maxrss / 1024:.0f} MiB"
    )


def large(smoke):
    size, rng = 20_000 if smoke else 1_001_000, np.random.default_rng(0)
    ids, rare = pl.Series(np.arange(size)).cast(pl.String), np.arange(size) < 1000
    tails = ids.gather(rng.integers(0, 50, size) + 25 * rare)
    graph = build_graph(
        pl.DataFrame({"head": ids, "relation": "linksTo", "tail": tails}),
        types=pl.DataFrame({"entity": ids, "class": np.where(rare, "rare", "common")}),
    )
    matrix = rng.standard_normal((size, 64), dtype=np.float32) + rare[:, None]
    result, spent = timed(aspecta.audit, graph, aspecta.Vectors(ids, matrix), ["rare", "common"])
    members, classified, clustered = result.experiments["members", "classified", "clustered"].row(0)
    print(
        f"\n{members:,} made-up members ({classified:,} classified, {clustered:,} clustered): "
        f"{spent[0]:.1f} s (CPU {spent[1]:.1f} s); this process's peak so far is "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"
    )


# The two that report memory come first, before the others raise this process's peak.
PARTS = {part.__name__: part for part in (default, large, quality, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, only to see it run")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    warnings.simplefilter("ignore")
    # Numba compiles once after installation; that is not timed.
    for classify in CLASSIFIERS.values():
        classify(np.eye(20, dtype="f"), np.eye(20, 2, dtype=bool), np.eye(20, dtype="f"), 0)
    ward_clusters(1 - np.eye(20, dtype="f"), 2)
    for name, part in PARTS.items():
        if name in (arguments.parts or PARTS):
            part(arguments.smoke)
