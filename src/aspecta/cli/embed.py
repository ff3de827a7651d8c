"""`aspecta embed`."""

import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from aspecta.base.folders import check_output
from aspecta.base.notes import log
from aspecta.cli.options import GRAPH_DEFAULTS, GraphOptions, GraphPath, Json, changed
from aspecta.cli.printing import print_result
from aspecta.results.display import command_line, shown


def embed(
    graph: GraphPath,
    /,
    *,
    model: str,
    out: Path,
    time_limit: float | None = None,
    resume: bool = False,
    withhold: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    withhold_share: float | None = None,
    dim: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    penalty: float | None = None,
    hops: int | None = None,
    workers: int | None = None,
    device: str | None = None,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: int | None = None,
    json: Json = False,
) -> None:
    """Train vectors for a graph's entities.

    Parameters
    ----------
    model
        transe, distmult, complex, rescal, conve or rdf2vec.
    out
        The folder for the vectors.
    time_limit
        Seconds for the whole command. The best model by then is kept.
    resume
        Go on with the unfinished run in --out.
    withhold
        Keep some entities' facts of this relation out of training, for kappa_unseen.
    withhold_share
        The share of those entities; 0.2 unless given.
    dim
        Real numbers in a vector.
    epochs
        The most passes over the graph.
    learning_rate
        Adagrad's; for rdf2vec, word2vec's first.
    penalty
        The regulariser's strength. By default, short trials choose it.
    hops
        The length of rdf2vec's walks; 4 unless given.
    workers
        Threads for rdf2vec. With more than the default 1, a run no longer repeats exactly.
    device
        auto, cpu or cuda.
    seed
        Makes the run repeat; 0 unless given.
    """
    started = time.monotonic()
    check_output(out, "embed")
    from aspecta.models.training import job
    from aspecta.models.training.result import run_folder

    result = job.embed(
        reading.read(graph),
        model,
        seed=seed,
        time_limit=time_limit,
        started=started,
        out=out,
        resume=resume,
        withhold=withhold or None,
        withhold_share=withhold_share,
        dim=dim,
        epochs=epochs,
        learning_rate=learning_rate,
        penalty=penalty,
        hops=hops,
        workers=workers,
        device=device,
    )
    print_result(result, json)
    log.info(f"\nThe vectors are in {shown(run_folder(out))}.")
    if not result.record.finished:
        again = command_line("embed", graph, **changed(reading), model=model, out=out, resume=True)
        log.info(f"Training stopped before its end, and can go on.\nNext: {again}")
    if result.record.stopped == "interrupted":
        raise KeyboardInterrupt
