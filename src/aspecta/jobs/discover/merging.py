"""Aspects that say the same, such as a club played for and the same club as an affiliation."""

import numpy as np

from aspecta.compute.arrays import UNKNOWN, Ints, row_blocks
from aspecta.jobs.discover.study import Candidates

_SAME = 0.95  # correlation; "born in the US" and "born in North America" stay apart
_SAME_VALUE = 0.8  # for one value of two relations, or of two lifts of one relation
_OVERLAP = 0.5  # of each side of the merged aspect, on which the other must be known
_BLOCK = 8192


def representatives(candidates: Candidates) -> Ints:
    """Return each aspect's representative: itself, or one with the same or the opposite labels.

    The shorter path is preferred, and then the aspect that is known for more members.
    """
    labels, width = candidates.labelling.labels, len(candidates.entry_of)
    both, own, shared = np.zeros((3, width, width), dtype=np.float32)
    for rows in row_blocks(len(labels), _BLOCK):
        block = labels[rows]
        positive, known = (block == 1).astype(np.float32), (block != UNKNOWN).astype(np.float32)
        both += positive.T @ positive
        own += positive.T @ known  # [i, j]: the positives of i on which j is known
        shared += known.T @ known
    spread = own * (shared - own)
    correlation = (both * shared - own * own.T) / np.sqrt(np.maximum(spread * spread.T, 1))

    entries = [candidates.entries[position] for position in candidates.entry_of]
    lengths = np.array([each.length for each in entries])
    first = np.unique([(e.entry.relation or [""])[0] for e in entries], return_inverse=True)[1]
    value = candidates.labelling.aspects["value"].rank("dense").to_numpy()
    # Being born in Brazil and playing there go together, and are still two things.
    akin = (first[:, None] == first) | (lengths[:, None] * lengths == 1)
    same = akin & (value[:, None] == value) & (correlation >= _SAME_VALUE)
    same |= np.abs(correlation) >= _SAME
    for side in (own, shared - own):
        same &= side >= _OVERLAP * side.diagonal()[:, None]

    into = np.arange(width)
    standing = np.zeros(width, dtype=bool)
    for aspect in np.lexsort((-shared.diagonal(), lengths)):
        if (twins := same[aspect] & standing).any():
            into[aspect] = np.argmax(np.abs(correlation[aspect]) * twins)
        else:
            standing[aspect] = True
    return into
