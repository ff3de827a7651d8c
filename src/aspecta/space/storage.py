"""Saved spaces: JSON, Parquet and NumPy arrays, and never a pickle."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.kinds import YES_NO
from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath
from aspecta.compute import matrices
from aspecta.compute.arrays import Ints
from aspecta.compute.checksums import StoredFiles, write_checksums
from aspecta.inference.result import Inference
from aspecta.probes.fitted import Probes
from aspecta.probes.scale import NumberScale
from aspecta.space.controls import with_readings
from aspecta.space.damage import REMEDY, reading
from aspecta.space.data import SpaceData, SpacesData
from aspecta.space.index_file import open_index, write_index
from aspecta.space.originals import SavedVectors, Unverified, read_originals, write_originals
from aspecta.space.units import InUnits

FORMAT = 2
INDEX = "spaces.json"
_CHECKSUMS = "spaces.crc32.json"
SEARCH_INDEX = "index.usearch"
_FEW_SPACES, _MANY_MEMBERS = 10, 20_000
"""Among more spaces, only those with more members are saved with their inference. For each of the
others it takes about a second, when it is first needed."""
_MATRICES = ("left_out", "labels", "unseen")


def is_saved_space(path: StrPath) -> bool:
    return (Path(path) / INDEX).is_file()


def write_spaces(spaces: SpacesData, folder: Path) -> None:
    """Fill a new folder with the spaces of one fit."""
    from importlib.metadata import version

    if len({id(space.vectors) for space in spaces.values()}) != 1:
        raise InputError("Only spaces from one fit can share a folder. Save each on its own.")
    saved_rows = write_originals(spaces, folder)
    entries = [
        _write_space(space, folder_of(folder, number), saved_rows[space.original_rows])
        | _write_inference(space, folder_of(folder, number), len(spaces))
        for number, space in enumerate(spaces.values())
    ]
    index = {"format": FORMAT, "aspecta": version("aspecta"), "spaces": entries}
    (folder / INDEX).write_text(json.dumps(index), encoding="utf-8")
    files = [folder / INDEX, folder / "triples.parquet", *sorted(folder.glob("spaces/*/*"))]
    write_checksums(folder / _CHECKSUMS, files)
    for number, space in enumerate(spaces.values()):
        if space.index is not None:
            contents = space.index.checked(space.metric)
            write_index(contents, folder_of(folder, number) / SEARCH_INDEX)


def folder_of(root: Path, number: int) -> Path:
    return root / "spaces" / str(number)


def _write_space(space: SpaceData, folder: Path, original_rows: Ints) -> dict[str, Any]:
    folder.mkdir(parents=True)
    members = {
        "id": space.coordinates.ids.series,
        "label": space.coordinates.labels,
        "held_out": space.held_out,
        "original_row": original_rows,
    }
    pl.DataFrame(members).write_parquet(folder / "members.parquet")
    space.axes.write_parquet(folder / "axes.parquet")
    space.simtop.write_parquet(folder / "simtop.parquet")
    matrices.save_npy(folder / "coordinates.npy", space.scores.matrix)
    for name in _MATRICES:
        matrices.save_npy(folder / f"{name}.npy", getattr(space, name))
    if space.numbers is not None:
        matrices.save_npy(folder / "numbers.npy", space.numbers)
    np.savez(folder / "probes.npz", **space.probes.to_arrays())
    return {
        "name": space.name,
        "class": space.class_id,
        "settings": space.settings,
        "origin": space.origin,
        "scales": {column: asdict(scale) for column, scale in space.scales.items()},
    }


def _write_inference(space: SpaceData, folder: Path, spaces: int) -> dict[str, Any]:
    if spaces > _FEW_SPACES and space.members <= _MANY_MEMBERS:
        return {}
    inference = space.inference
    matrices.save_npy(folder / "inferred.npy", inference.logits)
    inference.further.write_parquet(folder / "further.parquet")
    axes = inference.axes.to_dict(as_series=False)
    return {"inference": {"axes": axes, "omitted": inference.omitted}}


def _read_inference(stored: StoredFiles, folder: Path, entry: dict[str, Any]) -> Inference:
    return Inference(
        stored.matrix(folder / "inferred.npy"),
        pl.DataFrame(entry["axes"], schema_overrides={"source": pl.String}),
        read_table(stored, folder / "further.parquet"),
        entry["omitted"],
    )


def read_space(
    stored: StoredFiles, number: int, entry: dict[str, Any], source: dict[str, Any]
) -> dict[str, Any]:
    """Read the fields of one space."""
    folder = folder_of(stored.folder, number)
    members, axes = (
        read_table(stored, folder / "members.parquet"),
        read_table(stored, folder / "axes.parquet"),
    )
    coordinates = stored.matrix(folder / "coordinates.npy")
    matrices = {name: stored.matrix(folder / f"{name}.npy") for name in _MATRICES}
    with np.load(io.BytesIO(stored.read(folder / "probes.npz"))) as arrays:
        probes = Probes.from_arrays(arrays)
    shapes = {matrix.shape for matrix in (coordinates, *matrices.values())}
    if shapes | {(len(members), len(probes.kinds))} != {(len(members), len(axes))}:
        raise ValueError("its files disagree in size")
    scales = {int(column): NumberScale(**own) for column, own in entry.get("scales", {}).items()}
    if scales:
        matrices["numbers"] = stored.matrix(folder / "numbers.npy")
    if "kind" not in axes:  # format 1
        axes = with_readings(axes).with_columns(kind=pl.lit(YES_NO), unit=pl.lit(None, pl.String))
    on_axes = SavedVectors(
        coordinates,
        "coordinates",
        lambda: members["id"],
        columns=axes["name"].to_list(),
        labels=members["label"],
    )
    unverified: dict[str, Any] = {name: Unverified(each, each) for name, each in matrices.items()}
    rows = members["original_row"].to_numpy() if "original_row" in members else None
    if rows is not None and rows.max() >= len(source["vectors"].unverified):
        raise ValueError("its files disagree in size")
    return dict(
        saved_rows=rows,
        name=entry["name"],
        class_id=entry["class"],
        axes=axes,
        coordinates=InUnits.of(on_axes, scales),
        scales=scales,
        **unverified,
        held_out=members["held_out"].to_numpy(),
        simtop=read_table(stored, folder / "simtop.parquet"),
        probes=probes,
        **source,
        settings=entry["settings"],
        origin=entry["origin"],
        index=open_index(index) if (index := folder / SEARCH_INDEX).is_file() else None,
        saved_inference=entry.get("inference")
        and _read_inference(stored, folder, entry["inference"]),
    )


def read_table(stored: StoredFiles, path: Path) -> pl.DataFrame:
    stored.verify(path)
    return pl.read_parquet(path, glob=False)


@contextmanager
def opened(path: StrPath) -> Iterator[tuple[StoredFiles, list[dict[str, Any]], dict[str, Any]]]:
    """Yield the folder's files, its index's entries, and the fields that its spaces share."""
    if not is_saved_space(path):
        raise InputError(f"{path} holds no saved space. Name a folder that `aspecta fit` wrote.")
    with reading(path):
        index = json.loads((Path(path) / INDEX).read_bytes())
        if index["format"] > FORMAT:
            raise InputError(
                f"{path} was saved by a newer aspecta, in format {index['format']}; "
                f"this one reads up to {FORMAT}. Upgrade aspecta."
            )
        stored = StoredFiles(Path(path) / _CHECKSUMS, REMEDY, required=index["format"] > 1)
        stored.verify(Path(path) / INDEX)
        name = index["spaces"][0]["origin"]["vectors"]["name"]
        yield stored, index["spaces"], read_originals(stored, name)
