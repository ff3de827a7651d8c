"""Writes a result's charts and tables as files."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context

from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath, check_output, output_folder
from aspecta.base.notes import log, progress
from aspecta.formats.spreadsheet import write_csv
from aspecta.plots.drawing import STYLE, draw
from aspecta.results.charts import Chart
from aspecta.results.display import short_names
from aspecta.results.exhibits import Exhibit, flattened
from aspecta.results.pages.embedding import read_exhibits
from aspecta.results.result import Result
from aspecta.results.tables import Table
from aspecta.space.loading import load_all
from aspecta.space.storage import INDEX

_KIND = "figures"
_LONGEST_PART = 40


def named(result: Result | StrPath) -> dict[str, Chart | Table]:
    """Return a result's charts and tables, by names that are safe for files on any system."""
    exhibits = result.exhibits if isinstance(result, Result) else _saved(Path(result))
    found: dict[str, Chart | Table] = {}
    for path, part in flattened(exhibits):
        words = (re.sub(r"\W+", "-", step.lower(), flags=re.ASCII) for step in path)
        steps = (step.strip("…-").replace("…", "") for step in short_names(words, _LONGEST_PART))
        name = stem = "_".join(filter(None, steps)) or part.kind
        copies = 1
        while name in found:
            name = f"{stem}-{(copies := copies + 1)}"
        found[name] = part
    return found


def write(result: Result | StrPath, out: StrPath) -> list[Path]:
    check_output(out, _KIND, None if isinstance(result, Result) else Path(result))
    parts = named(result)
    with (
        output_folder(out, _KIND) as folder,
        rc_context(STYLE),
        progress("Drawing", len(parts)) as advance,
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        for name, part in parts.items():
            if isinstance(part, Chart):
                figure = draw([part])
                figure.savefig(folder / f"{name}.svg")
                figure.set_layout_engine("none")  # it is laid out now, which is most of the work
                figure.savefig(folder / f"{name}.pdf")
            else:
                write_csv(part.frame(), folder / f"{name}.csv")
                (folder / f"{name}.tex").write_text(part.latex(), encoding="utf-8")
            advance(1)
        files = [Path(out, file.name) for file in sorted(folder.iterdir())]
    if any(str(warning.message).startswith("Glyph") for warning in caught):
        log.warning(
            "Matplotlib's font lacks some letters, so the PDFs show boxes for them. The SVGs are "
            "whole. Name a font that has them as `font.family` in your matplotlibrc."
        )
    return files


def _saved(folder: Path) -> Sequence[Exhibit]:
    if (folder / INDEX).is_file():
        return load_all(folder).exhibits
    if not (page := folder / "report.html").is_file():
        raise InputError(f"{folder} holds no report.html. Name a folder that a command saved.")
    try:
        return read_exhibits(page)
    except ValueError, LookupError, TypeError, RecursionError:
        raise InputError(
            f"{page} is damaged, or from an earlier release. Run its command again."
        ) from None
