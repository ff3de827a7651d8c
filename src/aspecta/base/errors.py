"""The one error that users are meant to see, and helpers for wording it."""

import shlex
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import islice

EXTRAS = {
    "train": ["torch>=2.16,<3"],
    "rdf2vec": ["gensim>=4.4"],
    "explore": ["starlette>=1.11", "uvicorn>=0.59"],
    "llm": ["openai>=3.80", "sentence-transformers>=6.4"],
    "dask": ["distributed>=2027.1"],
    "index": ["usearch>=2.26"],
}
"""As in pyproject.toml. An editable install's metadata can be older than its code."""


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the remedy; the CLI exits 2."""


class UnusedOptionError(InputError):
    """An option was given where it can have no effect."""


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Raise with the install command unless `module` can be imported."""
    if find_spec(module) is None:
        raise InputError(
            f"{purpose} needs {module}, from the extra `{extra}`. "
            f"Install it with: {_install_command(extra)}"
        )


def _install_command(extra: str) -> str:
    """Names the extra's packages, since pip would look for "aspecta" on PyPI, where it is not."""
    packages = " ".join(f'"{package}"' for package in EXTRAS[extra])
    on_windows = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    python = on_windows if sys.platform == "win32" else shlex.quote(sys.executable)
    if extra == "rdf2vec":  # pip alone cannot build gensim for this Python
        return f"scripts/install_gensim.sh {python} (in a clone of aspecta)"
    return f"{python} -m pip install {packages}"


def refuse_unused(when: str, **options: object) -> None:
    """Raise if one of these options is given, since it would have no effect `when`."""
    for name, value in options.items():
        if value is not None:
            option = f"--{name.replace('_', '-')} (in Python, {name}=)"
            raise UnusedOptionError(f"{option} has no effect {when}. Leave it out.")


def examples(items: Iterable[object], most: int = 3) -> str:
    """The first few items, quoted, for a message."""
    shown = [repr(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def check_k(k: int) -> None:
    if k < 1:
        raise InputError(f"k is {k}. Ask for at least 1.")
