"""How true `review` is, on facts that were hidden and errors that were planted before embedding.

ASPECTA_TEST_DATA=DIR python benchmarks/review.py [hidden] [errors]
"""

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl

import aspecta

DATA = Path(os.environ["ASPECTA_TEST_DATA"])
PERSON = "wordnet_person_100007846"
CLASSES = {"fb15k-237": PERSON, "yago3-37k": PERSON, "codex-s": "Q5"}
TRIPLE = ["head", "relation", "tail"]
EVERYTHING = 10**6


def fitted(name, facts, seed):
    """The space of the people in these facts, on vectors that are made from them alone."""
    graph = aspecta.read_graph(facts, types=DATA / name / "types.tsv.gz")
    return aspecta.fit(graph, class_=CLASSES[name], probe="linear", seed=seed)


def all_facts(name):
    graph = aspecta.read_graph(DATA / name)
    return graph.as_text(graph.triples)


def among(proposals, facts):
    keyed = proposals.rename({"id": "head", "value": "tail"})
    return len(keyed.join(facts, on=TRIPLE, how="semi"))


def hidden():
    """A tenth of each relation's holders lose it whole; or a tenth of all facts go at random."""
    for name in CLASSES:
        facts, rng = all_facts(name), np.random.default_rng(0)
        pairs = facts["head", "relation"].unique(maintain_order=True)
        gone = pairs.filter(rng.random(len(pairs)) < 0.1)
        tests = {
            "first value": facts.join(gone, on=gone.columns, how="anti"),
            "further value": facts.filter(rng.random(len(facts)) >= 0.1),
        }
        for kind, kept in tests.items():
            found = fitted(name, kept, 0).review(k=EVERYTHING).missing.filter(kind=kind)
            found = found.filter(pl.col("relation") != "type")
            lost = facts.join(kept, on=TRIPLE, how="anti").rename({"head": "id"})
            judged = found.join(lost, on=["id", "relation"], how="semi")
            right = among(judged, facts) / len(judged)
            print(
                f"{name}, {kind}: {len(judged):,} for members who lost a fact, stated "
                f"{judged['probability'].mean():.3f}, right {right:.3f}"
                f"; of all {len(found):,}, {among(found, facts) / len(found):.3f} are hidden facts"
            )


def errors():
    """2% of a relation's facts get another value, drawn by frequency."""
    facts = all_facts("fb15k-237")
    for relation in ("/people/person/gender", "/people/person/nationality"):
        own, precisions = facts.filter(relation=relation), []
        for seed in range(5):
            rng = np.random.default_rng(seed)
            spoilt = own[rng.permutation(len(own))[: len(own) // 50]]
            drawn = [
                own.filter(pl.col("tail") != tail)["tail"].sample(seed=int(rng.integers(2**31)))[0]
                for tail in spoilt["tail"]
            ]
            false = spoilt.with_columns(tail=pl.Series(drawn)).join(own, on=TRIPLE, how="anti")
            faulty = pl.concat([facts.join(spoilt, on=TRIPLE, how="anti"), false])
            space = fitted("fb15k-237", faulty, seed)
            # An error can be found only if its member and its value are in the space.
            false = false.filter(
                pl.col("head").is_in(space.coordinates.ids.series.implode()),
                pl.col("tail").is_in(space.axes.filter(relation=relation)["value"].implode()),
            )
            flagged = space.review(on=relation, k=len(false)).wrong
            precisions.append(among(flagged, false) / len(false))
        print(f"{relation}: precision {np.mean(precisions):.3f}", np.round(precisions, 2))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hidden, errors)}
    for wanted in sys.argv[1:] or parts:
        parts[wanted]()
