"""The tables of a graph, and the names that people and tools give their columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from aspecta.base.errors import InputError, examples

_KEY = ":id _id node1 nodeindex"
COLUMN_NAMES = {
    "head": ":start_id _start head h subject subj sub s source src from start lhs entity1 node1 e1 "
    "xindex xid",
    "relation": ":type _type ~label predicate relation relationship rel r pred p property metaedge "
    "interaction edgetype edgelabel labele type label edge link",
    "tail": ":end_id _end tail t object obj o target dst destination to end rhs entity2 node2 e2 "
    "yindex yid value",
    "weight": "weight value score count confidence id",
    "key": f"{_KEY} id",
    "entity": f"{_KEY} entity node id uri iri qid mid item instance subject resource key "
    "identifier name",
    "class": ":label _labels _type ~label class classes type types category categories concept "
    "kind labelv labels label object",
    "label": "label name title text",
    "child": "child subclass subtype sub narrower class type",
    "parent": "parent superclass supertype super broader subclassof class",
}
"""Each role's names, the clearest first, in lower case and with nothing between their words."""
ABSENT = -1
"""The position of the relation in an edge table that has only one, and so no column for it."""
_FILLERS = {"id", "name", "label", "uri", "iri", "entity", "node", "type", "class", "column"}
_NEO4J = r".*(:(?:START_|END_)?ID|:LABEL|:TYPE)(?:\((.*)\))?|(_(?:id|labels|start|end|type)|~label)"
_DATATYPE = re.compile(r":(?i:token|string|int|long|float|double|boolean|date)(?:_seq|\[\])?$")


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


def untyped(name: str) -> str:
    """Drop the datatype that Neo4j and RecBole add to a column's name, as in `age:int`."""
    return _DATATYPE.sub("", name)


def id_space(name: str) -> str | None:
    """Return the group within which Neo4j's ids are unique, as in `:ID(Movie)`."""
    return marked[2] if (marked := re.fullmatch(_NEO4J, name[:200])) else None


def words(name: str) -> list[str]:
    """Split a column's name into words, so that `Head ID`, `headId` and `head_id` are alike."""
    if marked := re.fullmatch(_NEO4J, name[:200]):
        return [(marked[1] or marked[3]).lower()]
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", untyped(name[:200])).lower())


def find_named(header: Sequence[str], role: str, taken: Collection[int | None] = ()) -> int | None:
    """Find the column whose name says most clearly that it has this role."""
    known = COLUMN_NAMES["entity" if role == "id" else role].split()
    ranked = []
    for position, name in enumerate(header):
        first, *rest = words(name) or [""]
        if position in taken:
            continue
        if (whole := "".join([first, *rest])) in known:
            ranked.append((known.index(whole), 0, position))
        elif first in known and (rest == ["id"] or (len(first) > 2 and set(rest) <= _FILLERS)):
            ranked.append((known.index(first), 1 if rest[-1] == "id" else 2, position))
        elif role in ("class", "label") and first in ("node", "entity") and "".join(rest) in known:
            ranked.append((known.index("".join(rest)), 3, position))
        elif role in ("entity", "id") and rest[-1:] == ["id"]:  # `movie_id`, ahead of `name`
            ranked.append((len(known) - (position == 0), -1, position))
    return min(ranked)[2] if ranked else None


def find_chosen(header: Sequence[str], columns: Sequence[str]) -> list[int | None]:
    """Find the positions of the columns that the user gave by name or by number, from 1."""
    loose, numbers = [words(name) for name in header], [str(i + 1) for i in range(len(header))]

    def position(column: str) -> int | None:
        for names in (numbers,) if set(columns) <= set(numbers) else (header, numbers):
            if column in names:
                return names.index(column)
        return loose.index(words(column)) if words(column) in loose else None

    return [position(column) for column in columns]


def require_chosen(header: Sequence[str], columns: Sequence[str], place: object) -> list[Any]:
    if None in (found := find_chosen(header, columns)):
        named, missing = examples(filter(None, header), 8), columns[found.index(None)]
        raise InputError(f"{place} has no column {missing!r}. Use {named or 'a lower number'}.")
    return found


def match_roles(header: Sequence[str], roles: Roles) -> list[int | None]:
    """Find each role's column, or None where no name says so."""
    found: list[int | None] = []
    for role in reversed(roles.names):  # `parent class` is the parent before it can be a class
        found.insert(0, find_named(header, role, found))
    if len(roles.names) == 2 and None not in found:
        names = sorted(words(header[i]) for i in found if i is not None)
        if names[0] == names[1] or (roles.names[0] == "child" and names == [["class"], ["type"]]):
            return [None, found[1]]  # the names do not tell the two columns apart
    if roles is TRIPLES and found[1] is None and found.count(None) == 1:
        others = [name for i, name in enumerate(header) if name and i not in found]
        is_neo4j = [":start_id"] in map(words, header)
        if is_neo4j or all(find_named([name], "weight") == 0 for name in others):
            found[1] = ABSENT
    return found


def is_node_header(header: Sequence[str]) -> bool:
    """Tell whether this header is a node table's: it names an id, but neither end of an edge."""
    return match_roles(header, TRIPLES)[::2] == [None, None] and find_named(header, "entity") == 0


def choose_columns(
    place: str, header: list[str] | None, roles: Roles, found: list[int | None], filled: list[int]
) -> dict[str, int]:
    """Give each role its position: the one `found`, or else the next one left among the `filled`.

    Triples may add `split`, and each end's class and label, as `head:class` and so on.
    """
    left = [i for i in filled if i not in found]
    if None in found and len(left) != found.count(None):
        shown = f" ({examples(header, 8)})" if header else ""
        option = ", or choose them with --columns, such as 1,2,3" if roles is TRIPLES else ""
        raise InputError(
            f"{place}: there are {len(filled)} columns{shown}, and no header says which are "
            f"{roles}. Give them these names in a first row{option}."
        )
    columns = {r: left.pop(0) if i is None else i for r, i in zip(roles.names, found, strict=True)}
    more: dict[str, int | None] = {}
    if header and roles is TRIPLES and max(columns.values()) < len(header):
        more["split"] = find_chosen(header, ["split"])[0]
        for end in ("head", "tail"):  # `x_type` and `x_name` belong to `x_id`
            own = words(header[columns[end]])[:1]
            about = [" ".join(w[1:]) if w[:1] == own else "" for w in map(words, header)]
            more[f"{end}:label"] = find_named(about, "label", columns.values())
            more[f"{end}:class"] = find_named(about, "class", more.values())
    spare = {role: i for role, i in more.items() if i is not None and i not in columns.values()}
    return {role: i for role, i in columns.items() if i != ABSENT} | spare
