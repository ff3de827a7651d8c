"""Quality, time and memory of `aspecta embed` at its defaults.

    python benchmarks/embed.py [MODEL]... [--graph NAME] [--time-limit SECONDS] [--device DEVICE]

Each model runs through the command line in a process of its own, so time and peak memory are the
whole command's. NAME is a folder in ASPECTA_TEST_DATA, or `demo`.
"""

import argparse
import os
import tempfile
from pathlib import Path

from running import run_aspecta

import aspecta
from aspecta.models.training.recipes import MODELS

PUBLISHED = {  # LibKGE's filtered test MRR
    "fb15k-237": {
        "rescal": 0.356,
        "transe": 0.313,
        "distmult": 0.343,
        "complex": 0.348,
        "conve": 0.339,
    },
    "codex-s": {"rescal": 0.404, "transe": 0.354, "complex": 0.465, "conve": 0.444},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="|".join(MODELS), default=list(MODELS))
    parser.add_argument("--graph", default="fb15k-237")
    parser.add_argument("--time-limit")
    parser.add_argument("--device")
    arguments = parser.parse_args()
    if arguments.graph == "demo":
        graph = Path(aspecta.__file__).parent / "demo_data" / "baseball"
    else:
        graph = Path(os.environ["ASPECTA_TEST_DATA"]) / arguments.graph
    options = ["--time-limit", arguments.time_limit] if arguments.time_limit else []
    options += ["--device", arguments.device] if arguments.device else []

    print(
        "| graph | model | dim | penalty | epochs | stopped | seconds | GiB | valid MRR "
        "| test MRR | published | Hits@1 | Hits@10 | test triples |\n" + "|---" * 14 + "|",
        flush=True,
    )
    for model in arguments.models:
        with tempfile.TemporaryDirectory() as work:
            out = Path(work, "out")
            run = run_aspecta("embed", graph, "--model", model, "--json", "--out", out, *options)
        result, seconds, memory = run.json, run.seconds, run.gib
        test, published = result["test"], PUBLISHED.get(arguments.graph, {}).get(model)
        scores = (
            result["valid"]["mrr"],
            test["mrr"],
            published,
            test["hits_at_1"],
            test["hits_at_10"],
        )
        cells = (
            *(arguments.graph, model, result["dim"], f"{result['settings']['penalty']:.2g}"),
            *(f"{result['epochs']:.0f}", result["stopped"], f"{seconds:.0f}", f"{memory:.2f}"),
            *("–" if score is None else f"{score:.4f}" for score in scores),
            test["triples"],
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
