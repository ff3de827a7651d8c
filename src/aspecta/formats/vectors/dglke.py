"""DGL-KE: a `.npy` file, whose map of names lies in the data folder."""

from pathlib import PurePath

from aspecta.formats.containers.arrays import read_npy
from aspecta.formats.containers.pickles import look_up
from aspecta.formats.files import read_json, whole
from aspecta.formats.vectors.source import RawVectors, VectorInput, model_found

FILES = ("*_entity.npy",)
_MAPS = ("entities.tsv", "entities.dict")


def claims(source: VectorInput) -> bool:
    return source.is_file and source.path.match(FILES[0])


def read(source: VectorInput) -> RawVectors:
    matrix = source.rows(read_npy(whole(source.path), source))
    path = source.folder / "config.json"
    config = read_json(path) if path.is_file() else None
    data, dataset, model = (look_up(config, key) for key in ("data_path", "dataset", "model_name"))
    named = look_up(config, "emp_file") or look_up(config, "emap_file")
    maps = [PurePath(named).name[:200]] if named and isinstance(named, str) else _MAPS
    # A built-in data set has a folder of its own inside the data folder.
    inner = f"{data}/{dataset}" if look_up(config, "format") in ("built_in", None) else None
    ids = source.names(len(matrix), *maps, folders=source.hinted_folders(inner, data))
    return model_found("DGL-KE", model or look_up(config, "model"), ids, matrix)
