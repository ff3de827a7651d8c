"""What the papers ran: models, data sets and experiment files."""

import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aspecta import InputError

EXPERIMENTS = Path(__file__).with_name("experiments")
AUDIT = "audit"
MODELS = {
    "complex": "ComplEx",
    "conve": "ConvE",
    "distmult": "DistMult",
    "rescal": "RESCAL",
    "transe": "TransE",
    "rdf2vec": "RDF2Vec",
}
_PLACES = "places.csv"


@dataclass(frozen=True)
class Dataset:
    names: tuple[str, ...]
    """The paper's graph, then any that may stand in for it in a data folder."""
    splits: int
    rbf_splits: int


DATASETS = {
    "fb": Dataset(("fb15k-237",), splits=5, rbf_splits=1),
    "yago": Dataset(("yago3-10", "yago3-37k"), splits=1, rbf_splits=0),
}


def aspect_files(dataset: str) -> list[Path]:
    return sorted(EXPERIMENTS.glob(f"{dataset}-*.toml"))


def audit_experiments() -> list[dict[str, Any]]:
    """Each with its `name`, `level` and `classes`."""
    return tomllib.loads((EXPERIMENTS / f"{AUDIT}.toml").read_text("utf-8"))["experiment"]


def places_of(graph_folder: Path) -> Path:
    return graph_folder.parent / "extra" / f"{graph_folder.name}-{_PLACES}"


@contextmanager
def with_places(file: Path, graph_folder: Path) -> Iterator[Path]:
    """A copy of an aspect file, beside the graph's table of places if it needs that."""
    places, aspects = places_of(graph_folder), tomllib.loads(file.read_text("utf-8"))["aspect"]
    with tempfile.TemporaryDirectory() as folder:
        if maps := [aspect["map"] for aspect in aspects if "map" in aspect]:
            if not places.is_file():
                raise InputError(
                    f"There is no table of places. Put one at {places}, with the columns "
                    f"`{maps[0]['key']}` (an entity's id) and `{maps[0]['value']}`."
                )
            shutil.copyfile(places, Path(folder, _PLACES))
        yield Path(shutil.copyfile(file, Path(folder, file.name)))
