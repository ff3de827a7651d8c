"""`predict`: the best answers to one question, and the scores and ranks of given triples."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import check_k
from aspecta.base.notes import log
from aspecta.models.prediction import naming
from aspecta.models.prediction.predictor import Predictor, best_first
from aspecta.models.ranking import Metrics
from aspecta.results.display import Section, counted
from aspecta.results.result import Answer

_TRIPLES_SHOWN = 20


def predict(predictor: Predictor, head: str, relation: str, k: int) -> Answer:
    check_k(k)
    entity, code = naming.entity_code(predictor, head), naming.relation_code(predictor, relation)
    _warn_without_facts(predictor)
    scores = predictor.scores(np.array([entity]), np.array([code]))[0]
    best = best_first(scores, k)
    is_known = np.isin(best, predictor.ranker.known_answers(entity, code))
    marks = is_known if len(predictor.known) else [None] * len(best)
    answers = pl.DataFrame(
        {
            "id": predictor.model.ids.series.gather(best),
            "label": predictor.entity_labels.gather(best),
            "score": scores[best].astype(float),
            "rank": np.arange(1, len(best) + 1),
            "known": pl.Series(marks, dtype=pl.Boolean),
        }
    )
    rows = [
        (rank, label, score, {True: "yes", False: "no"}.get(known))
        for _, label, score, rank, known in answers.rows()
    ]
    label = naming.relation_name(predictor.relation_labels, code)
    title = f"{predictor.entity_labels[entity]} → {label} → ?"
    relation = naming.relation_name(predictor.relation_ids.series, code)
    about = {"head": predictor.model.ids[entity], "relation": relation}
    return Answer(
        about | {"answers": answers}, [Section(title, ("rank", "answer", "score", "known"), rows)]
    )


def score(predictor: Predictor, source: Any) -> Answer:
    table, triples = naming.read_triples(predictor, source)
    _warn_without_facts(predictor)
    is_coded = (triples >= 0).all(axis=1)
    figures = np.full((2, len(triples)), np.nan)
    # The triples filter each other too, as they do in PyKEEN's evaluator.
    ranker = predictor.ranker_of(
        np.concatenate([predictor.known, predictor.forwards(triples[is_coded])])
    )
    figures[:, is_coded] = ranker.ranks_and_scores(predictor.scores, triples[is_coded])
    table = table.with_columns(score=figures[1], rank=figures[0]).fill_nan(None)
    metrics = Metrics.of(figures[0, is_coded])
    trained = int(
        predictor.is_among(predictor.forwards(triples[is_coded]), predictor.trained).sum()
    )

    title = "Triples" if len(table) <= _TRIPLES_SHOWN else f"The first {_TRIPLES_SHOWN} triples"
    rows = []
    for number, (*names, value, rank) in enumerate(table.head(_TRIPLES_SHOWN).rows()):
        if is_coded[number]:
            names[:] = naming.triple_names(
                triples[number], predictor.entity_labels, predictor.relation_labels
            )
        rows.append((*names, value, shown_rank(rank)))
    summary = Section(
        f"The tails of {counted(metrics.triples, 'triple')} have a filtered MRR of "
        f"{metrics.mrr:.3f}.",
        note=f"Hits@1 is {metrics.hits_at_1:.3f} and Hits@10 is {metrics.hits_at_10:.3f}."
        + f" The model was trained on {trained:,} of them." * bool(trained),
    )
    parts = {"triples": table, "metrics": asdict(metrics), "trained_on": trained}
    return Answer(parts, [Section(title, table.columns, rows), summary])


def shown_rank(rank: float | None) -> int | float | None:
    """Tied answers share their mean rank; any other is shown as a whole number."""
    return int(rank) if rank and rank.is_integer() else rank


def _warn_without_facts(predictor: Predictor) -> None:
    if not len(predictor.known):
        log.warning(
            f"{predictor.model.name} does not hold its training triples, so no answer is marked or "
            "filtered as known. Give them with --graph."
        )
