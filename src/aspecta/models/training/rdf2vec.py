"""RDF2Vec (Ristoski and Paulheim 2016): skip-gram word2vec on a stream of random walks."""

import numpy as np
from gensim.models import Word2Vec

from aspecta.models.training.data import TrainingData
from aspecta.models.training.learner import Learner, State
from aspecta.models.training.recipes import TrainingSettings
from aspecta.models.training.walks import Walker

_WALKS_PER_STEP = 5_000
_FEWEST_WALKS = 100_000


class WalkLearner(Learner):
    """An epoch is one walk from every entity. Walks follow triples in both directions, so an
    entity that is only ever a tail is learned as well as any other.
    """

    def __init__(self, data: TrainingData, settings: TrainingSettings) -> None:
        entities = len(data.entities)
        self._settings, self._walker = settings, Walker(data.facts, entities)
        self._origins = np.random.default_rng(settings.seed).permutation(entities)
        epochs = settings.epochs or max(settings.recipe.epochs, _FEWEST_WALKS // entities)
        self._walks = epochs * entities
        self.steps_per_epoch = -(-entities // _WALKS_PER_STEP)
        self.steps = -(-self._walks // _WALKS_PER_STEP)
        self.seen = np.zeros(entities, dtype=bool)
        # A long walk meets each token in proportion to its facts, so none need be counted.
        counts = np.bincount(np.concatenate([data.facts[:, 0], data.facts[:, 1] + entities]))
        self._model = Word2Vec(
            vector_size=settings.dim,
            sg=1,
            min_count=1,
            sorted_vocab=0,  # so that a token's row is its code
            workers=settings.workers,
            seed=settings.seed,
            batch_words=5_000,
        )
        self._model.build_vocab_from_freq(dict(enumerate(counts.tolist())))

    def step(self, number: int) -> float:
        start = number * _WALKS_PER_STEP
        stop = min(start + _WALKS_PER_STEP, self._walks)
        origins = self._origins[np.arange(start, stop) % len(self._origins)]
        random = np.random.default_rng([self._settings.seed, number])
        walks = self._walker.walks(origins, self._settings.hops, random)
        self._model.random = np.random.RandomState(random.integers(2**32))
        first, last = (
            self._settings.learning_rate * max(1 - done / self._walks, 0.004)
            for done in (start, stop)
        )
        self._model.min_alpha_yet_reached = first  # or gensim warns of a rate that rises
        self._model.lifecycle_events = None
        self._model.train(
            walks.tolist(), total_examples=len(walks), epochs=1, start_alpha=first, end_alpha=last
        )
        self.seen[walks[:, ::2]] = True
        return float(np.abs([table[origins] for table in self.state().values()]).max())

    def weights(self) -> State:
        return {"entities": self._model.wv.vectors[: len(self.seen)].copy()}

    def scorer(self, weights: State) -> None:
        return None

    def scoring(self, weights: State) -> None:
        return None

    def state(self) -> State:
        return {"tokens": self._model.wv.vectors, "contexts": self._model.syn1neg}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
