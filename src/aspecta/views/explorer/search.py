"""Finding an entity by name, in whichever spaces it is."""

from functools import cached_property
from typing import Any

import polars as pl

from aspecta.space.space import Spaces

_MATCHES = 10


class Directory:
    """The members of all spaces, each with the spaces that it is in, the smallest first."""

    def __init__(self, spaces: Spaces) -> None:
        self._spaces = sorted(spaces.values(), key=lambda space: space.members)
        self._class_ids = [space.class_id for space in self._spaces]

    def search(self, text: str, open_space: str) -> dict[str, Any]:
        """Match whatever the letter case, the accents, the punctuation and the order of the words.

        A whole name comes first, then the open space's members, a word's start, and the shortest.
        """
        text = text.strip()
        spaced, joined = (keys[0] for keys in _keys(pl.Series([text])))
        is_exact = (pl.col("id") == text) | (pl.col("label") == text)
        words = [pl.col("joined").str.contains(word, literal=True) for word in spaced.split()]
        found = self._keyed.filter(pl.all_horizontal(words or [False]) | is_exact)
        name = pl.col("spaced")
        order = [
            ~is_exact & (name != spaced) & (pl.col("joined") != joined),
            ~pl.col("spaces").list.contains(self._class_ids.index(open_space)),
            ~(name.str.starts_with(spaced) | name.str.contains(" " + spaced, literal=True)),
            name.str.len_bytes().clip(upper_bound=2**20),
            pl.col("row"),
        ]
        # As one number, which is picked from many times faster than five columns.
        rank = pl.sum_horizontal(
            part.cast(pl.Int64) * 2**shift
            for part, shift in zip(order, (62, 61, 60, 32, 0), strict=True)
        )
        best = found.select(rank.bottom_k(_MATCHES).sort() % 2**32).to_series()
        return {"matches": len(found), "best": self._entries(self._members[best])}

    def entry(self, id_: str) -> dict[str, Any] | None:
        """Return the id, label and spaces of this entity, or None if it is in no space."""
        return next(iter(self._entries(self._members.filter(id=id_))), None)

    def _entries(self, members: pl.DataFrame) -> list[dict[str, Any]]:
        return [
            {"id": id_, "label": label, "spaces": [self._class_ids[number] for number in numbers]}
            for id_, label, numbers in members.select("id", "label", "spaces").rows()
        ]

    @cached_property
    def _members(self) -> pl.DataFrame:
        members = pl.concat(
            pl.DataFrame(
                {"id": space.coordinates.ids.series, "label": space.member_labels}
            ).with_columns(pl.col("label").cast(pl.String).fill_null(pl.col("id")), spaces=number)
            for number, space in enumerate(self._spaces)
        )
        if len(self._spaces) == 1:  # it may have millions of members, and needs no grouping
            return members.with_columns(pl.concat_list("spaces"))
        return members.group_by("id", maintain_order=True).agg(pl.first("label"), "spaces")

    @cached_property
    def _keyed(self) -> pl.DataFrame:
        spaced, joined = _keys(self._members["label"])
        return self._members.with_columns(spaced=spaced, joined=joined).with_row_index("row")


def _keys(names: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Fold "A. J. Peña" to "a j pena", and to "ajpena", in which "AJ" is found too."""
    plain = names.str.to_lowercase()
    accented = (plain.str.len_bytes() != plain.str.len_chars()).arg_true()
    bare = plain.gather(accented).str.normalize("NFKD").str.replace_all(r"\p{Mn}", "")
    plain, marks = plain.scatter(accented, bare), r"\p{P}[\p{P}\s]*"
    return plain.str.replace_all(marks, " ").str.strip_chars(), plain.str.replace_all(marks, "")
