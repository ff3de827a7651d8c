"""A model lined up with the facts that are known, ready to score and rank links.

Triples are rows of codes: an entity's is its row in the model, and a relation's is its position in
`relation_ids`. Relation `r + len(relation_ids)` is `r` read from tail to head, and the code -1
stands for something that the model does not know.
"""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import polars as pl

from aspecta.base import names
from aspecta.base.errors import InputError, examples
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats, Ints, found_in, row_blocks
from aspecta.data.codes import Coding, compact
from aspecta.data.graph import TRAIN, Graph
from aspecta.data.ids import Ids
from aspecta.data.matching import coded_among, match_ids
from aspecta.models.data import ModelData
from aspecta.models.facts import question_keys
from aspecta.models.ranking import Ranker

_HEADS_PER_BLOCK = 1024  # ConvE's feature maps are hundreds of times as large as a vector


class Predictor:
    """Scores and ranks links by their codes. Make one with `Model.on(graph)`."""

    def __init__(self, model: ModelData, graph: Graph | None = None) -> None:
        self.model, self.graph, self.weights = model, graph, model.weights
        self.scoring, self.relation_ids = self.weights.scoring, self.weights.relation_ids
        self.table = self.weights.entity_rows(model.matrix)
        """The entities' rows, as the scoring function takes them."""
        self.stated: Ints = np.empty((0, 3), np.int64)
        """The graph's triples, as far as the model knows their parts."""
        self._stated_as_training = self.stated
        if graph is not None:
            self._line_up(graph)

    @cached_property
    def trained(self) -> Ints:
        """The training triples: the model's own record, or else the graph's `train` split."""
        if self.model.trained_on is None:
            return self._stated_as_training
        triples = self.encode(self.model.trained_on)
        return triples[(triples >= 0).all(axis=1)]

    @cached_property
    def held_out(self) -> Ints:
        """The graph's triples that the model was not trained on."""
        return self.stated[~self.is_among(self.stated, self.trained)]

    @cached_property
    def known(self) -> Ints:
        """Every triple that is known to be true, whether or not it was trained on."""
        return np.concatenate([self.trained, self.held_out])

    @cached_property
    def ranker(self) -> Ranker:
        return self.ranker_of(self.known)

    @cached_property
    def entity_labels(self) -> pl.Series:
        own = self.model.labels
        fallback = names.entity_names(self.model.ids.series) if own is None else own
        if self.graph is None:
            return fallback
        return _relabelled(fallback, self.model.ids, self.graph.entities, self.graph.entity_labels)

    @cached_property
    def relation_labels(self) -> pl.Series:
        fallback, graph = names.schema_names(self.relation_ids.series), self.graph
        if graph is None:
            return fallback
        return _relabelled(fallback, self.relation_ids, graph.relations, graph.relation_labels)

    def ranker_of(self, known: Ints) -> Ranker:
        return Ranker(known, len(self.table), len(self.relation_ids))

    def forwards(self, triples: Ints) -> Ints:
        """Turn each triple with an inverse relation round."""
        count = len(self.relation_ids)
        return np.where(triples[:, 1:2] < count, triples, triples[:, ::-1] - [0, count, 0])

    def encode(self, triples: pl.DataFrame) -> Ints:
        """Turn the id columns `head`, `relation` and `tail` into rows of codes."""
        heads, relations, tails = compact(triples.select("head", "relation", "tail"))
        entity = coded_among(Coding.of(heads, tails), self.model.ids)
        relation = coded_among(Coding.of(relations), self.relation_ids)
        return np.column_stack([entity(heads), relation(relations), entity(tails)]).astype(np.int64)

    def decode(self, triples: Ints) -> pl.DataFrame:
        """Turn rows of codes into the id columns `head`, `relation` and `tail`."""
        ids = {"head": self.model.ids, "relation": self.relation_ids, "tail": self.model.ids}
        columns = zip(ids.items(), triples.T, strict=True)
        return pl.DataFrame({role: own.series.gather(codes) for (role, own), codes in columns})

    def is_among(self, triples: Ints, others: Ints) -> Bools:
        """Tell for each triple whether it is one of the `others`."""
        count = len(self.table)
        questions = question_keys(np.concatenate([triples, others]), count)
        _, numbers = np.unique(questions, return_inverse=True)
        keys = numbers * count + np.concatenate([triples[:, 2], others[:, 2]])
        return found_in(np.sort(keys[len(triples) :]), keys[: len(triples)])

    def queries(self, heads: Floats, relations: Ints) -> Floats:
        """Make the query of each row of `heads` with its relation."""
        queries = np.empty_like(heads)
        for rows, weights in self._groups(relations):
            queries[rows] = self.scoring.query(heads[rows], weights)
        return queries

    def gradients(self, triples: Ints, of_tail: bool) -> Floats:
        """Differentiate each triple's score with respect to its tail's row, or to its head's."""
        is_turned = triples[:, 1] >= len(self.weights.relations)
        heads, relations, tails = np.where(is_turned[:, None], self.forwards(triples), triples).T
        queries = self.queries(self.table[heads], relations)
        of_query, gradients = self.scoring.score_gradients(queries, self.table[tails])
        of_heads = np.flatnonzero(is_turned == of_tail)
        for group, weights in self._groups(relations[of_heads]):
            rows = of_heads[group]
            own = self.table[heads[rows]]
            gradients[rows] = self.scoring.head_gradients(own, weights, of_query[rows])
        return gradients

    def scores(self, entities: Ints, relations: Ints, asking: Floats | None = None) -> Floats:
        """Score every entity as the answer to each question (entity, relation, ?).

        `asking` is a table that stands in for `table` in the questions, but not in the answers.
        """
        rows = (self.table if asking is None else asking)[entities]
        direct = relations < len(self.weights.relations)
        if direct.all():
            return self.scoring.score(self.queries(rows, relations), self.table)
        scores = np.empty((len(rows), len(self.table)), np.float32)
        if direct.any():
            scores[direct] = self.scores(entities[direct], relations[direct], asking)
        scores[~direct] = self._head_scores(rows[~direct], relations[~direct])
        return scores

    def ranks(self, triples: Ints, asking: Floats | None = None) -> Floats:
        """Rank each triple's tail among all entities, passing over the other known answers."""
        return self.ranker.ranks_and_scores(partial(self.scores, asking=asking), triples)[0]

    def top(self, questions: Ints, k: int = 1) -> Ints:
        """Find the `k` best answers to each (entity, relation) that are no training facts."""
        trained = self.ranker_of(self.trained)
        best = np.empty((len(questions), min(k, len(self.table))), np.int64)
        for part in row_blocks(len(questions), matrices.rows_per_block(4 * len(self.table))):
            scores = self.scores(questions[part, 0], questions[part, 1])
            for row, (entity, relation) in zip(scores, questions[part, :2], strict=True):
                row[trained.known_answers(entity, relation)] = -np.inf
            best[part] = [best_first(row, k) for row in scores]
        return best

    def _head_scores(self, tails: Floats, inverses: Ints) -> Floats:
        """Score every entity as the head, for a model that has no inverse relations."""
        relations = inverses - len(self.relation_ids)
        if self.scoring.is_bilinear:
            queries = np.empty_like(tails)
            for rows, weights in self._groups(relations):
                queries[rows] = self.scoring.head_gradients(tails[rows], weights, tails[rows])
            return queries @ self.table.T
        scores = np.empty((len(tails), len(self.table)), np.float32)
        for relation in np.unique(relations):
            own, weights = relations == relation, self.weights.relations[relation, None]
            for part in row_blocks(len(self.table), _HEADS_PER_BLOCK):
                queries = self.scoring.query(self.table[None, part], weights)[0]
                scores[own, part] = self.scoring.score(queries, tails[own]).T
        return scores

    def _groups(self, relations: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield rows (groups, questions) with their groups' relations, as scoring takes them."""
        weights = self.weights.relations
        if weights.shape[1] <= self.table.shape[1]:
            for part in row_blocks(len(relations), _HEADS_PER_BLOCK):
                yield np.arange(len(relations))[part, None], weights[relations[part]]
        else:  # a matrix is too large to copy for each row
            for relation in np.unique(relations):
                yield np.flatnonzero(relations == relation)[None], weights[relation, None]

    def _line_up(self, graph: Graph) -> None:
        entities = self._positions("entities", self.model.ids, graph.entities, graph)
        relations = self._positions("relations", self.relation_ids, graph.relations, graph)
        heads, predictor, tails = graph.triples.T
        triples = np.column_stack([entities[heads], relations[predictor], entities[tails]])
        is_coded = (triples >= 0).all(axis=1)
        self.stated = triples[is_coded]
        self._stated_as_training = training = triples[is_coded & (graph.split == TRAIN)]
        # A much smaller graph may be just the test triples.
        if self.model.trained_on is not None and 2 * len(training) > len(self.trained):
            shared = len(self.stated) - len(self.held_out)
            if 2 * shared < min(len(training), len(self.trained)):
                raise self._mismatch(
                    graph, f"it has {shared:,} of the {len(self.trained):,} training triples"
                )

    def _positions(self, kind: str, own: Ids, theirs: Ids, graph: Graph) -> Ints:
        positions = match_ids(own, theirs)[0]
        if 2 * (shared := int((positions >= 0).sum())) < min(len(own), len(theirs)):
            raise self._mismatch(
                graph,
                f"they share {shared:,} {kind}. The graph has {examples(theirs)}, and the model "
                f"has {examples(own)}",
            )
        return positions

    def _mismatch(self, graph: Graph, cause: str) -> InputError:
        return InputError(
            f"The graph {graph.name} is not that of the model {self.model.name}: {cause}. "
            "Give the graph that the model was trained on."
        )


def best_first(scores: Floats, k: int) -> Ints:
    """Find the positions of the `k` highest scores, in falling order."""
    best = np.sort(np.argpartition(-scores, k)[:k]) if k < len(scores) else np.arange(len(scores))
    return best[np.argsort(-scores[best], kind="stable")]


def _relabelled(fallback: pl.Series, ids: Ids, theirs: Ids, labels: pl.Series) -> pl.Series:
    positions = pl.Series(match_ids(theirs, ids)[0]).replace(-1, None)
    return labels.gather(positions).fill_null(fallback).alias("label")
