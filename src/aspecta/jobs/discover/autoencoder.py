"""A top-k sparse autoencoder (Gao et al., "Scaling and evaluating sparse autoencoders", 2024)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aspecta.base.notes import progress
from aspecta.compute.arrays import Floats, row_blocks
from aspecta.jobs.discover.settings import SparseSettings
from aspecta.stats.neighbours import smallest, unit_rows

_BATCH = 256
_RATE = 3e-3
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """A point is rebuilt as its `active` strongest features' strengths times their directions."""

    encoder: Floats
    bias: Floats
    directions: Floats
    active: int

    def encode(self, points: Floats) -> sparse.csr_array:
        """Points × features."""
        blocks = []
        for rows in row_blocks(len(points), _BLOCK):
            scores = points[rows] @ self.encoder.T + self.bias
            top = smallest(-scores, self.active)
            strengths = np.maximum(np.take_along_axis(scores, top, axis=1), 0).ravel()
            starts = np.arange(len(top) + 1) * self.active
            blocks.append(sparse.csr_array((strengths, top.ravel(), starts), shape=scores.shape))
        return sparse.vstack(blocks, format="csr")


def train(points: Floats, settings: SparseSettings) -> Autoencoder:
    """Fit to standardised points."""
    import torch
    from torch.nn.functional import embedding_bag, mse_loss, normalize

    rng = np.random.default_rng(settings.seed)
    size, dim = points.shape
    # Directions that start at data points are each some entity's best, so few features die.
    seeds = points[np.resize(rng.permutation(size), settings.features)]
    start = unit_rows(seeds + rng.normal(0, 0.1, seeds.shape)).astype(np.float32)
    directions = torch.tensor(start, requires_grad=True)
    encoder = torch.tensor(start / settings.active**0.5, requires_grad=True)
    bias = torch.zeros(settings.features, requires_grad=True)
    data = torch.from_numpy(points / np.float32(dim**0.5))

    optimiser = torch.optim.Adam([directions, encoder, bias], fused=True)
    with progress("Training the autoencoder", settings.steps) as advance:
        for step in range(settings.steps):
            optimiser.param_groups[0]["lr"] = _RATE * min(1, 3 * (1 - step / settings.steps))
            batch = data[rng.integers(size, size=_BATCH)]
            with torch.no_grad():
                top = torch.addmm(bias, batch, encoder.T).topk(settings.active, sorted=False)[1]
            # Only the winners get a gradient, so only their scores are worked out again.
            weights = encoder.index_select(0, top.ravel()).view(*top.shape, dim)
            offsets = bias.index_select(0, top.ravel()).view(top.shape)
            strengths = ((weights * batch[:, None]).sum(dim=2) + offsets).relu()
            rebuilt = embedding_bag(top, directions, per_sample_weights=strengths, mode="sum")
            optimiser.zero_grad()
            torch.autograd.backward(mse_loss(rebuilt, batch))
            optimiser.step()
            with torch.no_grad():
                directions.copy_(normalize(directions))
            advance(1)
    arrays = (encoder, bias * dim**0.5, directions)
    learnt, offset, unit = (array.detach().numpy() for array in arrays)
    return Autoencoder(learnt, offset, unit, settings.active)
