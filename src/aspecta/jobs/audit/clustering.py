"""The paper's four clusterings, at scikit-learn's defaults, from one matrix of distances."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from sklearn import metrics
from sklearn.cluster import KMeans, cluster_optics_xi, spectral_clustering

from aspecta.compute.arrays import Floats, Ints, row_blocks
from aspecta.compute.rows import Rows
from aspecta.jobs.audit.experiments import Sample
from aspecta.jobs.audit.inputs import AuditedVectors
from aspecta.jobs.audit.scheduling import Task
from aspecta.jobs.audit.settings import AuditSettings
from aspecta.jobs.audit.tables import Row
from aspecta.jobs.audit.ward import ward_clusters
from aspecta.stats.neighbours import smallest

NOISE = -1
_NEIGHBOURS = 10  # with the point itself, as scikit-learn counts them
_BLOCK = 16  # rows that stay in the processor's cache
_COST = 1 / 15  # for each pair of members


class PointSet:
    """Points, with the distances and neighbours that the quadratic methods share."""

    def __init__(self, points: Floats) -> None:
        # Centring and scaling change no clustering, and keep float32's digits for the differences.
        points = points - points.mean(axis=0)
        self.coordinates = points / (np.abs(points).max() or 1)

    @cached_property
    def squares(self) -> Floats:
        """Half of each squared distance."""
        halves = np.einsum("ij,ij->i", self.coordinates, self.coordinates) / 2
        gaps = self.coordinates @ self.coordinates.T
        for rows in row_blocks(len(gaps), _BLOCK):
            np.maximum(halves[rows, None] + halves - gaps[rows], 0, out=gaps[rows])
        np.fill_diagonal(gaps, 0)
        return gaps

    @cached_property
    def neighbours(self) -> Ints:
        k = min(_NEIGHBOURS, len(self.coordinates))
        blocks = row_blocks(len(self.coordinates), _BLOCK)
        return np.concatenate([smallest(self.squares[rows].copy(), k) for rows in blocks])


def _kmeans(points: PointSet, k: int, seed: int) -> Ints:
    return KMeans(k, random_state=seed).fit_predict(points.coordinates)


def _ward(points: PointSet, k: int, seed: int) -> Ints:
    found = ward_clusters(points.squares, k)
    del points.squares  # which Ward has overwritten
    return found


def _spectral(points: PointSet, k: int, seed: int) -> Ints:
    size, each = points.neighbours.shape
    links = sparse.csr_matrix(
        (np.full(size * each, 0.5), points.neighbours.ravel(), np.arange(size + 1) * each),
        shape=(size, size),
    )
    # The default solver factorises the graph, which takes most of the time.
    return spectral_clustering(
        links + links.T, n_clusters=k, eigen_solver="lobpcg", eigen_tol=1e-5, random_state=seed
    )


def _optics(points: PointSet, k: int, seed: int) -> Ints:
    """Run OPTICS with `min_samples` 2, where it is Prim's algorithm on the plain distances."""
    size = len(points.coordinates)
    reachability, predecessor = np.empty(size), np.full(size, -1)
    ordering = np.empty(size, dtype=np.int64)
    nearest, waiting = np.full(size, np.inf, np.float32), np.ones(size, bool)
    for position in range(size):
        ordering[position] = point = nearest.argmin()
        reachability[point], nearest[point], waiting[point] = nearest[point], np.inf, False
        closer = np.flatnonzero((points.squares[point] < nearest) & waiting)
        nearest[closer], predecessor[closer] = points.squares[point, closer], point
    with np.errstate(divide="ignore", invalid="ignore"):
        return cluster_optics_xi(
            reachability=np.sqrt(reachability),
            predecessor=predecessor,
            ordering=ordering,
            min_samples=2,
        )[0]


CLUSTERERS: dict[str, Callable[[PointSet, int, int], Ints]] = {
    "kmeans": _kmeans,
    "ward": _ward,
    "spectral": _spectral,
    "optics": _optics,
}


def clustering_task(sample: Sample, source: AuditedVectors, settings: AuditSettings) -> Task:
    methods = [method for method in CLUSTERERS if method in settings.methods]
    points, classes = source.points(sample.members), sample.smallest_classes()
    work = partial(cluster, points, classes, len(sample.sizes), methods, settings.seed)
    columns = {"experiment": sample.experiment.name, "source": source.name}
    return Task(_COST * len(points) ** 2, work, columns)


def cluster(points: Rows, classes: Ints, k: int, methods: Iterable[str], seed: int) -> list[Row]:
    """Score each method's clustering. OPTICS's noise counts as one cluster, as in the paper."""
    shared = PointSet(points.read())
    measurable = len(np.unique(classes)) > 1 and k < len(points)
    rows: dict[str, Row] = {name: {"method": name, "sampled": len(points)} for name in methods}
    # Ward goes last, since it uses up the distances.
    for method in sorted(rows, key=lambda name: name == "ward") if measurable else ():
        found = CLUSTERERS[method](shared, k, seed)
        rows[method] |= _agreement(classes, found) | {"clusters": len(set(found) - {NOISE})}
        if method == "optics":
            rows[method]["noise"] = float(np.mean(found == NOISE))
    return list(rows.values())


def _agreement(classes: Ints, found: Ints) -> dict[str, float]:
    """Return the paper's scores and AMI. They get no interval: a rerun finds other clusters."""
    nmi = metrics.normalized_mutual_info_score(classes, found)
    return {
        "nmi": nmi,
        "v_measure": nmi,  # which it equals, by NMI's arithmetic mean
        "ari": metrics.adjusted_rand_score(classes, found),
        "ami": metrics.adjusted_mutual_info_score(classes, found),
    }
