"""Kelpie's check of `why`: remove each prediction's facts, train again, and rank it again.

    python benchmarks/why.py [MODEL] [--graph NAME] [--seeds 3] [--workers N] [--device DEVICE]

On FB15k-237 the predictions are Kelpie's 100, and on another graph 100 test triples. Only those
that the model ranks first count. Every arm is trained with the same seeds, none of them the
explained model's. A removed fact stays a known answer; Kelpie lets it compete, as the last column
does.
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import aspecta
from aspecta.data.graph import TEST
from aspecta.models.facts import both_ways
from aspecta.models.prediction.influence import RankedLink

DATA = Path(os.environ["ASPECTA_TEST_DATA"])
ROLES = ["head", "relation", "tail"]
FACTS, PREDICTIONS = 4, 100


@cache
def graph_named(name):
    return aspecta.read_graph(DATA / name)


def kelpie_table(name):
    return pl.read_csv(DATA / "kelpie" / name, separator="\t", has_header=False).rows()


def frame(triples):
    return pl.DataFrame(triples, schema=dict.fromkeys(ROLES, pl.String), orient="row")


def predictions(links, name):
    """Return the triples to explain, as codes."""
    if name == "fb15k-237":
        triples = links.encode(frame(kelpie_table("predictions.tsv")))
    else:
        graph = links.graph
        triples = links.encode(graph.as_text(graph.triples[graph.split == TEST]))
        triples = np.random.default_rng(0).permutation(triples)
    triples = triples[(triples >= 0).all(axis=1)]
    return triples[links.ranks(triples) == 1][:PREDICTIONS]


def baselines(links, triples):
    """Choose among the head's facts by their gradients' cosine with the link's, or at random."""
    facts, random = both_ways(links.trained, len(links.relation_ids)), np.random.default_rng(0)
    similar, drawn = [], []
    for triple in triples:
        own = facts[facts[:, 0] == triple[0]]
        gradients = links.gradients(np.vstack([triple, own]), of_tail=False)
        cosines = gradients[1:] @ gradients[0] / np.linalg.norm(gradients[1:], axis=1)
        similar.append(own[np.argsort(-cosines)[:FACTS]])
        drawn.append(random.permutation(own)[:FACTS])
    chosen = {"gradient similarity": similar, "random facts of the head": drawn}
    return {arm: links.decode(links.forwards(np.vstack(f))).rows() for arm, f in chosen.items()}


def retrained(name, settings, asked, removed, seed):
    """Return the asked triples' reciprocal ranks, by both ways of filtering, and their leads."""
    graph = graph_named(name)
    gone = graph.as_text(graph.triples).with_row_index().join(frame(removed), on=ROLES, how="semi")
    kept = np.delete(np.arange(len(graph.triples)), gone["index"].to_numpy())
    smaller = replace(graph, triples=graph.triples[kept], split=graph.split[kept])
    rest = smaller.split != TEST  # ranking the test triples would only cost time
    untested = replace(smaller, triples=smaller.triples[rest], split=smaller.split[rest])
    model = aspecta.embed(untested, seed=seed, **settings)
    # An entity that has lost all its facts has no vector, and its link counts as lost.
    reciprocals = [
        (1 / model.score(asked, graph=known).triples["rank"]).fill_null(0).to_numpy()
        for known in (graph, smaller)
    ]
    links = model.on(graph)
    triples = links.encode(frame(asked))
    leads = [RankedLink(links, triple).lead if min(triple) >= 0 else np.nan for triple in triples]
    return np.array([*reciprocals, leads])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", default="complex")
    parser.add_argument("--graph", default="fb15k-237")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--dim", type=int)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--penalty", type=float)
    settings = vars(parser.parse_args())
    name, seeds, workers = (settings.pop(key) for key in ("graph", "seeds", "workers"))

    graph = graph_named(name)
    model = aspecta.embed(graph, **settings)
    settings["penalty"] = model.record.settings.penalty
    links = model.on(graph)
    triples = predictions(links, name)
    asked = links.decode(triples).rows()
    model.why(*asked[0], graph=graph)  # builds what all explanations share
    start = time.perf_counter()
    explanations = model.why(triples=asked, k=FACTS, graph=graph).explanations
    seconds = (time.perf_counter() - start) / len(asked)

    facts = explanations["facts"].explode().drop_nulls().struct.unnest()
    arms = {"nothing": [], "why": facts.select(ROLES).rows()} | baselines(links, triples)
    if name == "fb15k-237":
        arms["Kelpie"] = [row[3:] for row in kelpie_table("explanations.tsv") if row[:3] in asked]
    print(
        f"{settings['model']} on {name}, test MRR {model.test.mrr:.3f}: {len(asked)} predictions, "
        f"{seconds * 1000:.0f} ms an explanation\n"
        "| facts removed | number | change in Hits@1 | in MRR | each seed | net of nothing "
        "| its standard error | in MRR, as Kelpie filters |\n" + "|---" * 8 + "|",
        flush=True,
    )
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        runs = {
            arm: pool.map(partial(retrained, name, settings, asked, removed), range(1, seeds + 1))
            for arm, removed in arms.items()
        }
        control, leads = None, {}
        for arm, results in runs.items():
            ours, kelpies, leads[arm] = np.stack(list(results), axis=1)
            control = ours if control is None else control
            net = (ours - control).mean(axis=0)
            cells = (
                *(arm, len(set(arms[arm])), f"{(ours == 1).mean() - 1:.3f}"),
                *(f"{ours.mean() - 1:.3f}", " ".join(f"{m - 1:.3f}" for m in ours.mean(axis=1))),
                *(f"{net.mean():.3f}", f"{net.std() / len(net) ** 0.5:.3f}"),
                f"{kelpies.mean() - 1:.3f}",
            )
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    lost = (leads["nothing"] - leads["why"]).mean(axis=0)
    effects = explanations["facts"].list.eval(pl.element().struct["effect"]).list.sum().to_numpy()
    lost, effects = lost[np.isfinite(lost)], effects[np.isfinite(lost)]
    print(
        f"Loss of lead: {effects.mean():.2f} estimated and {lost.mean():.2f} measured, with a "
        f"correlation of {np.corrcoef(effects, lost)[0, 1]:.2f}"
    )


if __name__ == "__main__":
    main()
