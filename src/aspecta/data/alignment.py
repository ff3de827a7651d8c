"""How a graph and a set of vectors line up: shared entities, and facts seen in training."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.compute.arrays import Ints
from aspecta.compute.rows import Rows
from aspecta.data.graph import Graph
from aspecta.data.ids import Ids, bare_iris
from aspecta.data.matching import match_ids, unmatched
from aspecta.data.training_record import trained_triples
from aspecta.data.vectors import Vectors

_ID = pl.col("id")
_SAMPLE = 1000
_CAUSES = {
    "leading zeros, which are lost when ids are read as numbers": _ID.str.replace(
        r"^0*(\d+)(?:\.0)?$", "${1}"
    ),
    "angle brackets": _ID.str.strip_chars("<>"),
    "letter case": _ID.str.to_lowercase(),
    "a prefix": _ID.str.extract(r"([^/#:]+)$"),
}


class Alignment:
    """A graph and a set of vectors, lined up."""

    def __init__(self, graph: Graph, vectors: Vectors, saw_graph: bool = True) -> None:
        self.graph, self.vectors = graph, vectors
        self.rows = _vector_rows(graph, vectors)
        """For each entity code, its row in `vectors`, or -1."""
        self.covered = self.rows >= 0
        """The entities that have a vector."""
        self.trained = trained_triples(graph, vectors) & saw_graph
        """The triples that the vectors were trained on."""

    def points(self, entities: Ints) -> Rows:
        """The vectors of these entities, to be read later and in blocks."""
        return self.vectors.select(self.rows[entities])


def _vector_rows(graph: Graph, vectors: Vectors) -> Ints:
    """Find each entity's row, and say how many ids the two share."""
    rows, respelled = match_ids(vectors.ids, graph.entities)
    shared = int((rows >= 0).sum())
    missing = graph.entities.take(np.flatnonzero(rows < 0))
    if len(respelled):
        _note_respelled(
            vectors.name, vectors.ids.take(rows[respelled]), graph.entities.take(respelled)
        )
    if not shared:
        raise InputError(
            f"The graph {graph.name} and the vectors {vectors.name} share no ids. The graph has "
            f"{examples(graph.entities)}; the vectors have {examples(vectors.ids)}. "
            "Use the graph that the vectors were trained on; "
            "if their rows are numbered, give the map of numbers to names with --ids."
            + _likely_cause(missing, vectors.ids, rows)
        )
    if shared < len(rows):
        log.warning(
            f"{vectors.name} covers {shared:,} of the graph's {len(rows):,} entities; "
            f"the other {len(missing):,} are left out ({examples(missing)})."
            + _likely_cause(missing, vectors.ids, rows)
        )
    elif shared < len(vectors):
        log.info(f"{shared:,} of the {len(vectors):,} ids in {vectors.name} are in the graph.")
    return rows


def aligned_table(
    table: pl.DataFrame, triples: pl.DataFrame, types: Sequence[pl.DataFrame], name: str
) -> pl.DataFrame:
    """Spell the ids in a table's first column as the graph does, and warn if few are the graph's.

    The graph is still text: its `triples`, and the tables of `types` that it has so far.
    """
    ids, heads = bare_iris(table.to_series()), triples["head"]
    sample = bare_iris(heads.gather_every(len(heads) // 10_000 + 1).cast(pl.String)).unique()
    if ids.filter(ids.is_in(sample.implode())).n_unique() * 2 >= len(sample):
        return table
    columns = [*triples["head", "relation", "tail"], *(each["class"] for each in types)]
    known = Ids(bare_iris(pl.concat(c.unique().cast(pl.String) for c in columns)).unique())
    own = Ids(ids.unique(maintain_order=True))
    found, respelled = match_ids(known, own)
    shared = int((found >= 0).sum())
    in_second = sample.is_in(table.to_series(1).cast(pl.String).implode()).sum()
    if not shared and table.width == 2 and in_second * 2 > min(len(sample), len(table)):
        raise InputError(
            f"{name}: the graph's entities are in the second column, not the first. "
            f"Swap them, or start the table with the header: {', '.join(table.columns[::-1])}."
        )
    if shared * 2 < min(len(own), len(known)) or not shared:
        log.warning(
            f"{name}: only {shared:,} of its {len(own):,} ids are in the graph's triples. It has "
            f"{examples(own.series.filter(found < 0))}; they have {examples(sample.sort())}."
        )
    if not len(respelled):
        return table
    old, new = own.take(respelled), known.take(found[respelled])
    _note_respelled(name, old, new)
    return table.with_columns(ids.cast(pl.String).replace(old.series, new.series))


def _note_respelled(name: str, own: Ids, in_graph: Ids) -> None:
    log.warning(
        f"{name}: {len(own):,} ids differ from the graph's only by a prefix or quotes, and are "
        f"matched one to one: {own[0]!r} is {in_graph[0]!r}."
    )


def _likely_cause(missing: Ids, known: Ids, matched: Ints) -> str:
    """A sentence on how the missing ids differ from the vectors' own, if one way explains most."""
    # An id that has found its entity is no other spelling of a missing one.
    spare = known.series.filter(unmatched(known, matched))
    sample = missing.series.gather_every(len(missing) // _SAMPLE + 1).to_frame()
    forms = {cause: sample.select(plain).to_series() for cause, plain in _CAUSES.items()}
    # Every plain form is a piece of its id, so one quick pass finds the ids worth rewriting.
    pieces = pl.concat(forms.values()).drop_nulls().str.to_lowercase().unique().to_list()
    near = spare.filter(spare.str.to_lowercase().str.contains_any(pieces)).to_frame()
    for cause, ours in forms.items():
        theirs = near.select(_CAUSES[cause]).filter(_ID.is_in(ours.implode())).to_series()
        if ours.is_in(theirs.implode()).sum() * 2 > len(ours):
            return f" The ids seem to differ only in {cause}; spell them alike in both files."
    return ""
