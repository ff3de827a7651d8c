"""What a member's links say of its aspects, judged by the other members who have those links.

Each link gives the share of its labelled holders who have an aspect. The member itself is taken
out of every count, and so is anyone who holds the link because of its label. So its own label,
right or wrong, never speaks for itself.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.inference.links import LinkColumns
from aspecta.probes.calibration import logit

_SMOOTHING = 4  # a link's share is pulled to the aspect's frequency, as if by this many members
_PRIOR_WEIGHTS = 1, 0.2  # of that frequency, in the plain mean and in the weighted one


@dataclass(frozen=True, eq=False)
class _Counts:
    features: LinkColumns
    holders: Floats
    """For each feature, the labelled members who have it; 0 if it may not be used."""
    positives: csr_array
    """Features × aspects: how many of the feature's holders have the aspect."""


class Evidence:
    """Counts for some aspects of one relation.

    Args:
        features: The members' links.
        barred: The relations that may not be used, since the labels come from them.
        positive: Members × aspects.
        labelled: The members who are counted.
    """

    def __init__(
        self, features: list[LinkColumns], barred: Bools, positive: csr_array, labelled: Bools
    ) -> None:
        self.positive, self.labelled = positive, labelled
        self.frequency = ((positive.sum(axis=0) + 0.5) / (labelled.sum() + 1)).astype(np.float32)
        self._links = [self._counted(each, ~barred[each.relation]) for each in features]
        own_values = LinkColumns(positive, np.zeros(positive.shape[1], np.int32))
        self._own_values = self._counted(own_values, np.ones(positive.shape[1], dtype=bool))

    def of_links(self, rows: Ints) -> Floats:
        """Rows × aspects × kinds of evidence, in log-odds beyond the aspect's frequency.

        Each kind of feature gives its highest share, its lowest, their mean, and a mean in which
        rare features weigh more. The last column says how weak the case for other values is.
        """
        shares = np.concatenate([self._shares(table, rows) for table in self._links], axis=2)
        highest = shares.max(axis=2, keepdims=True)
        rivals = highest.sum(axis=1, keepdims=True) - highest
        usual = (self.frequency.sum() - self.frequency)[:, None]
        return np.concatenate([self._beyond(shares), np.log((usual + 1e-3) / (rivals + 1e-3))], 2)

    def of_own_values(self, rows: Ints) -> Floats:
        """Rows × aspects × 2: the highest and lowest share among the member's other values."""
        return self._beyond(self._shares(self._own_values, rows)[..., :2])

    @staticmethod
    def has_links(evidence: Floats) -> Bools:
        """Tell from the result of `of_links` whether a member shares a link with a labelled one."""
        return np.abs(evidence).max(axis=(1, 2)) > 1e-4

    def _counted(self, features: LinkColumns, allowed: Bools) -> _Counts:
        holders = (self.labelled.astype(np.float32) @ features.matrix) * allowed
        return _Counts(features, holders, (self.positive.T.tocsr() @ features.matrix).T.tocsr())

    def _shares(self, table: _Counts, rows: Ints) -> Floats:
        totals = np.tile(np.array([1, 1, *_PRIOR_WEIGHTS], np.float32), (len(rows), 1))
        sums = totals[:, :, None] * self.frequency
        counts, features = table.positives, table.features.matrix[rows]
        dependants = table.features.dependants(rows, features)
        lost = dependants @ self.positive
        _add_links(
            (features.indptr.astype(np.int64), features.indices.astype(np.int32, copy=False)),
            (counts.indptr, counts.indices, counts.data),
            (lost.indptr.astype(np.int64), lost.indices.astype(np.int32), lost.data),
            table.holders[features.indices] - dependants @ self.labelled,
            self.labelled[rows],
            _SMOOTHING * self.frequency - self.positive[rows].toarray(),
            table is self._own_values,
            sums,
            totals,
        )
        return (sums / totals[:, :, None]).transpose(0, 2, 1)

    def _beyond(self, shares: Floats) -> Floats:
        return logit(shares) - logit(self.frequency)[:, None]


@njit(cache=True, nogil=True, error_model="numpy")
def _add_links(
    links: tuple[Ints, Ints],
    positives: tuple[Ints, Ints, Floats],
    lost_positives: tuple[Ints, Ints, Floats],
    holders: Floats,
    labelled: Bools,
    start: Floats,
    own_values: bool,
    sums: Floats,
    totals: Floats,
) -> None:
    """Fold each link's shares into its row's maximum, minimum, sum and weighted sum.

    `positives` has a row for each feature; `lost_positives` and `holders` have one for each link.
    """
    lost_starts, lost_aspects, lost_counts = lost_positives
    (link_starts, features), (count_starts, aspects, counts) = links, positives
    hits = np.empty(start.shape[1], np.float32)
    for row in range(len(start)):
        highest, lowest, plain, weighted = sums[row, 0], sums[row, 1], sums[row, 2], sums[row, 3]
        for link in range(link_starts[row], link_starts[row + 1]):
            feature = features[link]
            others = holders[link] - labelled[row]
            if others < 1:
                continue
            for aspect in range(len(hits)):
                hits[aspect] = start[row, aspect]
            for entry in range(count_starts[feature], count_starts[feature + 1]):
                hits[aspects[entry]] += counts[entry]
            for entry in range(lost_starts[link], lost_starts[link + 1]):
                hits[lost_aspects[entry]] -= lost_counts[entry]
            scale, weight = np.float32(1 / (others + _SMOOTHING)), np.float32(1 / np.sqrt(others))
            if own_values:  # a value says nothing about itself
                hits[feature] = highest[feature] / scale
            for aspect in range(len(hits)):
                share = hits[aspect] * scale
                highest[aspect] = max(highest[aspect], share)
                lowest[aspect] = min(lowest[aspect], share)
                plain[aspect] += share
                weighted[aspect] += weight * share
            totals[row, 2] += 1
            totals[row, 3] += weight
