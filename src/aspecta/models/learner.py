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
    """In a whole run."""
    seen: Bools
    """The entities that training has reached."""

    def step(self, number: int) -> float:
        """Take a step, whose number decides its randomness. The result explodes on divergence."""

    def weights(self) -> State:
        """A copy of the present model. The rows of `entities` begin with the vectors."""

    def scorer(self, weights: State) -> Scorer | None:
        """Scores by these weights; None if the model does not predict links."""

    def scoring(self, weights: State) -> Scoring | None:
        """The scoring function with these weights, for use after training."""

    def state(self) -> State:
        """All that changes in training, as arrays that `restore` takes."""

    def restore(self, state: State) -> None: ...
