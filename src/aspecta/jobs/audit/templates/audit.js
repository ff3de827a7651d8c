const data = JSON.parse(document.getElementById("data").textContent);
const sources = data.sources.map((row) => row.source);
const baselines = [...new Set(data.sources.map((row) => row.baseline))];
const clustered = data.clustering.length > 0;
const BADGES = {
  "beats the graph": ["green", "beats"], "ahead, but saw types": ["purple", "saw types"],
  "matches the graph": ["blue", "matches"], "falls short": ["red", "falls short"],
};
const NAMES = { linear: "linear", mlp: "MLP", knn: "KNN", forest: "forest", sdtype: "SDType", kmeans: "k-means", ward: "Ward", optics: "OPTICS" };
const named = (method) => NAMES[method] ?? method;

const where = (rows, wanted) => rows.filter((row) => Object.entries(wanted).every(([key, value]) => row[key] === value));
const distinct = (rows, key) => [...new Set(rows.map((row) => row[key]))];
const range = (row, name) => `95% interval: ${score(row[`${name}_low`])} to ${score(row[`${name}_high`])}`;
const figure = (row, name) => (row?.[name] == null ? "–" : el("span", { title: range(row, name) }, score(row[name])));
// The interval in full view, where a table has the room. An exact figure has none.
function bounded(row, name, format = score) {
  const [value, low, high] = ["", "_low", "_high"].map((end) => row[name + end]);
  if (value == null) return "–";
  return el("span", {}, format(value), low < high && el("span", { class: "muted small" }, ` (${format(low)} to ${format(high)})`));
}
const fine = (value) => value.toFixed(3).replace("-0.000", "0.000");
const textColumn = (title, key) => ({ title, text: true, value: (row) => row[key] ?? "" });
const membersColumn = { title: "members", value: (row) => row.members, cell: (row) => count(row.members) };

// The rows of all sources as one row, with each source's own under `by`.
function sideBySide(rows, ...keys) {
  const joined = new Map();
  for (const row of rows) {
    const key = JSON.stringify(keys.map((name) => row[name]));
    if (!joined.has(key)) joined.set(key, { ...row, by: new Map() });
    joined.get(key).by.set(row.source, row);
  }
  return [...joined.values()];
}

function verdictCell(row) {
  if (!row.verdict) return "–";
  const [colour, word] = row.at_chance ? ["orange", "at chance"] : BADGES[row.verdict];
  const title = `${row.verdict}; difference ${score(row.difference)}, ${range(row, "difference")}`;
  return el("span", { title }, el("span", { class: `badge ${colour}` }, word), ` ${score(row.f1)}`);
}

function showVerdicts() {
  show("verdicts", dataTable(sideBySide(data.verdicts, "experiment", "class"), [
    textColumn("class", "label"), textColumn("among", "experiment"),
    { title: "level", value: (row) => where(data.experiments, { name: row.experiment })[0].level }, membersColumn,
    { title: "chance", value: (row) => row.chance_f1, cell: (row) => score(row.chance_f1) },
    ...baselines.flatMap((baseline) => {
      const own = distinct(where(data.sources, { baseline }), "source"), f1 = (row) => row.by.get(own[0]).graph_f1;
      return [{ title: baseline, value: f1, cell: (row) => score(f1(row)) }, ...own.map((source) =>
        ({ title: source, value: (row) => row.by.get(source).difference, cell: (row) => verdictCell(row.by.get(source)) }))];
    }),
  ], { pageSize: 15 }));
}

// Series are {name, colour, lane, source, method}.
function showLevels(id, table, key, series) {
  const ordered = [...data.experiments].sort((a, b) => a.level - b.level);
  const rows = ordered.map((experiment, index) => ({
    label: experiment.name,
    heading: experiment.level !== ordered[index - 1]?.level && `L${experiment.level}`,
    marks: series.map((each) => {
      const [row] = where(table, { experiment: experiment.name, source: each.source, method: each.method });
      return { ...each, value: row[key], low: each.lane == null ? null : row[`${key}_low`], high: row[`${key}_high`] };
    }),
  }));
  show(id, dotPlot(rows, sources.length + 2 * baselines.length), legend(series.map((each) => [each.colour, each.name])));
}

const sourceSeries = (method, firstLane) => sources.map((source, index) =>
  ({ name: source, colour: colourAt(index), lane: firstLane + index, source, method }));

// The first baseline is black and grey; the others take the colours that the sources leave free.
const baselineColour = (index, second) => (index ? colourAt(sources.length + 2 * (index - 1) + second) : ["ink", "muted"][second]);

function showClassifier(method) {
  showLevels("f1", data.classification, "f1", [
    ...sourceSeries(method, 0),
    ...baselines.flatMap((source, index) => ["linear", "sdtype"].map((method, second) => ({
      name: `${source}, ${named(method)}`, colour: baselineColour(index, second), lane: sources.length + 2 * index + second, source, method,
    }))),
    { name: "chance (bar)", colour: "grey", lane: null, source: baselines[0], method: "chance" },
  ]);
}

function showHierarchy(source) {
  const holder = (experiment) => data.experiments.find((other) => other.classes.includes(experiment.parent));
  const chip = (row) => el("span", { class: "chip", style: shade((row.f1 ?? 0) ** 3), title: range(row, "f1") }, `${row.label} ${score(row.f1)}`);
  const branch = (above) => data.experiments.filter((each) => holder(each) === above).map((experiment) =>
    el("li", {}, el("b", {}, experiment.name),
      where(data.class_scores, { experiment: experiment.name, source, method: "linear" }).map(chip),
      el("ul", {}, branch(experiment))));
  show("hierarchy", el("ul", { class: "tree" }, branch(undefined)));
}

