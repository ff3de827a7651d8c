"""Public data sets by name: downloaded once, checked, and kept as a folder of TSV files."""

import json
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from aspecta.base.errors import InputError
from aspecta.base.folders import cache_folder
from aspecta.base.notes import log, progress

Rows = Iterator[list[str]]
SPLIT_NAMES = ("train", "valid", "test")
_TIMEOUT_SECONDS = 20


def _tab_rows(text: str) -> Rows:
    return (line.rstrip("\r").split("\t") for line in text.split("\n") if line.strip())


def _type_rows(text: str) -> Rows:
    """`entity class`, or YAGO's `<entity> rdf:type <class>`."""
    for row in _tab_rows(text):
        if len(row) in (2, 3):
            yield [cell.removeprefix("<").removesuffix(">") for cell in (row[0], row[-1])]


def _codex_type_rows(text: str) -> Rows:
    return ([entity, kind] for entity, kinds in json.loads(text).items() for kind in kinds)


def _codex_label_rows(text: str) -> Rows:
    labels = ((id_, " ".join(entry["label"].split())) for id_, entry in json.loads(text).items())
    return ([id_, label] for id_, label in labels if label)


@dataclass(frozen=True)
class RemoteTable:
    """Where rows of one table come from."""

    table: str
    url: str
    member: str | None = None
    """The file's name inside the archive at `url`, in any of its folders."""
    rows: Callable[[str], Rows] = _tab_rows

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.url).name


@dataclass(frozen=True)
class Dataset:
    terms: str
    counts: tuple[int, int, int]
    """The published numbers of train, valid and test triples."""
    splits: tuple[RemoteTable, ...]
    extras: tuple[RemoteTable, ...] = ()
    """Types and labels. The graph is usable without them."""


def _archive(url: str) -> tuple[RemoteTable, ...]:
    return tuple(RemoteTable(split, url, f"{split}.txt") for split in SPLIT_NAMES)


def _codex(size: str, counts: tuple[int, int, int]) -> Dataset:
    data = "https://raw.githubusercontent.com/tsafavi/codex/master/data"
    return Dataset(
        "CoDEx, by Safavi and Koutra: MIT licence.",
        counts,
        tuple(
            RemoteTable(split, f"{data}/triples/codex-{size}/{split}.txt") for split in SPLIT_NAMES
        ),
        (
            RemoteTable("types", f"{data}/types/entity2types.json", rows=_codex_type_rows),
            *(
                RemoteTable("labels", f"{data}/{kind}/en/{kind}.json", rows=_codex_label_rows)
                for kind in ("entities", "relations", "types")
            ),
        ),
    )


_AUDIT_DATA = "https://github.com/nitishajain/KGESemanticAnalysis/raw/main/data"
_AUDIT_TERMS = "Its types are from Jain, Kalo, Balke and Krestel, who state no licence."

DATASETS = {
    "fb15k-237": Dataset(
        "FB15k-237, by Toutanova and Chen: Microsoft Research Data License, for research and "
        f"testing only. {_AUDIT_TERMS}",
        (272_115, 17_535, 20_466),
        _archive(
            "https://download.microsoft.com/download/8/7/0/"
            "8700516A-AB3D-4850-B4BB-805C515AECE1/FB15K-237.2.zip"
        ),
        (RemoteTable("types", f"{_AUDIT_DATA}/freebase/freebaseTypes.tsv", rows=_type_rows),),
    ),
    "yago3-10": Dataset(
        "YAGO3-10, cut by Dettmers et al. from YAGO3 (Mahdisoltani, Biega and Suchanek): "
        f"Creative Commons Attribution. {_AUDIT_TERMS}",
        (1_079_040, 5_000, 5_000),
        _archive("https://github.com/TimDettmers/ConvE/raw/master/YAGO3-10.tar.gz"),
        (
            RemoteTable(
                "types",
                f"{_AUDIT_DATA}/yago/SimpleTypeFactsWordnetLevel.zip",
                "SimpleTypeFactsWordnetLevel.tsv",
                _type_rows,
            ),
        ),
    ),
    "codex-s": _codex("s", (32_888, 1_827, 1_828)),
    "codex-m": _codex("m", (185_584, 10_310, 10_311)),
    "codex-l": _codex("l", (551_193, 30_622, 30_622)),
}


