"""RDF2Vec's walks beside pyRDF2Vec's, on FB15k-237's training triples.

    python benchmarks/embed_walks.py --peer PYTHON [--walks 20] [--every 14]

pyRDF2Vec pins old libraries, so give it an environment of its own, whose interpreter is PYTHON:

    pip install --no-deps pyrdf2vec==0.2.3
    pip install aiohttp attrs "cachetools<5" gensim nest_asyncio networkx pandas python-louvain \\
        python-Levenshtein rdflib requests scikit-learn matplotlib tqdm

Both sides take four hops from the same heads along outgoing triples, and end with Python lists
that gensim can read. Indexing is timed apart. pyRDF2Vec gets every core and no hashing; it
drops repeated walks, and is credited with all that it drew. Ours uses one core.
"""

import argparse
import gzip
import json
import os
import subprocess
import time
from pathlib import Path

HOPS = 4


def theirs(folder: Path, per_entity: int, every: int) -> dict:
    from pyrdf2vec.graphs import KG, Vertex
    from pyrdf2vec.walkers import RandomWalker

    with gzip.open(folder / "train.tsv.gz", "rt", encoding="utf-8") as lines:
        triples = [line.rstrip("\n").split("\t") for line in lines]
    start = time.perf_counter()
    graph = KG()
    for head, relation, tail in triples:
        head, tail = Vertex(head), Vertex(tail)
        graph.add_walk(head, Vertex(relation, predicate=True, vprev=head, vnext=tail), tail)
    indexed = time.perf_counter()
    heads = sorted({triple[0] for triple in triples})[::every]
    RandomWalker(HOPS, per_entity, n_jobs=-1, md5_bytes=None).extract(graph, heads)
    walked = time.perf_counter()
    return {"walks": len(heads) * per_entity, "index": indexed - start, "walk": walked - indexed}


def ours(folder: Path, per_entity: int, every: int) -> dict:
    import numpy as np

    import aspecta
    from aspecta.data.graph import TRAIN
    from aspecta.models.training.walks import Walker

    graph, random = aspecta.read_graph(folder), np.random.default_rng(0)
    triples = graph.triples[graph.split == TRAIN]
    heads = np.unique(triples[:, 0])[::every]
    Walker(triples[:1], len(graph.entities)).walks(heads, HOPS, random)  # loads the compiled loop
    start = time.perf_counter()
    walker = Walker(triples, len(graph.entities))
    indexed = time.perf_counter()
    walks = sum(len(walker.walks(heads, HOPS, random).tolist()) for _ in range(per_entity))
    return {"walks": walks, "index": indexed - start, "walk": time.perf_counter() - indexed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", help="a Python that has pyRDF2Vec; left out, this one is it")
    parser.add_argument("--walks", type=int, default=20, help="from each entity")
    parser.add_argument("--every", type=int, default=14, help="start from every nth head")
    arguments = parser.parse_args()
    folder = Path(os.environ["ASPECTA_TEST_DATA"]) / "fb15k-237"
    if not arguments.peer:
        print(json.dumps(theirs(folder, arguments.walks, arguments.every)))
        return
    row = "{name}: {walks:,} walks in {walk:.3f} s, after {index:.2f} s of indexing"
    mine = ours(folder, arguments.walks, arguments.every)
    print(row.format(name="aspecta", **mine), flush=True)
    command = [arguments.peer, __file__, f"--walks={arguments.walks}", f"--every={arguments.every}"]
    peer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    print(row.format(name="pyRDF2Vec", **peer))
    assert peer["walks"] == mine["walks"]
    print(f"{peer['walk'] / mine['walk']:.0f} times as fast")


if __name__ == "__main__":
    main()
