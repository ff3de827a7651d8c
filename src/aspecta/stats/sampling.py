"""Seeded samples and splits. A `seed` may also be a generator that is already in use."""

import numpy as np

from aspecta.compute import bits
from aspecta.compute.arrays import Bools, Ints
from aspecta.compute.bits import PackedLabels

Seed = int | np.random.Generator
FOLDS = 5
HELD_OUT = 1 / FOLDS


def shuffled(population: int | Ints, seed: Seed, most: int | None = None) -> Ints:
    """These values, or the positions below this number, in a random order; at most `most`."""
    return np.random.default_rng(seed).permutation(population)[:most]


def sample(population: int | Ints, most: int, seed: Seed) -> Ints:
    """At most `most` of these values, or of the positions below this number, in ascending order."""
    return np.sort(shuffled(population, seed, most))


def folds(size: int, seed: Seed, count: int = FOLDS) -> Ints:
    """Give each of `size` members a fold, so that the folds are equally large."""
    return shuffled(size, seed) % count


def stratified_folds(strata: Ints, seed: Seed) -> Ints:
    """Give each member a fold, so that each stratum is spread evenly over them."""
    return np.argsort(np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))) % FOLDS


def held_out(packed: PackedLabels, seed: int) -> Bools:
    """Mark a random fifth of the members, with at least a tenth of each side of an aspect."""
    order = shuffled(packed.size, seed)
    test = np.zeros(packed.size, dtype=bool)
    test[order[: round(HELD_OUT * packed.size)]] = True
    tested = np.packbits(test)
    for columns in (packed.positive, packed.known & ~packed.positive):
        counts = bits.count(columns)
        needed = np.maximum(counts // 10, counts > 1)
        for column in np.flatnonzero(needed > bits.count(columns & tested)):
            lacking = max(0, needed[column] - bits.count(columns[column] & tested))
            test[order[np.unpackbits(columns[column] & ~tested).view(bool)[order]][:lacking]] = True
            tested = np.packbits(test)
    return test
