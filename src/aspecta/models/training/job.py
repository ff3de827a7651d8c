"""`embed`: from a graph to a trained embedding."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from aspecta.base.errors import InputError, refuse_unused, require_extra
from aspecta.base.folders import StrPath, check_output
from aspecta.base.notes import log, progress
from aspecta.data.graph import Graph
from aspecta.data.vectors import Vectors
from aspecta.formats import read_graph
from aspecta.models.data import Weights
from aspecta.models.memory import check_memory
from aspecta.models.ranking import Metrics
from aspecta.models.training.clock import Clock
from aspecta.models.training.data import TrainingData
from aspecta.models.training.loop import Run
from aspecta.models.training.recipes import EmbedSettings, TrainingSettings
from aspecta.models.training.result import (
    Embedding,
    RunRecord,
    StopReason,
    holds_complete_model,
    load_run,
    run_folder,
)

_PENALTY_RATIO = 3
_WEAKEST_PENALTY = 1 / 30  # as a share of the model's default
_CLEAR_GAIN = 1.015  # early in a run a weaker penalty looks better than it will prove
_COPIES = 4  # of the weights, at least: the model, the optimiser's, the best and the one checked
_SECONDS_PER_CHECKPOINT = 60
_FREE_ON_RESUME = {"time_limit", "epochs", "device", "workers"}


def embed(
    graph: Graph | Any,
    model: str,
    *,
    seed: int | None = None,
    time_limit: float | None = None,
    started: float | None = None,
    out: StrPath | None = None,
    resume: bool = False,
    **settings: Any,
) -> Embedding:
    """Train a model of the entities in the graph's training triples.

    Ctrl-C ends the training early and returns the best model so far.

    Args:
        graph: A Graph, or anything that `read_graph` takes.
        model: A model of docs/embedding.md, such as "complex".
        seed: Makes the run repeat; 0 unless given.
        time_limit: Seconds for the whole call, testing and saving included.
        started: When the limit began to run, by `time.monotonic`, if before this call.
        out: A folder to save to, during the run as well as at its end. A complete model there
            stays until this run ends or reaches its time limit.
        resume: Go on with the run in `out`, under its settings.
        settings: Any other field of `EmbedSettings`, such as `dim` or `withhold`.
    """
    given = {"model": model, "seed": seed, "time_limit": time_limit} | settings
    chosen = EmbedSettings.checked({k: v for k, v in given.items() if v is not None}, "embed")
    refuse_unused(f"on {chosen.recipe.title}", **{k: given.get(k) for k in chosen.recipe.refuses})
    if not chosen.withhold and not resume:
        refuse_unused("unless a relation is withheld", withhold_share=given.get("withhold_share"))
    clock = Clock(chosen.time_limit, started)
    require_extra(*chosen.recipe.needs, f"Training {chosen.recipe.title}")
    if out is not None:
        check_output(out, "embed")
    graph = read_graph(graph)
    if not resume:
        _check_room(graph, chosen.with_defaults(len(graph.relations)))
        data = TrainingData.of(graph, chosen)
        return _Trainer(Run(data, chosen.with_defaults(data.relations), clock), out).finish()

    if out is None:
        raise InputError("To resume, name the run's folder as `out`.")
    earlier, state = load_run(out)
    resumed = _resumed(earlier.record.settings, chosen, out)
    data = TrainingData.of(graph, resumed)
    if data.fingerprint != earlier.record.fingerprint:
        raise InputError(f"The run in {out} is of another graph. Give that one, or do not resume.")
    if earlier.record.finished:
        if resumed.epochs != earlier.record.settings.epochs:
            refuse_unused(f"on the finished run in {out}", epochs=resumed.epochs)
        log.warning(f"The run in {out} has finished, so there is nothing to resume.")
        return earlier
    trainer = _Trainer(Run(data, resumed, clock), out)
    try:
        trainer.run.restore(state, list(earlier.record.history))
    except KeyError, ValueError, RuntimeError:
        raise InputError(f"The checkpoint in {out} is not of that run. Start again.") from None
    del earlier, state
    return trainer.finish()


def _check_room(graph: Graph, settings: TrainingSettings) -> None:
    relation_width = settings.dim**2 if settings.recipe.relation_matrices else settings.dim
    entities, relations = len(graph.linked_entities()), 2 * len(graph.relations)
    check_memory(
        _COPIES * 4 * (entities * settings.dim + relations * relation_width),
        f"Training {settings.recipe.title} on {graph.name} with {settings.dim:,} dimensions",
        "Lower the dimensions with `aspecta embed --dim`, or give a part of the graph.",
    )


def _resumed(saved: TrainingSettings, chosen: EmbedSettings, out: StrPath) -> TrainingSettings:
    given = chosen.model_dump(exclude_unset=True)
    for name in given.keys() - _FREE_ON_RESUME:
        if given[name] != getattr(saved, name):
            raise InputError(
                f"The run in {out} has {name} = {getattr(saved, name)!r}, not {given[name]!r}. "
                "Resume it as it was, or start a new run."
            )
    return saved.model_copy(update={"time_limit": None} | given)


class _Trainer:
    """Takes a run to its end: tries weaker penalties, shows progress and saves."""

    def __init__(self, run: Run, out: StrPath | None) -> None:
        self.run, self._out, self._clock = run, out, run.clock
        # The first checkpoint is due at once if a resume would otherwise find only the old model.
        replaces = out is not None and holds_complete_model(out) and run_folder(out) == Path(out)
        self._saved_at = -math.inf if replaces else 0.0

    def finish(self) -> Embedding:
        with self._clock:
            stopped = self._train()
            if self._out is not None:  # so that a long test cannot cost the model
                self._result(stopped).save_run(self._out)
            result = self._result(stopped, self.run.test())
            if self._out is not None:
                result.save_run(self._out)
        if self._out is not None and (folder := run_folder(self._out)) != Path(self._out):
            log.warning(f"{self._out} keeps its earlier model until the run in {folder} is done.")
        if len(result) < len(self.run.data.entities):
            log.warning(
                f"Training reached only {len(result):,} of {len(self.run.data.entities):,} "
                "entities; the others have no vector. Allow it more time."
            )
        return result

    def _train(self) -> StopReason:
        pilot_steps, all_steps = self.run.steps_per_check, self.run.learner.steps
        if self.run.settings.tune_penalty and self.run.done <= pilot_steps < all_steps:
            if (stopped := self._advance(self.run, pilot_steps, "Starting")) != "epochs":
                return stopped
            while self._weaker_penalty_wins(pilot_steps):
                pass
        return self._advance(self.run, all_steps, "Training")

    def _weaker_penalty_wins(self, steps: int) -> bool:
        """Start again with a weaker penalty, and adopt that run if it is clearly ahead.

        The best strength differs twentyfold between graphs, and no other setting matters as much.
        """
        run = self.run
        penalty = run.settings.penalty / _PENALTY_RATIO
        if (
            run.valid.mrr is None
            or penalty <= _WEAKEST_PENALTY * run.settings.recipe.penalty
            or self._clock.reason_to_stop(run.reserve + 3 * steps * run.seconds_per_step)
        ):
            return False
        rival = Run(
            run.data, run.settings.model_copy(update={"penalty": penalty}), self._clock, run
        )
        self._advance(rival, steps, f"Trying the penalty {penalty:.2g} for")
        log.debug(f"Penalty {penalty:.2g}: MRR {rival.valid.mrr} against {run.valid.mrr}.")
        if rival.done < steps or (rival.valid.mrr or 0) <= _CLEAR_GAIN * run.valid.mrr:
            return False
        self.run = rival
        return True

    def _advance(self, run: Run, until: int, doing: str) -> StopReason:
        """Train with a bar that fills by steps or, if that is nearer, towards the time limit."""
        first, start, seconds = run.done, self._clock.elapsed, self._clock.left - run.reserve
        shown = 0.0

        def after_step() -> None:
            nonlocal shown
            by_time = (self._clock.elapsed - start) / max(seconds, 1e-3)
            share = max((run.done - first) / (until - first), by_time)
            advance(share - shown)
            shown = share
            self._checkpoint()

        with progress(f"{doing} {run.settings.recipe.title}", 1) as advance:
            return run.train(until, after_step)

    def _checkpoint_is_due(self) -> bool:
        run, since = self.run, self._clock.elapsed - self._saved_at
        interval = max(_SECONDS_PER_CHECKPOINT, 20 * run.seconds_to_save)
        return since > interval and not self._clock.reason_to_stop(2 * run.reserve)

    def _checkpoint(self) -> None:
        if self._out is None or not self._checkpoint_is_due():
            return
        if not self.run.valid.triples:  # with nothing validated, the latest is the best
            self.run.best = self.run.learner.weights()
        self._result("running").save_run(self._out)
        self._saved_at = self._clock.elapsed

    def _result(self, stopped: StopReason, test: Metrics | None = None) -> Embedding:
        run = self.run
        record = RunRecord(
            settings=run.settings,
            fingerprint=run.data.fingerprint,
            stopped=stopped,
            epochs=run.done / run.learner.steps_per_epoch,
            seconds=self._clock.elapsed,
            valid=run.valid,
            test=test or Metrics(),
            history=tuple(run.history),
        )
        seen = np.flatnonzero(run.learner.seen)
        rows, dim = run.best["entities"], run.settings.dim
        vectors = Vectors(
            run.data.entities.take(seen), rows[seen, :dim], trained_on=run.data.trained_on
        )
        weights: Weights | str = f"{run.settings.recipe.title} has no scoring function."
        if scoring := run.learner.scoring(run.best):
            bias = rows[seen, dim] if rows.shape[1] > dim else None
            weights = Weights(scoring, run.data.relation_ids, run.best["relations"], bias)
        return Embedding(vectors, weights, record, None if record.finished else run.state())
