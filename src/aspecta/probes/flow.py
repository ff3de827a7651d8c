"""The nonlinear eraser: vectors flow downhill until a kernel probe finds no more than by chance.

Probes first estimate each vector's labels. So the eraser needs no label when it is applied, and
members that have none help to fit it. It then takes three steps:

1. LEACE removes the directions that hold the aspect.
2. Each round fits a kernel ridge regression from the vectors to the estimates, and moves every
   vector down the gradient of the variance that the regression explains.
3. Before and after the rounds, each dimension's quantiles are made alike on all sides. Trees
   would otherwise find the differences in shape.

It aims for what shuffled labels would show, and not for nothing, because sides that agree better
than chance allows give the labels away too. The members' own vectors are among its parameters.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np
from scipy import linalg

from aspecta.compute.arrays import Bools, Floats, row_blocks
from aspecta.compute.tasks import checkpointable
from aspecta.probes.fitted import Probes
from aspecta.probes.fitting import fit_probes
from aspecta.probes.leace import Eraser
from aspecta.probes.problem import standardised
from aspecta.probes.rbf import Rbf
from aspecta.stats import sampling

_MOST_ROUNDS = 20
_LANDMARKS = 800
_KERNELS = (1.2, 1.0), (2.2, 4.0)
"""γ, for vectors whose mean squared length is 1, and the penalty. The rounds take turns."""
_SHUFFLES = 4
_BOLDNESS = 1.5  # a step aims this many times as far as chance, since the gradient soon flattens
_DONE = 1.03  # times the variance that is explained of shuffled labels
_LONGEST_MOVE = 0.3  # in one round, since further on the gradient is no guide
_LEVELS = np.sin(np.linspace(0, np.pi / 2, 129)) ** 2  # closer together in the tails
_APPLIES = 0.05  # of the chance that the usual labelled entity has of being labelled
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class EstimatedLabels:
    """Estimated labels, as rows × values. A value has two columns: its probability, and the cube.

    With the chance alone, the guesses of unlabelled members could offset a trace in the others.
    """

    excess: Floats
    """The estimate less its mean; 0 where the value does not apply."""
    applies: Bools

    def where_any_applies(self) -> tuple[Bools, EstimatedLabels]:
        """Return a mask of the rows to which any value applies, and those rows' labels."""
        rows = np.asarray(self.applies.any(axis=1))
        return rows, EstimatedLabels(self.excess[rows], self.applies[rows])

    def shuffled(self, rng: np.random.Generator) -> Floats:
        """`excess` with the rows exchanged among those to which the same values apply."""
        _, kinds = np.unique(np.packbits(self.applies, axis=1), axis=0, return_inverse=True)
        shuffled = np.empty_like(self.excess)
        shuffled[kinds.argsort()] = self.excess[np.lexsort((rng.random(len(kinds)), kinds))]
        return shuffled


@checkpointable
@dataclass(frozen=True, eq=False)
class Estimator:
    """Estimates the erased values from a vector, so that erasing a vector needs no label."""

    values: Probes
    labelled: Probes
    """For each value, this tells which entities have its relation at all."""
    least: Floats
    """An entity that is less likely to have the relation is left alone: films have no gender."""
    means: Floats

    @classmethod
    def fit(
        cls, vectors: Floats, positive: Bools, known: Bools, one_class: bool, seed: int
    ) -> Estimator:
        """In `one_class`, every value applies to every row."""
        values, _ = fit_probes(vectors, positive, known, "kernel", seed)
        labelled, _ = fit_probes(vectors, known | one_class, np.ones_like(known), "linear", seed)
        least = _APPLIES * np.mean(_chances(labelled, vectors), axis=0, where=known)
        uncentred = cls(values, labelled, least, np.zeros(2 * len(least), np.float32))
        labels = uncentred(vectors)
        return replace(uncentred, means=np.mean(labels.excess, axis=0, where=labels.applies))

    def __call__(self, vectors: Floats) -> EstimatedLabels:
        applies = np.tile(_chances(self.labelled, vectors) >= self.least, 2)
        chances = _chances(self.values, vectors)
        return EstimatedLabels((np.hstack([chances, chances**3]) - self.means) * applies, applies)


