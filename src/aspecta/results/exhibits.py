"""How a result's charts and tables are arranged: in panels, and behind choices."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Literal

import numpy as np

from aspecta.results.charts import Chart
from aspecta.results.tables import Table

type Exhibit = Chart | Table | Panel | Choice


@dataclass(frozen=True, eq=False)
class Each:
    """Stands in a description for a value that depends on the option of the `Choice` around it.

    So the charts of a thousand axes are described once, with a row of a matrix for each axis.
    """

    values: Any
    """A list or a matrix, with a row for each option."""
    template: str | None = None
    """Text in which the value takes the place of `{}`."""
    words: Sequence[str] | None = None
    """What the matrix's numbers stand for. A negative number is padding."""

    def at(self, option: int) -> Any:
        value = self.values[option]
        if self.words is not None:
            return [self.words[number] for number in value if number >= 0]
        if self.template is not None:
            return self.template.replace("{}", value)
        return value.tolist() if isinstance(value, np.ndarray) else value


@dataclass(frozen=True)
class Panel:
    """A titled part of a report."""

    title: str
    parts: Sequence[Exhibit]
    note: str = ""
    kind: Literal["panel"] = "panel"


@dataclass(frozen=True)
class Choice:
    """Exhibits of which a report shows those of one option at a time."""

    name: str
    """What is chosen, as in "axis". It is also the key in the page's address."""
    options: Sequence[str]
    parts: Sequence[Sequence[Exhibit]]
    """Each option's exhibits, or one list for all options, in which `Each` holds what differs."""
    table: Table | None = None
    """A row for each option, to pick from. Without it there is a menu."""
    featured: Sequence[int] | None = None
    """The options that are written to files, if not all. The report opens on the first."""
    kind: Literal["choice"] = "choice"

    def __post_init__(self) -> None:
        # An address and a file name an option, so two of the same name are numbered.
        seen: Counter[str] = Counter()
        names = []
        for name in self.options:
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        object.__setattr__(self, "options", names)


def chosen(part: Any, option: int) -> Any:
    """Return a description with every `Each` replaced by its value for one option."""
    if isinstance(part, Each):
        return part.at(option)
    if isinstance(part, list | tuple):
        return [chosen(item, option) for item in part]
    if is_dataclass(part) and not isinstance(part, type | Choice):
        return replace(
            part, **{f.name: chosen(getattr(part, f.name), option) for f in fields(part)}
        )
    return part


def flattened(
    parts: Sequence[Exhibit], within: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Chart | Table]]:
    """Yield every chart and table, after the options that lead to it and its own name."""
    for part in parts:
        if isinstance(part, Panel):
            yield from flattened(part.parts, within)
        elif isinstance(part, Choice):
            yield from flattened([part.table] if part.table else [], within)
            for option in part.featured or range(len(part.options)):
                own = chosen(part.parts[option % len(part.parts)], option)
                yield from flattened(own, (*within, part.options[option]))
        else:
            yield (*within, part.name), part