def fetch(name: str) -> Path:
    """The folder of a data set: train.tsv, valid.tsv, test.tsv, and types and labels if public.

    It is made on first use, in the folder that ASPECTA_CACHE names or else the user's cache.
    """

    name = name.lower()
    if name not in DATASETS:
        raise InputError(f"No data set is called {name!r}. The names are {', '.join(DATASETS)}.")
    cache = cache_folder()
    folder, downloads = cache / name, cache / "downloads" / name
    if all((folder / f"{split}.tsv").is_file() for split in SPLIT_NAMES):
        return folder
    dataset = DATASETS[name]
    log.warning(f"Fetching {name} into {folder}. {dataset.terms}")
    downloads.mkdir(parents=True, exist_ok=True)
    tables = _checked_splits(name, dataset, downloads)
    ids = {id_ for rows in tables.values() for row in rows for id_ in row}
    for source in dataset.extras:
        try:
            rows = [row for row in _read(source, downloads) if row[0] in ids]
        except InputError as error:
            log.warning(f"{name} will lack some {source.table}. {error} Then delete {folder}.")
            continue
        if source.table == "types":
            ids.update(kind for _, kind in rows)
        if rows:
            tables.setdefault(source.table, []).extend(rows)
    _write(tables, folder)
    return folder


def _checked_splits(name: str, dataset: Dataset, downloads: Path) -> dict[str, list[list[str]]]:
    tables = {}
    for source, published in zip(dataset.splits, dataset.counts, strict=True):
        rows = tables[source.table] = _read(source, downloads, also=dataset.splits)
        triples = sum(len(row) == 3 and all(row) for row in rows)
        if not triples == len(rows) == published:
            raise InputError(
                f"{downloads / source.file_name} is not the published {name}: its {source.table} "
                f"split has {triples:,} triples in {len(rows):,} lines, not {published:,}. "
                "Delete that file and try again."
            )
    return tables


def _read(
    source: RemoteTable, downloads: Path, also: tuple[RemoteTable, ...] = ()
) -> list[list[str]]:
    path = downloads / source.file_name
    if not path.is_file():
        try:
            _download(source.url, path)
        except OSError as error:  # every error of the requests library is one
            urls = dict.fromkeys(other.url for other in (source, *also))
            raise InputError(
                f"The download failed ({type(error).__name__}). Fetch {' and '.join(urls)} "
                f"another way, and put what you get in {downloads} under the same name."
            ) from None
    try:
        return list(source.rows(_content(path, source.member).decode("utf-8-sig")))
    except Exception as error:  # archives and JSON have a dozen ways of being broken
        raise InputError(f"{path} is damaged ({error}). Delete it and try again.") from None


def _content(path: Path, member: str | None) -> bytes:
    """Read without extracting, so that an archive cannot write anywhere."""
    if member is None:
        return path.read_bytes()
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if PurePosixPath(name).name == member:
                    return archive.read(name)
    else:
        with tarfile.open(path) as tar:
            for entry in tar:
                if PurePosixPath(entry.name).name == member and (file := tar.extractfile(entry)):
                    return file.read()
    raise ValueError(f"it holds no {member}")


class _Bar(ExitStack):
    """Our progress bar behind the tqdm methods that Pooch calls."""

    total = 0

    def __init__(self, description: str) -> None:
        super().__init__()
        self._description = description
        self._advance: Callable[[float], None] | None = None

    def update(self, amount: int) -> None:
        if self._advance is None:
            self._advance = self.enter_context(progress(self._description, self.total))
        self._advance(amount)

    def reset(self) -> None:
        pass


def _download(url: str, path: Path) -> None:
    import pooch

    with _Bar(path.name) as bar, tempfile.TemporaryDirectory(dir=path.parent) as work:
        download = pooch.HTTPDownloader(bar, chunk_size=1 << 16, timeout=_TIMEOUT_SECONDS)
        download(url, str(Path(work, path.name)), None)
        Path(work, path.name).replace(path)


def _write(tables: dict[str, list[list[str]]], folder: Path) -> None:
    """`train.tsv` comes last, so a folder that has all its splits is whole."""
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        for table in sorted(tables, key="train".__eq__):
            draft = Path(work, f"{table}.tsv")
            draft.write_bytes("".join("\t".join(row) + "\n" for row in tables[table]).encode())
            draft.replace(folder / draft.name)
