"""The `erase` job: remove aspects from vectors, then measure what went and what else was lost."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.labelling import EVERYONE, EntityClass, Labelling
from aspecta.aspects.mining import Miner
from aspecta.aspects.selection import AxisNames
from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath
from aspecta.base.names import listed
from aspecta.base.notes import log
from aspecta.compute import bits, matrices
from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.compute.bits import Bits, PackedLabels
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import fill_rows, job
from aspecta.data.alignment import Alignment
from aspecta.data.graph import Graph
from aspecta.data.training_record import cut_record
from aspecta.data.vectors import Vectors
from aspecta.formats import read_graph, read_vectors, write_vectors
from aspecta.jobs.erase.target import FEWEST_MEASURED, MOST_MEASURED, Target
from aspecta.jobs.settings import ProbeSettings
from aspecta.probes.evaluation import tested
from aspecta.probes.fitting import check_dimensions, fit_each
from aspecta.probes.leace import Eraser
from aspecta.results.display import Section
from aspecta.results.result import Answer, Result, write_json
from aspecta.stats import sampling
from aspecta.stats.sampling import held_out

_TOLD = 10
_SETTINGS = ("seed", "min_share", "min_count")
_ABOUT = ["name", "relation", "value"]
_LITTLE_KEPT = 0.5  # of the variance


class Erased(Vectors, Result):
    """Vectors without the erased aspects. `figures` says what that achieved and what it cost."""

    kind = "erase"

    def __init__(
        self,
        source: Vectors,
        inside: Bools,
        eraser: Eraser,
        figures: Answer,
        record: pl.DataFrame | None,
    ) -> None:
        """Only the rows that `inside` marks are changed."""
        rows = replace(Rows.of(source.matrix), reader=source.reader)
        matrix = matrices.new_matrix(source.matrix.shape, rows.dtype)
        work = partial(_erased_block, eraser)
        fill_rows("Erasing", matrix, work, lambda at: (rows[at], inside[at]), rows.most_at_once)
        name = f"{source.name}-erased"
        super().__init__(source.ids, matrix, name=name, labels=source.labels, trained_on=record)
        self.eraser, self.figures = eraser, figures

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return self.figures.tables

    @property
    def sections(self) -> Sequence[Section]:
        return self.figures.sections

    def to_json(self) -> dict[str, Any]:
        return self.figures.to_json()

    def _write(self, folder: Path) -> None:
        """Write a folder that `read_vectors` opens, with the figures in `erase.json`."""
        # A value that few hold, such as an address, could point to its holder.
        measured = self.figures.erased.drop_nulls("linear_auc_before")
        write_json(self.to_json() | {"erased": measured.to_dicts()}, folder / "erase.json")
        write_vectors(self, folder)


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
    """Remove some aspects from the vectors of a class's members, by LEACE.

    The returned vectors come from an eraser fitted on all labelled members. The erased aspects'
    figures come from one fitted without the members that they are scored on.

    Args:
        aspects: An aspect file that describes what to erase.
        remove: In place of a file, relations or single values. A relation means all its values.
        class_: Whose vectors to change. By default the file's `class`, or with `remove` all.
        scheduler: As in `fit`.
        checkpoints: As in `fit`.
        settings: `seed`, and `min_share` and `min_count` for mining the other aspects.
    """
    if unused := sorted(settings.keys() - _SETTINGS):
        raise InputError(f"erase has no setting {unused[0]!r}. It takes {', '.join(_SETTINGS)}.")
    options = ProbeSettings.checked(settings)
    if bool(listed(remove)) == (aspects is not None):
        raise InputError(
            "Say what to erase, either by name, as in --remove gender, or with --aspects FILE."
        )
    graph, vectors = read_graph(graph), read_vectors(vectors)
    check_dimensions(vectors.dim)
    aligned = Alignment(graph, vectors)
    miner, rows = Miner.of(aligned, options), aligned.rows
    if aspects is None:
        group = EntityClass.named(graph, class_ or EVERYONE)
        others = miner.mine(group)
        target = Target.named(miner, group, others.aspects, remove)
    else:
        target = Target.from_file(miner, aspects, class_)
        others = miner.mine(target.group)
    others = others.in_file_order(rows)
    points, seed = aligned.points(others.members), options.seed
    place = np.empty(len(graph.entities), dtype=np.int32)
    place[others.members] = np.arange(len(points))
    measured = target.measured()
    erased_at = place[target.members]
    packed = _spread(measured.packed, erased_at, len(points))
    test = held_out(others.packed, seed)
    test[erased_at] = held_out(measured.packed, seed)
    inside = np.full(len(vectors), target.group.code is None)
    inside[rows[others.members]] = True

    with job(scheduler, checkpoints):
        concepts = target.concepts(place, len(points))
        trial, eraser = Eraser.fit_each(points, concepts, [~test, np.ones_like(test)])
        left = _what_is_left(points, trial, packed, test, seed)
        if not eraser.variance_kept:  # probes on identical vectors would rank rounding errors
            left |= {k: np.full_like(v, 0.5) for k, v in left.items() if not k.endswith("before")}
        erased = target.aspects.join(
            measured.aspects.select("relation", "value").with_columns(**left),
            on=["relation", "value"],
            how="left",
            maintain_order="left",
        )
        kept = _other_axes(others, measured.aspects["relation"], packed)
        kept &= ~target.includes(others.aspects)
        lost = _what_is_lost(points, eraser, others, kept, test, seed)
        figures = _figures(target, erased.select(*_ABOUT, *left), lost, eraser, seed)
        record = cut_record(vectors, vectors.ids, target.telling_relations(miner))
        return Erased(vectors, inside, eraser, figures, record)


def _erased_block(eraser: Eraser, item: tuple[Rows, Bools]) -> Floats:
    block, inside = item[0].read().copy(), item[1]
    block[inside] = eraser.apply(block[inside])
    return block


def _what_is_left(
    points: Rows, trial: Eraser, packed: PackedLabels, test: Bools, seed: int
) -> dict[str, Floats]:
    """The erased aspects' AUCs, from an eraser that never saw the members in `test`."""
    versions = {"before": points, "after": points.through(trial.apply)}
    aucs = {
        f"{probe}_auc_{when}": _aucs(each, packed, [test], probe, seed)
        for probe in ("linear", "kernel")
        for when, each in versions.items()
    }
    return aucs | {"new_members_auc": _cross_validated_auc(versions["after"], packed, test, seed)}


