"""How a result shows itself: one description, for the terminal and for notebooks."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any


@dataclass(frozen=True)
class Section:
    """A titled table, or with no `header` a paragraph."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    note: str = ""

    def is_text(self, column: int) -> bool:
        return any(isinstance(row[column], str | list) for row in self.rows)


def shown(value: Any) -> str:
    """A value for people. Control characters are dropped, so a label cannot drive the terminal."""
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:z.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, list):
        return "\n".join(map(shown, value))
    return "".join(c if c.isprintable() else " " for c in str(value))


def command_line(name: str, /, *arguments: object, **options: object) -> str:
    """Return an aspecta command as one line that can be pasted into a shell.

    An option that is None is left out, a tuple repeats its option, and a bool is a flag.
    """
    flags = []
    for key, given in options.items():
        option = key.rstrip("_").replace("_", "-")
        for value in given if isinstance(given, tuple) else [given]:
            if isinstance(value, bool):
                flags.append(f"--{option}" if value else f"--no-{option}")
            elif value is not None:
                joint = "=" if str(value).startswith("-") else " "
                flags.append(f"--{option}{joint}{shell_word(str(value))}")
    words = [shell_word(str(argument)) for argument in arguments]
    if any(str(argument).startswith("-") for argument in arguments):
        return " ".join(["aspecta", name, *flags, "--", *words])
    return " ".join(["aspecta", name, *words, *flags])


def shell_word(text: str) -> str:
    """Quote text as one word of a command, in printable characters only."""
    if os.name == "nt":
        return f'"{text}"' if shlex.quote(text.replace("\\", "/")).startswith("'") else text
    if text.isprintable():
        return shlex.quote(text)
    escaped = (
        c
        if c.isprintable() and c not in "\\'!"
        else "".join(map("\\{:03o}".format, os.fsencode(c)))
        for c in text
    )
    return f"$'{''.join(escaped)}'"


def as_text(sections: Sequence[Section]) -> str:
    """Each row as a short paragraph, which suits rows that hold lists."""
    lines = []
    for section in sections:
        lines += ["", shown(section.title), *filter(None, [shown(section.note)])]
        for first, *rest in section.rows:
            cells = list(zip(section.header[1:], rest, strict=True))
            figures = [f"{h} {shown(cell)}" for h, cell in cells if not isinstance(cell, list)]
            lines += [""] * (len(figures) < len(cells))
            lines.append(f"  {shown(first)}" + f"  ({', '.join(figures)})" * bool(figures))
            for heading, cell in cells:
                for number, item in enumerate(cell if isinstance(cell, list) else ()):
                    lines.append(f"      {'' if number else heading:<9}{shown(item)}")
    return "\n".join(lines)


def as_html(sections: Sequence[Section]) -> str:
    from html import escape

    def cells(tag: str, section: Section, row: Sequence[Any]) -> str:
        sides = ("left" if section.is_text(i) else "right" for i in range(len(row)))
        style = "vertical-align:top;white-space:pre-line;text-align"
        return "".join(
            f'<{tag} style="{style}:{side}">{escape(shown(cell))}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )

    parts = []
    for section in sections:
        parts.append(f"<p><b>{escape(section.title)}</b><br>{escape(section.note)}</p>")
        if section.rows:
            head = cells("th", section, section.header)
            body = "".join(f"<tr>{cells('td', section, row)}</tr>" for row in section.rows)
            parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
    # The classes stop notebooks from typesetting a label such as "$5 to $10" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def score(value: float | None) -> str:
    """A fraction to two places, or a dash where it could not be measured."""
    return "–" if value is None else f"{value:z.2f}"


def span(interval: Sequence[float] | None) -> str:
    """An interval in words, or a dash where there is none."""
    return "–" if interval is None else " to ".join(map(score, interval))


def counted(number: int, one: str, many: str | None = None) -> str:
    """A number with its noun, as in "1 axis" and "1,200 axes"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def short_names(names: Iterable[str], width: int) -> list[str]:
    """Shorten each name to at most `width` characters, so that the part that differs stays.

    A name first keeps the words at which it parts from the other names, and then as much of its
    end as fits. An ellipsis stands for what is left out.
    """
    names = list(names)
    if all(len(name) <= width for name in names):
        return names
    word = re.compile(rf"\w{{1,{max(width // 2 - 2, 1)}}}\W{{0,3}}|\W")
    split = [tuple(word.findall(name)) for name in names]
    followers: dict[tuple[str, ...], set[str]] = {}
    for words in split:
        for at, each in enumerate(words):
            followers.setdefault(words[:at], set()).add(each)

    def joined(words: tuple[str, ...], kept: set[int]) -> str:
        runs = groupby(range(len(words)), kept.__contains__)
        return "".join("".join(words[at] for at in run) if keep else "…" for keep, run in runs)

    def shortened(words: tuple[str, ...]) -> str:
        if sum(map(len, words)) <= width:
            return "".join(words)
        backwards = range(len(words) - 1, -1, -1)
        forks = [at for at in backwards if len(followers[words[:at]]) > 1]
        kept: set[int] = set()
        for wanted in (forks[:1], forks[-1:], forks, backwards):
            for at in wanted:
                if len(joined(words, kept | {at})) > width:
                    break
                kept.add(at)
        return joined(words, kept).replace(" …", "…")

    return [shortened(words) for words in split]
