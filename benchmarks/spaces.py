"""A large space with known truth, for timing what is done with a space rather than its fit."""

from dataclasses import replace

import numpy as np
import polars as pl

import aspecta
from aspecta.compute import matrices

_FITTED = 3000


def planted_space(members: int, axes: int, seed: int = 0, dim: int | None = None) -> aspecta.Space:
    """Axes fitted on the first few thousand members, then applied to all of them."""
    rng = np.random.default_rng(seed)
    shares = rng.uniform(0.05, 0.5, axes)
    directions = rng.standard_normal((axes, dim or axes + 14), dtype=np.float32)
    has = matrices.new_matrix((members, axes), np.int8, "F")
    matrix = matrices.new_matrix((members, directions.shape[1]), np.float32)
    for part in matrices.blocks(has, matrix):
        has[part] = drawn = rng.random(has[part].shape, dtype=np.float32) < shares
        noise = rng.standard_normal(matrix[part].shape, dtype=np.float32)
        matrix[part] = drawn.astype(np.float32) @ directions + noise
    numbers = pl.int_range(members, eager=True).cast(pl.String)
    ids, labels = "e" + numbers.str.zfill(9), "Entity " + numbers
    vectors = aspecta.Vectors(ids, matrix, name="planted", labels=labels)

    fitted = min(members, _FITTED)
    entity, axis = np.divmod(np.arange(fitted * axes), axes)
    triples = pl.DataFrame(
        {
            "head": ids.gather(entity),
            "relation": [f"trait {number:03}" for number in axis],
            # Each trait has its own "no", or two rare traits would be mined as one repeated.
            "tail": np.where(has[entity, axis], "yes", np.char.add("no ", axis.astype(str))),
        }
    )
    types = pl.DataFrame({"entity": ids.head(fitted), "class": "thing"})
    graph = aspecta.read_graph(triples, types=types)
    space = aspecta.fit(graph, vectors, "thing", probe="linear")

    keep = space.axes.with_row_index().filter(value="yes").sort("relation")["index"].to_numpy()
    table, probes = space.axes[keep], space.probes
    per_axis = {name: getattr(probes, name)[..., keep] for name in ("weights", "bias", "slope")}
    probes = replace(probes, kinds=("linear",) * axes, intercept=probes.intercept[keep], **per_axis)
    scores, left_out = (matrices.new_matrix(has.shape, np.float32, order) for order in "CF")
    unseen = matrices.new_matrix(has.shape, bool, "F")
    for part in matrices.blocks(matrix, scores, left_out, unseen):
        scores[part] = left_out[part] = probes.decide(matrix[part])
        unseen[part] = False
    return replace(
        space,
        axes=table,
        probes=probes,
        coordinates=aspecta.Vectors(ids, scores, columns=table["name"].to_list(), labels=labels),
        left_out=left_out,
        labels=has,
        unseen=unseen,
        held_out=np.append(space.held_out, np.ones(members - fitted, dtype=bool)),
    )
