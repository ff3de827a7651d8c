"""The `erase` job: remove aspects from vectors, then measure what went and what else was lost."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from aspecta import bits, mapped
from aspecta.arrays import Bools, Floats, Ints
from aspecta.aspects.files import label_from_file
from aspecta.aspects.labelling import EVERYONE, EntityClass, Labelling, Sides
from aspecta.aspects.mining import Miner
from aspecta.bits import Bits
from aspecta.coverage import trained_triples, vector_rows
from aspecta.display import Section
from aspecta.errors import InputError
from aspecta.folders import StrPath, output_folder
from aspecta.formats import read_graph, read_vectors, write_vectors
from aspecta.graph import Graph
from aspecta.names import listed
from aspecta.probes.fitting import check_dimensions, fit_each
from aspecta.probes.leace import Eraser
from aspecta.rows import Rows
from aspecta.space.classes import in_file_order
from aspecta.space.evaluation import held_out, tested
from aspecta.space.fitting import require_usable
from aspecta.space.selection import AxisNames, named_axes
from aspecta.space.settings import FitSettings
from aspecta.space.uses.result import Result
from aspecta.tasks import fill_rows, job
from aspecta.vectors import Vectors

KIND = "erase"
_FOLDS = 5
_TOLD = 10


class Erased(Vectors):
    """Vectors without the erased aspects. `figures` says what that achieved and what it cost."""

    def __init__(self, source: Vectors, eraser: Eraser, figures: Result) -> None:
        rows = Rows.of(source.matrix)
        rows = replace(rows, reader=source.reader).through(eraser.apply)
        matrix = mapped.new_matrix(source.matrix.shape, rows.dtype)
        super().__init__(
            source.ids,
            fill_rows("Erasing", matrix, Rows.read, rows.__getitem__, rows.most_at_once),
            name=f"{source.name}-erased",
            labels=source.labels,
            trained_on=source.trained_on,
        )
        self.eraser, self.figures = eraser, figures

    def to_json(self) -> dict[str, Any]:
        return self.figures.to_json()

    def save(self, path: StrPath) -> None:
        """Write a folder that `read_vectors` opens, with the figures in `erase.json`."""
        with output_folder(path, KIND) as folder:
            write_vectors(self, folder)
            (folder / "erase.json").write_text(json.dumps(self.to_json()), encoding="utf-8")

    def _repr_html_(self) -> str:
        return self.figures._repr_html_()


def erase(
    graph: Graph | Any,
    vectors: Vectors | StrPath,
    aspects: StrPath | None = None,
    *,
    remove: AxisNames = (),
    class_: str | None = None,
    scheduler: Any = None,
    checkpoints: StrPath | None = None,
    **settings: Any,
) -> Erased:
    """Remove some aspects from every vector, by LEACE.

    The returned vectors come from an eraser fitted on all labelled members. The figures come from
    one fitted without the members that they are scored on.

    Args:
        aspects: An aspect file that describes what to erase.
        remove: In place of a file, the names of mined aspects. A relation stands for all its own.
        class_: Whose labels to learn from. By default the file's `class`, or with `remove` all.
        scheduler: As in `fit`.
        checkpoints: As in `fit`.
        settings: `seed`, and `min_share` and `min_count` for mining the other aspects.
    """
    options = FitSettings.checked(settings)
    if bool(listed(remove)) == (aspects is not None):
        raise InputError(
            "Say what to erase, either by name, as in --remove gender, or with --aspects FILE."
        )
    graph, vectors = read_graph(graph), read_vectors(vectors)
    rows = vector_rows(graph, vectors)
    miner = Miner(graph, options, trained_triples(graph, vectors), rows >= 0)
    if aspects is None:
        others = miner.mine(EntityClass.named(graph, class_ or EVERYONE))
        require_usable(others, options, mined=True)
        target = _only(others, remove)
    else:
        target = label_from_file(miner, aspects, class_)
        require_usable(target, options, mined=False)
        others = miner.mine(EntityClass.named(graph, target.class_id))
    check_dimensions(vectors.dim)
    others = in_file_order(others, rows)
    points, seed = vectors.select(rows[others.members]), options.seed
    place = np.empty(len(graph.entities), dtype=np.int32)
    place[others.members] = np.arange(len(points))
    erased_at = place[target.members]
    sides = _spread(target.sides, erased_at, len(points))
    test = held_out(others.sides, seed)
    test[erased_at] = held_out(target.sides, seed)
    kept = _other_axes(others, target.aspects["relation"], sides)
    both = Sides(
        len(points),
        *(
            np.concatenate([getattr(sides, name), getattr(others.sides, name)[kept]])
            for name in ("positive", "known", "unseen")
        ),
    )

    with job(scheduler, checkpoints):
        trial, eraser = Eraser.fit_each(
            points, sides.positive, sides.known, [~test, np.ones_like(test)]
        )
        versions = {"before": points, "after": points.through(trial.apply)}
        linear, kernel = (
            {when: _aucs(each, wanted, [test], probe, seed) for when, each in versions.items()}
            for probe, wanted in (("linear", both), ("kernel", sides))
        )
        new_members = _cross_validated_auc(versions["after"], sides, test, seed)
        width, about = len(target.aspects), ["name", "relation", "value"]
        erased = target.aspects.select(about).with_columns(
            **{f"linear_auc_{when}": values[:width] for when, values in linear.items()},
            **{f"kernel_auc_{when}": values for when, values in kernel.items()},
            new_members_auc=new_members,
        )
        lost = others.aspects.filter(kept).select(about)
        lost = lost.with_columns(**{f"auc_{w}": values[width:] for w, values in linear.items()})
        return Erased(vectors, eraser, _figures(target, erased, lost, eraser.rank, seed))


def _only(mined: Labelling, names: AxisNames) -> Labelling:
    try:
        chosen = named_axes(mined.aspects, names)
    except InputError as error:
        raise InputError(
            f"{error} --remove takes the candidate aspects that `aspecta profile` lists for "
            f"{mined.name}. For a rarer one, name a --class or lower --min-share."
        ) from None
    labels, unseen = mined.labels[:, chosen], mined.unseen[:, chosen]
    mapped.release(mined.labels, mined.unseen)
    return replace(mined, aspects=mined.aspects.filter(chosen), labels=labels, unseen=unseen)


def _spread(sides: Sides, places: Ints, size: int) -> Sides:
    """The same labels at these places among more members, whose own are unknown."""

    def column(old: Bits) -> Bits:
        new = np.zeros(size, dtype=bool)
        new[places[bits.members(old)]] = True
        return np.packbits(new)

    parts = sides.positive, sides.known, sides.unseen
    return Sides(size, *(np.array([column(old) for old in part]) for part in parts))


def _other_axes(mined: Labelling, relations: pl.Series, erased: Sides) -> Bools:
    """Erasing "male" erases "female" too; but one type or many-valued value spares the others."""
    kept = np.ones(len(mined.aspects), dtype=bool)
    for positive, known, relation in zip(erased.positive, erased.known, relations, strict=True):
        siblings = (mined.aspects["relation"] == relation).to_numpy()
        common = known & mined.sides.known[siblings]
        differing = bits.count(common & (positive ^ mined.sides.positive[siblings]))
        kept[siblings] &= np.abs(bits.count(common) - 2 * differing) <= 0.99 * bits.count(common)
    return kept


def _aucs(points: Rows, sides: Sides, tests: list[Bools], probe: str, seed: int) -> Floats:
    """Each aspect's mean AUC on the tests, each from a fit without its members."""
    held = [np.packbits(test) for test in tests]
    fits = fit_each(points, sides.positive, [sides.known & ~each for each in held], probe, seed)
    areas = [
        tested(fit.probes, points, sides.positive, sides.known & each)[1]
        for fit, each in zip(fits, held, strict=True)
    ]
    return np.ma.masked_invalid(areas).mean(axis=0).filled(np.nan)


