"""Labels from literals such as `foaf:name` and `dc:title`, for what has no other label."""

import polars as pl

_LOCAL_NAMES = ["name", "label", "title"]
_HONORIFICS = ["http://xmlns.com/foaf/0.1/title", "foaf:title"]


def language_rank() -> pl.Expr:
    """Rank literals by their `language`: English, then untagged or regional, then the others."""
    language = pl.col("language").fill_null("").str.to_lowercase()
    is_near = (language == "") | language.str.starts_with("en-")
    return pl.when(language == "en").then(0).when(is_near).then(1).otherwise(2)


def name_literals(literals: pl.DataFrame) -> pl.DataFrame:
    """Return rows of id and label, the best first. The literals need not have a `language`."""
    relations = literals["relation"].unique().cast(pl.String)
    local = relations.str.extract(r"([^/#:]+)$").str.to_lowercase()
    naming = pl.DataFrame({"relation": relations, "local": local}).filter(
        pl.col("local").is_in(_LOCAL_NAMES), ~pl.col("relation").is_in(_HONORIFICS)
    )
    rows = literals.filter(pl.col("relation").is_in(naming["relation"].to_list()))
    rows = rows.cast({"relation": pl.String}).join(naming, on="relation")
    # Titles that mostly repeat, such as "Dr" or "Manager", tell nobody apart.
    varied = (2 * pl.col("text").n_unique() > pl.len()).over("relation")
    rows = rows.filter((pl.col("local") != "title") | varied, pl.col("text").str.contains(r"\S"))
    languages = [language_rank()] if "language" in rows else []
    rank = pl.col("local").cast(pl.Enum(_LOCAL_NAMES))
    rows = rows.sort(rank, *languages, "relation", "text")
    return rows.select(id=pl.col("entity").cast(pl.String), label="text")
