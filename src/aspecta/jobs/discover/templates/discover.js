const data = JSON.parse(document.getElementById("data").textContent);

const text = (title, value) => ({ title, value, text: true });
const figure = (title, key, format = score) =>
  ({ title, value: (row) => row[key], cell: (row) => (row[key] == null ? "–" : format(row[key])) });
const badge = (colour, word) => el("span", { class: `badge ${colour}` }, word);
const interval = {
  title: "95% interval",
  value: (row) => row.kappa_interval?.[0],
  cell: (row) => row.kappa_interval?.map(score).join(" to ") ?? "–",
};
const aspect = [
  text("aspect", (row) => row.name),
  figure("have it", "positives", count),
  figure("κ choosing", "kappa_choosing"),
  figure("κ held out", "kappa"),
];
const ofFeature = data.features ? [figure("its feature's κ", "feature_kappa")] : [];

const COLUMNS = {
  axes: [...aspect, interval, ...ofFeature, figure("variance so far", "explained", (v) => v.toFixed(3))],
  dropped: [...aspect, ...ofFeature, text("why", (row) => row.reason)],
  paths: [
    text("path", (row) => row.path),
    figure("members with a value", "members", count),
    figure("candidates", "aspects", count),
    text("note", (row) => row.note),
  ],
  comparison: [
    text("method", (row) => row.method),
    figure("features", "features", count),
    figure("error", "error"),
    figure("dead", "dead", count),
    figure("share named", "share_named"),
    figure("aspects", "aspects", count),
    figure("with held-out κ ≥ 0.6", "good", count),
  ],
  features: [
    {
      ...text("name", (row) => row.name ?? (row.members ? "unnamed" : "dead")),
      cell: (row) => row.name ?? badge("", row.members ? "unnamed" : "dead"),
    },
    figure("feature", "feature", count),
    figure("fires on", "members", count),
    figure("κ held out", "kappa"),
    text("strongest members", (row) => row.top.join("; ")),
  ],
  proposals: [
    text("dimension", (row) => row.dimension),
    text("proposed in", (row) => row.runs.map((run) => `run ${run}`).join(", ")),
    {
      ...text("in the graph", (row) => row.grounded_in),
      cell: (row) => (row.kind ? [badge("green", row.kind), " ", row.grounded_in] : badge("red", "rejected")),
    },
    figure("similarity", "similarity"),
    figure("candidates", "aspects", count),
  ],
};
const SORTED_BY = { dropped: 1, paths: 2, features: 3, proposals: 3 };

data.axes.sort((a, b) => a.rank - b.rank);
for (const [name, columns] of Object.entries(COLUMNS)) {
  if (data[name]?.length) show(name, dataTable(data[name], columns, { pageSize: 15, sortBy: SORTED_BY[name] }));
}
