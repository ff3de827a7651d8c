"""A trained embedding, and its folder."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath, is_in_result, output_folder
from aspecta.data.vectors import Vectors
from aspecta.formats import read_vectors
from aspecta.formats.files import read_json
from aspecta.models.data import Weights
from aspecta.models.model import Model
from aspecta.models.ranking import Metrics
from aspecta.models.storage import FORMAT_VERSION, read_weights, stored_files, write_model
from aspecta.models.training.learner import State
from aspecta.models.training.recipes import TrainingSettings
from aspecta.results.charts import Chart, Mark, Scale, Series
from aspecta.results.display import Section
from aspecta.results.exhibits import Exhibit
from aspecta.results.result import Result, write_json

RECORD = "embedding.json"
CHECKPOINT = "checkpoint.npz"
UNFINISHED = "unfinished"
"""The subfolder in which a run waits while its folder holds an earlier, complete model."""
_DAMAGE = OSError, EOFError, ValueError, KeyError, TypeError, RecursionError, zipfile.BadZipFile

StopReason = Literal["epochs", "early", "time_limit", "interrupted", "running"]
_CUT_SHORT = ("interrupted", "running")  # a time limit, by contrast, ends a run as its user asked


@dataclass(frozen=True)
class Validation:
    """One validation during training."""

    epoch: float
    seconds: float
    mrr: float


@dataclass(frozen=True)
class RunRecord:
    """How an embedding was trained."""

    settings: TrainingSettings
    fingerprint: str
    """A hash of the training triples."""
    stopped: StopReason
    epochs: float
    seconds: float
    valid: Metrics
    test: Metrics
    history: tuple[Validation, ...]

    @property
    def finished(self) -> bool:
        return self.stopped in ("epochs", "early")


class Embedding(Model, Result):
    """A model from `embed`, with the `record` of its training."""

    kind = "embed"

    def __init__(
        self,
        vectors: Vectors,
        weights: Weights | str,
        record: RunRecord,
        checkpoint: State | None = None,
    ) -> None:
        super().__init__(vectors, weights)
        self.name = record.settings.model
        self.matrix.flags.writeable = False
        self._checkpoint = checkpoint
        self.record = record

    def __setattr__(self, name: str, value: object) -> None:
        if "record" in vars(self):
            raise AttributeError("An Embedding cannot be changed.")
        super().__setattr__(name, value)

    @property
    def valid(self) -> Metrics:
        return self.record.valid

    @property
    def test(self) -> Metrics:
        return self.record.test

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        splits = {"valid": self.valid, "test": self.test}
        rows = [{"split": name} | asdict(scores) for name, scores in splits.items()]
        return {"metrics": pl.DataFrame(rows).filter(pl.col("triples") > 0)}

    @property
    def sections(self) -> list[Section]:
        record, rows = self.record, self.table.select("split", "triples", "mrr", "^hits.*$").rows()
        title = f"{record.settings.recipe.title}: {len(self):,} × {self.dim},"
        about = f"after {round(record.epochs, 1):g} epochs and {record.seconds:.0f} s."
        header = ("split", "triples", "MRR", "Hits@1", "Hits@3", "Hits@10")
        ranks = [Section("Filtered link prediction", header, rows)] if rows else []
        return [Section(title, note=about), *ranks]

    @property
    def exhibits(self) -> list[Exhibit]:
        history = self.record.history
        points = [each.epoch for each in history], [each.mrr for each in history]
        marks = [Mark("line", *points), Mark("dots", *points)]
        sides = Scale("epoch", 0), Scale("MRR on validation triples", 0)
        chart = Chart("training", f"Training of {self.name}", *sides, marks, [Series("")])
        return [*[chart] * bool(history), *super().exhibits]

    def to_json(self) -> dict[str, Any]:
        record = asdict(self.record) | {
            "settings": self.record.settings.model_dump(mode="json"),
            "history": [asdict(check) for check in self.record.history],
        }
        return {"model": self.name, "dim": self.dim, "entities": len(self)} | record

    def save_run(self, path: StrPath) -> None:
        """Save like `save`, but let no run that was cut short replace a complete model."""
        waits = self.record.stopped in _CUT_SHORT and holds_complete_model(path)
        with output_folder(path, self.kind, UNFINISHED if waits else "") as folder:
            self._write(folder)

    def _write(self, folder: Path) -> None:
        """Write the model, its record and, if the run is unfinished, what `embed` resumes."""
        write_json({"format_version": FORMAT_VERSION} | self.to_json(), folder / RECORD)
        if self._checkpoint:
            np.savez(folder / CHECKPOINT, allow_pickle=False, **self._checkpoint)
        write_model(self, folder, *filter(Path.exists, [folder / RECORD, folder / CHECKPOINT]))


def holds_complete_model(path: StrPath) -> bool:
    """Return whether the folder holds vectors that are not known to be of a run cut short."""
    try:
        return read_json(Path(path) / RECORD)["stopped"] not in _CUT_SHORT
    except OSError, InputError, KeyError, TypeError:
        return (Path(path) / "vectors.npy").exists()


def run_folder(path: StrPath) -> Path:
    """Return where the latest run into this folder is saved."""
    waiting = Path(path) / UNFINISHED
    return waiting if is_in_result(waiting / RECORD) and (waiting / RECORD).exists() else Path(path)


def load_run(path: StrPath) -> tuple[Embedding, State]:
    """Read the folder's latest run, with its checkpoint if it is unfinished."""
    folder = run_folder(path)
    if not (folder / RECORD).is_file():
        raise InputError(f"{path} holds no run to resume. Start one without resume.")
    try:
        stored = stored_files(folder)
        document = json.loads(bytes(stored.read(folder / RECORD)))
        if document["format_version"] not in (1, FORMAT_VERSION):
            raise ValueError("it is from another version of aspecta")
        record = TypeAdapter(RunRecord).validate_python(document)
        state = {}
        if not record.finished:
            stored.verify(folder / CHECKPOINT)
            with (folder / CHECKPOINT).open("rb") as file:
                state = dict(np.load(file, allow_pickle=False))
    except _DAMAGE as error:
        raise InputError(
            f"The run in {path} cannot be read ({str(error).splitlines()[0]}). "
            "Start again without resume."
        ) from None
    vectors = read_vectors(folder)
    in_memory = Vectors(vectors.ids, np.array(vectors.matrix), trained_on=vectors.trained_on)
    return Embedding(in_memory, read_weights(folder)[0], record), state
