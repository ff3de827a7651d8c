"""A fit's sentences and tiles say what the tables beneath them say."""

import re
from dataclasses import replace

import polars as pl
import pytest

from aspecta.results.display import score
from aspecta.results.exhibits import flattened
from aspecta.results.tables import Table
from aspecta.space.space import Spaces


def varied(space, name, seed):
    """The space with a relation for each axis, and made-up controls on some axes."""
    shuffled = lambda step: (pl.int_range(pl.len()) * step + seed) % 7 / 10  # noqa: E731
    some = pl.int_range(pl.len()) % 3 != seed
    axes = space.axes.with_columns(
        relation="name",
        relation_label="name",
        kappa_untrained=0.2 + shuffled(2),
        auc_unseen=pl.when(some).then(0.3 + shuffled(3)),
        auc_graph=pl.when(some).then(0.35 + shuffled(5)),
        against_graph=pl.when(some).then(pl.lit(["better", "worse"][seed])),
        kappa_unseen=pl.when(some).then(shuffled(4)),
        tested_unseen=10,
    )
    return replace(space, name=name, class_id=name, axes=axes)


@pytest.mark.parametrize("classes", [1, 2])
def test_sentences_tiles_and_tables_agree(space, classes, tmp_path):
    spaces = Spaces({f"c{n}": varied(space, f"c{n}", n) for n in range(classes)})
    spaces.save(tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    tables = {}
    for path, part in flattened(spaces.exhibits):
        if isinstance(part, Table):
            tables.setdefault(path[-1], []).append(part.frame())
    axes = pl.concat(tables["axes"])
    good, untrained = (
        sum(axes["verdict"].is_in(["strong", "good"])),
        sum(axes["κ untrained"] >= 0.6),
    )
    assert f"store {good} of {len(axes)} aspects well; untrained vectors store {untrained}." in page

    def medians(*columns):
        return list(map(score, axes.select(columns).drop_nulls().median().row(0)))

    stored, hidden = medians("κ", "κ untrained"), medians("AUC unseen", "AUC graph")
    tiles = re.findall('class="tile"><b>(.*?)</b>', page)
    assert tiles[:3] == [str(len(axes)), " · ".join(stored), " · ".join(hidden)]
    assert "The median κ is {}, against {} ".format(*stored) in page
    assert "hidden facts is {}, and {} ".format(*hidden) in page
    assert "is {} over all members, and {} for".format(*medians("κ", "κ unseen")) in page
    better, worse = (
        sum(axes["against the graph"].eq_missing(word)) for word in ("better", "worse")
    )
    assert f"infer {better} better than the bare graph does, 0 as well, and {worse} worse" in page
    # A relation with a single axis can be the best or the worst.
    ranked = tables["all-relations" if classes > 1 else "by-relation"][0].sort(
        "κ", descending=True, maintain_order=True
    )
    assert "by median κ: {} ({:.2f})".format(*ranked["relation", "κ"].row(0)) in page
    assert "The worst: {} ({:z.2f}".format(*ranked["relation", "κ"].row(-1)) in page
    if classes > 1:
        [each] = tables["classes"]
        assert each["axes", "good", "good untrained"].sum().row(0) == (len(axes), good, untrained)
        before, after = each["simtop before", "simtop after"].median().row(0)
        assert tiles[3] == f"{score(before)} → {score(after)}"
