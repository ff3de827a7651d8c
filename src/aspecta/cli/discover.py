"""`aspecta discover`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from aspecta.base.folders import check_output
from aspecta.cli.language import MODEL_DEFAULTS, ModelOptions, given
from aspecta.cli.mining import MINING_DEFAULTS, MiningOptions
from aspecta.cli.options import (
    GRAPH_DEFAULTS,
    GraphOptions,
    GraphPath,
    IdsPath,
    Json,
    Seed,
    changed,
    free_name,
)
from aspecta.cli.printing import print_next, print_result
from aspecta.results.display import command_line


@Parameter(name="*", group="One method's own")
@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    features: Annotated[int | None, Parameter(help="sparse: how many to learn (512).")] = None
    active: Annotated[int | None, Parameter(help="sparse: features an entity (8).")] = None
    steps: Annotated[int | None, Parameter(help="sparse: training steps (2000).")] = None
    min_match: Annotated[
        float | None, Parameter(help="sparse: the κ that earns a feature a name (0.4).")
    ] = None
    runs: Annotated[int | None, Parameter(help="llm: how often to ask (3).")] = None
    dimensions: Annotated[int | None, Parameter(help="llm: how many to ask for (20).")] = None
    retriever: Annotated[
        str | None,
        Parameter(help="llm: a sentence-transformers model or folder (all-MiniLM-L6-v2)."),
    ] = None


_METHOD_DEFAULTS = MethodOptions()


def discover(
    graph: GraphPath,
    /,
    *,
    vectors: Path,
    out: Path,
    ids: IdsPath = (),
    class_: Annotated[str | None, Parameter(name="--class")] = None,
    method: str = "paths",
    budget: int | None = None,
    min_kappa: float = 0.6,
    probe: str = "auto",
    max_members: int | None = None,
    own: MethodOptions = _METHOD_DEFAULTS,
    language: ModelOptions = MODEL_DEFAULTS,
    mining: MiningOptions = MINING_DEFAULTS,
    reading: GraphOptions = GRAPH_DEFAULTS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Find aspects that the graph states and the vectors hold, and write them as an aspect file.

    Parameters
    ----------
    vectors
        The embedding to study.
    out
        The folder for aspects.toml and report.html.
    class_
        By id or label; by default the largest. "all" means every entity.
    method
        What proposes aspects: paths through the graph, sparse features, or an llm.
    budget
        Keep only this many axes: those that together account for the most of the vectors.
    min_kappa
        The κ that an aspect must reach to be kept.
    probe
        As for `aspecta fit`; linear is the quickest.
    max_members
        Study a random sample of a larger class (100,000).
    """
    check_output(out, "discover")
    from aspecta.formats import read_vectors
    from aspecta.jobs.discover import job
    from aspecta.jobs.discover.result import ASPECT_FILE
    from aspecta.jobs.discover.settings import settings_for

    common = {"budget": budget, "min_kappa": min_kappa, "probe": probe, "seed": seed}
    settings = given(
        **common, max_members=max_members, **vars(own), **vars(language), **vars(mining)
    )
    settings_for(method, settings)  # a fault in these shows before a large graph is read
    source = reading.read(graph), read_vectors(vectors, ids=ids)
    found = job.discover(*source, class_, method=method, **settings)
    inputs = {"vectors": vectors, "ids": ids, "aspects": out / ASPECT_FILE, **changed(reading)}
    command = command_line("fit", graph, **inputs, out=free_name(f"{out}-space"))
    replace(found, command=command).save(out)
    files = [str(out / ASPECT_FILE)] if found.aspect_file else []
    print_result(found, json, report=out, files=files)
    if files and not json:
        print_next(command)
