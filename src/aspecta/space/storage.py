"""Saved spaces: JSON, Parquet and NumPy arrays, and never a pickle."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from aspecta import mapped, names
from aspecta.arrays import Ints
from aspecta.checksums import StoredFiles, write_checksums
from aspecta.errors import InputError, examples
from aspecta.folders import StrPath, output_folder
from aspecta.inference.result import Inference
from aspecta.probes.fitted import Probes
from aspecta.space.damage import REMEDY, reading
from aspecta.space.originals import SavedVectors, Unverified, read_originals, write_originals
from aspecta.space.space import Space, Spaces

if TYPE_CHECKING:
    from aspecta.space.uses.approximate import Figures, Index

FORMAT = 2
INDEX = "spaces.json"
KIND = "fit"
_CHECKSUMS = "spaces.crc32.json"
_SEARCH_INDEX = "index.usearch"
_LISTED = 40
_FEW_SPACES, _MANY_MEMBERS = 10, 20_000
"""Among more spaces, only those with more members are saved with their inference. For each of the
others it takes about a second, when it is first needed."""
_MATRICES = ("left_out", "labels", "unseen")


class SavedSpace(Space):
    """A space whose large files are each verified when the attribute that needs it is read."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return value.verified() if isinstance(value, Unverified) else value


def is_saved_space(path: StrPath) -> bool:
    return (Path(path) / INDEX).is_file()


def save(spaces: Spaces, path: StrPath) -> None:
    from importlib.metadata import version

    from aspecta.space.report import write_report

    if len({id(space.vectors) for space in spaces.values()}) != 1:
        raise InputError("Only spaces from one fit can share a folder. Save each on its own.")
    with output_folder(path, KIND) as folder:
        saved_rows = write_originals(spaces, folder)
        entries = [
            _write_space(space, _place(folder, number), saved_rows[space.original_rows])
            | _write_inference(space, _place(folder, number), len(spaces))
            for number, space in enumerate(spaces.values())
        ]
        index = {"format": FORMAT, "aspecta": version("aspecta"), "spaces": entries}
        (folder / INDEX).write_text(json.dumps(index), encoding="utf-8")
        files = [folder / INDEX, folder / "triples.parquet", *sorted(folder.glob("spaces/*/*"))]
        write_checksums(folder / _CHECKSUMS, files)
        for number, space in enumerate(spaces.values()):
            if space.index is not None:
                from aspecta.space.index_file import write_index

                contents = space.index.checked(space.metric)
                write_index(contents, _place(folder, number) / _SEARCH_INDEX)
        write_report(spaces, folder / "report.html")


def load(path: StrPath, name: str | None = None) -> Space:
    """Open a saved space. Where the folder holds several, `name` is one's class or name."""
    with _reading(path) as (stored, entries, source):
        number = _named(stored.folder, entries, name)
        return _read_space(stored, number, entries[number], source)


def load_with(path: StrPath, entities: Sequence[str], name: str | None = None) -> Space:
    """Open a space to ask about some entities: with no `name`, the one that has them all."""
    with _reading(path) as (stored, entries, source):
        by_name = name is not None or len(entries) == 1
        number = (
            _named(stored.folder, entries, name) if by_name else _holding(stored, entries, entities)
        )
        return _read_space(stored, number, entries[number], source)


def load_all(path: StrPath) -> Spaces:
    """Open every space in a saved folder."""
    with _reading(path) as (stored, entries, source):
        spaces = (_read_space(stored, *numbered, source) for numbered in enumerate(entries))
        return Spaces({space.class_id: space for space in spaces})


def index_saved(path: StrPath, name: str | None, seed: int) -> tuple[Space, "Figures", Path]:
    """Build a saved space's index, and add it to its folder as the file returned."""
    from aspecta.space.index_file import add_index, check_place
    from aspecta.space.uses.approximate import build

    with _reading(path) as (stored, entries, source):
        number = _named(stored.folder, entries, name)
        space = _read_space(stored, number, entries[number], source)
    folder = stored.folder
    file = _place(folder, number) / _SEARCH_INDEX
    check_place(folder, file)
    contents = build(space.metric, seed).checked(space.metric)
    add_index(contents, folder, file)
    return space, contents.figures, file


def _place(root: Path, number: int) -> Path:
    return root / "spaces" / str(number)


def _named(folder: Path, entries: list[dict[str, Any]], name: str | None) -> int:
    classes, labels = (pl.Series([entry[key] for entry in entries]) for key in ("class", "name"))
    if name is not None:
        return names.resolve(name, classes, labels, "space")
    if len(entries) > 1:
        raise InputError(
            f"{folder} holds {len(entries)} spaces: {examples(labels, _LISTED)}. "
            "Choose one with --space."
        )
    return 0


