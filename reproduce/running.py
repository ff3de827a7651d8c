"""Every step in turn, gathered into long tables."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import aspecta
from aspecta.data.datasets import fetch
from reproduce import auditing, interprete, training
from reproduce.catalogue import (
    AUDIT,
    DATASETS,
    MODELS,
    aspect_files,
    audit_experiments,
    places_of,
    with_places,
)
from reproduce.interprete import DEFAULT, REFERENCE
from reproduce.options import Options
from reproduce.steps import Tables, digest, step

_PROJECTED = ("fb-born-us", "fb-person", "yago-born-europe")


def run(options: Options) -> Tables:
    """Do what is not yet done. Each row says which data set, model and experiment it is of."""
    tables: Tables = defaultdict(list)
    for dataset in (name for name in DATASETS if name in options.datasets):
        files = [f for f in aspect_files(dataset) if f.stem in (options.experiments or [f.stem])]
        audited = AUDIT in (options.experiments or [AUDIT])
        if not files and not audited:
            continue
        try:
            folder = _graph_folder(dataset, options.data)
        except aspecta.InputError as error:
            names = [f.stem for f in files] + [e["name"] for e in audit_experiments() if audited]
            rows = [{"experiment": name, "reason": str(error)} for name in names]
            _add(tables, {"not_run": rows}, dataset=dataset)
            continue
        graph = aspecta.read_graph(folder)
        possible, not_run = auditing.plan(graph) if audited else ([], [])
        _add(tables, {"not_run": not_run, **_described(graph)}, dataset=dataset)
        for number, model in enumerate(name for name in MODELS if name in options.models):
            job = _Job(options, dataset, folder, graph, model, tables)
            job.train()
            if possible:
                job.audit(possible)
            for file in files:
                job.interprete(file, drawn=not number and file.stem in _PROJECTED)
    return tables


def _graph_folder(dataset: str, data: Path | None) -> Path:
    names = DATASETS[dataset].names
    if data is None:
        return fetch(names[0])
    for name in names:
        if (data / name).is_dir():
            return data / name
    raise aspecta.InputError(
        f"{data} has no folder {' or '.join(names)}. Put the graph there, or name no data folder "
        "to have it downloaded."
    )


def _described(graph: aspecta.Graph) -> Tables:
    sizes = zip(graph.classes, graph.class_sizes.tolist(), strict=True)
    return {
        "graphs": [
            {"graph": graph.name, "triples": len(graph.triples), "entities": len(graph.entities)}
        ],
        "class_sizes": [{"class": name, "members": size} for name, size in sizes if size],
    }


def _add(tables: Tables, more: Tables, **about: Any) -> None:
    for name, rows in more.items():
        tables[name] += [about | row for row in rows]


@dataclass
class _Job:
    """The steps of one model on one graph."""

    options: Options
    dataset: str
    graph_folder: Path
    graph: aspecta.Graph
    model: str
    tables: Tables

    @property
    def _folder(self) -> Path:
        return self.options.out / "vectors" / self.graph_folder.name / self.model

    @cached_property
    def _vectors(self) -> aspecta.Vectors:
        return aspecta.read_vectors(self._folder)

    @cached_property
    def _inputs(self) -> str:
        return digest(self.graph_folder, self._folder)

    def train(self) -> None:
        limit, device = self.options.time_limit, self.options.device
        self._step(
            "training",
            lambda: [digest(self.graph_folder, self._folder), limit],
            partial(training.train, self.graph, self.model, self._folder, limit, device),
        )

    def audit(self, experiments: list[dict[str, Any]]) -> None:
        def work() -> Tables:
            return auditing.measure(self.graph, self._vectors, experiments)

        self._measure(AUDIT, experiments, work, [each["name"] for each in experiments])

    def interprete(self, file: Path, drawn: bool) -> None:
        defaults, options, name = DATASETS[self.dataset], self.options, file.stem
        splits = {
            DEFAULT: options.splits or defaults.splits,
            REFERENCE: defaults.rbf_splits if options.rbf_splits is None else options.rbf_splits,
        }

        @cache
        def space(seed: int) -> aspecta.Space:
            with with_places(file, self.graph_folder) as aspects:
                return interprete.labelled(self.graph, self._vectors, aspects, seed)

        def scores(probe: str, seed: int) -> Tables:
            return interprete.measure(space(seed), probe)

        def on_file(work: Callable[[aspecta.Graph, aspecta.Vectors, Path], Tables]) -> Tables:
            with with_places(file, self.graph_folder) as aspects:
                return work(self.graph, self._vectors, aspects)

        inputs = digest(file, places_of(self.graph_folder))

        def measure(kind: str, work: Callable[[], Tables], **about: Any) -> bool:
            return self._measure(f"{name}-{kind}", inputs, work, [name], experiment=name, **about)

        if not measure("unseen", lambda: interprete.infer(space(0))):
            return
        for probe, count in splits.items():
            for seed in range(count):
                measure(f"{probe}-{seed}", partial(scores, probe, seed), probe=probe, split=seed)
        measure("controls", partial(on_file, interprete.controls))
        if drawn:
            measure("projection", partial(on_file, interprete.projection))

    def _measure(
        self, name: str, inputs: Any, work: Callable[[], Tables], covers: list[str], **about: Any
    ) -> bool:
        """Take a step, or else list the experiments that it `covers` as not run."""
        try:
            self._step(name, lambda: [self._inputs, inputs], work, **about)
        except aspecta.InputError as error:
            rows = [{"experiment": each, "reason": str(error)} for each in covers]
            _add(self.tables, {"not_run": rows}, dataset=self.dataset, model=self.model)
            return False
        return True

    def _step(
        self, name: str, inputs: Callable[[], list[Any]], work: Callable[[], Tables], **about: Any
    ) -> None:
        file = self.options.out / "steps" / self.graph_folder.name / self.model / f"{name}.json"
        found = step(file, inputs, work)
        _add(self.tables, found, dataset=self.dataset, model=self.model, **about)
