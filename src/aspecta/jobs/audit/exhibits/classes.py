"""Charts and tables of how well an audit's models tell classes apart."""

import polars as pl

from aspecta.jobs.audit.exhibits.checks import lined_up
from aspecta.jobs.audit.tables import BEATS, MATCHES, SAW_TYPES, SHORT, AuditTables
from aspecta.results.charts import Chart, Dots, Mark, Scale, Series, dot_chart
from aspecta.results.exhibits import Choice, Exhibit, Panel
from aspecta.results.tables import Column, Table, column, intervals

_MOST_DROPPED = 5000
_BADGES = {
    BEATS: "green",
    SAW_TYPES: "purple",
    MATCHES: "blue",
    "at chance": "orange",
    SHORT: "red",
}
_METHODS = {
    "mlp": "MLP",
    "knn": "KNN",
    "sdtype": "SDType",
    "kmeans": "k-means",
    "ward": "Ward",
    "optics": "OPTICS",
}
_CLUSTER_SCORES = {"nmi": "NMI", "ari": "ARI", "ami": "AMI", "noise": "noise"}


def verdicts(audit: AuditTables) -> Panel:
    keys = ["experiment", "class"]
    rows = audit.verdicts.unique(keys, keep="first", maintain_order=True)
    verdict = pl.when("at_chance").then(pl.lit("at chance")).otherwise("verdict")
    tables, sources = [], audit.sources["source"].to_list()
    for source in sources:
        own = lined_up(audit.verdicts.filter(source=source), rows[keys])
        columns = [
            column(rows, "label", "class"),
            column(own.with_columns(verdict=verdict), "verdict", badges=_BADGES),
            column(own, "f1", "F1"),
            column(own, "graph_f1", "the graph's"),
            column(own, "difference"),
            column(rows, "chance_f1", "chance"),
            column(rows, "members"),
            column(rows, "experiment", "among"),
        ]
        tables.append([Table("verdicts", f"{source}, with 95% intervals", columns)])
    return Panel(
        "Class by class",
        [Choice("model", sources, tables)],
        "F1 of a linear model on the vectors, beside one on the graph's own links. A match means "
        "no clear difference, which for a small class may only mean too few members.",
    )


def levels(audit: AuditTables) -> Panel:
    ordered = audit.experiments.sort("level", maintain_order=True)
    keys = ordered.select(experiment="name")
    rows = [f"L{level} {name}" for level, name in ordered["level", "name"].rows()]
    f1, nmi = Scale("weighted F1, with its 95% interval", 0, 1), Scale("NMI", 0, 1)
    own = audit.classification.filter(source=audit.sources["source"][0])
    classifiers, clusterers = _methods(own), _methods(audit.clustering)
    charts = [
        [
            dot_chart(
                "f1",
                f"Classification: {name}",
                rows,
                f1,
                _f1s(audit, audit.classification, method, keys),
            )
        ]
        for method, name in classifiers.items()
    ]
    parts: list[Exhibit] = [Choice("classifier", list(classifiers.values()), charts)] * bool(charts)
    note = "Another seed or sample finds other clusters, so do not rank models by these scores."
    charts = [
        [
            dot_chart(
                "nmi",
                f"Clustering: {name}",
                rows,
                nmi,
                _dots(audit.clustering, "nmi", _models(audit, method), keys),
                note=note,
            )
        ]
        for method, name in clusterers.items()
    ]
    parts += [Choice("clustering", list(clusterers.values()), charts)] * bool(charts)
    return Panel("By level and model", parts)


def experiments(audit: AuditTables) -> Panel:
    table = audit.experiments.with_columns(count=pl.col("classes").list.len())
    columns = [
        column(table, "name", "experiment"),
        column(table, "level"),
        column(table, "count", "classes"),
        column(table, "members"),
        column(table, "classified", "members classified"),
    ]
    if len(audit.clustering):
        columns.append(column(table, "clustered", "members clustered"))
    choice = Choice(
        "experiment",
        list(table["name"]),
        [_experiment(audit, name) for name in table["name"]],
        Table("experiments", "Pick an experiment to see it", columns),
        table["count"].arg_sort(descending=True).to_list(),
    )
    return Panel("Each experiment", [choice], "An experiment tells some classes apart.")


def sizes(audit: AuditTables) -> Panel:
    dropped = audit.dropped.sort("members", "class", descending=[True, False]).head(_MOST_DROPPED)
    every = pl.concat(
        table.select("class", "label", "members", audited=pl.lit(audited))
        for audited, table in ((1, audit.classes), (0, dropped))
    )
    every = every.unique("class", keep="first").filter(pl.col("members") > 0)
    _, labels, members, audited = map(list, every.sort("members", "class", descending=True))
    chart = Chart(
        "sizes",
        "Class sizes",
        Scale("rank, on a log scale", log=True),
        Scale("members, on a log scale", log=True),
        [Mark("dots", list(range(1, len(members) + 1)), members, audited, texts=labels)],
        [Series("dropped", "grey"), Series("audited")],
    )
    title = f"Dropped classes: {len(audit.dropped):,}"
    title += f"; the {len(dropped):,} largest" * (len(dropped) < len(audit.dropped))
    columns = [
        column(dropped, "label", "class"),
        column(dropped, "members"),
        column(dropped, "reason"),
    ]
    tables = [Table("dropped", title, columns)] * bool(len(dropped))
    return Panel("What was left out", [chart, *tables])


