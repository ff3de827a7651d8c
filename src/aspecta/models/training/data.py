"""What a model is trained and tested on, coded by the entities and relations that it will know."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.compute.arrays import Ints
from aspecta.data.graph import TEST, TRAIN, VALID, Graph
from aspecta.data.ids import Ids
from aspecta.models.facts import both_ways
from aspecta.models.ranking import Ranker
from aspecta.models.training.recipes import EmbedSettings
from aspecta.models.training.splits import WITHHELD, seeded_split
from aspecta.stats import sampling


@dataclass(frozen=True, eq=False)
class TrainingData:
    entities: Ids
    """The entities that are in a training triple."""
    relation_ids: Ids
    triples: Ints
    """All the graph's triples, with -1 for an entity or relation that is in no training triple."""
    split: Ints
    trained_on: pl.DataFrame

    @classmethod
    def of(cls, graph: Graph, settings: EmbedSettings) -> TrainingData:
        if not (graph.split == TRAIN).any():
            raise InputError(
                f"The graph {graph.name} has no training triples, so there is nothing to embed. "
                "Give a graph with triples that link entities."
            )
        split = seeded_split(
            graph,
            seed=settings.seed,
            withhold=settings.withhold,
            withhold_share=settings.withhold_share,
        )
        train = graph.triples[split == TRAIN]
        entities = _new_codes(train[:, [0, 2]], len(graph.entities))
        relations = _new_codes(train[:, 1], len(graph.relations))
        sizes = np.bincount(split, minlength=WITHHELD + 1)
        log.info(
            f"Training on {sizes[TRAIN]:,} triples, with {sizes[VALID]:,} for validation, "
            f"{sizes[TEST]:,} for testing and {sizes[WITHHELD]:,} withheld."
        )
        if len(left := np.flatnonzero(entities < 0)):
            log.info(
                f"{len(left):,} entities are in no training triple and get no vector "
                f"({examples(graph.entities.take(left))})."
            )
        heads, links, tails = graph.triples.T
        return cls(
            entities=graph.entities.take(np.flatnonzero(entities >= 0)),
            relation_ids=graph.relations.take(np.flatnonzero(relations >= 0)),
            triples=np.column_stack([entities[heads], relations[links], entities[tails]]),
            split=split,
            trained_on=graph.as_text(train),
        )

    @property
    def relations(self) -> int:
        return len(self.relation_ids)

    @cached_property
    def facts(self) -> Ints:
        """The training triples and their inverses."""
        return both_ways(self.triples[self.split == TRAIN], self.relations)

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.triples, len(self.entities), self.relations)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the training triples, by which a resumed run recognises its graph."""
        digest = hashlib.sha256(self.facts.tobytes())
        digest.update(self.entities.series.str.join("\n").item().encode())
        return digest.hexdigest()

    def shuffled(self, part: int) -> Ints:
        """Return a split's triples in a fixed random order, so that the first few are a sample."""
        triples = self.triples[self.split == part]
        return triples[sampling.shuffled(len(triples), 0)]


def _new_codes(used: Ints, count: int) -> Ints:
    present = np.bincount(used.ravel(), minlength=count) > 0
    return np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)
