"""Write docs/commands.md from the commands' own definitions: python scripts/document_commands.py"""

import inspect
from collections import Counter
from pathlib import Path

from cyclopts import App, Argument

from aspecta.cli import COMMANDS, make_app, shown_default

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
_OWN_GROUPS = ("Arguments", "Parameters")
_OPENING = """\
# Commands

`aspecta COMMAND --help` says the same. `python scripts/document_commands.py` writes this page.

Results go to standard output and notes to standard error. The exit status is 0, or 2 for bad input,
or 130 after Ctrl-C. An option marked … may be repeated.
"""


def page() -> str:
    app = make_app()
    groups = {command: _groups(app[command]) for command in COMMANDS}
    uses = Counter(title for each in groups.values() for title in each)
    shared: dict[str, list[Argument]] = {}
    overview = [f"| [`{c}`](#{c}) | {_summary(app[c])} |" for c in COMMANDS]
    parts = [_OPENING, "\n".join(["| command | what it does |", "|---|---|", *overview, ""])]
    for command, by_title in groups.items():
        links, own = [], []
        for title, arguments in by_title.items():
            if title in _OWN_GROUPS or uses[title] == 1:
                own += arguments
            else:
                shared[title] = arguments
                links.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
        parts += [f"## `{command}`\n", f"{_summary(app[command])}\n", _table(own)]
        if links:
            parts.append(f"Also the options for {', '.join(links)}.\n")
    for title, arguments in shared.items():
        parts += [f"## {title}\n", _table(arguments)]
    return "\n".join(parts)


def _summary(command: App) -> str:
    return (inspect.getdoc(command.default_command) or "").partition("\n")[0]


def _groups(command: App) -> dict[str, list[Argument]]:
    groups: dict[str, list[Argument]] = {}
    defaults = make_app(()).default_parameter
    for argument in command.assemble_argument_collection(
        default_parameter=defaults, parse_docstring=True
    ):
        if argument.show:
            groups.setdefault(argument.parameter.group[0].name, []).append(argument)
    return groups


def _table(arguments: list[Argument]) -> str:
    return "\n".join(["| option | default | meaning |", "|---|---|---|", *map(_row, arguments), ""])


def _row(argument: Argument) -> str:
    default = argument.field_info.default
    names = ", ".join(f"`{name}`" for name in argument.names) + " …" * (default == ())
    said = "required" if argument.required else shown_default(default) or ""
    return f"| {names} | {said} | {' '.join((argument.parameter.help or '').split())} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
