"""What the readers of other tools' models share: their layers, with batch normalisation folded in.

In use, batch normalisation only scales and shifts, so it can become part of the layer beside it.
"""

from typing import Any, NamedTuple

import numpy as np

from aspecta.compute.arrays import Floats
from aspecta.formats.vectors.source import VectorInput
from aspecta.models.memory import check_memory
from aspecta.models.scoring import SCORINGS, ConvE

_EPSILON = 1e-5  # PyTorch's default, which both tools keep


class Normalisation(NamedTuple):
    scale: Floats = np.ones(1, np.float32)
    shift: Floats = np.zeros(1, np.float32)

    def after(self, weight: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """Fold this into the layer that comes before it."""
        return (weight.T * self.scale).T, bias * self.scale + self.shift


class Layers:
    """The arrays whose names in a state dict begin with `prefix`."""

    def __init__(self, source: VectorInput, prefix: str) -> None:
        self._tables, self._prefix = source.tables, prefix

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._tables

    def __getitem__(self, name: str) -> Floats:
        return np.array(self._tables[self._prefix + name](), np.float32)

    def layer(self, name: str) -> tuple[Floats, Floats]:
        """Return a layer's weight and bias."""
        weight, bias = self[f"{name}.weight"], f"{name}.bias"
        return weight, self[bias] if bias in self else np.zeros(len(weight), np.float32)

    def normalisation(self, name: str) -> Normalisation:
        """Return a batch normalisation, or one that changes nothing if there is none."""
        if f"{name}.running_var" not in self:
            return Normalisation()
        weight, bias = self.layer(name) if f"{name}.weight" in self else Normalisation()
        scale = weight / np.sqrt(self[f"{name}.running_var"] + _EPSILON)
        return Normalisation(scale, bias - self[f"{name}.running_mean"] * scale)


def conve(convolution: tuple[Floats, Floats], linear: tuple[Floats, Floats], **shape: Any) -> ConvE:
    """Make ConvE from PyTorch's layers, whose features are ordered by filter first."""
    weight, bias = linear
    by_place = weight.reshape(len(weight), len(convolution[0]), -1).mT.reshape(weight.shape)
    return ConvE(*convolution, np.ascontiguousarray(by_place), bias, **shape)


def mixed(relations: Floats, core: Floats) -> Floats:
    """Make TuckER's matrix for each relation from the core (relation, head, tail), and add a row of
    zeros to each.
    """
    remedy = "Use a machine with more memory."
    check_memory(8 * len(relations) * core[0].size, "Reading this TuckER model", remedy)
    return np.tensordot(relations, np.pad(core, [(0, 0), (0, 1), (0, 0)]), 1)


def unknown_model(name: object) -> str:
    return f"it is a {str(name)[:40]} model, and aspecta scores only {', '.join(SCORINGS)}."