function showGrid(cells, classes) {
  const columns = classes.map((each) => where(cells, { class: each.class }));
  const rows = columns[0].map((first, index) => [
    el("td", { class: "text", title: first.relation }, `${first.direction === "out" ? "→" : "←"} ${cut(first.relation_label, 60)}`),
    ...columns.map((column) => column[index].share).map((share) =>
      el("td", { style: shade(share, first.direction === "out" ? "blue" : "green") }, share >= 0.005 ? `${Math.round(100 * share)}` : "")),
  ]);
  show("grid", plainTable(["", ...classes.map((each) => each.label)], rows, "grid"));
}

function showCurves(curves) {
  const line = (x, y) => curves.map((curve, index) => el("path", {
    d: `M${curve.recall.map((recall, at) => `${x(recall)},${y(curve.precision[at])}`).join("L")}`,
    fill: "none", stroke: paint(colourAt(index)), "stroke-width": 2, "stroke-dasharray": index >= PALETTE.length && "5 4",
  }, el("title", {}, curve.label)));
  show("curves", plane(unitAxis("recall"), unitAxis("precision"), line),
    legend(curves.map((curve, index) => [colourAt(index), curve.label + (index >= PALETTE.length ? " (dashed)" : "")])));
}

function showExperiment(experiment) {
  const own = (table) => where(data[table], { experiment: experiment.name });
  const part = (size, verb) => (size < experiment.members ? ` A random ${count(size)} were ${verb}.` : "");
  show("sampled", `${count(experiment.members)} members in ${experiment.classes.length} classes.` +
    part(experiment.classified, "classified") + (clustered ? part(experiment.clustered, "clustered") : ""));
  const scores = own("classification"), methods = distinct(scores, "method");
  show("classification", plainTable(["", ...methods.map(named)], distinct(scores, "source").map((source) =>
    [source, ...methods.map((method) => figure(where(scores, { source, method })[0], "f1"))])));
  if (clustered) show("clustering", plainTable(["", "NMI", "ARI", "AMI", "noise"], own("clustering").map((row) =>
    [`${row.source}, ${named(row.method)}`, ...["nmi", "ari", "ami", "noise"].map((name) => score(row[name]))])));
  show("members", bars(own("classes").map((row, index) => ({ label: row.label, value: row.members, colour: colourAt(index) }))));
  menu("baseline", "Baseline", baselines, (baseline) => {
    showGrid(where(own("relations"), { baseline }), own("classes"));
    showCurves(where(own("sdtype_curves"), { baseline }));
  });
}

function showSizes() {
  const audited = new Set(distinct(data.classes, "class"));
  const dots = (x, y) => [false, true].map((wanted) => data.sizes.map(([id, members], rank) =>
    audited.has(id) === wanted && el("circle", { cx: x(rank + 1), cy: y(members), r: 3, fill: paint(wanted ? "blue" : "grey") },
      el("title", {}, `${id}: ${count(members)}`))));
  show("sizes", plane(logAxis("rank", data.sizes.length), logAxis("members", data.sizes[0][1]), dots),
    legend([["blue", "audited"], ["grey", "dropped"]]));
  show("dropped", data.dropped.length
    ? dataTable(data.dropped, [textColumn("class", "label"), membersColumn, textColumn("reason", "reason")], { pageSize: 6 }) : "");
}

function showChecks() {
  show("neighbours", data.neighbours.length ? plainTable(["", "overlap", "chance"], data.neighbours.map((row) =>
    [`${row.source}, k\u00a0=\u00a0${row.k}`, bounded(row, "overlap", fine), fine(row.chance)],
  )) : "Not measured: too few entities share a neighbour.");
  const line = (title, cell) => [title, ...data.health.map(cell)];
  show("health", plainTable(["", ...sources], [
    line("zero vectors", (row) => count(row.zero)),
    line("duplicates", (row) => count(row.duplicates)),
    line("rows measured below", (row, index) => `${count(row.sampled)} of ${count(data.sources[index].rows)}`),
    line("effective dimensions", (row) => bounded(row, "effective_dim", (value) => value.toFixed(1))),
    line("mean cosine", (row) => bounded(row, "mean_cosine", fine)),
    line("top dimension's share of variance", (row) => bounded(row, "top_dimension_share", fine)),
  ]));
}

function showAspects() {
  const column = (source, key, title) => ({
    title: sources.length > 1 ? `${title}, ${source}` : title,
    value: (row) => row.by.get(source)?.[key], cell: (row) => figure(row.by.get(source), key),
  });
  const rows = sideBySide(data.aspects, "class", "name").sort((a, b) => b.tested_unseen - a.tested_unseen);
  show("aspects", dataTable(rows, [
    textColumn("aspect", "name"), textColumn("class", "label"),
    ...sources.flatMap((source) => [column(source, "kappa", "κ"), column(source, "kappa_unseen", "κ unseen")]),
  ]));
}

if (data.experiments.length) {
  showVerdicts();
  menu("classifier", "Classifier", distinct(where(data.classification, { source: sources[0] }), "method"), showClassifier, named);
  if (clustered) menu("clusterer", "Clustering method", distinct(data.clustering, "method"),
    (method) => showLevels("nmi", data.clustering, "nmi", sourceSeries(method, 1)), named);
  menu("colouring", "Source", [...sources, ...baselines], showHierarchy);
  // The experiment with the most classes has the most to show.
  const first = data.experiments.reduce((a, b) => (b.classes.length > a.classes.length ? b : a));
  menu("experiment", "Experiment", [first, ...data.experiments.filter((each) => each !== first)], showExperiment,
    (each) => `${each.name} (level ${each.level})`);
  showSizes();
}
showChecks();
if (data.aspects.length) showAspects();
