"""The tables of a graph, and the names that people give their columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

_NODE = "entity node id uri iri qid mid item instance subject resource key identifier"
_WORDS = {
    "head": "head h subject subj sub s source src from start lhs entity1 node1 e1",
    "relation": "relation relationship rel r predicate pred p property edge link type label",
    "tail": "tail t object obj o target dst destination to end rhs entity2 node2 e2 value",
    "entity": f"{_NODE} name",
    "class": "class type types classes category concept kind label object",
    "child": "child subclass subtype sub narrower class type",
    "parent": "parent superclass supertype super broader subclassof class",
    "id": f"{_NODE} name",
    "label": "label name title text",
}
_FILLERS = {"id", "name", "label", "uri", "iri", "entity", "node", "type", "class", "column"}


@dataclass(frozen=True)
class Roles:
    """What each column of a kind of table means."""

    names: tuple[str, ...]
    last_may_be_empty: bool = False

    def __str__(self) -> str:
        return ", ".join(self.names)


TRIPLES = Roles(("head", "relation", "tail"))
SIDE_TABLES = {
    "types": Roles(("entity", "class"), last_may_be_empty=True),
    "subclass": Roles(("child", "parent"), last_may_be_empty=True),
    "labels": Roles(("id", "label"), last_may_be_empty=True),
}


def words(name: str) -> list[str]:
    """Split a column's name into words, so that `Head ID`, `headId` and `:HEAD_ID` are alike."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())


def find_named(header: Sequence[str], role: str, taken: Collection[int | None] = ()) -> int | None:
    """Find the column whose name says most clearly that it has this role."""
    known = _WORDS[role].split()
    ranked = []
    for position, name in enumerate(header):
        parts = words(name)
        if position in taken or not parts:
            continue
        if "".join(parts) in known:
            ranked.append((known.index("".join(parts)), 0, position))
        elif parts[0] in known and parts[1:] == ["id"]:
            ranked.append((known.index(parts[0]), 1, position))
        elif parts[0] in known and len(parts[0]) > 2 and _FILLERS.issuperset(parts[1:]):
            ranked.append((known.index(parts[0]), 1 if parts[-1] == "id" else 2, position))
        elif role == "id" and parts[1:] == ["id"]:  # such as `wikidata_id`
            ranked.append((len(known), 0, position))
    return min(ranked)[2] if ranked else None


def find_chosen(header: Sequence[str], columns: Sequence[str]) -> list[int | None]:
    """Find the positions of the columns that the user gave by name or by number, from 1."""
    loose = [words(name) for name in header]

    def position(column: str) -> int | None:
        if column in header:
            return header.index(column)
        if column.isdecimal():
            return int(column) - 1 if 0 < int(column) <= len(header) else None
        return loose.index(words(column)) if words(column) in loose else None

    return [position(column) for column in columns]


def role_columns(
    roles: Roles, found: list[int | None], left: list[int], header: list[str] | None
) -> dict[str, int]:
    """Give each role its position: the one found, or the next one left. Triples may add `split`."""
    spare = iter(left)
    columns = {r: next(spare) if i is None else i for r, i in zip(roles.names, found, strict=True)}
    split = find_chosen(header, ["split"])[0] if header and roles is TRIPLES else None
    return columns if split is None or split in columns.values() else columns | {"split": split}


def match_roles(header: Sequence[str], roles: Roles) -> list[int | None]:
    """Find each role's column, or None where no name says so."""
    found: list[int | None] = []
    for role in reversed(roles.names):  # `parent class` is the parent before it can be a class
        found.insert(0, find_named(header, role, found))
    if len(roles.names) == 2 and None not in found:
        names = sorted(words(header[i]) for i in found if i is not None)
        if names[0] == names[1] or (roles.names[0] == "child" and names == [["class"], ["type"]]):
            return [None, found[1]]  # the names do not tell the two columns apart
    return found
