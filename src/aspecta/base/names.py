"""Names for people: making them from ids, and finding the id that a typed name means."""

from collections.abc import Iterable
from urllib.parse import unquote

import polars as pl

from aspecta.base.errors import InputError
from aspecta.base.sizes import sizes

_MOST_CANDIDATES = 8
_EXACT_WAYS = 2
_LONGEST_PATTERN = 200
_IRI = r"^[a-zA-Z][a-zA-Z0-9+.-]*://"


def listed(names: str | Iterable[str] | None) -> list[str]:
    """Turn None, one name or several into a list."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def entity_names(ids: pl.Series) -> pl.Series:
    """Make labels for entities that have none: an IRI's last part, or else the id itself."""
    last = ids.str.extract(_IRI + r".*[/#]([^/#]+)/?$")
    escaped = last.str.contains("%", literal=True).arg_true()
    last.scatter(escaped, pl.Series([unquote(text) for text in last[escaped]], dtype=pl.String))
    return last.fill_null(ids)


def schema_names(ids: pl.Series) -> pl.Series:
    """Make the shortest distinct labels for relations or classes that have none.

    `wordnet_person_100007846` is "person" and `/people/person/gender` is "gender".
    """
    if ids.is_empty():  # as a graph's literals mostly are; the steps below take 40 ms regardless
        return ids
    bare = ids.str.replace(r"^wordnet_(.+)_\d+$", "$1")
    names = ids.str.replace(r"^wordnet_(.+)_(\d+)$", "$1 ($2)")
    # Freebase joins two properties as "/a/b/first./c/d/second"; "c/d" is kept only where needed.
    for path in (
        bare.str.replace("./", "/", literal=True),
        bare.str.replace(r"\./[^/]+/[^/]+/", "/"),
    ):
        parts = path.str.extract_all(r"[^/#]+")
        parts = parts.list.eval(pl.element().filter(pl.element().ne_missing(pl.element().shift())))
        for length in (5, 4, 3, 2, 1):
            short = parts.list.tail(length).list.join(" / ").str.replace_all("_", " ", literal=True)
            names = short.zip_with(short.is_unique() & (short != ""), names)
    return ids.zip_with(ids.str.starts_with("_:"), names)  # a blank node has no name to find


def resolve(name: str, ids: pl.Series, labels: pl.Series, kind: str) -> int:
    """Return the position of the one item that `name` means, by id or by label, in any letter case.

    An item may be listed several times; its first position is given.
    """
    name = str(name)
    if (exact := ids.index_of(name)) is not None:
        return exact
    table = pl.DataFrame({"id": ids, "label": labels}).with_row_index("position")
    candidates = table
    for number, matches in enumerate(_ways_to_match(name, "id", "label")):
        if number == _EXACT_WAYS:
            candidates = _rows_containing(table, _key(name))
        found = candidates.filter(matches).unique("id", keep="first", maintain_order=True)
        if len(found) == 1:
            return found["position"][0]
        if len(found) > 1:
            raise InputError(
                f"The {kind} {name!r} is ambiguous. Use one of these ids: {_as_choices(found)}."
            )
    nearest = _closest_names(_key(name), table)
    hint = f" Did you mean {_as_choices(nearest)}?" if len(nearest) else ""
    if not hint and len(table):
        hint = f" Known ones include {_as_choices(table.head(5))}."
    raise InputError(f"Unknown {kind} {name!r}.{hint}")


def answers_to(name: str, id_column: str, label_column: str) -> pl.Expr:
    """Mark the rows that `name` could mean, in any of the ways that `resolve` tries."""
    return pl.any_horizontal(_ways_to_match(name, id_column, label_column))


def _ways_to_match(name: str, id_column: str, label_column: str) -> list[pl.Expr]:
    """List the conditions on which a name matches a row, the strictest first."""
    id_, label, key = pl.col(id_column), pl.col(label_column), _key(name)
    return [
        id_ == _bare(name),
        label == _bare(name),
        (_keys(id_) == key) | (_keys(label) == key),
        # "^a/sequel" is a relation reversed, which "sequel" does not mean.
        (_keys(id_.str.extract(r"([^/#]+)$")) == key) & ~id_.str.starts_with("^"),
        _keys(id_.str.extract(r"^wordnet_(.+)_\d+$")) == key,
    ]


def _bare(name: str) -> str:
    return name.strip().removeprefix("<").removesuffix(">")


def _key(name: str) -> str:
    """Return the form in which names are compared: lower case, with spaces for underscores."""
    return _bare(name).lower().replace("_", " ")


def _keys(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("_", " ", literal=True)


def _rows_containing(table: pl.DataFrame, key: str, at_start: bool = False) -> pl.DataFrame:
    """Narrow a large table to the rows whose id or label may contain the key.

    One pattern finds them many times faster than rewriting millions of texts would.
    """
    if len(table) <= sizes().compared_names:
        return table
    # "İ" is the one letter whose lower case is two, which a pattern does not take for it.
    text = key[:_LONGEST_PATTERN].partition("i\u0307")[0].removesuffix("i")
    pattern = "(?i)" + "^" * at_start + pl.escape_regex(text).replace(" ", "[ _]")
    return table.filter(pl.any_horizontal(pl.col("id", "label").str.contains(pattern)))


def _closest_names(key: str, table: pl.DataFrame) -> pl.DataFrame:
    import difflib

    def with_keys(rows: pl.DataFrame) -> pl.DataFrame:
        return pl.concat(rows.with_columns(key=_keys(pl.col(c))) for c in ("label", "id"))

    most = sizes().compared_names
    containing = with_keys(_rows_containing(table, key).head(most))
    containing = containing.filter(pl.col("key").str.contains(key, literal=True))
    keyed = with_keys(_rows_containing(table, key[:2], at_start=True).head(most))
    if 2 * len(table) > most:
        keyed = keyed.filter(pl.col("key").str.starts_with(key[:2])).head(most)
    close = difflib.get_close_matches(key, keyed["key"].drop_nulls().unique(), n=3)
    ranked = [keyed.filter(pl.col("key") == each) for each in close]
    return pl.concat([*ranked, containing]).unique("id", maintain_order=True).head(3)


def _as_choices(table: pl.DataFrame) -> str:
    shown = [
        id_ if label in (id_, None) else f"{id_} ({label})"
        for id_, label in table.select("id", "label").head(_MOST_CANDIDATES).iter_rows()
    ]
    hidden = len(table) - len(shown)
    return ", ".join(shown) + (f" and {hidden:,} more" if hidden else "")
