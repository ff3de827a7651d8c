"""InterpretE's experiments, for one set of vectors."""

import base64
import io
from pathlib import Path

import numpy as np
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import NearestNeighbors

import aspecta
from aspecta.compute.arrays import Floats, Ints
from aspecta.stats.verdicts import FEWEST_UNSEEN
from reproduce.steps import Tables

CONTROLLED = ("kappa", "kappa_untrained", "auc_unseen", "auc_graph")
FEWEST_MEMBERS = 200
REFERENCE, DEFAULT = "svm-rbf", "auto"


def labelled(
    graph: aspecta.Graph, vectors: aspecta.Vectors, file: Path, seed: int = 0
) -> aspecta.Space:
    """An experiment's members, labels and split, by way of the quickest probe.

    The slower probes then fit once each, where a whole `fit` would take three rounds.
    """
    space = aspecta.fit(graph, vectors, aspects=file, probe="linear", seed=seed, controls=False)
    if space.members < FEWEST_MEMBERS:
        raise aspecta.InputError(
            f"Only {space.members} members have these aspects, and {FEWEST_MEMBERS} are needed. "
            "Use the paper's whole graph, with all its types."
        )
    return space


def measure(space: aspecta.Space, probe: str) -> Tables:
    """Each axis's κ, and simtop10, by a probe that never saw the held-out members."""
    points, labels, test = space.original(np.arange(space.members)), space.labels, space.held_out
    scores = aspecta.AspectProbe(probe).fit(points[~test], labels[~test]).transform(points)
    before = space.simtop10()["original"]
    kappas = [
        float(cohen_kappa_score(truth, score > 0)) if truth.any() and not truth.all() else None
        for truth, score in zip(labels[test].T == 1, scores[test].T, strict=True)
    ]
    axes = space.axes.select("positives", "negatives", axis="name").to_dicts()
    return {
        "axes": [axis | {"kappa": kappa} for axis, kappa in zip(axes, kappas, strict=True)],
        "simtop": [
            {
                "members": space.members,
                "before": before["all"],
                "after": simtop10(scores, labels),
                "held_out_before": before["held_out"],
                "held_out_after": simtop10(scores[test], labels[test]),
            }
        ],
    }


def simtop10(points: Floats, labels: Ints) -> float:
    """The share of each member's ten nearest others that have all its labels."""
    nearest = NearestNeighbors(n_neighbors=10).fit(points).kneighbors(return_distance=False)
    return float((labels[nearest] == labels[:, None]).all(axis=2).mean())


def infer(space: aspecta.Space) -> Tables:
    """The predictions behind `kappa_unseen`, so that models can be compared member by member."""
    has, unseen = space.labels == 1, space.unseen
    sides = [(side & group).sum(axis=0) for side in (has, ~has) for group in (unseen, ~unseen)]
    columns = np.flatnonzero(np.min(sides, axis=0) >= FEWEST_UNSEEN)
    if not len(columns):
        return {}
    points, has, unseen = (
        space.original(np.arange(space.members)),
        has[:, columns],
        unseen[:, columns],
    )
    probe = aspecta.AspectProbe(DEFAULT).fit(points, np.where(unseen, np.nan, has))
    predicted = probe.transform(points) > 0
    ids, names = list(space.coordinates.ids), space.axes["name"].gather(columns).to_list()
    rows = [
        {"axis": names[j], "id": ids[i], "has": bool(has[i, j]), "said": bool(predicted[i, j])}
        for i, j in np.argwhere(unseen).tolist()
    ]
    return {"unseen": rows}


def controls(graph: aspecta.Graph, vectors: aspecta.Vectors, file: Path) -> Tables:
    """aspecta's own figures for an experiment's axes, on all members and with their controls."""
    axes = aspecta.fit(graph, vectors, aspects=file).axes
    return {"controls": axes.select(*CONTROLLED, "auc_lead_p", axis="name").to_dicts()}


def projection(graph: aspecta.Graph, vectors: aspecta.Vectors, file: Path) -> Tables:
    """The paper's figure: PCA of the original vectors beside the aspect space."""
    png = io.BytesIO()
    aspecta.plots.projection(aspecta.fit(graph, vectors, aspects=file, controls=False)).savefig(
        png, dpi=100
    )
    return {"projections": [{"png": base64.b64encode(png.getvalue()).decode()}]}
