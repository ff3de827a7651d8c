"""How a graph and a set of vectors line up: shared entities, and facts seen in training."""

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.compute.arrays import Ints
from aspecta.compute.rows import Rows
from aspecta.data.graph import Graph
from aspecta.data.ids import Ids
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
        first = int(respelled[0])
        log.warning(
            f"{len(respelled):,} ids differ from those in {vectors.name} only by a prefix or "
            f"quotes, and are matched one to one: {graph.entities[first]!r} is "
            f"{vectors.ids[rows[first]]!r}."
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
