const figureColumn = (title, key) => ({ title, value: (row) => row[key], cell: (row) => fine(row[key]) });
const aheadCell = (row) => (row.ahead == null ? "neither" : el("span", { class: "badge green" }, row.ahead));
const qCell = (row) => (row.q < 0.001 ? "< 0.001" : fine(row.q));
const pairName = (row) => `${row.first} against ${row.second}`;

function showComparisons() {
  show("comparisons", plainTable(["", "task", "ahead", "mean AUC", "difference (95% interval)", "q", "leads", "of"],
    data.comparisons.map((row) => [
      pairName(row), data.tasks[row.task], aheadCell(row), `${fine(row.first_auc)} : ${fine(row.second_auc)}`,
      bounded(row, "difference", fine), qCell(row), `${row.first_leads} : ${row.second_leads}`, count(row.compared),
    ])));
}

function showDifferences({ first, second }, task) {
  const rows = where(data.differences, { first, second, task }).sort((a, b) => a.q - b.q);
  show("differences", dataTable(rows, [
    textColumn(task === "classes" ? "class" : "aspect", "name"), textColumn("among", "group"),
    { ...textColumn("ahead", "ahead"), cell: aheadCell },
    figureColumn(`AUC, ${first}`, "first_auc"), figureColumn(`AUC, ${second}`, "second_auc"),
    { title: "difference (95% interval)", value: (row) => row.difference, cell: (row) => bounded(row, "difference", fine) },
    { title: "q", value: (row) => row.q, cell: qCell },
    { title: "positives", value: (row) => row.positives, cell: (row) => count(row.positives) },
  ]));
}

// Curves are {name, rows}, with a row for each source of the series.
function aucCurves(curves) {
  const least = Math.min(0.5, Math.floor(4 * Math.min(...curves.flatMap(({ rows }) => rows.map((row) => row.auc_low)))) / 4);
  const places = sources.map((_, index) => index + 1);
  const across = {
    title: `place in the series, from ${cut(sources[0], 24)} to ${cut(sources.at(-1), 24)}`,
    ticks: places.filter((place) => (place - 1) % Math.ceil(places.length / 15) === 0),
    at: (place) => (place - 1) / (places.length - 1),
  };
  const up = { ticks: [0, 0.25, 0.5, 0.75, 1].filter((at) => at >= least), at: (auc) => (auc - least) / (1 - least) };
  const lines = (x, y) => curves.map(({ rows }, index) => el("g", {},
    el("path", { d: `M${rows.map((row, at) => `${x(at + 1)},${y(row.auc)}`).join("L")}`, fill: "none", stroke: paint(colourAt(index)), "stroke-width": 2 }),
    rows.map((row, at) => [
      rule(x(at + 1), y(row.auc_low), x(at + 1), y(row.auc_high), colourAt(index)),
      el("circle", { cx: x(at + 1), cy: y(row.auc), r: 3.5, fill: paint(colourAt(index)) }, el("title", {}, `${row.source}: ${fine(row.auc)}`)),
    ])));
  return [plane(across, up, lines), legend(curves.map(({ name }, index) => [colourAt(index), `${name}, with 95% intervals`]))];
}

function showCurve({ task, group, name, id }) {
  show("curve-name", `AUC of ${name}`);
  show("curve", aucCurves([{ name: data.tasks[task], rows: where(data.aucs, { task, group, name, id }) }]));
}

function showSeries(trend) {
  const rows = where(data.series, trend ? { trend } : {}).sort((a, b) => b.sd - a.sd);
  show("series", dataTable(rows, [
    textColumn("class or aspect", "name"), textColumn("among", "group"), textColumn("task", "task"), textColumn("trend", "trend"),
    ...["first", "best", "last", "mean"].map((name) => figureColumn(name, `${name}_auc`)), figureColumn("SD", "sd"),
  ], { pick: showCurve, picked: rows[0] }));
  showCurve(rows[0]);
}

if (data.comparisons.length) {
  const tasks = distinct(data.comparisons, "task"), pairs = where(data.comparisons, { task: tasks[0] });
  let pair = pairs[0], task = tasks[0];
  showComparisons();
  menu("pair", "Pair", pairs, (chosen) => showDifferences(pair = chosen, task), pairName);
  menu("task", "Task", tasks, (chosen) => showDifferences(pair, task = chosen), (each) => data.tasks[each]);
  if (data.series.length) {
    show("mean-curves", aucCurves(tasks.map((each) => ({ name: data.tasks[each], rows: where(data.standings, { task: each }) }))));
    menu("trend", "Trend", ["", ...distinct(data.series, "trend")], showSeries, (trend) => trend || "all trends");
  }
}
