"""Which columns of a table hold the ids, the labels and the numbers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.formats.delimited import COMMENT, TextTable
from aspecta.formats.headers import TITLE_ROWS
from aspecta.formats.roles import find_named, words
from aspecta.formats.vectors.source import VectorInput

_NUMBER = r"[-+\u2212]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
# A spreadsheet's `(0.5)` is no list of one. As a number, it is refused with its place.
_ONE_NUMBER = re.compile(rf"{_NUMBER}|\(\d+\.\d+\)")
_LIST = re.compile(
    rf"\"?(?:\w+\()?[\[(]\s*(?:np\.float\d+\()?{_NUMBER}[\s,;)\]]"  # opens with a bracket
    r"|\"?(?:[-+\d.eE]+[\s,;|]+){2}[-+.\d]"  # three numbers
    r"|-?\d*\.\d[-+\deE]*[\s,;|]+[-+.\d]"  # two, which no decimal comma explains
)
INDEX_NAMES = re.compile(r"|index|unnamed: ?0|__index_level_0__|row|idx|#", re.IGNORECASE)
_ID_HEADINGS = ("", "#", "index", "unnamed: 0", "label", "word", "token", "term")
_NO_NUMBER = re.compile(r"[-+]?(?:nan|inf)|#?n/?a|null|none|", re.IGNORECASE)
_SURELY_COUNTING = 8  # no vector runs 0, 1, 2, … for so long


@dataclass(frozen=True)
class VectorColumns:
    """Which columns hold what, by position."""

    id: int | None
    label: int | None
    numbers: list[int]
    """A column for each dimension, or the one column of lists."""
    is_list: bool = False
    axes: list[str] | None = None
    """The dimensions' names, where they are more than numbers."""
    remarks: Sequence[str] = ()


def _kind(cell: str) -> str:
    if cell.isascii() and cell.isdecimal():
        return "whole"
    if len(cell) < 50 and _ONE_NUMBER.fullmatch(cell):
        return "number"
    return "list" if _LIST.match(cell[:100]) else "text" if cell else "empty"


def usual_kind(cells: Sequence[str]) -> str:
    """Tell a column's kind from most of its cells, so that a bad cell cannot hide a dimension."""
    kinds = [_kind(cell) for cell in cells]
    if set(kinds) <= {"empty"}:
        return "empty"
    if kinds.count("list") * 2 > len(kinds) - kinds.count("empty"):
        return "list"
    if "number" in kinds and (kinds.count("number") + kinds.count("whole")) * 2 >= len(kinds):
        return "number"
    return "whole" if kinds.count("whole") * 2 > len(kinds) else "text"


def column_kind(column: pl.Series) -> str:
    if isinstance(column.dtype, pl.List | pl.Array):
        return "list" if column.dtype.inner.is_numeric() else "other"
    if column.dtype.is_numeric():
        return "whole" if column.dtype.is_integer() else "number"
    if not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        return "other"
    return "list" if usual_kind(column.drop_nulls().head(20).to_list()) == "list" else "text"


def find_columns(source: VectorInput, header: list[str] | None, kinds: list[str]) -> VectorColumns:
    names = header or [""] * len(kinds)
    id_at, label_at = _name_columns(source, header, kinds) if header else (_id_column(kinds), None)
    rest = [i for i, kind in enumerate(kinds) if kind != "empty" or names[i]]
    rest = [i for i in rest if i not in (id_at, label_at)]
    if header and rest and kinds[rest[0]] == "whole" and INDEX_NAMES.fullmatch(names[rest[0]]):
        rest = rest[1:]
    if lists := [i for i in rest if kinds[i] == "list"]:
        chosen, *others = [i for i in lists if re.search("(?i)emb|vec", names[i])] or lists
        if others:
            raise InputError(
                f"{source} has lists of numbers in {examples(names[i] for i in lists)}. "
                "Keep only the vectors' column."
            )
        # Our Parquet export has the named axes beside their list.
        axes = [names[i] for i in rest if kinds[i] == "number" and names[chosen] == "vector"]
        return VectorColumns(id_at, label_at, [chosen], True, axes)
    numbered = _numbered(names, rest)
    dimensions = numbered or [i for i in rest if kinds[i] not in ("text", "other") or not header]
    if not any(kinds[i] in ("number", "whole") for i in dimensions):
        raise InputError(
            f"{source} has no columns of numbers, so it holds no vectors. "
            "Give a table with an id and then the numbers in each row."
        )
    left = [names[i] for i in sorted(set(rest) - set(dimensions))]
    axes_named = [names[i] for i in dimensions] if header and not numbered else None
    remarks = [f"{examples(left)} left out"] if left else []
    return VectorColumns(id_at, label_at, dimensions, False, axes_named, remarks)


