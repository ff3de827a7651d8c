"""Fitted probes: arrays that turn any vector into one coordinate an aspect."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from aspecta.compute import bits, matrices
from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks
from aspecta.compute.bits import Bits
from aspecta.compute.rows import Rows
from aspecta.compute.threads import parallel_map
from aspecta.probes.calibration import sigmoid
from aspecta.probes.rbf import Rbf

_BLOCK = 512  # stays in the processor's cache


@dataclass(frozen=True, eq=False)
class KernelTerm:
    """The RBF part of the aspects `columns`, which share their scaling and landmarks."""

    columns: Ints
    scale: Floats
    """Multiplies each dimension; √γ is part of it."""
    landmarks: Ints
    """Rows of `Probes.landmarks`."""
    weights: Floats


@dataclass(frozen=True, eq=False)
class Probes:
    """An aspect's decision value is its linear or kernel term, plus its bias."""

    kinds: tuple[str, ...]
    """The probe behind each aspect; "none" where its labels had only one side."""
    centre: Floats
    weights: Floats
    """Dimensions × aspects, for vectors less `centre`; zero for kernel aspects."""
    bias: Floats
    slope: Floats
    intercept: Floats
    landmarks: Floats
    kernels: tuple[KernelTerm, ...]

    def decide(self, vectors: Floats | Rows) -> Floats:
        """Rows × aspects of decision values; positive means "has it".

        The result is in a temporary file if it is large and the vectors are not in memory.
        """
        from aspecta.compute.tasks import fill_rows

        new: Any = np.empty if matrices.is_in_memory(vectors) else matrices.new_matrix
        scores = new((len(vectors), len(self.bias)), np.float32)
        points = Rows.of(vectors)
        most = points.most_at_once
        return fill_rows("Placing members", scores, self._scores, points.__getitem__, most)

    def decide_where(self, points: Rows, wanted: Bits) -> tuple[Ints, Floats]:
        """Return the rows with a wanted cell, and their values. Only wanted cells are valid."""
        from aspecta.compute.tasks import fill_rows

        rows = bits.members(np.bitwise_or.reduce(wanted))
        needs = np.array([np.bitwise_or.reduce(wanted[term.columns]) for term in self.kernels])

        def item(block: slice) -> tuple[Rows, Bools | None]:
            return points[rows[block]], bits.at(needs, rows[block]) if self.kernels else None

        scores = matrices.new_matrix((len(rows), len(self.bias)), np.float32, "F")
        return rows, fill_rows("Testing", scores, self._needed_scores, item, points.most_at_once)

    def scores(self, vectors: Floats) -> Floats:
        """`decide` for a block that is in memory, without starting any task."""
        return self._scores(Rows.of(vectors))

    def probabilities(self, decisions: Floats) -> Floats:
        """Calibrated P(has it) for the decision values of entities that were not trained on."""
        return sigmoid(self.slope * decisions + self.intercept)

    def to_arrays(self) -> dict[str, Any]:
        arrays = {
            name: np.asarray(value) for name, value in vars(self).items() if name != "kernels"
        }
        for number, term in enumerate(self.kernels):
            arrays |= {f"kernel_{number}_{name}": value for name, value in vars(term).items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Probes:
        kernels = tuple(
            KernelTerm(*(arrays[f"kernel_{number}_{field.name}"] for field in fields(KernelTerm)))
            for number in range(sum(name.endswith("_columns") for name in arrays))
        )
        plain = {f.name: arrays[f.name] for f in fields(cls) if f.name not in ("kinds", "kernels")}
        return cls(kinds=tuple(arrays["kinds"].tolist()), kernels=kernels, **plain)

    def _scores(self, points: Rows) -> Floats:
        return self._needed_scores((points, None))

    def _needed_scores(self, item: tuple[Rows, Bools | None]) -> Floats:
        """Score some rows. With a mask of rows × kernel terms, only those terms are computed."""
        vectors, needs = item[0].read(), item[1]
        scores = np.empty((len(vectors), len(self.bias)), dtype=np.float32)
        for block in row_blocks(len(vectors), _BLOCK):
            np.matmul(self._centred(vectors[block]), self.weights, out=scores[block])
            scores[block] += self.bias
        for number, term in enumerate(self.kernels):
            rows = np.arange(len(vectors)) if needs is None else np.flatnonzero(needs[:, number])
            scores[np.ix_(rows, term.columns)] += self._kernel_scores(term, vectors, rows)
        return scores

    def _kernel_scores(self, term: KernelTerm, vectors: Floats, rows: Ints) -> Floats:
        similarities = Rbf(self._centred(self.landmarks[term.landmarks]) * term.scale, 1.0)

        def of_block(block: slice) -> Floats:
            return similarities(self._centred(vectors[rows[block]]) * term.scale) @ term.weights

        return np.vstack([term.weights[:0], *parallel_map(of_block, row_blocks(len(rows), _BLOCK))])

    def _centred(self, vectors: Floats) -> Floats:
        return (vectors - self.centre).astype(np.float32, copy=False)