def _chances(probes: Probes, vectors: Floats) -> Floats:
    return probes.probabilities(probes.scores(vectors))


@checkpointable
@dataclass(frozen=True, eq=False)
class Round:
    """A kernel regression to the labels, and how far its gradient moves a vector."""

    landmarks: Floats
    width: float
    weights: Floats
    bias: Floats
    steps: Floats
    """One for each value."""
    shifts: Floats
    """Values × dimensions: the linear trace of the labels that the move leaves behind."""

    def moves(self, points: Floats, similar: Floats, labels: EstimatedLabels) -> Floats:
        errors = (labels.excess - similar @ self.weights - self.bias) * labels.applies
        pulls = similar * ((errors * self.steps) @ self.weights.T)
        return pulls.sum(axis=1, keepdims=True) * points - pulls @ self.landmarks

    def apply(self, points: Floats, labels: EstimatedLabels) -> Floats:
        similar = Rbf(self.landmarks, self.width)(points)
        return points + _capped(self.moves(points, similar, labels)) - labels.excess @ self.shifts


@checkpointable
@dataclass(frozen=True, eq=False)
class Quantiles:
    """Quantile matching: gives each dimension the same distribution, whatever the labels."""

    knots: Floats
    """Dimensions × levels."""
    effects: Floats
    """Dimensions × levels × values: how a label changes the share of rows below a knot."""

    @classmethod
    def fit(cls, points: Floats, regression: Floats) -> Quantiles:
        knots = np.quantile(points, _LEVELS, axis=0).T
        effects = []
        for column, cuts in zip(points.T, knots, strict=True):
            order = column.argsort()
            below = column[order].searchsorted(cuts, "right")
            effects.append(regression.T[order].cumsum(axis=0)[np.maximum(below - 1, 0)])
        return cls(knots, np.array(effects))

    def apply(self, points: Floats, labels: EstimatedLabels) -> Floats:
        moved, places = points.copy(), np.arange(len(_LEVELS))
        for column, knots, effects in zip(moved.T, self.knots, self.effects, strict=True):
            place = np.interp(column, knots, places)
            below = np.minimum(place.astype(int), places[-2])
            low, high = (
                _LEVELS[at] + np.vecdot(labels.excess, effects[at]) for at in (below, below + 1)
            )
            level = low + (place - below) * (high - low)
            column += np.interp(level, _LEVELS, knots) - column.clip(knots[0], knots[-1])
        return moved


@checkpointable
@dataclass(frozen=True, eq=False)
class FlowEraser:
    """Applies the `linear` eraser, and then each of the nonlinear `steps` in turn."""

    linear: Eraser
    estimator: Estimator
    centre: Floats
    scale: Floats
    steps: tuple[Round | Quantiles, ...]

    @classmethod
    def fit(cls, vectors: Floats, linear: Eraser, estimator: Estimator, seed: int) -> FlowEraser:
        moving, labels = estimator(vectors).where_any_applies()
        points, centre, scale = standardised(linear.apply(vectors[moving]))
        length = np.float32(np.count_nonzero(scale) or 1) ** 0.5
        # Whoever could repeat the shuffle could undo it, so the original vectors are its secret.
        secret = hashlib.sha256(np.ascontiguousarray(vectors).data).digest()
        flow = _Flow(points / length, labels, np.random.default_rng([seed, *secret]))
        steps: tuple[Round | Quantiles, ...] = flow.match(), *flow.rounds(), flow.match()
        return cls(linear, estimator, centre, scale / length, steps)

    def apply(self, vectors: Floats) -> Floats:
        erased = self.linear.apply(vectors)
        for rows in row_blocks(len(vectors), _BLOCK):
            (moving, labels), block = (
                self.estimator(vectors[rows]).where_any_applies(),
                erased[rows],
            )
            start = points = ((block[moving] - self.centre) * self.scale).astype(np.float32)
            for step in self.steps:
                points = step.apply(points, labels)
            moves = (points - start) / np.where(self.scale > 0, self.scale, np.inf)
            # The quantiles have moved the vectors a little along the removed directions.
            block[moving] = self.linear.apply(block[moving] + moves)
        return erased


