"""The command line: thin views of the library. Only this package prints and exits."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from cyclopts import (
    App,
    CycloptsError,
    Group,
    MissingArgumentError,
    Parameter,
    UnusedCliTokensError,
)

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.results.display import shown

# The help lists the commands under the README's questions. Each is the function of that name in
# the module of that name, which imports the library only when it runs.
GROUPS = {
    "What does my model store and infer?": ("demo", "fit", "discover", "figures"),
    "Which of my models is better?": ("audit", "embed"),
    "Why did it predict this?": ("predict", "why", "reliance"),
    "How do I remove an attribute?": ("bias", "erase"),
    "How do I get my files in?": ("profile",),
    "Using a space": (
        "explore",
        "similar",
        "explain",
        "find",
        "cluster",
        "review",
        "index",
        "judge",
        "export",
    ),
}
COMMANDS = tuple(command for group in GROUPS.values() for command in group)


def make_app(commands: Sequence[str] = COMMANDS) -> App:
    app = App(
        name="aspecta",
        help="Learn what knowledge-graph embeddings store and infer, and name their dimensions.\n\n"
        "Start with `demo`, or with `profile` and `fit` on a graph of your own.",
        version=_version,
        default_parameter=Parameter(negative=(), show_default=shown_default),
        result_action="return_value",
    )
    for title, members in GROUPS.items():
        group = Group.create_ordered(title)
        for position, command in enumerate(members):
            if command in commands:
                function = resolve_name(f"aspecta.cli.{command}:{command}")
                app.command(function, group=group, sort_key=position)
    app["--help"].group = app["--version"].group = Group.create_ordered("Options")
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
        # The process is ours. Collecting garbage during imports and at exit is a tenth of a search.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    # Only the help and a mistyped command need them all.
    named = [command for command in COMMANDS if command in arguments[:1]]
    app = make_app(named or COMMANDS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows has no κ
    notes = logging.StreamHandler(sys.stderr)
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CycloptsError as error:
        manual = " ".join(["aspecta", *named, "--help"])
        print(f"aspecta: {shown(_mistake(error))} See `{manual}`.", file=sys.stderr)
        return 2
    except (InputError, OSError) as error:
        print(f"aspecta: {shown(error)}", file=sys.stderr)
        return 2
    except MemoryError as error:
        print(f"aspecta: Out of memory ({error}). See docs/scale.md.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(notes)
    return 0


def _mistake(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError):
        return (
            f"Did not expect {examples(error.unused_tokens or [])}. Quote a name that has spaces, "
            "and give each option one value."
        )
    if isinstance(error, MissingArgumentError) and error.argument and not error.keyword:
        return f"{error.argument.name} is required."
    return str(error)


def shown_default(value: object) -> str | None:
    return None if value is None or value is False or value == () else str(value)


def _version() -> str:
    from importlib.metadata import version

    return version("aspecta")
