"""Trains any link-prediction model: a sampled softmax, Adagrad, and an average of the weights."""

import copy
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from aspecta.compute.arrays import Floats, Ints
from aspecta.models.ranking import Scorer
from aspecta.models.scoring import Scoring
from aspecta.models.training import hardware, trainable
from aspecta.models.training.adagrad import Adagrad
from aspecta.models.training.batches import Batches
from aspecta.models.training.data import TrainingData
from aspecta.models.training.learner import Learner, State
from aspecta.models.training.recipes import Recipe, TrainingSettings

_FEWEST_STEPS = 2_000
_AVERAGINGS_PER_EPOCH = 4


class LinkLearner(Learner):
    def __init__(self, data: TrainingData, settings: TrainingSettings) -> None:
        entities, recipe = len(data.entities), settings.recipe
        self._settings = settings
        self._batches = Batches(data.facts, entities, recipe.candidates, settings.seed)
        self.steps_per_epoch = self._batches.per_epoch
        self.steps = (settings.epochs or recipe.epochs) * self.steps_per_epoch
        if not settings.epochs:
            self.steps = max(self.steps, _FEWEST_STEPS)
        self.seen = np.zeros(entities, dtype=bool)
        self._device = hardware.choose_device(settings.device)
        self._product = partial(hardware.product, dtype=hardware.product_dtype(self._device))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            model = model_class(recipe)(entities, 2 * data.relations, settings.dim)
        self._model = model.to(self._device)
        self._average: trainable.Trainable | None = None
        self._masks: dict[float, Tensor] = {}
        rates = {"entities": 1.0, "relations": model.relation_rate}
        self._optimisers = {
            name: Adagrad(weights, settings.learning_rate * rates.get(name, model.layer_rate))
            for name, weights in model.state_dict().items()
        }

    @torch.enable_grad()
    @hardware.exact()
    def step(self, number: int) -> float:
        model, batch = self._model, self._batches[number]
        self.seen[batch.heads[batch.weights[..., 0] > 0]] = True
        relations, heads, candidates, offsets, answers, weights = map(self._tensor, batch)
        h, c = (_rows(model.entities, codes).requires_grad_() for codes in (heads, candidates))
        r = _rows(model.relations, relations).requires_grad_()

        scoring = model.scoring()
        queries = scoring.query(h, self._dropped(r, model.relation_dropout, number))
        scores = scoring.score(
            self._dropped(queries, model.query_dropout, number), c, self._product
        )
        likelihood = (scores + offsets[:, None]).log_softmax(-1).gather(-1, answers) * weights
        penalty = model.penalty(h, r, queries) * weights.sum(-1)
        loss = self._settings.penalty * penalty.sum() - likelihood.sum()

        layers = dict(model.named_parameters())
        dh, dc, dr, *others = torch.autograd.grad(loss, [h, c, r, *layers.values()])
        self._optimisers["entities"].step_rows([heads, candidates], [dh, dc])
        self._optimisers["relations"].step_rows([relations], [dr])
        for name, gradient in zip(layers, others, strict=True):
            self._optimisers[name].step(gradient)
        self._update_average(number + 1)
        return loss.item() / float(batch.weights.sum())

    def weights(self) -> State:
        return {name: array.copy() for name, array in _arrays(self._average or self._model).items()}

    def scorer(self, weights: State) -> Scorer:
        tensors = {name: self._tensor(array) for name, array in weights.items()}
        scoring, entities = self._model.scoring(tensors), tensors["entities"]

        @hardware.exact()
        def score(heads: Ints, relations: Ints) -> Floats:
            h = _rows(entities, self._tensor(heads))[:, None]
            queries = scoring.query(h, _rows(tensors["relations"], self._tensor(relations)))[:, 0]
            return scoring.score(queries, entities).cpu().numpy()

        return score

    def scoring(self, weights: State) -> Scoring:
        return self._model.scoring(weights)

    def state(self) -> State:
        squares = {name: each.squares.cpu().numpy() for name, each in self._optimisers.items()}
        average = _arrays(self._average) if self._average else {}
        parts = {"model": _arrays(self._model), "squares": squares, "average": average}
        return {f"{part}.{name}": a for part, arrays in parts.items() for name, a in arrays.items()}

    def restore(self, state: State) -> None:
        for name, optimiser in self._optimisers.items():
            optimiser.weights.copy_(self._tensor(state[f"model.{name}"]))
            optimiser.squares.copy_(self._tensor(state[f"squares.{name}"]))
        if "average.entities" in state:
            self._average = copy.deepcopy(self._model)
            for name, weights in self._average.state_dict().items():
                weights.copy_(self._tensor(state[f"average.{name}"]))

    def _update_average(self, done: int) -> None:
        """Average over about the last fifth of the run. That removes the noise of a high learning
        rate as a decaying one would, but gives a good model whenever the run is stopped.
        """
        count, rest = divmod(done, max(1, self.steps_per_epoch // _AVERAGINGS_PER_EPOCH))
        if rest or done < self.steps_per_epoch:
            return
        self._average = self._average or copy.deepcopy(self._model)
        for name, mean in self._average.state_dict().items():
            mean.lerp_(self._optimisers[name].weights, 5 / (count + 4))

    def _dropped(self, values: Tensor, share: float, number: int) -> Tensor:
        """Apply dropout from a random window of one long mask, as new masks cost too much time."""
        if not share:
            return values
        size, slack = values.numel(), 1 << 20
        if share not in self._masks or len(self._masks[share]) < size + slack:
            draws = np.random.default_rng(self._settings.seed).random(size + slack, np.float32)
            self._masks[share] = self._tensor((draws >= share) / np.float32(1 - share))
        start = int(np.random.default_rng([self._settings.seed, number]).integers(slack))
        return values * self._masks[share][start : start + size].view(values.shape)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def model_class(recipe: Recipe) -> type[trainable.Trainable]:
    return getattr(trainable, recipe.title)


def _rows(table: Tensor, codes: Tensor) -> Tensor:
    return torch.nn.functional.embedding(codes, table)


def _arrays(model: trainable.Trainable) -> State:
    return {name: weights.cpu().numpy() for name, weights in model.state_dict().items()}
