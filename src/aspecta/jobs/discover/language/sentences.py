"""Facts as sentences, and the retrieval of those that a model is shown."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.facts import entity_mask, type_facts
from aspecta.base.errors import InputError
from aspecta.compute.arrays import Floats
from aspecta.jobs.discover.study import Study
from aspecta.results.display import shown
from aspecta.stats.neighbours import unit_rows

Embed = Callable[[list[str]], Floats]
"""Texts to rows of length 1."""

_LONGEST_LABEL = 80
_MOST_SENTENCES = 1500
_RELEVANCE = 0.4  # against variety, in maximal marginal relevance


def words(label: str) -> str:
    """A label on one short line, with no control characters."""
    return " ".join(shown(label[:_LONGEST_LABEL]).replace("_", " ").split())


def phrase(label: str) -> str:
    """ "wasBornIn → country" as "was born in country"."""
    return " ".join(re.findall(r"\w+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words(label)))).lower()


def sentence(head: str, relation: str, tail: str) -> str:
    return f"{words(head)} {phrase(relation)} {words(tail)}."


def class_sentences(study: Study, seed: int) -> list[str]:
    """A sample of the members' facts, with an equal allowance for each relation."""
    graph, rng = study.miner.graph, np.random.default_rng(seed)
    types = type_facts(graph).among(entity_mask(graph, study.members))
    fewest = study.miner.thresholds.min_count
    held = [f for f in (*study.miner.relations(study.members), types) if len(f.pairs) >= fewest]
    texts = []
    for facts in held:
        size = min(len(facts.pairs), max(1, _MOST_SENTENCES // len(held)))
        heads, tails = facts.pairs[rng.choice(len(facts.pairs), size, replace=False)].T
        relation = "is a" if facts is types else facts.label
        pairs = zip(
            graph.entity_labels.gather(heads), facts.value_labels.gather(tails), strict=True
        )
        texts += [sentence(head, relation, tail) for head, tail in pairs]
    return pl.Series(texts, dtype=pl.String).unique(maintain_order=True).to_list()


def retrieve(embed: Embed, question: str, texts: list[str], count: int) -> list[str]:
    """The texts nearest the question that are also unlike each other."""
    rows = embed([question, *texts])
    relevance, rows = rows[1:] @ rows[0], rows[1:]
    overlap = np.zeros(len(texts))
    chosen = []
    for _ in range(min(count, len(texts))):
        best = int(np.argmax(_RELEVANCE * relevance - (1 - _RELEVANCE) * overlap))
        chosen.append(texts[best])
        overlap = np.maximum(overlap, rows @ rows[best])
        overlap[best] = np.inf
    return chosen


def embedder(retriever: Any) -> Embed:
    """`retriever` is a function from texts to a matrix, or names a sentence-transformers model."""
    if not callable(retriever):
        from sentence_transformers import SentenceTransformer

        try:
            retriever = SentenceTransformer(str(retriever)).encode
        except (OSError, ValueError) as error:
            raise InputError(
                f"The retriever {retriever} cannot be loaded ({shown(str(error))[:160]}). Give "
                "--retriever a sentence-transformers model's name or folder."
            ) from None
    return lambda texts: unit_rows(np.asarray(retriever(texts), dtype=np.float32))
