"""Puts exhibits into a page as JSON, and reads them back from one."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aspecta.results.charts import COLOURS
from aspecta.results.exhibits import Each, Exhibit
from aspecta.results.tables import LATEX, Column

_ELEMENT = re.compile('<script type="application/json" id="exhibits">(.*?)</script>', re.S)


def embedded(exhibits: Sequence[Exhibit]) -> dict[str, Any]:
    """Return the page's JSON. What several `Each` hold is stored once, in `shared`."""
    places: dict[int, int] = {}
    shared: list[Any] = []

    def place(values: Any) -> int | None:
        if values is not None and id(values) not in places:
            places[id(values)] = len(shared)
            shared.append(_packed(values) if isinstance(values, np.ndarray) else values)
        return places.get(id(values))

    def plain(part: Any) -> Any:
        if isinstance(part, Each):
            return {
                "each": place(part.values),
                "words": place(part.words),
                "template": part.template,
            }
        if is_dataclass(part):
            own = {f.name: getattr(part, f.name) for f in fields(part)}
            if isinstance(part, Column) and part.digits is not None:
                # Rounded here alone, so that a table cannot disagree with a sentence.
                return own | {"cells": part.cells()}
            return {name: plain(value) for name, value in own.items() if value is not None}
        if isinstance(part, list | tuple) and part and not isinstance(part[0], str | float | int):
            return list(map(plain, part))
        return part

    return {"parts": plain(exhibits), "shared": shared, "colours": COLOURS, "latex": LATEX}


def read_exhibits(page: Path) -> list[Exhibit]:
    """Return the exhibits of a report that holds no packed matrix, as only that of a fit does."""
    from pydantic import TypeAdapter

    document = json.loads(_ELEMENT.findall(page.read_text(encoding="utf-8"))[0])

    def restored(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(restored, part))
        if not isinstance(part, dict):
            return part
        if isinstance(part.get("each"), int):
            return Each(document["shared"][part["each"]], part["template"])
        return {name: restored(value) for name, value in part.items()}

    return TypeAdapter(list[Exhibit]).validate_python(restored(document["parts"]))


def _packed(matrix: Any) -> dict[str, Any]:
    """Pack whole numbers as they are, and others as 255 steps between their row's two ends."""
    packed = {"width": matrix.shape[1]}
    if matrix.dtype.kind == "f":
        low, high = matrix.min(axis=1, keepdims=True), matrix.max(axis=1, keepdims=True)
        step = np.where(high > low, (high - low) / 254, 1)
        matrix = np.rint((matrix - low) / step).astype(int) - 127
        packed["scales"] = _base64(np.hstack([low + 127 * step, step]).astype("<f4"))
    size = next(size for size in (1, 2, 4) if matrix.max(initial=0) < 2 ** (8 * size - 1))
    return packed | {"size": size, "numbers": _base64(matrix.astype(f"<i{size}"))}


def _base64(array: Any) -> str:
    return b64encode(array.tobytes()).decode()