def _cross_validated_auc(points: Rows, sides: Sides, test: Bools, seed: int) -> Floats:
    """A linear probe both trained and scored on members that the eraser never saw."""
    folds = np.full(len(test), -1, dtype=np.int8)
    folds[test] = np.random.default_rng(seed).permutation(np.count_nonzero(test)) % _FOLDS
    among_test = replace(sides, known=sides.known & np.packbits(test))
    return _aucs(points, among_test, [folds == fold for fold in range(_FOLDS)], "linear", seed)


def _figures(
    target: Labelling, erased: pl.DataFrame, others: pl.DataFrame, rank: int, seed: int
) -> Result:
    erased = erased.fill_nan(None)
    others = others.fill_nan(None).with_columns(lost=pl.col("auc_before") - pl.col("auc_after"))
    others = others.sort("lost", descending=True, nulls_last=True, maintain_order=True)
    median = others.select(pl.median("lost")).item()
    sections = [
        Section(
            f"Erased from {target.name}: AUC of fresh probes on held-out members (0.5 is chance)",
            ["aspect", "linear before", "after", "kernel before", "after", "new members"],
            erased.drop("relation", "value").rows(),
            "LEACE guards against linear probes only. The last column is a linear probe trained on "
            "members that the eraser never saw.",
        )
    ]
    if median is not None:
        sections.append(
            Section(
                f"The other {len(others):,} axes lose {median:.4f} AUC at the median; the worst",
                ["axis", "AUC before", "after", "lost"],
                others.drop("relation", "value").head(_TOLD).rows(),
            )
        )
    parts = {"class": target.class_id, "rank": rank, "seed": seed, "erased": erased}
    return Result(parts | {"others": others, "median_auc_lost": median}, sections)
