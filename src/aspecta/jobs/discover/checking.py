"""Whether the vectors hold each candidate.

Probes are fitted without the test members. An aspect is kept or dropped on the leave-one-out
predictions for the others, so the κ on the test members is free of that choice.
"""

from dataclasses import dataclass

import numpy as np

from aspecta.base.notes import progress
from aspecta.compute import bits
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.compute.rows import Rows
from aspecta.compute.threads import parallel_map
from aspecta.jobs.discover.settings import DiscoverySettings
from aspecta.jobs.discover.study import Candidates
from aspecta.probes.evaluation import measure_held_out
from aspecta.probes.fitting import fit_probes
from aspecta.stats.agreement import confusion, fisher_tail, kappa

_ALPHA = 0.001  # low, as the cuts behind the tables were tuned on the same members
_HOPELESS = 0.4  # a linear κ this far below the bar is not made up by a kernel
_SETTLED = 0.95
_MOSTLY = 0.7


@dataclass(frozen=True, eq=False)
class Tables:
    """Confusion tables, 4 × aspects."""

    choosing: Ints
    test: Ints


def beyond_chance(table: Ints, tries: int) -> Bools:
    """Fisher's exact test of each confusion table, with Bonferroni's allowance for `tries`."""
    return np.vectorize(fisher_tail, otypes=[float])(*table) * tries < _ALPHA


def probe_candidates(
    candidates: Candidates, wanted: Bools, test: Bools, settings: DiscoverySettings
) -> Tables:
    """The tables of the `wanted` aspects; the others' are empty."""
    labels, points = candidates.labelling.labels, candidates.study.points
    tables = Tables(*np.zeros((2, 4, len(wanted)), dtype=np.int64))
    training, held_out = points[~test], Rows.of(points[test])

    def measure(columns: Ints, probe: str) -> Floats:
        own = labels[:, columns]
        positive, known = own == 1, own != UNKNOWN
        used = _shared_rows(positive[~test], known[~test])
        probes, left_out = fit_probes(training, positive[~test], used, probe, settings.seed)
        learnt = np.array(probes.kinds) != "none"
        tables.choosing[:, columns] = confusion(positive[~test], left_out > 0, used & learnt)
        truth, counted = bits.packed(positive[test]), bits.packed(known[test])
        tables.test[:, columns], _ = measure_held_out(probes, held_out, truth, counted)
        return kappa(tables.choosing[:, columns])

    def check(columns: Ints) -> None:
        rough = measure(columns, "linear")
        open_ = rough >= settings.min_kappa - _HOPELESS
        if settings.probe == "auto":
            open_ &= rough < _SETTLED
        if settings.probe != "linear" and open_.any():
            measure(columns[open_], settings.probe)
        advance(len(columns))

    entries = np.unique(candidates.entry_of[wanted])
    groups = [np.flatnonzero(wanted & (candidates.entry_of == entry)) for entry in entries]
    with progress("Checking aspects", int(wanted.sum())) as advance:
        parallel_map(check, groups)
    return tables


def _shared_rows(positive: Bools, known: Bools) -> Bools:
    """Aspects with the same members share one solve, so give up a few members to make them so."""
    common = known.all(axis=1, keepdims=True)
    affordable = np.ones(known.shape[1], dtype=bool)
    for side in (positive & known, ~positive & known):
        affordable &= (side & common).sum(axis=0) >= _MOSTLY * side.sum(axis=0)
    return np.where(affordable, common, known)
