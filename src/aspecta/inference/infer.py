"""Inferring each relation from the graph's other links, and from vectors that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from aspecta.aspects.facts import TYPE
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints, row_blocks
from aspecta.compute.sparse import indicator_matrix
from aspecta.compute.threads import parallel_map
from aspecta.inference.evidence import Evidence
from aspecta.inference.links import MemberLinks
from aspecta.inference.logistic import Logistic
from aspecta.inference.result import FURTHER_SCHEMA, Inference
from aspecta.probes.calibration import logit, sigmoid
from aspecta.stats import sampling

_CELLS = 1 << 18  # of members × aspects, worked on at a time
_CALIBRATED_ROWS = 20_000
_SURE_CASES = 50  # the fewest cases from which the rate of omissions is read
_OMITTED = 0.05, 0.25
"""A graph is taken to lack at least the first share of its facts. An estimate above the second
only shows that none of its facts follows surely from the others."""
_SUREST_FURTHER = 0.85
_UNTYPICAL = 0.01
"""A relation does not apply to a member who is less typical than this share of its holders."""
_COMMON, _EXPECTED = 1 / 3, 0.7
"""A relation's holders are a fair sample of the class if they make up the first share of it, or if
their links predict that they have the relation with a mean probability of the second."""


@dataclass(frozen=True, eq=False)
class ClassKnowledge:
    """What is known of a class. Each matrix is members × axes, as in a Space."""

    links: MemberLinks
    relations: pl.Series
    """Each axis's relation."""
    labels: Ints
    unseen: Bools
    left_out: Floats
    slopes: Floats
    """Each axis's factor from scores to log-odds, which brings all axes to one scale."""
    numbers: Sequence[int] = ()
    """The axes that are numbers. These are no links, so the vectors may speak for all members."""


def infer(known: ClassKnowledge, seed: int) -> Inference:
    """Estimate the probability of every aspect for every member, one relation at a time."""
    logits = matrices.new_matrix(known.labels.shape, np.float16, "F")
    groups = known.relations.to_frame("relation").with_row_index().partition_by("relation")
    columns = [group["index"].to_numpy() for group in groups]
    found = parallel_map(lambda own: _Relation(known, own, seed).write(logits), columns)
    axes = pl.concat(table for table, _, _ in found)[np.argsort(np.concatenate(columns))]

    # Positive-unlabelled learning (Elkan and Noto, 2008): where a value is all but certain, the
    # share of members who are not said to have it is the share of facts that the graph omits.
    omitted = 1 - max(ceiling for _, _, ceiling in found)
    omitted = omitted if _OMITTED[0] < omitted < _OMITTED[1] else _OMITTED[0]
    stated = pl.col("probability")
    missing = (stated / (1 - stated) * omitted / (1 - omitted)).clip(0, _SUREST_FURTHER)
    further = pl.concat(cells for _, cells, _ in found).with_columns(missing)
    return Inference(logits, axes, further.filter(stated >= 0.5), omitted)


@dataclass(frozen=True, eq=False)
class _RelationHolders:
    """A model of who has a relation at all."""

    evidence: Evidence
    model: Logistic
    usual: float
    """Its mean probability for the holders."""
    least: float
    """The probability from which the relation is taken to apply."""

    def applies(self, rows: Ints) -> Bools:
        found = self.evidence.of_links(rows)
        chances = sigmoid(self.model.logits(logit(self.evidence.frequency), found))
        return (chances[:, 0] >= self.least) & self.evidence.has_links(found)


