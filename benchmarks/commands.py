"""Every command and its Python function on a planted graph, start-up and report included.

    python benchmarks/commands.py FOLDER [--entities 25000] [--only NAME]... [--python]

`fit` runs with the linear probe here; `scale.py` times the default one. `judge` and `explore` wait
on others, and have benchmarks of their own. FOLDER is as in `scale.py`.
"""

import argparse
import time
from pathlib import Path

from running import run_aspecta
from scale import planted

import aspecta

ENTITY, OTHER, AXIS = "Q777", "Q778", "flat0_value0"


def jobs(folder: Path, out: Path) -> dict:
    """Each job's command line, and the same job as a function of the graph, vectors and space."""
    aspects = folder / "erased.toml"
    aspects.write_text(f'class = "thing"\n[[aspect]]\nrelation = "flat0"\nvalues = ["{AXIS}"]\n')
    graph, saved = folder / "graph", folder / "linear"
    both = [graph, "--vectors", folder / "vectors"]
    return {
        "profile": (["profile", graph], lambda g, v, s: aspecta.profile(g)),
        "fit": (
            ["fit", *both, "--class", "thing", "--probe", "linear", "--out", saved],
            lambda g, v, s: aspecta.fit(g, v, "thing", probe="linear"),
        ),
        "audit": (["audit", *both, "--out", out / "audit"], lambda g, v, s: aspecta.audit(g, v)),
        "erase": (
            ["erase", *both, "--aspects", aspects, "--out", out / "erase"],
            lambda g, v, s: aspecta.erase(g, v, aspects),
        ),
        "discover": (
            ["discover", *both, "--class", "thing", "--method", "paths", "--out", out / "found"],
            lambda g, v, s: aspecta.discover(g, v, "thing", method="paths"),
        ),
        "similar": (["similar", saved, ENTITY], lambda g, v, s: s.similar(ENTITY)),
        "explain": (["explain", saved, ENTITY, OTHER], lambda g, v, s: s.explain(ENTITY, OTHER)),
        "find": (["find", saved, "--with", AXIS], lambda g, v, s: s.find(AXIS)),
        "cluster": (["cluster", saved], lambda g, v, s: s.cluster()),
        "review": (["review", saved], lambda g, v, s: s.review()),
        "bias": (["bias", saved, AXIS], lambda g, v, s: s.bias(AXIS)),
        **{
            f"export {suffix}": (
                ["export", saved, "--to", out / f"space{suffix}", "--overwrite"],
                lambda g, v, s, to=out / f"space{suffix}": aspecta.export(s, to, overwrite=True),
            )
            for suffix in (".parquet", ".csv")
        },
        "read_graph": (None, lambda g, v, s: aspecta.read_graph(graph)),
        "read_vectors": (None, lambda g, v, s: aspecta.read_vectors(folder / "vectors")),
        "load": (None, lambda g, v, s: aspecta.load(saved)),
        "save": (None, lambda g, v, s: s.save(out / "saved")),
        "transform": (None, lambda g, v, s: s.transform(v)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--entities", type=int, default=25_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append")
    parser.add_argument("--python", action="store_true", help="time the functions instead")
    options = parser.parse_args()
    folder = planted(options, options.entities)
    wanted = jobs(folder, folder / "out")
    wanted = {name: wanted[name] for name in options.only or wanted}
    if not options.python:
        for name, (arguments, _) in wanted.items():
            if arguments:
                run = run_aspecta(*arguments)
                print(f"| {name} | {run.seconds:.2f} s | {run.gib:.2f} GiB |", flush=True)
        return
    inputs = aspecta.read_graph(folder / "graph"), aspecta.read_vectors(folder / "vectors")
    space = aspecta.load(folder / "linear")
    for name, (_, call) in wanted.items():
        start = time.perf_counter()
        call(*inputs, space)
        print(f"| {name} | {time.perf_counter() - start:.3f} s |", flush=True)


if __name__ == "__main__":
    main()
