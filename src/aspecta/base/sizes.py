"""The sizes at which work is cut into blocks, sampled or refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Sizes:
    block_bytes: int = 16 << 20
    """A matrix is read in blocks of about this size."""
    bytes_in_memory: int = 32 << 20
    """A larger new matrix lives in a temporary file."""
    table_rows: int = 1 << 19
    """A table of ids is coded in blocks of this many rows."""
    task_rows: int = 65_536
    task_cells: int = 1 << 24
    """A task reads at most so many rows of a matrix, and so many numbers."""
    most_rows: int = 2_000_000_000
    """The limit on entities, vectors and triples: codes are int32, as Polars' row counts are."""
    group_members: int = 50_000
    """A larger group of labelled members is solved from its sums and a sample of this size."""
    class_members: int = 50_000
    """A larger class is never in memory as a whole."""
    simtop_members: int = 20_000
    """simtop's search is quadratic, so a larger class's neighbours come from a sample."""
    exact_kernel_members: int = 5000
    landmarks: int = 2500
    """The kernel probe solves a larger group on this many landmarks."""
    exact_leverage_members: int = 20_000
    """In a larger group, it estimates leverages by a random projection."""
    untried_members: int = 20_000
    trial_landmarks: int = 600
    """For a larger group, the probe `auto` first tries the kernel on this many landmarks."""
    explorer_members: int = 3_000_000
    """The page holds about ten bytes for each member, and goes through all at every step."""
    compared_names: int = 50_000
    """A misspelt name is compared with at most so many others, since difflib is slow."""


_stack = [Sizes()]


def sizes() -> Sizes:
    return _stack[-1]


@contextmanager
def resized(**changes: int) -> Iterator[None]:
    """Run with other sizes in this process, so that a small input takes a large one's path."""
    _stack.append(replace(sizes(), **changes))
    try:
        yield
    finally:
        _stack.pop()