def _what_is_lost(
    points: Rows, eraser: Eraser, mined: Labelling, kept: Bools, test: Bools, seed: int
) -> pl.DataFrame:
    """The other axes' AUCs under the final eraser, which sees more rare values than the trial."""
    every = mined.packed
    packed = PackedLabels(every.size, every.positive[kept], every.known[kept], every.unseen[kept])
    before, after = (
        _aucs(each, packed, [test], "linear", seed)
        for each in (points, points.through(eraser.apply))
    )
    lost = mined.aspects.filter(kept).select(_ABOUT)
    return lost.with_columns(auc_before=before, auc_after=after, lost=before - after)


def _spread(packed: PackedLabels, places: Ints, size: int) -> PackedLabels:
    """The same labels at these places among more members, whose own are unknown."""

    def column(old: Bits) -> Bits:
        new = np.zeros(size, dtype=bool)
        new[places[bits.members(old)]] = True
        return np.packbits(new)

    parts = packed.positive, packed.known, packed.unseen
    shape = len(packed.positive), -(-size // 8)
    return PackedLabels(
        size, *(np.array([*map(column, part)], np.uint8).reshape(shape) for part in parts)
    )


def _other_axes(mined: Labelling, relations: pl.Series, erased: PackedLabels) -> Bools:
    """Erasing "male" erases "female" too; but one type or many-valued value spares the others."""
    kept = np.ones(len(mined.aspects), dtype=bool)
    for positive, known, relation in zip(erased.positive, erased.known, relations, strict=True):
        siblings = (mined.aspects["relation"] == relation).to_numpy()
        common = known & mined.packed.known[siblings]
        differing = bits.count(common & (positive ^ mined.packed.positive[siblings]))
        kept[siblings] &= np.abs(bits.count(common) - 2 * differing) <= 0.99 * bits.count(common)
    return kept


def _aucs(points: Rows, packed: PackedLabels, tests: list[Bools], probe: str, seed: int) -> Floats:
    """Each aspect's mean AUC on the tests, each from a fit without its members."""
    if not len(packed.positive):
        return np.empty(0)
    held = [np.packbits(test) for test in tests]
    fits = fit_each(points, packed.positive, [packed.known & ~each for each in held], probe, seed)
    areas = [
        tested(fit.probes, points, packed.positive, packed.known & each)[1]
        for fit, each in zip(fits, held, strict=True)
    ]
    return np.ma.masked_invalid(areas).mean(axis=0).filled(np.nan)


def _cross_validated_auc(points: Rows, packed: PackedLabels, test: Bools, seed: int) -> Floats:
    """A linear probe both trained and scored on members that the eraser never saw."""
    folds = np.full(len(test), -1, dtype=np.int8)
    folds[test] = sampling.folds(int(test.sum()), seed)
    among_test = replace(packed, known=packed.known & np.packbits(test))
    return _aucs(
        points, among_test, [folds == fold for fold in range(sampling.FOLDS)], "linear", seed
    )


def _figures(
    target: Target, erased: pl.DataFrame, others: pl.DataFrame, eraser: Eraser, seed: int
) -> Answer:
    erased = erased.fill_nan(None)
    others = others.fill_nan(None).sort(
        "lost", descending=True, nulls_last=True, maintain_order=True
    )
    median = others.select(pl.median("lost")).item()
    measured = erased.drop_nulls("linear_auc_before")
    cost = (
        f"Erasing {len(erased):,} {'value' if len(erased) == 1 else 'values'} removed "
        f"{eraser.rank:,} of {len(eraser.centre):,} directions, and left "
        f"{eraser.variance_kept:.1%} of the members' variance."
    )
    if not eraser.variance_kept:
        cost += " Nothing is left: all members now have the same vector."
    if eraser.variance_kept < _LITTLE_KEPT:
        log.warning(f"{cost} To keep more, erase only some values, or coarser ones.")
    notes = [
        cost,
        "LEACE guards against linear probes only. The last column is a linear probe trained on "
        "members that the eraser never saw.",
    ]
    if len(measured) < len(erased):
        notes.append(
            f"{len(erased) - len(measured):,} of the values are erased but not measured: figures "
            f"are for the {MOST_MEASURED} commonest with {FEWEST_MEASURED} members on each side."
        )
    sections = [
        Section(
            f"Erased from {target.name}: AUC of fresh probes on held-out members (0.5 is chance)",
            ["aspect", "linear before", "after", "kernel before", "after", "new members"],
            measured.drop("relation", "value").rows(),
            " ".join(notes),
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
    parts = {
        "class": target.group.id,
        "values": len(erased),
        "rank": eraser.rank,
        "variance_kept": eraser.variance_kept,
        "seed": seed,
        "erased": erased,
        "others": others,
        "median_auc_lost": median,
    }
    return Answer(parts, sections)