class _Relation:
    """The models of one relation's axes. Each is None where it cannot beat its baseline."""

    def __init__(self, known: ClassKnowledge, columns: Ints, seed: int) -> None:
        self.known, self.columns, self.seed = known, columns, seed
        links, size = known.links, len(known.labels)
        self.labelled, self.unseen = np.zeros((2, size), dtype=bool)
        holders = []
        for column in columns:
            labels = matrices.column(known.labels, column)
            self.labelled |= labels != UNKNOWN
            self.unseen |= self._unseen(column)
            holders.append(np.flatnonzero(labels == 1))
        axes = np.repeat(np.arange(len(columns)), [len(rows) for rows in holders])
        positive = indicator_matrix(np.concatenate(holders), axes, (size, len(columns)))
        self.name = known.relations[int(columns[0])]
        self.barred = links.behind(self.name)
        features = [links.neighbours, links.roles, links.of_linked_members(positive)]
        self.evidence = Evidence(features, self.barred, positive, self.labelled)
        self.prior = logit(self.evidence.frequency)

        rows = self._sample(self.labelled)
        labels, evidence = self._cells(known.labels, rows), self.evidence.of_links(rows)
        self.by_links = Logistic.fit(self.prior, evidence, labels == 1, labels != UNKNOWN, seed)
        self.further, self.ceiling = self._fit_further(rows, labels, evidence)

        rows = self._sample(self.unseen)
        self.by_vectors = Logistic.fit(
            self._or_prior(self._from_links(self.evidence.of_links(rows))),
            self._scores(rows),
            self._cells(known.labels, rows) == 1,
            np.column_stack([self._unseen(column, rows) for column in columns]),
            seed,
        )

    def write(self, logits: Floats) -> tuple[pl.DataFrame, pl.DataFrame, float]:
        """Fill this relation's columns. Returns their `axes`, further values, and `ceiling`."""
        further, size = [FURTHER_SCHEMA.to_frame()], len(logits)
        for column in self.columns:
            matrices.put(logits[:, column], slice(None), np.nan)
        can_tell = self.by_links or self.by_vectors or self.further
        for block in row_blocks(size * bool(can_tell), max(1, _CELLS // len(self.columns))):
            rows = np.arange(*block.indices(size))
            rows = rows[self._applies(rows)]
            evidence = self.evidence.of_links(rows)
            found = self._from_links(evidence)
            if self.by_vectors:
                # The vectors may speak only for members whose facts they did not store.
                both = self.by_vectors.logits(self._or_prior(found), self._scores(rows))
                fair = (self.unseen | ~self.labelled)[rows, None] & self.by_vectors.useful
                found = np.where(fair, both, found)
            for column, values in zip(self.columns, found.T, strict=True):
                matrices.put(logits[:, column], rows, values)
            if self.further:
                further.append(self._further_values(self.further, rows, evidence))
        models = {"links": self.by_links, "vectors": self.by_vectors}
        sources = [
            " and ".join(name for name, model in models.items() if model and model.useful[axis])
            for axis in range(len(self.columns))
        ]
        rare = bool(self.labelled.mean() < _COMMON)
        rare = rare and not (self._holders and self._holders.usual >= _EXPECTED)
        axes = pl.DataFrame({"source": sources}).select(
            pl.col("source").replace("", None), rare=rare
        )
        # Types are closed under their hierarchy, and so say nothing of what the graph omits.
        return axes, pl.concat(further), self.ceiling * (self.name != TYPE)

    def _unseen(self, column: int, rows: Ints | slice = slice(None)) -> Bools:
        if column in self.known.numbers:
            return matrices.column(self.known.labels, column, rows) != UNKNOWN
        return matrices.column(self.known.unseen, column, rows)

    def _from_links(self, evidence: Floats) -> Floats:
        if self.by_links is None:
            return np.full(evidence.shape[:2], np.nan, np.float32)
        return self.by_links.logits(self.prior, evidence)

    def _or_prior(self, logits: Floats) -> Floats:
        return np.where(np.isnan(logits), self.prior, logits)

    def _scores(self, rows: Ints) -> Floats:
        scores = self._cells(self.known.left_out, rows) * self.known.slopes[self.columns]
        return np.stack([scores, np.broadcast_to(self.prior, scores.shape)], axis=2)

    def _applies(self, rows: Ints) -> Bools:
        """Whether each member has the relation, or has the links of someone who might."""
        found = np.ones(len(rows), dtype=bool)
        lacking = ~self.labelled[rows]
        if lacking.any() and self._holders:
            found[lacking] = self._holders.applies(rows[lacking])
        return found

    @cached_property
    def _holders(self) -> _RelationHolders | None:
        links, everyone = self.known.links, np.ones_like(self.labelled)
        holders = np.flatnonzero(self.labelled)
        positive = indicator_matrix(holders, np.zeros_like(holders), (len(everyone), 1))
        evidence = Evidence([links.neighbours, links.roles], self.barred, positive, everyone)
        rows, prior = self._sample(everyone), logit(evidence.frequency)
        found, holds = evidence.of_links(rows), self.labelled[rows, None]
        if not (model := Logistic.fit(prior, found, holds, np.ones_like(holds), self.seed)):
            return None
        chances = sigmoid(model.logits(prior, found))[holds]
        usual = float(chances.mean())
        least = max(usual / 2, float(np.quantile(chances, _UNTYPICAL)))
        return _RelationHolders(evidence, model, usual, least)

    def _fit_further(
        self, rows: Ints, labels: Ints, evidence: Floats
    ) -> tuple[Logistic | None, float]:
        """A model of whether a value is stated beside others, and the best precision it reaches."""
        counted, truth = _has_others(labels), labels == 1
        self.prior_beside = logit(((truth & counted).sum(0) + 0.5) / (counted.sum(0) + 1))
        evidence = np.concatenate([evidence, self.evidence.of_own_values(rows)], axis=2)
        model = Logistic.fit(self.prior_beside, evidence, truth, counted, self.seed)
        if model is None:
            return None, 0
        logits = model.logits(self.prior_beside, evidence)
        likely = counted & (logits > 0)
        cases = np.arange(1, likely.sum() + 1)
        precision = truth[likely][np.argsort(-logits[likely], kind="stable")].cumsum() / cases
        assured = (precision - 1 / np.sqrt(cases))[_SURE_CASES - 1 :]
        if not len(assured):
            return None, 0
        return model, float(precision[_SURE_CASES - 1 + assured.argmax()])

    def _further_values(self, model: Logistic, rows: Ints, evidence: Floats) -> pl.DataFrame:
        """The unstated values that members like these are mostly said to have."""
        labels = self._cells(self.known.labels, rows)
        evidence = np.concatenate([evidence, self.evidence.of_own_values(rows)], axis=2)
        logits = model.logits(self.prior_beside, evidence)
        at, axes = np.nonzero(_has_others(labels) & (labels == 0) & (logits > 0))
        stated = np.minimum(sigmoid(logits[at, axes]), self.ceiling)
        return pl.DataFrame([rows[at], self.columns[axes], stated], FURTHER_SCHEMA, orient="col")

    def _sample(self, wanted: Bools) -> Ints:
        rows, most = np.flatnonzero(wanted), min(_CALIBRATED_ROWS, 4 * _CELLS // len(self.columns))
        return sampling.sample(rows, most, self.seed)

    def _cells(self, matrix: np.ndarray, rows: Ints) -> np.ndarray:
        return matrices.columns(matrix, self.columns, rows)


def _has_others(labels: Ints) -> Bools:
    """The labelled cells whose member has another of these values."""
    stated = labels == 1
    return (stated.sum(axis=1, keepdims=True) > stated) & (labels != UNKNOWN)
