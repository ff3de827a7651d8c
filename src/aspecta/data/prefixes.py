"""Classes from the starts of ids, such as `Gene` from `Gene::123`."""

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.data.ids import bare_iris

_SEPARATORS = ("::", ":", "/", "_")
_MOST_CLASSES = 50


def prefix_types(triples: pl.DataFrame, separator: str) -> pl.DataFrame:
    """Return `entity` and `class` for each id that holds the separator."""
    ids = bare_iris(pl.concat(end.unique().cast(pl.String) for end in triples["head", "tail"]))
    classes = ids.str.extract(f"^(.+?){pl.escape_regex(separator)}")
    if not separator or classes.is_null().all():
        raise InputError(
            f"--type-prefix {separator!r} is in no id, such as {examples(ids.sort())}. "
            "Give what follows the class in the ids, or leave the option out."
        )
    return pl.DataFrame({"entity": ids, "class": classes}).drop_nulls()


def suggest_prefix(ids: pl.Series) -> None:
    """Name `--type-prefix` if nearly all ids start with one of a few words."""
    sample = ids.gather_every(len(ids) // 10_000 + 1)
    for separator in _SEPARATORS:
        starts = sample.str.extract(rf"^([A-Za-z][A-Za-z ]*){separator}[^/]").drop_nulls()
        classes = starts.unique().sort()
        is_few = 1 < len(classes) <= min(_MOST_CLASSES, len(sample) / 3)
        if is_few and len(starts) > 0.9 * len(sample):
            log.warning(
                f"The graph has no types, but its ids start with {examples(classes)}. "
                f"To take these as classes, add --type-prefix {separator}"
            )
            return
