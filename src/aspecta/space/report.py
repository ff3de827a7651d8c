"""`report.html` for a fit. Python packs the numbers; the page draws one axis at a time."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np

from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Floats, Ints
from aspecta.compute.threads import parallel_map
from aspecta.results.display import counted
from aspecta.results.pages import write_page
from aspecta.space import charts
from aspecta.space.data import SpaceData, SpacesData
from aspecta.space.findings import Summary, findings
from aspecta.stats.principal import principal_plane
from aspecta.stats.verdicts import FEWEST_UNSEEN

_EXTREMES = 8
_MOST_POINTS, _FEWEST_POINTS = 1500, 200
_PLOT_BYTES = 3_000_000  # for all scatter plots, at one byte a point and axis
_LEVELS = 85  # a byte holds one of three labels and one of these positions
_AXIS_COLUMNS = (
    "name",
    "relation_label",
    "verdict",
    "probe",
    "positives",
    "negatives",
    "kappa",
    "kappa_interval",
    "auc",
    "kappa_unseen",
    "kappa_unseen_interval",
    "tested_unseen",
    "kappa_untrained",
    "auc_unseen",
    "auc_unseen_interval",
    "unseen_facts",
    "auc_graph",
    "against_graph",
    "reading",
)


def write_report(spaces: SpacesData, path: Path) -> None:
    first, summary = next(iter(spaces.values())), Summary.of(spaces)
    points = int(np.clip(_PLOT_BYTES // len(summary.axes), _FEWEST_POINTS, _MOST_POINTS))
    subject = first.name if len(spaces) == 1 else counted(len(spaces), "class", "classes")
    write_page(
        "aspecta.space",
        "fit.html",
        path,
        title=f"What the vectors store and infer: {subject}",
        origin=first.origin,
        settings=first.settings,
        summary=summary,
        findings=findings(spaces),
        method={"FEWEST_UNSEEN": FEWEST_UNSEEN},
        data={
            "classes": first.origin["classes"],
            "bins": charts.BINS,
            "levels": _LEVELS,
            "spaces": parallel_map(lambda space: _packed(space, points), list(spaces.values())),
        },
    )


def _packed(space: SpaceData, points: int) -> dict[str, Any]:
    shown = charts.sample(space, points)
    low, high, counts = charts.histograms(space.left_out, space.labels)
    extremes = charts.extremes(space, _EXTREMES)
    named, numbers = np.unique(np.concatenate([shown, extremes.ravel()]), return_inverse=True)
    # An extreme member is its number in `entities` times 3, plus its label; -1 is no member.
    labels, scores = (
        matrices.gather(space.labels, named) - UNKNOWN,
        matrices.gather(space.left_out, shown),
    )
    listed = numbers[len(shown) :].reshape(extremes.shape)
    marked = np.where(
        extremes < 0, -1, listed * 3 + labels[listed, np.arange(len(listed))[:, None, None]]
    )
    positions = ((scores - low) / (high - low) * _LEVELS).clip(0, _LEVELS - 1)
    axes = space.axes.select(_AXIS_COLUMNS).with_columns(low=low, high=high)
    return {
        "name": space.name,
        "members": space.members,
        "held_out": int(space.held_out.sum()),
        "likeness": space.likeness,
        "simtop": space.simtop.to_dicts(),
        "relations": space.origin["relations"],
        "by_relation": charts.by_relation(space.axes).drop("relation").to_dicts(),
        "axes": axes.to_dict(as_series=False),
        "telling": charts.telling_axes(space),
        "histograms": _bytes(np.ceil(counts / np.maximum(counts.max(2, keepdims=True), 1) * 255)),
        "entities": space.member_labels.gather(named).to_list(),
        "extremes": marked.tolist(),
        "points": numbers[: len(shown)].tolist(),
        "cells": _bytes((labels[numbers[: len(shown)]].astype(int) * _LEVELS + positions).T),
        "original_plane": _plane(space.original(shown)),
        "aspect_plane": _plane(scores),
    }


def _plane(points: Floats) -> list[list[int]]:
    """The principal plane, each side stretched over 0 to 999."""
    plane = principal_plane(points)
    plane -= plane.min(axis=0)
    return (plane / np.maximum(plane.max(axis=0), 1e-30) * 999).astype(int).T.tolist()


def _bytes(values: Floats | Ints) -> str:
    return b64encode(values.astype(np.uint8).tobytes()).decode()
