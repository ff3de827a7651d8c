"""CSV in which a name such as `=1+1` stays text when a spreadsheet opens it."""

from collections.abc import Iterable

import polars as pl

from aspecta.base.folders import StrPath

_FORMULA = r"'*\s*[=+\-@]"


def guarded(text: pl.Series) -> pl.Series:
    """Put an apostrophe before whatever a spreadsheet would run. `unguarded` undoes it."""
    return text.cast(pl.String).str.replace(f"^({_FORMULA})", "'${1}")


def unguarded(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^'({_FORMULA})", "${1}")


def guarded_frame(frame: pl.DataFrame) -> pl.DataFrame:
    """Guard a frame's text cells and its column names."""
    text = pl.String | pl.Categorical | pl.Enum
    columns = [guarded(column) if isinstance(column.dtype, text) else column for column in frame]
    return pl.DataFrame(dict(zip(guarded(pl.Series(frame.columns)), columns, strict=True)))


def write_csv(frame: pl.DataFrame, path: StrPath) -> None:
    """Write UTF-8 CSV with a header. Text is quoted, so no other separator can split a cell."""
    write_csv_blocks([frame], path)


def write_csv_blocks(frames: Iterable[pl.DataFrame], path: StrPath) -> None:
    """Write CSV as `write_csv` does, for a table that comes in blocks of rows."""
    with open(path, "wb") as stream:  # noqa: PTH123 - Polars would take a URL for a path
        for number, frame in enumerate(map(guarded_frame, frames)):
            frame.write_csv(stream, include_header=not number, quote_style="non_numeric")