def _experiment(audit: AuditTables, name: str) -> list[Exhibit]:
    classes, scores, by_class, clusters, shares, curves = (
        getattr(audit, table).filter(experiment=name)
        for table in (
            "classes",
            "classification",
            "class_scores",
            "clustering",
            "relations",
            "sdtype_curves",
        )
    )
    rows = [f"{label} ({members:,})" for label, members in classes["label", "members"].rows()]
    dots = _f1s(audit, by_class, "linear", classes.select("class"))
    scale = Scale("F1 of a linear model, with its 95% interval", 0, 1)
    sources = scores.select("source").unique(maintain_order=True)
    f1s = [
        column(lined_up(scores.filter(method=method), sources), "f1", title)
        for method, title in _methods(scores).items()
    ]
    parts: list[Exhibit] = [
        dot_chart("class-f1", "Each class, with its number of members", rows, scale, dots),
        Table("classification", "Classification: weighted F1", [column(sources, "source"), *f1s]),
    ]
    if len(clusters):
        clusters = clusters.with_columns(pl.col("method").replace(_METHODS))
        titles = {"source": "", "method": ""} | _CLUSTER_SCORES
        parts.append(
            Table("clusters", "Clustering", [column(clusters, *t) for t in titles.items()])
        )
    baselines = audit.sources["baseline"].unique(maintain_order=True).to_list()
    own: list[list[Exhibit]] = [
        [_precision(curves.filter(baseline=each)), _shares(shares.filter(baseline=each))]
        for each in baselines
    ]
    return [*parts, Choice("baseline", baselines, own)]


def _precision(curves: pl.DataFrame) -> Chart:
    each = curves.group_by("class", "label", maintain_order=True).all()
    lines = each["recall", "precision"].rows()
    return Chart(
        "curves",
        "SDType: precision against recall",
        Scale("recall", 0, 1),
        Scale("precision", 0, 1),
        [Mark("line", x, y, at) for at, (x, y) in enumerate(lines)],
        [Series.numbered(label, at) for at, label in enumerate(each["label"])],
    )


def _shares(shares: pl.DataFrame) -> Table:
    rows = shares.unique(["relation", "direction"], keep="first", maintain_order=True)
    outgoing = list(rows["direction"] == "out")
    names = [
        f"{'→' if out else '←'} {name}"
        for out, name in zip(outgoing, rows["relation_label"], strict=True)
    ]
    columns = [Column("relation", names)]
    for (_, label), own in shares.group_by("class", "label", maintain_order=True):
        values = lined_up(own, rows["relation", "direction"])["share"].to_list()
        shades = [
            ("blue" if out else "green", share) for out, share in zip(outgoing, values, strict=True)
        ]
        columns.append(Column(label, [100 * share for share in values], 0, shades=shades))
    note = (
        "The percentage of each class with a link that goes out (→) or comes in (←). Classes with "
        "alike columns cannot be told apart by their relations."
    )
    return Table("grid", "Class × relation", columns, note)


def _methods(scores: pl.DataFrame) -> dict[str, str]:
    return {method: _METHODS.get(method, method) for method in scores["method"]}


def _models(audit: AuditTables, method: str) -> dict[tuple[str, str], Series]:
    sources = audit.sources["source"]
    return {(source, method): Series.numbered(source, at) for at, source in enumerate(sources)}


def _f1s(audit: AuditTables, scores: pl.DataFrame, method: str, keys: pl.DataFrame) -> list[Dots]:
    """Return each model's F1 by a method, then each baseline's, and that of chance."""
    series, baselines = (
        _models(audit, method),
        audit.sources["baseline"].unique(maintain_order=True),
    )
    for at, baseline in enumerate(baselines):
        colour = Series.numbered("", len(audit.sources) + at - 1).colour if at else "ink"
        series[baseline, "linear"] = Series(f"{baseline}, linear", colour)
        series[baseline, "sdtype"] = Series(f"{baseline}, SDType", colour, open=True)
    series[baselines[0], "chance"] = Series("chance", "grey")
    return _dots(scores, "f1", series, keys)


def _dots(
    scores: pl.DataFrame, figure: str, series: dict[tuple[str, str], Series], keys: pl.DataFrame
) -> list[Dots]:
    dots = []
    for (source, method), each in series.items():
        own = lined_up(scores.filter(source=source, method=method), keys)
        dots.append(Dots(each, own[figure].to_list(), intervals(own, figure)))
    return dots
