"""A large graph whose aspects are planted in its vectors, so that quality can be judged by truth.

    python benchmarks/large_graph.py FOLDER [--entities 2000000] [--dim 128] [--seed 0]

Every entity is a `thing`. Each of ten relations gives about half of them one of five values: 50
axes, and five triples an entity.
A value is the largest of five hidden traits, which are mixed into the vector with noise. For the
`curved` relations the traits' signs are swapped on one side of a further trait, which no linear
probe can undo. A tenth of the triples are in the test split.

FOLDER gets `graph/` (partitioned Parquet), `vectors/` (in an order of their own), and `truth.npy`:
each entity's value of each relation, also where the graph is silent.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

RELATIONS = [*(f"flat{number}" for number in range(8)), "curved0", "curved1"]
VALUES, KINDS = 5, 4
KNOWN, TESTED, NOISE = 0.5, 0.1, 0.15
_LEADS = np.array([0.8, 0.4, 0, -0.4, -1.0], dtype=np.float32)  # from common to rare
_PART = 250_000


def entity_ids(numbers: np.ndarray) -> pl.Series:
    return "Q" + pl.Series(numbers).cast(pl.String)


def write_planted(folder: Path, entities: int, dim: int = 128, seed: int = 0) -> None:
    """Memory stays at one part's worth, whatever the size."""
    rng = np.random.default_rng(seed)
    hidden = len(RELATIONS) * VALUES + KINDS + 1
    mixing = rng.standard_normal((hidden, dim), dtype=np.float32) / np.float32(hidden**0.5)
    for name in ("graph/train", "graph/test", "graph/types", "vectors"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    numbers = rng.permutation(entities)
    truth = np.empty((entities, len(RELATIONS)), dtype=np.int8)
    with (
        (folder / "vectors/vectors.npy").open("wb") as matrix,
        (folder / "vectors/ids.txt").open("wb") as names,
    ):
        header = {"descr": "<f4", "fortran_order": False, "shape": (entities, dim)}
        np.lib.format.write_array_header_1_0(matrix, header)
        for part, start in enumerate(range(0, entities, _PART)):
            own = numbers[start : start + _PART]
            traits = rng.standard_normal((len(own), hidden), dtype=np.float32)
            truth[own], kinds = _values(traits)
            # Real vectors fall into clusters; so do these, by the side that each is on.
            traits[:, -1] = 3 * np.sign(traits[:, -1])
            noise = NOISE * rng.standard_normal((len(own), dim), dtype=np.float32)
            matrix.write((traits @ mixing + noise).data)
            ids = entity_ids(own)
            ids.to_frame().write_csv(names, include_header=False)
            _write_part(folder / "graph", f"part-{part:05}.parquet", ids, truth[own], kinds, rng)
    np.save(folder / "truth.npy", truth)
    kinds = [f"kind{kind}" for kind in range(KINDS)]
    (folder / "graph/subclass.tsv").write_text("".join(f"{kind}\tkinded\n" for kind in kinds))


def _values(traits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores = traits[:, : -KINDS - 1].reshape(len(traits), len(RELATIONS), VALUES).copy()
    curved = [name.startswith("curved") for name in RELATIONS]
    scores[:, curved] *= np.sign(traits[:, -1])[:, None, None]
    return (scores + _LEADS).argmax(axis=2), traits[:, -KINDS - 1 : -1].argmax(axis=1)


def _write_part(
    graph: Path,
    name: str,
    ids: pl.Series,
    values: np.ndarray,
    kinds: np.ndarray,
    rng: np.random.Generator,
) -> None:
    entity, relation = np.nonzero(rng.random(values.shape) < KNOWN)
    tails = pl.Series([f"{each}_value{value}" for each in RELATIONS for value in range(VALUES)])
    triples = pl.DataFrame(
        {
            "head": ids.gather(entity),
            "relation": pl.Series(RELATIONS).gather(relation),
            "tail": tails.gather(relation * VALUES + values[entity, relation]),
        }
    )
    tested = rng.random(len(triples)) < TESTED
    triples.filter(~tested).write_parquet(graph / "train" / name)
    triples.filter(tested).write_parquet(graph / "test" / name)
    # A few things have a kind too: classes for an audit, too rare to be mined as axes.
    kinded = np.flatnonzero(rng.random(len(ids)) < 0.008)
    types = [
        pl.DataFrame({"entity": ids, "class": "thing"}),
        pl.DataFrame({"entity": ids.gather(kinded), "class": [f"kind{k}" for k in kinds[kinded]]}),
    ]
    pl.concat(types).write_parquet(graph / "types" / name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--entities", type=int, default=2_000_000)
    parser.add_argument("--dim", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    write_planted(**vars(parser.parse_args()))
