const LIKENESS = { equal: "All labels equal", shared: "Share a positive label", graded: "Overlap of aspects (graded)" };
const FIGURES = { kappa_untrained: "κ untrained", kappa_unseen: "κ unseen", auc_unseen: "AUC unseen", auc_graph: "AUC graph" };

function median(values) {
  const sorted = values.filter((value) => value != null).sort((a, b) => a - b), middle = (sorted.length - 1) / 2;
  return sorted.length ? (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2 : null;
}

const scoreColumn = (title, value) => ({ title, value, cell: (row) => score(value(row)) });
const countColumn = (title, value) => ({ title, value, cell: (row) => count(value(row)) });

function showRelations(space, picked) {
  show("relations", bars(space.relations.map((relation) => ({
    label: relation.label, value: relation.members, picked: relation === picked, pick: () => showRelations(space, relation),
  }))));
  const list = (title, items, colour) => items.length
    ? [el("h3", { class: "clip" }, title), bars(items.map((item) => ({ label: item.label, value: item.count, colour }))), el("p")] : [];
  show("values", picked ? [
    ...list(`Values of ${picked.label}`, picked.values, "green"),
    ...list(`Types of its ${count(picked.distinct_values)} values`, picked.value_types.slice(0, 5), "purple"),
  ] : []);
}

function gapChart(row) {
  const x = (value) => 6 + 288 * Math.max(0, value);
  const mark = (value, colour) => value != null && el("circle", { cx: x(value), cy: 8, r: 5, fill: `var(--${colour})` });
  return el("svg", { width: 300, height: 16, style: "vertical-align:middle;max-width:none" },
    el("line", { x1: x(0), x2: x(1), y1: 8, y2: 8, stroke: "var(--line)", "stroke-width": 2 }),
    row.kappa_stored != null &&
      el("line", { x1: x(row.kappa_stored), x2: x(row.kappa_unseen), y1: 8, y2: 8, stroke: "var(--grey)", "stroke-width": 3 }),
    mark(row.kappa_unseen, "orange"), mark(row.kappa_stored, "blue"));
}

function sampling(rows, scope) {
  const margins = rows.map((row) => row[`${scope}_interval`]).filter(Boolean).map(([low, high]) => (high - low) / 2);
  return margins.length ? ` (among ${count(rows[0][`${scope}_pool`])}; ±${score(Math.max(...margins))} at most)` : "";
}

function simtopCharts(space) {
  const names = { original: "original vectors", aspect: "aspect space", pca: "PCA, with no labels", random: "random members" };
  const colours = { original: "orange", aspect: "blue", pca: "green", random: "grey" };
  const charts = new Map();
  const leading = [...space.simtop].sort((a, b) => (b.alike === space.likeness) - (a.alike === space.likeness));
  for (const row of leading) {
    const title = `${LIKENESS[row.alike]}, k = ${row.k}${row.distance === "cosine" ? ", cosine" : ""}`;
    charts.set(title, [...(charts.get(title) ?? []), row]);
  }
  return [...charts].map(([title, rows]) => el("div", {}, el("h3", {}, title),
    [["held_out", "Held out"], ["all", "All members"]].map(([scope, heading]) => [
      el("div", { class: "muted small" }, heading, sampling(rows, scope)),
      bars(rows.map((row) => ({ label: names[row.neighbours], value: row[scope], colour: colours[row.neighbours] })), score, 1),
    ])));
}

function showSpace(space) {
  const axes = space.axes.name.map((_, index) =>
    ({ index, ...Object.fromEntries(Object.entries(space.axes).map(([key, values]) => [key, values[index]])) }));
  const view = { space, axes, histograms: decode(space.histograms), cells: decode(space.cells) };
  const first = axes[space.telling[0]];
  for (const node of document.querySelectorAll(".space-name")) node.textContent = `${space.name} (${count(space.members)} members)`;
  showRelations(space, space.relations[0]);
  show("axes", dataTable(axes, [
    { title: "Axis", text: true, value: (axis) => axis.name },
    { title: "Verdict", text: true, value: (axis) => axis.verdict, cell: badge },
    scoreColumn("κ", (axis) => axis.kappa),
    { title: "95% interval", value: (axis) => axis.kappa_interval?.[0], cell: (axis) => interval(axis.kappa_interval) },
    ...Object.entries(FIGURES).filter(([key]) => axes.some((axis) => axis[key] != null))
      .map(([key, title]) => scoreColumn(title, (axis) => axis[key])),
    { title: "Reading", text: true, value: (axis) => axis.reading },
    countColumn("Have it", (axis) => axis.positives),
  ], { sortBy: 3, picked: first, pick: (axis) => showAxis(view, axis) }));
  showAxis(view, first);
  show("by-relation", dataTable(space.by_relation, [
    { title: "Relation", text: true, value: (row) => row.label },
    countColumn("Axes", (row) => row.axes),
    countColumn("At chance", (row) => row.at_chance),
    scoreColumn("κ", (row) => row.kappa),
    countColumn("Axes tried unseen", (row) => row.unseen_axes),
    scoreColumn("Their κ", (row) => row.kappa_stored),
    scoreColumn("Their κ unseen", (row) => row.kappa_unseen),
    { title: "Gap, on a scale from 0 to 1", value: (row) => (row.kappa_unseen == null ? null : row.kappa_stored - row.kappa_unseen), cell: gapChart },
  ], { sortBy: 1 }), legend([["blue", "κ"], ["orange", "κ unseen"]]));
  show("simtop", simtopCharts(space));
}

function heldOutLikeness(space, neighbours) {
  return space.simtop.find((row) =>
    row.k === 10 && row.distance === "euclidean" && row.alike === "graded" && row.neighbours === neighbours).held_out;
}

show("classes", DATA.classes.length
  ? bars(DATA.classes.map((row) => ({ label: row.label, value: row.members, colour: "grey" })))
  : el("p", { class: "muted small" }, "The graph has no types."));
if (DATA.spaces.length > 1) {
  show("spaces", dataTable(DATA.spaces, [
    { title: "Class", text: true, value: (space) => space.name },
    countColumn("Members", (space) => space.members),
    countColumn("Axes", (space) => space.axes.name.length),
    countColumn("At chance", (space) => space.by_relation.reduce((sum, row) => sum + row.at_chance, 0)),
    scoreColumn("Median κ", (space) => median(space.axes.kappa)),
    scoreColumn("Median κ untrained", (space) => median(space.axes.kappa_untrained)),
    scoreColumn("Graded simtop before", (space) => heldOutLikeness(space, "original")),
    scoreColumn("after", (space) => heldOutLikeness(space, "aspect")),
  ], { pageSize: 10, picked: DATA.spaces[0], pick: showSpace }));
}
showSpace(DATA.spaces[0]);
