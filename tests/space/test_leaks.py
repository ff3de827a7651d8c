"""Coordinates that leave a space must not give its labels away, nor come from another model."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import aspecta


def noise_space(members, dim, probe):
    rng = np.random.default_rng(0)
    ids = [f"e{i:06}" for i in range(members)]
    tables = [
        pl.DataFrame(
            {"head": ids, "relation": f"r{n}", "tail": rng.integers(3, size=members) + 3 * n}
        )
        for n in range(2)
    ]
    vectors = aspecta.Vectors(ids, rng.normal(size=(members, dim)).astype("f4"))
    return aspecta.fit(pl.concat(tables).cast(pl.String), vectors, "all", probe=probe)


def median_auc(space, path):
    columns = pl.read_parquet(path).select(space.coordinates.columns).to_numpy()
    return np.median([roc_auc_score(*pair) for pair in zip(space.labels.T, columns.T, strict=True)])


def test_exported_noise_says_nothing_of_the_labels(cli, tmp_path):
    space = noise_space(600, 64, "kernel")
    space.save(tmp_path / "space")
    assert cli("export", tmp_path / "space", "--to", tmp_path / "a.parquet").status == 0
    assert abs(median_auc(space, tmp_path / "a.parquet") - 0.5) < 0.05
    aspecta.export(space, tmp_path / "b.parquet", fitted=True)
    assert median_auc(space, tmp_path / "b.parquet") > 0.95
    with pytest.raises(aspecta.InputError, match="fitted"):
        aspecta.export(space.vectors, tmp_path / "c.parquet", fitted=True)


def test_members_beyond_a_large_class_s_sample_are_left_out_too():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(150_000, 200)).astype("f4"), rng.random((150_000, 3)) < 0.2
    fit = aspecta.AspectProbe("linear").fit(points, labels)._fit
    fitted = fit.probes.decide(points)
    assert roc_auc_score(labels, fitted) > 0.52
    assert abs(roc_auc_score(labels, fit.leave_out(fitted)) - 0.5) < 0.008


def test_transform_refuses_another_model_but_not_rounding_or_new_entities(space, world):
    ids, matrix = world.vectors.ids, world.vectors.matrix
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(16, 16)))[0]
    for other in (matrix @ rotation, matrix[:, np.r_[0:16:2, 1:16:2]], matrix[::-1], 2 * matrix):
        with pytest.raises(aspecta.InputError, match="not the model"):
            space.transform(aspecta.Vectors(ids, other))
    rounded = space.transform(aspecta.Vectors(ids, matrix.round(2).astype("f2")))
    assert rounded.matrix == pytest.approx(space.coordinates.matrix, abs=0.05)
    assert len(space.transform(aspecta.Vectors(["new", ids[0]], matrix[[5, 0]]))) == 2
