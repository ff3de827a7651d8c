"""What a user may choose."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cyclopts.types import NonNegativeInt, PositiveFloat, PositiveInt

from aspecta import InputError
from reproduce.catalogue import AUDIT, DATASETS, MODELS, aspect_files


@dataclass(frozen=True)
class Options:
    data: Path | None = None
    """A folder with the graphs. Without one, they are downloaded."""
    out: Path = Path("reproduction")
    """The folder for the vectors, the finished steps and the report."""
    datasets: tuple[str, ...] = tuple(DATASETS)
    """fb, yago or both."""
    models: tuple[str, ...] = tuple(MODELS)
    """The models to train and measure."""
    experiments: tuple[str, ...] = ()
    """Only these files of reproduce/experiments, such as fb-genre or audit."""
    time_limit: PositiveFloat | None = None
    """Seconds for the training of each model."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where to train."""
    splits: PositiveInt | None = None
    """Splits for the probe `auto`: by default 5 on FB15k-237 and 1 on YAGO."""
    rbf_splits: NonNegativeInt | None = None
    """Splits for the paper's slow `svm-rbf`: by default 1 on FB15k-237 and 0 on YAGO."""

    def __post_init__(self) -> None:
        files = [file.stem for dataset in DATASETS for file in aspect_files(dataset)]
        choices = {"datasets": [*DATASETS], "models": [*MODELS], "experiments": [*files, AUDIT]}
        for option, known in choices.items():
            if unknown := [name for name in getattr(self, option) if name not in known]:
                raise InputError(f"--{option} has no {unknown[0]!r}. Give {', '.join(known)}.")
        if self.data is not None and not self.data.is_dir():
            raise InputError(f"{self.data} is not a folder. Name the one that holds the graphs.")
