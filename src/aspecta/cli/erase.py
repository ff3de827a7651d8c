"""`aspecta erase`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from aspecta.base.errors import InputError, refuse_unused
from aspecta.base.folders import check_output, output_folder
from aspecta.base.notes import log
from aspecta.cli.jobs import Scheduler, writing_to
from aspecta.cli.mining import MINING_DEFAULTS, MiningOptions
from aspecta.cli.options import GRAPH_DEFAULTS, GraphOptions, IdsPath, Json, Seed, changed
from aspecta.cli.printing import print_json, print_result
from aspecta.results.display import command_line


def erase(
    graph: str | None = None,
    /,
    *,
    vectors: Path,
    out: Path,
    remove: tuple[str, ...] = (),
    aspects: Path | None = None,
    ids: IdsPath = (),
    class_: Annotated[str | None, Parameter(name="--class")] = None,
    method: Literal["nonlinear", "linear"] = "nonlinear",
    save_eraser: Path | None = None,
    eraser: Path | None = None,
    scheduler: Scheduler = None,
    mining: MiningOptions = MINING_DEFAULTS,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Remove an aspect from vectors, and measure what went and what else was lost.

    Parameters
    ----------
    graph
        A file or folder of triples, a PyKEEN run, or a data set's name.
    vectors
        The vectors or the model to start from; they are left as they are.
    remove
        What to erase: a relation with all its values, or "relation = value". Repeat it for several.
    aspects
        An aspect file (TOML) in place of --remove, for paths, ranges and the like.
    out
        The folder for the new vectors and the report.
    class_
        The class whose vectors change. By default every entity, or the aspect file's class.
    method
        The linear one is LEACE, which changes less but stops only linear classifiers.
    save_eraser
        A new file for the eraser. It gives the erased values away, so keep it private.
    eraser
        Apply this saved eraser to all of --vectors, in place of fitting one on a graph.
    """
    check_output(out, "erase", reads=vectors)
    if eraser is not None:
        unused = {"graph": graph, "remove": remove or None, "aspects": aspects, "class": class_}
        unused |= {"save_eraser": save_eraser, "method": None if method == "nonlinear" else method}
        refuse_unused("with --eraser", **unused, **changed(mining, reading))
        with writing_to(out, scheduler):
            _apply(eraser, vectors, ids, out, json)
        return
    if graph is None:
        raise InputError("Give the graph that states what to erase, or a saved --eraser.")
    from aspecta.jobs.erase import job
    from aspecta.jobs.erase.result import SOURCE_TABLE
    from aspecta.jobs.erase.saved import check_eraser_path
    from aspecta.models.reading import read_model

    if save_eraser:
        check_eraser_path(save_eraser, out)
    with writing_to(out, scheduler):
        source = reading.read(graph), read_model(vectors, ids=ids)
        erased = job.erase(
            *source, aspects, remove=remove, class_=class_, method=method, seed=seed, **vars(mining)
        )
        erased.save(out)
    if save_eraser:
        erased.eraser.save(save_eraser)
    print_result(erased, json, out)
    if erased.has_source_table:
        log.info(f"\n{out / SOURCE_TABLE} is the entity table as the training tool keeps it.")
    log.info(
        f"\nThe new vectors are in {out}. Give that folder as --vectors, or write it in another "
        f"format.\nNext: {command_line('export', out, to='erased.parquet')}"
    )


def _apply(eraser: Path, vectors: Path, ids: tuple[Path, ...], out: Path, json: bool) -> None:
    from aspecta.formats import read_vectors, write_vectors
    from aspecta.jobs.erase.saved import read_eraser

    erased = read_eraser(eraser).transform(read_vectors(vectors, ids=ids))
    with output_folder(out, "erase") as folder:
        write_vectors(erased, folder)
    if json:
        print_json({"rows": len(erased), "dim": erased.dim})
    else:
        print(f"Wrote {len(erased):,} × {erased.dim:,} to {out}.")
    log.info(
        "Nothing was measured here. The eraser's own report says what remains in new entities."
    )
