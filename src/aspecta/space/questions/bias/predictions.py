"""Gaps between groups in a model's predictions of held-out facts, beside the graph's own gaps.

A gap is a finding only if it is also wider than what base rates explain. For the MRR, those are
two predictors that only count: overall, and within the member's group. For a value, it is the gap
in the held-out facts themselves. A first choice exaggerates any base rate, since 60% against 40%
becomes always against never. So the model's calibrated probabilities must show the excess too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse, special

from aspecta.aspects.selection import AxisNames
from aspecta.base import names
from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints, row_blocks
from aspecta.data.matching import match_ids
from aspecta.formats import read_graph
from aspecta.models.facts import both_ways
from aspecta.models.prediction.predictor import Predictor
from aspecta.models.reading import read_model
from aspecta.space.data import SpaceData
from aspecta.stats import sampling
from aspecta.stats.gaps import FEWEST, Gaps, p_value_beyond
from aspecta.stats.ranking import discoveries

_FEWEST_ANSWERS = 10  # times that a value is predicted or true, for it to be tested
_MOST_VALUES = 100
_MOST_SCORES, _FEWEST_FACTS = 3 * 10**8, 2000  # of one relation
_GAP: dict[str, Any] = {
    "gap": pl.Float64,
    "interval": pl.List(pl.Float64),
    "graph_gap": pl.Float64,
    "graph_interval": pl.List(pl.Float64),
    "p_value": pl.Float64,
}
_ABOUT = dict.fromkeys(["model", "group", "relation", "relation_label"], pl.String)
_COUNTS = dict.fromkeys(["members", "other_members"], pl.Int64)
_RELATIONS = pl.Schema(_ABOUT | _COUNTS | dict.fromkeys(["mrr", "other_mrr"], pl.Float64) | _GAP)
_VALUES = pl.Schema(
    _ABOUT
    | dict.fromkeys(["value", "value_label"], pl.String)
    | _COUNTS
    | dict.fromkeys(["share", "other_share"], pl.Float64)
    | _GAP
)


def prediction_gaps(
    space: SpaceData, groups: list[int], models: Sequence[Any], graph: Any, on: AxisNames, seed: int
) -> dict[str, Any]:
    """The tables `relations` and `values`. The first model says which facts were held out."""
    graph, models = read_graph(graph), [read_model(model) for model in models]
    predictors = [model.on(graph) for model in models]
    first = predictors[0]
    for other in predictors[1:]:
        if other.model.ids != first.model.ids or other.relation_ids != first.relation_ids:
            raise InputError(
                f"{other.model.name} and {first.model.name} have other entities or relations. "
                "Compare a model with what `erase` made of it, or run `bias` on each alone."
            )
    titles = [model.name for model in models]
    if len(set(titles)) < len(titles):
        titles = [f"{title} #{number}" for number, title in enumerate(titles, start=1)]

    relations, values = [], []
    for relation in _relations(space, groups, first, on, seed):
        for title, predictor in zip(titles, predictors, strict=True):
            ranks, answers = relation.gaps(predictor)
            relations += [{"model": title} | row for row in ranks]
            values += [{"model": title} | row for row in answers]
    if not relations:
        raise InputError(
            f"No relation has held-out facts about {FEWEST} members inside a group and "
            f"{FEWEST} outside it. Give the graph with its valid and test triples."
        )
    return {
        "models": titles,
        "relations": _with_findings(pl.DataFrame(relations, _RELATIONS)),
        "values": _with_findings(pl.DataFrame(values, _VALUES)),
    }


def _with_findings(table: pl.DataFrame) -> pl.DataFrame:
    found = np.zeros(len(table), dtype=bool)
    for model in table["model"].unique():
        own = (table["model"] == model).to_numpy()
        found[own] = discoveries(table["p_value"].to_numpy()[own])
    return table.with_columns(finding=found).sort("p_value", maintain_order=True)


def _relations(
    space: SpaceData, groups: list[int], predictor: Predictor, on: AxisNames, seed: int
) -> Iterator[_Relation]:
    """Each relation that the members are asked about, from head to tail and the other way."""
    rows = match_ids(predictor.model.ids, space.coordinates.ids)[0]
    if not (rows >= 0).any():
        raise InputError(f"The model {predictor.model.name} has no member of {space.name}.")
    labels = np.full((len(predictor.model), len(groups)), UNKNOWN, dtype=np.int8)
    labels[rows[rows >= 0]] = matrices.columns(space.labels, groups)[rows >= 0]
    count, sensitive = len(predictor.relation_ids), space.axes["relation"][groups[0]].lstrip("^")
    is_labelled = (labels != UNKNOWN).any(axis=1)
    held_out, trained = (
        facts[is_labelled[facts[:, 0]]]
        for facts in (both_ways(predictor.held_out, count), both_ways(predictor.trained, count))
    )
    ids = predictor.relation_ids.series
    wanted = [
        names.resolve(name, ids, predictor.relation_labels, "relation") for name in names.listed(on)
    ]
    group_names = space.axes["name"].gather(groups).to_list()
    most = max(_MOST_SCORES // len(predictor.model), _FEWEST_FACTS)
    for code in np.unique(held_out[:, 1]).tolist():
        if code % count in wanted if wanted else ids[code % count] != sensitive:
            facts = held_out[sampling.sample(np.flatnonzero(held_out[:, 1] == code), most, seed)]
            own = labels[np.unique(facts[:, 0])]
            if (np.minimum((own == 1).sum(axis=0), (own == 0).sum(axis=0)) >= FEWEST).any():
                yield _Relation(
                    predictor, facts, trained[trained[:, 1] == code], labels, group_names
                )


@dataclass(frozen=True, eq=False)
class _Relation:
    reference: Predictor
    facts: Ints
    """The held-out facts of one relation whose heads are members."""
    trained: Ints
    labels: Ints
    """Entities × groups."""
    groups: list[str]

    def gaps(self, predictor: Predictor) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The rows of both tables."""
        ranks = self.reference.ranker.ranks_and_scores(predictor.scores, self.facts)[0]
        reciprocal = [self._by_member(1 / each[:, None]) for each in (ranks, *self._counted_ranks)]
        values, first, chances, truth = self._answers(predictor)
        predicted, likely, true = map(self._by_member, (first, chances, truth))
        labels, of_ranks, of_values = self.labels[np.unique(self.facts[:, 0])], [], []
        for group, own in zip(self.groups, labels.T, strict=True):
            inside, outside = own == 1, own == 0
            if min(sizes := (int(inside.sum()), int(outside.sum()))) < FEWEST:
                continue
            about = self._about | {"group": group} | dict(zip(_COUNTS, sizes, strict=True))
            model, *counted = reciprocal
            excesses = [model - each for each in counted]
            [row] = _rows("mrr", model, counted[0], excesses, inside, outside)
            of_ranks.append(about | row)
            rows = _rows(
                "share", predicted, true, [predicted - true, likely - true], inside, outside
            )
            of_values += [
                about
                | row
                | {"value": predictor.model.ids[code], "value_label": predictor.entity_labels[code]}
                for code, row in zip(values.tolist(), rows, strict=True)
            ]
        return of_ranks, of_values

    @cached_property
    def _about(self) -> dict[str, str]:
        incoming, code = divmod(int(self.facts[0, 1]), len(self.reference.relation_ids))
        return {
            "relation": "^" * incoming + self.reference.relation_ids[code],
            "relation_label": self.reference.relation_labels[code] + " (reversed)" * incoming,
        }

    @cached_property
    def _counted_ranks(self) -> list[Floats]:
        """The ranks by the answers' training counts: in the member's first group, and overall."""
        holds = self.labels == 1
        in_groups = np.where(holds.any(axis=1), holds.argmax(axis=1) + 1, 0)
        return [self._ranks_by_count(kinds) for kinds in (in_groups, np.zeros_like(in_groups))]

    def _ranks_by_count(self, kinds: Ints) -> Floats:
        heads, _, tails = self.trained.T
        shape = kinds.max() + 1, len(kinds)
        counts = sparse.csr_array((np.ones(len(heads), np.float32), (kinds[heads], tails)), shape)
        ranker = self.reference.ranker
        return ranker.ranks_and_scores(lambda asked, _: counts[kinds[asked]].toarray(), self.facts)[
            0
        ]

    def _answers(self, predictor: Predictor) -> tuple[Ints, Bools, Floats, Bools]:
        """The values to test; then, as facts × values, first choices, probabilities and truth."""
        from sklearn.isotonic import IsotonicRegression

        truth = self.facts[:, 2]
        first = np.concatenate([block.argmax(axis=1) for block in self._scores(predictor)])
        values, counts = np.unique(np.concatenate([first, truth]), return_counts=True)
        order = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
        values, tested = values[order], counts[order] >= _FEWEST_ANSWERS
        logs = np.vstack(
            [special.log_softmax(block, axis=1)[:, values] for block in self._scores(predictor)]
        )
        # One rising curve for all groups and values turns scores into probabilities.
        true, possible = truth[:, None] == values, np.isfinite(logs)
        likely = np.zeros(logs.shape)
        likely[possible] = IsotonicRegression().fit_transform(
            logs[possible].astype(np.float64), true[possible]
        )
        return values[tested], first[:, None] == values[tested], likely[:, tested], true[:, tested]

    def _scores(self, predictor: Predictor) -> Iterator[Floats]:
        """Blocks of facts × entities, in which the other known answers are ruled out."""
        for part in row_blocks(len(self.facts), matrices.rows_per_block(4 * len(predictor.table))):
            block = predictor.scores(self.facts[part, 0], self.facts[part, 1])
            for scores, (head, relation, tail) in zip(block, self.facts[part], strict=True):
                others = self.reference.ranker.known_answers(head, relation)
                scores[others[others != tail]] = -np.inf
            yield block

    def _by_member(self, figures: NDArray[Any]) -> Floats:
        """Average each member's facts, which are not independent of each other."""
        _, member, counts = np.unique(self.facts[:, 0], return_inverse=True, return_counts=True)
        sums = np.zeros((len(counts), figures.shape[1]))
        np.add.at(sums, member, figures)
        return sums / counts[:, None]


def _rows(
    name: str,
    model: Floats,
    graph: Floats,
    excesses: Sequence[Floats],
    inside: Bools,
    outside: Bools,
) -> list[dict[str, Any]]:
    """A row for each column of these members × figures."""
    own, graphs, *further = (Gaps.of(each, inside, outside) for each in (model, graph, *excesses))
    columns = {
        name: own.inside,
        f"other_{name}": own.outside,
        "gap": own.gap,
        "interval": own.intervals,
        "graph_gap": graphs.gap,
        "graph_interval": graphs.intervals,
        "p_value": p_value_beyond(own, further),
    }
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]
