"""The links that a model predicts for a space's members, and what each rests on."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.compute.arrays import Ints, strided
from aspecta.data.graph import Graph
from aspecta.data.matching import match_ids
from aspecta.formats import read_graph
from aspecta.models.facts import both_ways
from aspecta.models.model import Model
from aspecta.models.prediction import naming
from aspecta.models.prediction.predictor import best_first
from aspecta.results.display import shown
from aspecta.space.questions.transform import check_same_model
from aspecta.space.space import Space

_ANSWERS = 10
_TESTED = 200


def saved_graph(space: Space, model: Model) -> Graph:
    """Make a graph of the facts that were saved with a space, which give the model its labels."""
    if model.can_predict and model.trained_on is None:
        raise InputError(f"{model.name} does not hold its training triples. Give --graph.")
    facts = space.triples.drop_nulls("tail").cast(pl.String).collect()
    roles = ("head", "relation", "tail")
    labels = pl.concat(facts.select(id=role, label=f"{role}_label").unique() for role in roles)
    return read_graph(facts.select(roles), labels=labels.unique("id").drop_nulls())


class Links:
    """A model's answers about the members of one space."""

    def __init__(self, space: Space, model: Model, graph: Graph) -> None:
        check_same_model(space, model)
        self._space, self._model, self._predictor = space, model, model.on(graph)

    def predicted(self, member: str, relation: str | None) -> dict[str, Any]:
        """List the best answers that are no training facts, beside those that are.

        The relation is by default the one that the most members have.
        """
        links, head = self._predictor, self._code(member)
        code = naming.relation_code(links, relation) if relation else self._relations[0]
        trained, held_out = (
            facts[(facts[:, 0] == head) & (facts[:, 1] == code), 2] for facts in self._facts
        )
        scores = links.scores(np.array([head]), np.array([code]))[0]
        scores[trained] = -np.inf
        best = best_first(scores, min(_ANSWERS, len(scores) - len(set(trained))))
        answers = self._named(best).with_columns(score=scores[best], stated=np.isin(best, held_out))
        return {
            "relation": self._relation(code)["id"],
            "relations": [self._relation(each) for each in sorted({code, *self._relations})],
            "trained": self._named(trained[:_ANSWERS]).to_dicts(),
            "all_trained": len(trained),
            "answers": answers.to_dicts(),
            **self._record(code),
        }

    def why(self, member: str, relation: str, answer: str) -> list[dict[str, Any]]:
        """Return what `aspecta why` prints."""
        head, graph = self._model.ids[self._code(member)], self._predictor.graph
        explanation = self._model.why(head, relation, answer, graph=graph, space=self._space)
        return [
            {
                "title": section.title,
                "note": section.note,
                "rows": [[shown(cell) for cell in row] for row in section.rows],
            }
            for section in explanation.sections
        ]

    def _record(self, relation: int) -> dict[str, int]:
        """Count the members' held-out facts that the model ranks first, and that frequency does."""
        links = self._predictor
        trained, held_out = (facts[facts[:, 1] == relation] for facts in self._facts)
        tested = strided(held_out, _TESTED)[:_TESTED]
        counts = np.bincount(trained[:, 2], minlength=len(links.table)).astype(np.float32)
        by_frequency = links.ranker.ranks_and_scores(
            lambda asked, _: np.tile(counts, (len(asked), 1)), tested
        )
        return {
            "tested": len(tested),
            "first": int((links.ranks(tested) == 1).sum()),
            "first_by_frequency": int((by_frequency[0] == 1).sum()),
        }

    def _relation(self, code: int) -> dict[str, str]:
        ids, labels = self._predictor.relation_ids.series, self._predictor.relation_labels
        return {"id": naming.relation_name(ids, code), "label": naming.relation_name(labels, code)}

    def _named(self, codes: Ints) -> pl.DataFrame:
        ids, labels = self._model.ids.series, self._predictor.entity_labels
        return pl.DataFrame({"id": ids.gather(codes), "label": labels.gather(codes)})

    def _code(self, member: str) -> int:
        if (code := int(self._codes[self._space.member_position(member)])) < 0:
            raise InputError(f"{self._model.name} has no vector for {member!r}.")
        return code

    @cached_property
    def _codes(self) -> Ints:
        return match_ids(self._model.ids, self._space.coordinates.ids)[0]

    @cached_property
    def _facts(self) -> list[Ints]:
        """The training facts and the held-out ones, each read from a member outwards."""
        links = self._predictor
        both = (both_ways(t, len(links.relation_ids)) for t in (links.trained, links.held_out))
        return [facts[np.isin(facts[:, 0], self._codes)] for facts in both]

    @cached_property
    def _relations(self) -> list[int]:
        """The relations that members have in training, those that the most have first."""
        pairs = pl.DataFrame(self._facts[0][:, :2], ["member", "code"], orient="row").unique()
        if pairs.is_empty():
            raise InputError(f"No member of {self._space.name} is in a training triple.")
        counts = pairs.group_by("code").len().sort("len", "code", descending=[True, False])
        return counts["code"].to_list()
