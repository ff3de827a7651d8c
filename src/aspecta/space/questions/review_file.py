"""A review's lists as a file: a table, or the triples to add and to remove."""

from pathlib import Path

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.folders import StrPath, output_file
from aspecta.base.notes import log
from aspecta.formats.spreadsheet import write_csv

_TRIPLE_COLUMNS = ["head", "relation", "tail", "action", "probability"]
_SUFFIXES = ".csv", ".parquet", ".tsv"


def check_target(to: StrPath) -> None:
    """Raise unless the lists may be written there; call it before the slow work."""
    path = Path(to).expanduser()
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"{to} names no format. Use .csv or .parquet for a table, or .tsv for triples."
        )
    if path.exists():  # it may hold someone's verdicts on an earlier review
        raise InputError(f"{to} exists. Remove it, or name another file.")


def write_review(lists: dict[str, pl.DataFrame], facts: pl.LazyFrame, to: StrPath) -> None:
    """Write each list, with its key as the `action`."""
    table = pl.concat(
        (rows.select(pl.lit(action).alias("action"), pl.all()) for action, rows in lists.items()),
        how="diagonal",
    )
    with output_file(to) as file:
        if file.suffix.lower() == ".csv":
            write_csv(table, file)
        elif file.suffix.lower() == ".parquet":
            table.write_parquet(file)
        else:
            _as_triples(table, facts).write_csv(file, separator="\t")


def _as_triples(table: pl.DataFrame, facts: pl.LazyFrame) -> pl.DataFrame:
    """The rows whose aspect is one link or literal. A class, a number or a path is none."""
    stated = facts.select("head", "relation", tail=pl.coalesce("tail", "tail_label")).cast(
        pl.String
    )
    outgoing = stated.select("relation", value="tail", incoming=False)
    incoming = stated.select(relation="^" + pl.col("relation"), value="head", incoming=True)
    links = pl.concat([outgoing, incoming]).filter(pl.col("value").is_in(table["value"].implode()))
    links_used = links.unique().collect(engine="streaming")
    found = table.join(links_used, on=["relation", "value"], maintain_order="left")
    if len(others := table.join(links_used, on=["relation", "value"], how="anti")):
        log.warning(
            f"{len(others):,} rows are left out, as their aspects are no single triples "
            f"({examples(others['axis'].unique(maintain_order=True))}). A .csv file holds all."
        )
    return found.with_columns(
        head=pl.when("incoming").then("value").otherwise("id"),
        tail=pl.when("incoming").then("id").otherwise("value"),
        relation=pl.col("relation").str.slice(pl.col("incoming").cast(pl.Int8)),
    ).select(_TRIPLE_COLUMNS)
