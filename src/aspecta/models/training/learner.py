"""What the training loop needs of a model in training."""

from typing import Any, Protocol

from numpy.typing import NDArray

from aspecta.compute.arrays import Bools
from aspecta.models.ranking import Scorer
from aspecta.models.scoring import Scoring

State = dict[str, NDArray[Any]]


class Learner(Protocol):
    steps_per_epoch: int
    steps: int
    """The number of steps in a whole run."""
    seen: Bools
    """The entities that training has reached."""

    def step(self, number: int) -> float:
        """Take a step, seeded by its number. Return a loss that grows huge if training diverges."""

    def weights(self) -> State:
        """Copy the present weights. Each row of `entities` begins with the entity's vector."""

    def scorer(self, weights: State) -> Scorer | None:
        """Return what scores answers during validation; None if the model predicts no links."""

    def scoring(self, weights: State) -> Scoring | None:
        """Return the scoring function with these weights, for use after training."""

    def state(self) -> State:
        """Return all that changes in training, as arrays that `restore` takes."""

    def restore(self, state: State) -> None: ...
