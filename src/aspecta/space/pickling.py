"""Handing spaces to other processes, as joblib and multiprocessing do.

A space reads its facts lazily, through open files and closures. Those cannot travel, so
a pickle holds what they stand for.
"""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import polars as pl

from aspecta.space.space import Space, Spaces

State = dict[str, Any]


def states(spaces: Iterable[Space]) -> list[State]:
    """Each space's fields. What the spaces share, their states share too."""
    read: dict[int, Any] = {}

    def once(value: Any) -> Any:
        if id(value) not in read:
            read[id(value)] = value.collect() if isinstance(value, pl.LazyFrame) else value
        return read[id(value)]

    return [{f.name: once(getattr(space, f.name)) for f in fields(space)} for space in spaces]


def space_from(state: State) -> Space:
    return Space(**state | {"triples": state["triples"].lazy()})


def spaces_from(by_class: dict[str, State]) -> Spaces:
    return Spaces({name: space_from(state) for name, state in by_class.items()})
