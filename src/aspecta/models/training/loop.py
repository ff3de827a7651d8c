"""The one training loop: steps, validation, the best model so far, and when to stop."""

import time
from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np

from aspecta.base.errors import InputError
from aspecta.compute.arrays import Ints
from aspecta.data.graph import TEST, TRAIN, VALID
from aspecta.models.ranking import Metrics
from aspecta.models.training.clock import Clock
from aspecta.models.training.data import TrainingData
from aspecta.models.training.learner import Learner, State
from aspecta.models.training.recipes import TrainingSettings
from aspecta.models.training.result import StopReason, Validation

_EPOCHS_PER_CHECK = 3
_FEWEST_STEPS_PER_CHECK = 150
_PATIENCE = 3
"""Training stops after this many validations in a row with no gain."""
MOST_VALID_TRIPLES = 4_000
_DIVERGED = 1e4  # an untrained model's loss is the log of the number of entities

# Under a time limit, the most of it that one validation and the final test may take.
_VALID_SHARE = 0.04
_TEST_SHARE = 0.15
_SAVED_BYTES_PER_SECOND = 2e8


class Run:
    """One model in training."""

    _sample: Ints
    reserve: float
    """Seconds to keep for what follows the last step."""

    def __init__(
        self, data: TrainingData, settings: TrainingSettings, clock: Clock, rival: Run | None = None
    ) -> None:
        """A run that is to be compared with a `rival` uses the same validation sample."""
        self.data, self.settings, self.clock = data, settings, clock
        learner_class = resolve_name(f"{__package__}.{settings.recipe.learner}")
        self.learner: Learner = learner_class(data, settings)
        self.steps_per_check = max(
            _EPOCHS_PER_CHECK * self.learner.steps_per_epoch, _FEWEST_STEPS_PER_CHECK
        )
        self.done = 0
        self.history: list[Validation] = []
        self.best: State = self.learner.weights()
        self.valid = Metrics()
        """The validation metrics of `best`."""
        self.seconds_per_step = 0.0
        self.seconds_to_save = 0.1 + 4 * _size(self.best) / _SAVED_BYTES_PER_SECOND
        self._sample, self.reserve = (rival._sample, rival.reserve) if rival else self._plan_time()

    def train(self, until: int, after_step: Callable[[], None]) -> StopReason:
        """Train until so many steps are done, or time runs out. The first step is always taken."""
        while self.done < until:
            needed = self.reserve + 2 * self.seconds_per_step
            if self.done and (reason := self.clock.reason_to_stop(needed)):
                if self.done % self.steps_per_check:
                    self._keep_if_best()
                return reason
            self._step()
            if self.done % self.steps_per_check == 0 or self.done == self.learner.steps:
                self._keep_if_best()
                if self._stalled():
                    return "early"
            after_step()
        return "epochs"

    def test(self) -> Metrics:
        """Measure the best model on as many test triples as there is time for."""
        if not (score := self.learner.scorer(self.best)):
            return Metrics()
        triples = self.data.shuffled(TEST)
        return Metrics.of(
            self.data.ranker.ranks(score, triples, lambda: self.clock.left < self.seconds_to_save)
        )

    def state(self) -> State:
        best = {f"best.{name}": array for name, array in self.best.items()}
        own = {"seen": self.learner.seen, "done": self.done, "pace": self.seconds_per_step}
        return self.learner.state() | best | {name: np.array(own[name]) for name in own}

    def restore(self, state: State, history: list[Validation]) -> None:
        self.learner.restore(state)
        self.learner.seen[:] = state["seen"]
        self.done, self.history = int(state["done"]), history
        self.seconds_per_step = float(state["pace"])
        for name, array in self.best.items():
            array[:] = state[f"best.{name}"]
        self.valid = self._validate(self.best)

    def _step(self) -> None:
        settings, start = self.settings, time.monotonic()
        if not self.learner.step(self.done) < _DIVERGED:
            raise InputError(
                f"{settings.recipe.title} diverged at step {self.done + 1:,}. Train again with "
                f"a learning rate below {settings.learning_rate:g}"
                + (f", or a penalty below {settings.penalty:g}." if settings.penalty else ".")
            )
        self.done += 1
        # The first step may compile, and so says nothing of the next.
        if self.done > 1:
            self.seconds_per_step += (time.monotonic() - start - self.seconds_per_step) / min(
                self.done - 1, 50
            )

    def _keep_if_best(self) -> None:
        weights = self.learner.weights()
        valid = self._validate(weights)
        if (valid.mrr or 0) >= (self.valid.mrr or 0) or self.done <= self.learner.steps_per_epoch:
            self.best, self.valid = weights, valid
        if valid.mrr is not None:
            epoch = self.done / self.learner.steps_per_epoch
            self.history.append(Validation(epoch, self.clock.elapsed, valid.mrr))

    def _stalled(self) -> bool:
        scores = [check.mrr for check in self.history]
        return len(scores) > _PATIENCE and max(scores[-_PATIENCE:]) <= max(scores[:-_PATIENCE])

    def _validate(self, weights: State) -> Metrics:
        score = self.learner.scorer(weights)
        return Metrics.of(self.data.ranker.ranks(score, self._sample)) if score else Metrics()

    def _plan_time(self) -> tuple[Ints, float]:
        """Choose a validation sample that the time limit allows, and the seconds to `reserve`."""
        sample = self.data.shuffled(VALID)[:MOST_VALID_TRIPLES]
        score = self.learner.scorer(self.best)
        if not score or not self.settings.time_limit:
            return sample, 2 * self.seconds_to_save
        trial = self.data.shuffled(TRAIN)
        for _ in range(2):  # the first may compile
            start = time.monotonic()
            ranked = len(self.data.ranker.ranks(score, trial, lambda: True))
            each = max(time.monotonic() - start, 1e-6) / ranked
        sample = sample[: max(ranked, int(_VALID_SHARE * self.clock.limit / each))]
        test = min(each * (self.data.split == TEST).sum(), _TEST_SHARE * self.clock.limit)
        return sample, 1.25 * (each * len(sample) + test) + 2 * self.seconds_to_save


def _size(arrays: State) -> int:
    return sum(array.nbytes for array in arrays.values())