class _Flow:
    """Fits the eraser's steps one by one, moving the standardised vectors after each."""

    def __init__(self, points: Floats, labels: EstimatedLabels, rng: np.random.Generator) -> None:
        self.points, self._labels, self._rng = points, labels, rng
        real, shuffles = labels.excess, [labels.shuffled(rng) for _ in range(_SHUFFLES)]
        self._targets = np.hstack([real, *shuffles])
        self._quiet = np.zeros(real.shape[1], dtype=int)
        """For each value, the rounds in a row in which it was no easier to learn than by chance."""
        self._variances = np.vecdot(real.T, real.T)
        inverse = np.linalg.pinv(real.T @ real + np.eye(real.shape[1], dtype="f4"), hermitian=True)
        self._regression = inverse @ (real - shuffles[0]).T
        """Values × rows. Times a column, it gives each label's effect on that, beyond chance."""

    def match(self) -> Quantiles:
        quantiles = Quantiles.fit(self.points, self._regression)
        self.points = quantiles.apply(self.points, self._labels)
        return quantiles

    def rounds(self) -> Iterator[Round]:
        for kernel in islice(cycle(_KERNELS), _MOST_ROUNDS):
            if self._left.any() and (made := self._advance(*kernel)):
                yield made

    @property
    def _left(self) -> Bools:
        return self._quiet < len(_KERNELS)

    def _advance(self, width: float, penalty: float) -> Round | None:
        """Make one round, unless this kernel finds no more in the labels than in shuffled ones."""
        chosen = sampling.sample(
            len(self.points), min(_LANDMARKS, len(self.points) // 2), self._rng
        )
        landmarks = self.points[chosen]
        rbf = Rbf(landmarks, width)
        similar, among = rbf(self.points), rbf(landmarks)
        mean = similar.mean(axis=0)
        features = similar - mean
        system = features.T @ features + penalty * among
        system.flat[:: len(system) + 1] += 1e-3 + 1e-7 * np.trace(system)
        moments = features.T @ self._targets
        both = linalg.cho_solve(linalg.cho_factor(system.astype(np.float64)), moments).astype("f4")
        explained, *nulls = np.split(np.vecdot(both.T, moments.T), 1 + _SHUFFLES)
        by_chance = np.mean(nulls, axis=0)
        weights = both[:, : len(explained)]
        # A value stays done, or noise in one of many would keep the flow going for ever.
        found = self._left & (explained > _DONE * by_chance + 1e-6)
        self._quiet = np.where(found, 0, self._quiet + 1)
        wanted = (explained - by_chance) * found
        if not wanted.any():
            return None

        # Each value's step is set against its gradient's size, and all together by Gauss-Newton.
        steps = wanted / (self._variances * np.vecdot(weights.T, weights.T @ among) + 1e-12)
        made = Round(landmarks, width, weights, -mean @ weights, steps, np.empty(0))
        moves = made.moves(self.points, similar, self._labels)
        squared = np.square(moves).sum() + 1e-30
        size = steps @ np.minimum(explained, _BOLDNESS * wanted) / (2 * width * squared)
        moves = _capped(size * moves)
        self.points = self.points + moves
        shifts = self._regression @ self.points
        self.points -= self._labels.excess @ shifts
        return replace(made, steps=size * steps, shifts=shifts)


def _capped(moves: Floats) -> Floats:
    lengths = np.linalg.norm(moves, axis=1, keepdims=True)
    return moves * (_LONGEST_MOVE / np.maximum(lengths, _LONGEST_MOVE))
