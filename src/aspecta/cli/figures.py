"""`aspecta figures`."""

from pathlib import Path

from aspecta.cli.options import Json
from aspecta.cli.printing import print_json
from aspecta.results.display import counted, shown


def figures(folder: Path, /, *, out: Path, space: str | None = None, json: Json = False) -> None:
    """Write a result's charts as SVG and PDF, and its tables as CSV and LaTeX.

    Args:
        folder: A folder with a report, as `fit`, `audit` and the others save it.
        out: The folder to write.
        space: Only this space of a fit, if the folder holds several.
    """
    from aspecta import plots
    from aspecta.space.loading import load

    files = plots.save(folder if space is None else load(folder, space), out)
    if json:
        print_json({"files": list(map(str, files))})
    else:
        charts, tables = (sum(file.suffix == end for file in files) for end in (".svg", ".csv"))
        print(f"Wrote {counted(charts, 'chart')} and {counted(tables, 'table')} to {shown(out)}.")
