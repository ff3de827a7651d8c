"""Literal values as text, numbers and dates, and as labels for what has no other."""

import polars as pl

from aspecta.data.graph import LITERAL_SCHEMA

_XSD = r"^(?:http://www\.w3\.org/2001/XMLSchema#|xsd:)"
_NUMERIC = _XSD + r"(?i:decimal|double|float|\w*integer|(?:unsigned)?(?:int|long|short|byte))$"
_DATED = _XSD + r"(?:date|dateTime|dateTimeStamp|gYear|gYearMonth)$"
_DATE = r"^([-+]?\d{4,})(?:-(0[1-9]|1[0-2]|00)(?:-([0-2]\d|3[01]))?)?(?:[T Z+].*|-\d\d:\d\d)?$"
_NO_UNIT = r"^$|^xsd:|^http://www\.w3\.org/"
_LOCAL_NAMES = ["name", "label", "title"]
_HONORIFICS = ["http://xmlns.com/foaf/0.1/title", "foaf:title"]
_TEXT = pl.col("text").str.strip_chars()


def parse_literals(values: pl.DataFrame) -> pl.DataFrame:
    """Add `kind` and `number` to the columns `entity`, `relation` and `text`.

    A `datatype` column decides the kind, and a value that does not fit its datatype is text.
    A datatype that is no standard one is taken for the `unit` of a number.
    With no such column, a relation holds numbers or ISO dates if most of its values are that.
    """
    number = _TEXT.cast(pl.Float64, strict=False)
    number = pl.when(number.is_finite()).then(number)
    if "datatype" in values:
        unit = pl.when(~pl.col("datatype").str.contains(_NO_UNIT)).then("datatype")
        values = values.with_columns(unit=unit.cast(pl.Categorical))
        is_number = pl.col("datatype").str.contains(_NUMERIC) | pl.col("unit").is_not_null()
        is_date = pl.col("datatype").str.contains(_DATED)
    else:
        is_number = number.is_not_null().mean().over("relation") > 0.5
        is_date = ~is_number & (_TEXT.str.contains(_DATE).mean().over("relation") > 0.5)
    values = values.with_columns(is_number=is_number, is_date=is_date)
    date = pl.when("is_date").then(_TEXT).str.extract_groups(_DATE)
    year, month, day = (pl.col("date").struct[i].cast(pl.Float64, strict=False) for i in range(3))
    # Twelve months of 31 days keep dates in order in any year, however remote.
    month, day = ((part.fill_null(1) - 1).clip(0) for part in (month, day))
    extra = ["language", "unit"] if "datatype" in values else []
    number = pl.when("is_number").then(number).otherwise(year + month / 12 + day / 372)
    kind = pl.when("is_date").then(pl.lit("date")).otherwise(pl.lit("number"))
    kind = pl.when(pl.col("number").is_null()).then(pl.lit("text")).otherwise(kind)
    values = values.with_columns(date=date).with_columns(number=number).with_columns(kind=kind)
    return values.select(*LITERAL_SCHEMA.names(), *extra)


def one_unit(literals: pl.DataFrame) -> pl.DataFrame:
    """Leave as text each number whose unit is not the commonest of its relation."""
    if "unit" not in literals or literals["unit"].is_null().all():
        return literals
    unit = pl.when(kind="number").then(pl.col("unit").cast(pl.String).fill_null(""))
    is_odd = unit != unit.drop_nulls().mode().min().over("relation")
    kind = pl.when(is_odd).then(pl.lit("text")).otherwise("kind")
    return literals.with_columns(kind=kind, number=pl.when(kind != "text").then("number"))


def language_rank() -> pl.Expr:
    """Rank literals by their `language`: English, then untagged or regional, then the others."""
    language = pl.col("language").fill_null("").str.to_lowercase()
    is_near = (language == "") | language.str.starts_with("en-")
    return pl.when(language == "en").then(0).when(is_near).then(1).otherwise(2)


def name_literals(literals: pl.DataFrame) -> pl.DataFrame:
    """Return rows of id and label, the best first. The literals need not have a `language`."""
    relations = literals["relation"].unique().cast(pl.String)
    local = relations.str.extract(r"([^/#:]+)$").str.to_lowercase()
    is_name = local.is_in(_LOCAL_NAMES) & ~relations.is_in(_HONORIFICS)
    naming = pl.DataFrame({"relation": relations, "local": local}).filter(is_name)
    rows = literals.filter(pl.col("relation").is_in(naming["relation"].to_list()))
    rows = rows.cast({"relation": pl.String}).join(naming, on="relation")
    # Titles that mostly repeat, such as "Dr" or "Manager", tell nobody apart.
    varied = (2 * pl.col("text").n_unique() > pl.len()).over("relation")
    rows = rows.filter((pl.col("local") != "title") | varied, pl.col("text").str.contains(r"\S"))
    languages = [language_rank()] if "language" in rows else []
    rank = pl.col("local").cast(pl.Enum(_LOCAL_NAMES))
    rows = rows.sort(rank, *languages, "relation", "text")
    return rows.select(id=pl.col("entity").cast(pl.String), label="text")
