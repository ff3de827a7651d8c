"""Speed and checks of `predict`, `why` and `reliance`, on FB15k-237.

    python benchmarks/links.py predict [--triples N]     ranking, beside PyKEEN's evaluator
    python benchmarks/links.py why                       seconds an explanation, for each family
    python benchmarks/links.py axes MODEL SPACE          the top axis removed, beside a random one
    python benchmarks/links.py reliance MODEL SPACE      real aspects, beside shuffled ones

MODEL is a folder from `embed`, and SPACE a fit of its people. `why.py` checks the facts themselves.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import aspecta
from aspecta.data.graph import TEST, TRAIN
from aspecta.models.ranking import Metrics
from aspecta.models.scoring import SCORINGS

GRAPH = Path(os.environ["ASPECTA_TEST_DATA"]) / "fb15k-237"


def timed(call):
    """Return a call's result, its seconds, and its seconds of processor time."""
    wall, processor = time.perf_counter(), time.process_time()
    return call(), time.perf_counter() - wall, time.process_time() - processor


def split_of(links, split):
    graph = links.graph
    triples = links.encode(graph.as_text(graph.triples[graph.split == split]))
    return np.random.default_rng(0).permutation(triples[(triples >= 0).all(axis=1)])


def pykeen_model(graph, name, inverses=False):
    """Make a model at PyKEEN's default sizes, as PyKEEN's own and as aspecta reads it."""
    import torch
    from pykeen import models
    from pykeen.triples import TriplesFactory

    rows = graph.as_text(graph.triples[graph.split == TRAIN]).to_numpy().astype(str)
    factory = TriplesFactory.from_labeled_triples(rows, create_inverse_triples=inverses)
    theirs = getattr(models, name)(triples_factory=factory, random_seed=0).eval()
    with tempfile.TemporaryDirectory() as folder:
        factory.to_path_binary(Path(folder, "training_triples"))
        torch.save(theirs, Path(folder, "trained_model.pkl"))
        return theirs, aspecta.read_model(folder)


def predict(graph, arguments):
    import torch
    from pykeen.evaluation import RankBasedEvaluator

    print("| model | MRR: PyKEEN | ours | seconds: PyKEEN | ours | ratio | of processor time |")
    for name in ("TransE", "DistMult", "ComplEx"):
        theirs, ours = pykeen_model(graph, name)
        links = ours.on(graph)
        test = split_of(links, TEST)[: arguments.triples]
        links.ranker.ranks(links.scores, test[:1])  # compiles, on a first run
        expected, *slow = timed(
            lambda theirs=theirs, test=test, links=links: RankBasedEvaluator().evaluate(
                theirs,
                torch.tensor(test),
                additional_filter_triples=torch.tensor(links.known),
                batch_size=32,
                use_tqdm=False,
            )
        )
        both = pl.concat([asked := links.decode(test), backwards(asked)])
        found, *quick = timed(lambda ours=ours, both=both: ours.score(both, graph=graph))
        print(
            f"| {name} | {expected.get_metric('both.realistic.mrr'):.6f} "
            f"| {found.metrics['mrr']:.6f} | {slow[0]:.1f} | {quick[0]:.1f} "
            f"| {slow[0] / quick[0]:.0f} | {slow[1] / quick[1]:.0f} |",
            flush=True,
        )


def backwards(triples):
    return triples.select(head="tail", relation="^" + pl.col("relation"), tail="head")


def why(graph, _):
    """The weights do not change the work, so untrained models serve, taken for trained ones."""
    from aspecta.models.prediction.influence import Influence

    Influence.has_learned = True
    print("| model | inverse relations | ms: mean | most | mean processor time |")
    for name in SCORINGS:
        for inverses in (False, True):
            model = pykeen_model(graph, name, inverses)[1]
            links = model.on(graph)
            asked = links.decode(split_of(links, TEST)[:21]).rows()
            times = [timed(lambda m=model, t=t: m.why(*t, graph=graph))[1:] for t in asked]
            wall, processor = 1000 * np.array(times[1:]).T  # the first builds what all share
            cells = (f"{ms:.0f}" for ms in (wall.mean(), wall.max(), processor.mean()))
            print("|", " | ".join([name, str(inverses), *cells]), "|", flush=True)


def axes(graph, arguments):
    model, space = aspecta.read_model(arguments.model), aspecta.load(arguments.space)
    links, parts, random = model.on(graph), space.parts(model), np.random.default_rng(0)
    test = split_of(links, TEST)
    test = test[np.isin(test[:, 0], model.ids.positions(space.coordinates.ids))]
    test = test[np.sort(np.unique(test[:, 0], return_index=True)[1])]
    test = test[links.ranks(test) == 1][:300]
    tables = {"the top axis": links.table.copy(), "a random axis": links.table.copy()}
    explanations = model.why(triples=links.decode(test), graph=graph, space=space)
    for head, row in zip(test[:, 0], explanations, strict=True):
        names, vectors = parts.of(row["head"])
        top = vectors[names["axis"].index_of(row["axes"][0]["axis"])]
        drawn = random.choice(vectors)
        tables["the top axis"][head, : model.dim] -= top
        # As long as the top one, so that mere size cannot decide.
        drawn *= np.linalg.norm(top) / np.linalg.norm(drawn)
        tables["a random axis"][head, : model.dim] -= drawn
    for name, table in tables.items():
        mrr = Metrics.of(links.ranks(test, table)).mrr
        print(f"Without {name}, the MRR of {len(test)} first-ranked links is {mrr:.3f}")


def reliance(graph, arguments):
    model, space = aspecta.read_model(arguments.model), aspecta.load(arguments.space)
    shuffled = replace(space, labels=np.random.default_rng(1).permutation(space.labels))
    for name, each in (("real", space), ("shuffled", shuffled)):
        result, seconds, _ = timed(lambda each=each: aspecta.reliance(each, model, graph))
        print(f"With {name} aspects, in {seconds:.0f} s:\n{result}\n", flush=True)


def main() -> None:
    checks = {check.__name__: check for check in (predict, why, axes, reliance)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=checks)
    parser.add_argument("model", nargs="?")
    parser.add_argument("space", nargs="?")
    parser.add_argument("--triples", type=int)
    arguments = parser.parse_args()
    checks[arguments.check](aspecta.read_graph(GRAPH), arguments)


if __name__ == "__main__":
    main()
