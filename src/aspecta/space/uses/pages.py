"""Whether the pages that a search reads from a space's files stay in memory."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from aspecta import mapped
from aspecta.arrays import Ints, row_blocks

MOST_BYTES_KEPT = 1 << 30


class Pages:
    """Reads matrices for the searches of one space.

    A command searches once, and gives back each block that it has read. But mapping pages again
    takes as long as the search, so from the second search on those of a modest space are kept.
    """

    def __init__(self, space_bytes: int) -> None:
        self._modest, self._searches = space_bytes <= MOST_BYTES_KEPT, 0

    def start_search(self) -> None:
        self._searches += 1

    def blocks(self, *matrices: NDArray[Any]) -> Iterator[slice]:
        """As `mapped.blocks`."""
        if not self._kept:
            return mapped.blocks(*matrices)
        row_bytes = sum(mapped.verify(matrix)[:1].nbytes for matrix in matrices)
        return iter(row_blocks(len(matrices[0]), max(1, mapped.BLOCK_BYTES // row_bytes)))

    def rows(self, matrix: NDArray[Any], positions: Ints) -> NDArray[Any]:
        """As `mapped.gather`."""
        if self._kept:
            return mapped.verify(matrix, positions)[positions]
        return mapped.gather(matrix, positions)

    @property
    def _kept(self) -> bool:
        return self._modest and self._searches > 1
