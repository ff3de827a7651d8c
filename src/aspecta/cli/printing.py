"""Results on standard output, as JSON or as tables."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aspecta.results.display import Section, as_text, shown

if TYPE_CHECKING:
    from aspecta.results.result import Result


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))


def _print_table(section: Section, width: int | None = None) -> None:
    """Print a table. Cells are shown as plain text, never as markup."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [
        Column(Text(name), justify="left" if section.is_text(i) else "right", overflow="fold")
        for i, name in enumerate(section.header)
    ]
    table = Table(*columns, box=SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in section.rows:
        table.add_row(*(Text(shown(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = width or 200
    console.print(
        Text(f"\n{shown(section.title)}", style="bold"),
        *filter(None, [Text(section.note)]),
        table,
        sep="\n",
    )


def print_words(headline: str, detail: str, width: int | None = None) -> None:
    """Print a paragraph that opens in bold."""
    from rich.console import Console
    from rich.text import Text

    paragraph = Text.assemble("\n", (shown(headline), "bold"), " ", shown(detail))
    Console(width=width).print(paragraph, soft_wrap=width is None)


def print_next(*commands: str) -> None:
    """Print commands from `command_line`, each on a line of its own so that it can be copied."""
    print("", *(f"Next: {command}" for command in commands), sep="\n")


def print_result(result: Result, as_json: bool, report: Path | None = None, **more: Any) -> None:
    """Print any result. `report` is the folder of its page, and `more` goes into its JSON."""
    page = {} if report is None else {"report": str(report / "report.html")}
    if as_json:
        print_json(result.to_json() | more | page)
        return
    for section in result.sections:
        if any(isinstance(cell, list) for row in section.rows for cell in row):
            print(as_text([section]))
        elif section.rows:
            _print_table(section, result.width)
        else:
            print_words(section.title, section.note, result.width)
    if page:
        print_words("Report:", page["report"])
