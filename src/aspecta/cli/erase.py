"""`aspecta erase`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from aspecta.base.folders import check_output
from aspecta.base.notes import log
from aspecta.cli.jobs import Scheduler, writing_to
from aspecta.cli.mining import MINING_DEFAULTS, MiningOptions
from aspecta.cli.options import GRAPH_DEFAULTS, GraphOptions, GraphPath, IdsPath, Json, Seed
from aspecta.cli.printing import print_result
from aspecta.results.display import command_line


def erase(
    graph: GraphPath,
    /,
    *,
    vectors: Path,
    out: Path,
    remove: tuple[str, ...] = (),
    aspects: Path | None = None,
    ids: IdsPath = (),
    class_: Annotated[str | None, Parameter(name="--class")] = None,
    scheduler: Scheduler = None,
    mining: MiningOptions = MINING_DEFAULTS,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Remove an aspect from vectors, and measure what went and what else was lost.

    Parameters
    ----------
    vectors
        The vectors to start from; they are left as they are.
    remove
        What to erase: a relation with all its values, or "relation = value". Repeat it for several.
    aspects
        An aspect file (TOML) in place of --remove, for paths, ranges and the like.
    out
        The folder for the new vectors.
    class_
        The class whose vectors change. By default every entity, or the aspect file's class.
    """
    check_output(out, "erase", reads=vectors)
    from aspecta.formats import read_vectors
    from aspecta.jobs.erase import job

    with writing_to(out, scheduler):
        source = reading.read(graph), read_vectors(vectors, ids=ids)
        erased = job.erase(
            *source, aspects, remove=remove, class_=class_, seed=seed, **vars(mining)
        )
        erased.save(out)
    print_result(erased, json)
    log.info(
        f"\nThe new vectors are in {out}. Give that folder as --vectors, or write it in another "
        f"format.\nNext: {command_line('export', out, to='erased.parquet')}"
    )
