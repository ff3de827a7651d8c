"""Opaque text ids, held in one Polars column rather than as a Python object each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Ints

_FEW = 8


class Ids(Sequence[str]):
    """An immutable sequence of ids that reads like a list. `series` is the Polars column."""

    def __init__(self, values: Iterable[object]) -> None:
        if isinstance(values, Ids):
            values = values.series
        if not isinstance(values, pl.Series):
            values = pl.Series([None if v is None else str(v) for v in values], dtype=pl.String)
        self.series: pl.Series = values.cast(pl.String).alias("id")

    def positions(self, wanted: Iterable[object]) -> Ints:
        """Where each wanted id stands in this sequence; -1 where it is absent."""
        sought = Ids(wanted).series
        if sought.equals(self.series) and sought.null_count() == 0:
            return np.arange(len(self))
        own = self.series.to_frame().with_row_index("position")
        if len(sought) * _FEW < len(own):  # a join would build its hash table of the many
            own = own.filter(self.series.is_in(sought.implode()))
        found = sought.to_frame().join(own, on="id", how="left", maintain_order="left")
        return found["position"].cast(pl.Int64).fill_null(-1).to_numpy()

    def take(self, positions: Ints) -> Ids:
        """The ids at these positions."""
        return Ids(self.series.gather(positions))

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        position = self.series[start:stop].index_of(value) if isinstance(value, str) else None
        if position is None:
            raise ValueError(f"{value!r} is not among the ids")
        return start + position

    @overload
    def __getitem__(self, position: int) -> str: ...
    @overload
    def __getitem__(self, position: slice) -> Ids: ...
    def __getitem__(self, position: int | slice) -> str | Ids:
        if isinstance(position, slice):
            return Ids(self.series[position])
        return self.series[int(position)]

    def __len__(self) -> int:
        return len(self.series)

    def __iter__(self) -> Iterator[str]:
        return iter(self.series)

    def __contains__(self, value: object) -> bool:
        return isinstance(value, str) and value in self.series

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Ids | list | tuple):
            return self.series.equals(Ids(other).series)
        return NotImplemented

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.asarray(self.series.to_numpy(), dtype=dtype)

    def __repr__(self) -> str:
        more = f" and {len(self) - 5:,} more" if len(self) > 5 else ""
        return f"Ids({list(self[:5])}{more})"


def check_count(count: int, what: str, where: object) -> None:
    if count > (most := sizes().most_rows):
        raise InputError(
            f"{where} has {count:,} {what}, and the limit is {most:,}. Give a part of them."
        )


def bare_iris(ids: pl.Series) -> pl.Series:
    """`<IRI>` and `IRI` are one id, spelled without the brackets. `<unk>` is no IRI, and stays."""
    distinct = ids if ids.dtype == pl.String else ids.unique().cast(pl.String)
    if not distinct.str.starts_with("<").any():
        return ids
    return ids.cast(pl.String).str.replace(r"^<([a-zA-Z][a-zA-Z0-9+.-]*:[^<>]*)>$", "${1}")
