"""`why`: the training facts and the named axes behind a link."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Protocol

import polars as pl

from aspecta.base.errors import InputError, check_k
from aspecta.base.notes import progress
from aspecta.compute.arrays import Floats, Ints
from aspecta.data.vectors import Vectors
from aspecta.models.prediction import naming
from aspecta.models.prediction.answers import shown_rank
from aspecta.models.prediction.influence import Influence, RankedLink
from aspecta.results.display import Section
from aspecta.results.result import Answer

_PREDICTED_RANK = 10
_TWIN_SHARE = 2 / 3  # of their pairs, that an inverse or a copy and its relation must share
_AXES_SHOWN = 5


class VectorParts(Protocol):
    def of(self, entity: str) -> tuple[pl.DataFrame, Floats] | None: ...


class NamedAxes(Protocol):
    """What `why` needs of a `Space`."""

    def parts(self, vectors: Vectors) -> VectorParts: ...


type SomeSpaces = NamedAxes | Sequence[NamedAxes] | Mapping[str, NamedAxes]


def why(influence: Influence, triples: Ints, k: int, spaces: SomeSpaces) -> Answer:
    """Explain each of these coded triples by `k` training facts, and along the spaces' axes."""
    check_k(k)
    predictor = influence.predictor
    if not len(predictor.trained):
        raise InputError(
            f"{predictor.model.name} does not hold its training triples. Give --graph."
        )
    parts = [space.parts(predictor.model) for space in _listed(spaces)]
    explanations, sections = [], []
    with progress("Explaining", len(triples)) as advance:
        for triple in triples:
            explanation = _Explanation(influence, triple, k, parts)
            explanations.append(explanation.to_json())
            sections += explanation.sections()
            advance(1)
    return Answer({"explanations": pl.DataFrame(explanations, _SCHEMA)}, sections)


def _listed(spaces: SomeSpaces) -> Sequence[NamedAxes]:
    if isinstance(spaces, str | PathLike):
        raise InputError(f"space takes a Space. Open {spaces} with aspecta.load or load_all first.")
    if isinstance(spaces, Mapping):
        return list(spaces.values())
    return spaces if isinstance(spaces, Sequence) else [spaces]


_TRIPLE = {"head": pl.String, "relation": pl.String, "tail": pl.String}
_SCHEMA = pl.Schema(
    _TRIPLE
    | {
        "score": pl.Float64,
        "rank": pl.Float64,
        "lead": pl.Float64,
        "trained_on": pl.Boolean,
        "twins": pl.List(pl.Struct(_TRIPLE | {"kind": pl.String, "share": pl.Float64})),
        "facts": pl.List(pl.Struct(_TRIPLE | {"effect": pl.Float64})),
        "axes": pl.List(
            pl.Struct({"axis": pl.String, "probability": pl.Float64, "contribution": pl.Float64})
        ),
        "unexplained": pl.Float64,
    }
)


class _Explanation:
    def __init__(
        self, influence: Influence, triple: Ints, k: int, parts: Sequence[VectorParts]
    ) -> None:
        self._predictor = predictor = influence.predictor
        self._influence, self._has_space = influence, bool(parts)
        self._link = link = RankedLink(predictor, triple)
        self._facts, self._effects = influence.strongest(link, k)

        (fact,), between = predictor.forwards(triple[None]), influence.between(triple[0], triple[2])
        is_itself = (between == fact).all(axis=1)
        self._is_trained = bool(is_itself.any())
        self._twins = []
        for other in between[~is_itself]:
            is_copy = bool(other[0] == fact[0])
            share = influence.overlap(other[1], fact[1], backwards=not is_copy)
            if share >= _TWIN_SHARE:
                self._twins.append((other, "copy" if is_copy else "inverse", share))

        head = predictor.model.ids[triple[0]]
        self._axes = pl.DataFrame({"contribution": pl.Series(dtype=pl.Float64)})
        if found := next(filter(None, (each.of(head) for each in parts)), None):
            axes, vectors = found
            contributions = vectors @ influence.head_gradient(link)[: vectors.shape[1]]
            self._axes = axes.with_columns(contribution=contributions).sort(
                "contribution", descending=True
            )
        self._unexplained = link.score - float(self._axes["contribution"].sum())

    def to_json(self) -> dict[str, Any]:
        link, facts = self._link, zip(self._facts, self._effects.tolist(), strict=True)
        return self._ids(link.triple) | {
            "score": link.score,
            "rank": link.rank,
            "lead": link.lead,
            "trained_on": self._is_trained,
            "twins": [self._ids(t) | {"kind": kind, "share": s} for t, kind, s in self._twins],
            "facts": [self._ids(fact) | {"effect": effect} for fact, effect in facts],
            "axes": self._axes.drop("above_usual", strict=False).to_dicts(),
            "unexplained": self._unexplained,
        }

    def sections(self) -> list[Section]:
        title = " → ".join(self._labels(self._link.triple))
        sections = [Section(f"{title}.", note=" ".join(self._remarks()))]
        if len(self._facts):
            rows = [
                (*self._labels(fact), effect)
                for fact, effect in zip(self._facts, self._effects.tolist(), strict=True)
            ]
            note = "An effect is the estimated loss of lead without that fact and those above it."
            sections.append(Section("Training facts", (*_TRIPLE, "effect"), rows, note))
        if len(self._axes):
            sections.append(self._axes_section())
        return sections

    def _remarks(self) -> list[str]:
        link = self._link
        remarks = [f"It has the score {link.score:.2f} and the rank {shown_rank(link.rank):,}."]
        if link.lead is not None:
            rival = self._predictor.entity_labels[int(link.rivals[0])]
            side = "ahead of" if link.lead > 0 else "behind"
            remarks.append(f"It is {abs(link.lead):.2f} {side} {rival}.")
        if link.rank > _PREDICTED_RANK:
            remarks.append("So the model does not predict it.")
        if self._is_trained:
            remarks.append("It is itself a training fact, so the model recalls it.")
        for twin, kind, share in self._twins:
            remarks.append(
                f"Its {kind}, {' → '.join(self._labels(twin))}, is a training fact: the two "
                f"relations share {share:.0%} of their pairs."
            )
        if not self._influence.has_learned:
            remarks.append("No facts are named: the model ranks its own training facts by chance.")
        elif not len(self._facts):
            remarks.append("No training fact of its head or its tail supports it.")
        if self._has_space and not len(self._axes):
            remarks.append("The space has no axes for its head that are better than chance.")
        return remarks

    def _axes_section(self) -> Section:
        is_shown = pl.col("contribution").abs().rank("ordinal", descending=True) <= _AXES_SHOWN
        name = pl.when("above_usual").then("axis").otherwise(pl.format("not ({})", "axis"))
        rows = self._axes.filter(is_shown).select(name, "contribution").rows()
        if len(others := self._axes.filter(~is_shown)):
            rows.append((f"{len(others):,} other axes", others["contribution"].sum()))
        rows.append(("unexplained", self._unexplained))
        note = "An axis counts as far as it lifts this answer above its rivals."
        return Section("The score by the head's axes", ("axis", "contribution"), rows, note)

    def _ids(self, triple: Ints) -> dict[str, Any]:
        ids = naming.triple_names(
            triple, self._predictor.model.ids.series, self._predictor.relation_ids.series
        )
        return dict(zip(_TRIPLE, ids, strict=True))

    def _labels(self, triple: Ints) -> tuple[str, str, str]:
        return naming.triple_names(
            triple, self._predictor.entity_labels, self._predictor.relation_labels
        )
