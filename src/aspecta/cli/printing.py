"""Results on standard output, as JSON or as tables."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from aspecta.display import Section, as_text, shown

if TYPE_CHECKING:
    from aspecta.space.uses.result import Result


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[Any]], note: str = ""
) -> None:
    """Print a table. Cells are shown as plain text, never as markup."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    section = Section(title, header, list(rows))
    columns = [
        Column(Text(name), justify="left" if section.is_text(i) else "right", overflow="fold")
        for i, name in enumerate(header)
    ]
    table = Table(*columns, box=SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in section.rows:
        table.add_row(*(Text(shown(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(
        Text(f"\n{shown(title)}", style="bold"), *filter(None, [Text(note)]), table, sep="\n"
    )


def print_words(headline: str, detail: str) -> None:
    """Print a paragraph that opens in bold."""
    from rich.console import Console
    from rich.text import Text

    paragraph = Text.assemble("\n", (shown(headline), "bold"), " ", shown(detail))
    Console().print(paragraph, soft_wrap=True)


def print_next(*commands: str) -> None:
    """Print commands from `command_line`, each on a line of its own so that it can be copied."""
    print("", *(f"Next: {command}" for command in commands), sep="\n")


def print_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result.to_json())
        return
    for section in result.sections:
        if any(isinstance(cell, list) for row in section.rows for cell in row):
            print(as_text([section]))
        elif section.rows:
            print_table(section.title, section.header, section.rows, section.note)
        else:
            print_words(section.title, section.note)
