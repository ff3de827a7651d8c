"""`aspecta fit`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from aspecta.base.errors import InputError
from aspecta.base.folders import check_output
from aspecta.cli.jobs import Scheduler, writing_to
from aspecta.cli.language import given
from aspecta.cli.mining import MINING_DEFAULTS, Classes, MiningOptions
from aspecta.cli.options import (
    GRAPH_DEFAULTS,
    GraphOptions,
    GraphPath,
    IdsPath,
    Json,
    Seed,
    TimeLimit,
    check_time_limit,
    model_in,
)
from aspecta.cli.printing import print_next, print_result
from aspecta.results.display import command_line

if TYPE_CHECKING:
    from aspecta.space.space import Space, Spaces


def fit(
    graph: GraphPath,
    /,
    *,
    out: Path,
    vectors: Path | None = None,
    ids: IdsPath = (),
    model: str | None = None,
    time_limit: TimeLimit = None,
    classes: Classes = (),
    aspects: Path | None = None,
    probe: str = "auto",
    min_members: int | None = None,
    simtop_k: int = 10,
    distance: Annotated[str, Parameter(show_default=False)] = "euclidean",
    controls: Annotated[bool, Parameter(negative="--no-controls")] = True,
    never_saw_graph: bool = False,
    scheduler: Scheduler = None,
    mining: MiningOptions = MINING_DEFAULTS,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Turn vectors into named, measured axes, and write a report.

    Parameters
    ----------
    out
        The folder for the saved space and report.html.
    vectors
        The embedding to study. By default GRAPH's own model if it is a PyKEEN run, and otherwise
        a quick SVD of the graph. To compare several, use `aspecta audit`.
    model
        Train this model first: svd, or one of those of `aspecta embed`.
    aspects
        An aspect file (TOML). By default, aspects are mined.
    probe
        What learns each axis: linear (the quickest), kernel, auto (the better of the two), or
        the paper's svm and svm-rbf.
    min_members
        With no --class, fit every class with at least this many members (200).
    simtop_k
        Measure simtop (how alike the k nearest neighbours are) at this k as well as at 10.
    distance
        "cosine" measures simtop by that distance as well as the Euclidean.
    controls
        Set each figure beside untrained vectors and the bare graph. Leaving them out is quicker.
    never_saw_graph
        The vectors were made without this graph, as text embeddings are, so no fact is stored.
    """
    vectors = vectors or (None if model else model_in(graph))
    check_output(out, "fit", reads=vectors)
    check_time_limit(time_limit, bool(model))
    if ids and not vectors:
        raise InputError("--ids names the rows of --vectors. Give both, or neither.")
    from aspecta.formats import read_vectors
    from aspecta.jobs.fit.job import fit_all

    with writing_to(out, scheduler):
        spaces = fit_all(
            reading.read(graph),
            vectors and read_vectors(vectors, ids=ids),
            classes,
            aspects=aspects,
            model=model,
            time_limit=time_limit,
            probe=probe,
            simtop_k=simtop_k,
            distance=distance,
            controls=controls,
            never_saw_graph=never_saw_graph,
            seed=seed,
            **given(min_members=min_members),
            **vars(mining),
        )
        save_and_print(spaces, out, json)


def save_and_print(spaces: Spaces, out: Path, as_json: bool) -> None:
    spaces.save(out)
    print_result(spaces, as_json, report=out)
    if as_json:
        return
    first = next(iter(spaces.values()))
    which = first.class_id if len(spaces) > 1 else None
    print_next(
        command_line("explore", out), command_line("similar", out, _example(first), space=which)
    )


def _example(space: Space) -> str:
    """Name the first member: by its label if that is plain and finds it, and otherwise by id."""
    label: str = space.member_labels[0]
    with suppress(InputError):
        if label.isprintable() and space.member_position(label) == 0:
            return label
    return space.coordinates.ids[0]
