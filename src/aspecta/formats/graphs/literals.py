"""Literal values as text, numbers and dates."""

import polars as pl

from aspecta.data.graph import LITERAL_SCHEMA

_XSD = r"^(?:http://www\.w3\.org/2001/XMLSchema#|xsd:)"
_NUMERIC = (
    _XSD + r"(?:decimal|double|float|\w*[iI]nteger|(?i:(?:unsigned)?(?:int|long|short|byte)))$"
)
_DATED = _XSD + r"(?:date|dateTime|dateTimeStamp|gYear|gYearMonth)$"
_DATE = r"^([-+]?\d{4,})(?:-(0[1-9]|1[0-2]|00)(?:-([0-2]\d|3[01]))?)?(?:[T Z+].*|-\d\d:\d\d)?$"
_TEXT = pl.col("text").str.strip_chars()


def parse_literals(values: pl.DataFrame) -> pl.DataFrame:
    """Add `kind` and `number` to the columns `entity`, `relation` and `text`.

    A `datatype` column decides the kind, and a value that does not fit its datatype is text.
    With no such column, a relation holds numbers or ISO dates if most of its values are that.
    """
    number = _TEXT.cast(pl.Float64, strict=False)
    number = pl.when(number.is_finite()).then(number)
    if "datatype" in values:
        is_number = pl.col("datatype").str.contains(_NUMERIC)
        is_date = pl.col("datatype").str.contains(_DATED)
    else:
        is_number = number.is_not_null().mean().over("relation") > 0.5
        is_date = ~is_number & (_TEXT.str.contains(_DATE).mean().over("relation") > 0.5)
    values = values.with_columns(is_number=is_number, is_date=is_date)
    date = pl.when("is_date").then(_TEXT).str.extract_groups(_DATE)
    year, month, day = (pl.col("date").struct[i].cast(pl.Float64, strict=False) for i in range(3))
    # Twelve months of 31 days keep dates in order in any year, however remote.
    month, day = ((part.fill_null(1) - 1).clip(0) for part in (month, day))
    extra = ["language"] if "language" in values else []
    return (
        values.with_columns(date=date)
        .with_columns(
            number=pl.when("is_number").then(number).otherwise(year + month / 12 + day / 372)
        )
        .with_columns(
            kind=pl.when(pl.col("number").is_null())
            .then(pl.lit("text"))
            .when("is_date")
            .then(pl.lit("date"))
            .otherwise(pl.lit("number"))
        )
        .select(*LITERAL_SCHEMA.names(), *extra)
    )
