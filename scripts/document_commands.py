"""Write docs/commands.md from the commands' own definitions: python scripts/document_commands.py"""

import inspect
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cyclopts import App, Argument

from aspecta.cli import COMMANDS, GROUPS, make_app, shown_default

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
_OWN_GROUPS = ("Arguments", "Parameters")
_OPENING = """\
# Commands

`scripts/document_commands.py` writes this page from `aspecta COMMAND --help`. An option marked …
may be repeated. Those that commands share are explained once, [at the end](#shared-options).

Results go to standard output and notes to standard error. The exit status is 0, or 2 for bad input,
or 130 after Ctrl-C. With `--json`, scores are fractions, and one that cannot be measured is `null`.
"""


def page() -> str:
    app = make_app()
    groups = {command: _groups(app[command]) for command in COMMANDS}
    uses = Counter(title for each in groups.values() for title in each)
    shared = {
        title: arguments
        for each in groups.values()
        for title, arguments in each.items()
        if title not in _OWN_GROUPS and uses[title] > 1
    }
    own = {
        command: [
            argument for title, group in each.items() if title not in shared for argument in group
        ]
        for command, each in groups.items()
    }
    common = _common(argument for arguments in own.values() for argument in arguments)
    parts = [_OPENING]
    for question, commands in GROUPS.items():
        parts.append(f"## {question}\n")
        for command in commands:
            titles = [title for title in groups[command] if title in shared]
            parts += _section(command, _summary(app[command]), own[command], common, titles)
    parts += ["## Shared options\n", _table(common)]
    for title, arguments in shared.items():
        parts += [f"### {title}\n", _table(map(_row, arguments))]
    return "\n".join(parts)


def _section(
    command: str, summary: str, arguments: list[Argument], common: list[str], titles: list[str]
) -> list[str]:
    """A command's usage, its own options in a table, and the shared ones by name."""
    usage = [command, *(_usage(each) for each in arguments if each.required or _positional(each))]
    rows = [_row(each) for each in arguments if _row(each) not in common]
    others = [
        f"`{each.name}`"
        for each in arguments
        if _row(each) in common and not (each.required or _positional(each))
    ]
    others += [f"[{title.lower()}](#{title.lower().replace(' ', '-')})" for title in titles]
    opening = f"{summary} Shared options: {', '.join(others)}.\n"
    return [f"### `{' '.join(usage)}`\n", opening, *([_table(rows)] if rows else [])]


def _common(arguments: Iterable[Argument]) -> list[str]:
    """The rows that stand in several commands. Where one name has two meanings, the commoner."""
    rows = Counter((argument.name, _row(argument)) for argument in arguments)
    by_name: dict[str, str] = {}
    for (name, row), count in rows.most_common():
        if count > 1:
            by_name.setdefault(name, row)
    return sorted(by_name.values(), key=lambda row: ("`-" in row[:4], row))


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


def _positional(argument: Argument) -> bool:
    return not argument.name.startswith("-")


def _usage(argument: Argument) -> str:
    if _positional(argument):
        return argument.name if argument.required else f"[{argument.name}]"
    return f"{argument.name} {argument.name.lstrip('-').upper()}"


def _table(rows: Iterable[str]) -> str:
    return "\n".join(["| option | meaning |", "|---|---|", *rows, ""])


def _row(argument: Argument) -> str:
    default = argument.field_info.default
    names = ", ".join(f"`{name}`" for name in argument.names) + " …" * (default == ())
    shown = None if argument.required else shown_default(default)
    meaning = " ".join((argument.parameter.help or "").split())
    return f"| {names}{f' (default {shown})' if shown else ''} | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