def _id_column(kinds: list[str]) -> int | None:
    """Find the ids where there is no header: the first text, or whole numbers before fractions."""
    if "text" in kinds:
        return kinds.index("text")
    first = next((i for i, kind in enumerate(kinds) if kind != "empty"), 0)
    return first if kinds[first] == "whole" and {"number", "list"} & set(kinds) else None


def _name_columns(
    source: VectorInput, header: list[str], kinds: list[str]
) -> tuple[int | None, int | None]:
    """Find the columns of ids and of labels, where the table has them."""
    values = {i for i, kind in enumerate(kinds) if kind in ("list", "other", "number")}
    texts = [i for i, kind in enumerate(kinds) if kind == "text"]
    id_at = find_named(header, "key", values - {header.index("id") if "id" in header else None})
    if id_at is None or words(header[id_at])[1:] not in ([], ["index"]):
        id_at = find_named(header, "entity", values)
    if id_at is None and texts:
        id_at = next((i for i in texts if words(header[i]) != ["label"]), texts[0])
    is_counter = kinds[0] == "whole" and not _numbered(header, [0, 1])
    if id_at is None and is_counter and source.ids is None:
        id_at = 0
    if "node1" in header:  # in KGTK's tables, `label` is the relation
        return id_at, find_named([n.partition("node1")[2] for n in header], "label")
    if "label" in header and header.index("label") != id_at:
        return id_at, header.index("label")
    return id_at, find_named(header, "label", {id_at, *values})


def _numbered(names: list[str], positions: list[int]) -> list[int]:
    """Find the columns called `0, 1, …` or `dim_1, dim_2, …`, in that order."""
    runs = defaultdict(list)
    for position in positions:
        name = "".join(names[position : position + 1])
        if match := re.fullmatch(r"([A-Za-z_]{0,20}[ .]?)([0-9]{1,6})", name):
            runs[match[1].lower()].append((int(match[2]), position))
    whole = [run for run in map(sorted, runs.values()) if len(run) > 1 and run[0][0] < 2]
    if sum(map(len, whole)) * 2 < len(positions):
        return []
    return [position for run in whole for _, position in run]  # `re_0, …` and `im_0, …` are two


def is_id_heading(cell: str) -> bool:
    """Tell whether this cell is a usual heading for a column of ids."""
    return cell.lower() in _ID_HEADINGS or find_named([cell], "entity") is not None


def first_vector(table: TextTable) -> int | None:
    """Find the first row that holds a vector. pandas' header `,0,1,2` is numbers, but is none."""
    rows = table.top[: TITLE_ROWS + 1]
    has_fractions = any(_kind(cell) == "number" for cells in rows for cell in cells)
    for row, cells in enumerate(rows):
        found = [_kind(cell) for cell in cells if cell]
        if len(found) < 2:
            continue
        is_full = len(cells) == len(rows[-1]) and "text" not in found[1:]
        if re.match(COMMENT, cells[0]) and not is_full:
            continue
        # A first vector that is all `nan` must be refused, not passed over as a header.
        if "list" in found or "number" in found or all(map(_NO_NUMBER.fullmatch, cells[1:])):
            return row
        whole = [int(cell[:18]) for cell in cells if _kind(cell) == "whole"]
        counts = len(whole) > 1 and whole in ([*range(n, n + len(whole))] for n in (0, 1))
        is_named = is_id_heading(cells[0]) or find_named(cells[:2], "entity") is not None
        if len(whole) * 2 >= len(found) and not (counts and (is_named or has_fractions)):
            return row
        if counts and not is_named and len(whole) < min(len(found), _SURELY_COUNTING):
            raise InputError(
                f"{table.place(row)}: {examples(cells, 5)} could be a header or a vector. If it "
                "is a header, call the ids' column id; if not, write one number with a point."
            )
    return None
