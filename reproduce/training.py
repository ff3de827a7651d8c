"""Training one model with aspecta's defaults."""

from pathlib import Path

import aspecta
from aspecta.base.notes import log
from reproduce.steps import Tables


def train(
    graph: aspecta.Graph, model: str, folder: Path, time_limit: float | None, device: str
) -> Tables:
    """Go on with the run in `folder`, or start again if it is of another graph or seed."""

    def embed(resume: bool) -> Tables:
        result = aspecta.embed(
            graph,
            model,
            seed=0,
            time_limit=time_limit,
            device=None if model == "rdf2vec" else device,
            out=folder,
            resume=resume,
        )
        if result.record.stopped == "interrupted":
            raise KeyboardInterrupt
        row = {"dim": result.dim, "finished": result.record.finished, "mrr": result.test.mrr}
        return {"training": [row]}

    if folder.exists():
        try:
            return embed(resume=True)
        except aspecta.InputError as error:
            log.warning(f"Training {model} anew. {error}")
    return embed(resume=False)