def _holding(stored: StoredFiles, entries: list[dict[str, Any]], entities: Sequence[str]) -> int:
    folder, numbers = stored.folder, set(range(len(entries)))
    members = pl.concat(
        _table(stored, _place(folder, number) / "members.parquet").select(
            "id", "label", space=number
        )
        for number in numbers
    )
    for entity in entities:
        at = names.resolve(entity, members["id"], members["label"], "entity")
        numbers &= set(members.filter(id=members["id"][at])["space"])
    if not numbers:
        raise InputError(f"No space in {folder} holds both of {examples(entities)}.")
    if len(numbers) > 1:
        spaces = [entries[number]["name"] for number in sorted(numbers)]
        raise InputError(
            f"{len(spaces)} spaces in {folder} hold {examples(entities)}: "
            f"{examples(spaces, _LISTED)}. Choose one with --space."
        )
    return numbers.pop()


def _write_space(space: Space, folder: Path, original_rows: Ints) -> dict[str, Any]:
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
    mapped.save_npy(folder / "coordinates.npy", space.coordinates.matrix)
    for name in _MATRICES:
        mapped.save_npy(folder / f"{name}.npy", getattr(space, name))
    np.savez(folder / "probes.npz", **space.probes.to_arrays())
    return {
        "name": space.name,
        "class": space.class_id,
        "settings": space.settings,
        "origin": space.origin,
    }


def _write_inference(space: Space, folder: Path, spaces: int) -> dict[str, Any]:
    if spaces > _FEW_SPACES and space.members <= _MANY_MEMBERS:
        return {}
    inference = space.inference
    mapped.save_npy(folder / "inferred.npy", inference.logits)
    inference.further.write_parquet(folder / "further.parquet")
    axes = inference.axes.to_dict(as_series=False)
    return {"inference": {"axes": axes, "omitted": inference.omitted}}


def _read_inference(stored: StoredFiles, folder: Path, entry: dict[str, Any]) -> Inference:
    return Inference(
        stored.matrix(folder / "inferred.npy"),
        pl.DataFrame(entry["axes"], schema_overrides={"source": pl.String}),
        _table(stored, folder / "further.parquet"),
        entry["omitted"],
    )


def _read_space(
    stored: StoredFiles, number: int, entry: dict[str, Any], source: dict[str, Any]
) -> Space:
    folder = _place(stored.folder, number)
    members, axes = (
        _table(stored, folder / "members.parquet"),
        _table(stored, folder / "axes.parquet"),
    )
    coordinates = stored.matrix(folder / "coordinates.npy")
    matrices = {name: stored.matrix(folder / f"{name}.npy") for name in _MATRICES}
    with np.load(io.BytesIO(stored.read(folder / "probes.npz"))) as arrays:
        probes = Probes.from_arrays(arrays)
    shapes = {matrix.shape for matrix in (coordinates, *matrices.values())}
    if shapes | {(len(members), len(probes.kinds))} != {(len(members), len(axes))}:
        raise ValueError("its files disagree in size")
    on_axes = SavedVectors(
        coordinates,
        "coordinates",
        lambda: members["id"],
        columns=axes["name"].to_list(),
        labels=members["label"],
    )
    unverified: dict[str, Any] = {name: Unverified(each, each) for name, each in matrices.items()}
    space = SavedSpace(
        name=entry["name"],
        class_id=entry["class"],
        axes=axes,
        coordinates=on_axes,
        **unverified,
        held_out=members["held_out"].to_numpy(),
        simtop=_table(stored, folder / "simtop.parquet"),
        probes=probes,
        **source,
        settings=entry["settings"],
        origin=entry["origin"],
        index=_index(folder / _SEARCH_INDEX),
        saved_inference=entry.get("inference")
        and _read_inference(stored, folder, entry["inference"]),
    )
    if "original_row" in members:  # without it, they are looked up by id
        vars(space)["original_rows"] = rows = members["original_row"].to_numpy()
        if rows.max() >= len(space.vectors.unverified):
            raise ValueError("its files disagree in size")
    return space


def _index(path: Path) -> "Index | None":
    if not path.is_file():
        return None
    from aspecta.space.index_file import open_index

    return open_index(path)


def _table(stored: StoredFiles, path: Path) -> pl.DataFrame:
    stored.verify(path)
    return pl.read_parquet(path, glob=False)


@contextmanager
def _reading(path: StrPath) -> Iterator[tuple[StoredFiles, list[dict[str, Any]], dict[str, Any]]]:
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
