const DATA = JSON.parse(document.getElementById("data").textContent);
const LABEL_COLOURS = ["grey", "orange", "blue"]; // unknown, no, yes
const LABEL_NAMES = ["unknown to the graph", "does not have it", "has it"];
const VERDICT_COLOURS = { strong: "green", good: "blue", weak: "orange", "no better than chance": "red" };
const AGAINST_GRAPH = { better: ", which is surely lower", worse: ", which is surely higher", "as well": ", which shows no difference" };
const ALL_AXES = "pca";

const decode = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const badge = (axis) => el("span", { class: `badge ${VERDICT_COLOURS[axis.verdict] ?? ""}` }, axis.verdict);
const interval = (bounds) => (bounds ? `${score(bounds[0])} to ${score(bounds[1])}` : "–");
const marked = (axis) => axis.name + (axis.verdict === "no better than chance" ? ` (${axis.verdict})` : "");
const zeroAt = (axis) => -axis.low / (axis.high - axis.low);

function histogram(view, axis) {
  const [width, height, bins] = [520, 170, DATA.bins], zero = zeroAt(axis) * width;
  const shapes = LABEL_COLOURS.map((colour, label) => {
    const start = (axis.index * 3 + label) * bins;
    const steps = [...view.histograms.subarray(start, start + bins)].map((value, bin) =>
      `V${height - (value / 255) * (height - 20)}H${((bin + 1) * width) / bins}`);
    const paint = `var(--${colour})`;
    return el("path", { d: `M0 ${height}${steps.join("")}V${height}`, fill: paint, "fill-opacity": label ? 0.4 : 0.15, stroke: paint });
  });
  const tick = (x, anchor, value) => el("text", { x, y: height + 15, "text-anchor": anchor }, score(value));
  return [
    el("svg", { viewBox: `0 0 ${width} ${height + 20}`, role: "img", "aria-label": "Histogram of coordinates" }, shapes,
      el("line", { x1: zero, x2: zero, y1: 14, y2: height, stroke: "var(--ink)", "stroke-dasharray": "3 3" }),
      el("text", { x: Math.min(Math.max(zero, 34), width - 34), y: 10, "text-anchor": "middle" }, "threshold 0"),
      tick(0, "start", axis.low), tick(width, "end", axis.high),
      el("text", { x: width / 2, y: height + 15, "text-anchor": "middle" }, "coordinate; each group scaled to its own peak")),
    legend([2, 1, 0].map((label) => [LABEL_COLOURS[label], LABEL_NAMES[label]])),
  ];
}

function extremes(view, axis) {
  return ["Highest", "Lowest", "Highest with no value"].map((title, list) => {
    const items = view.space.extremes[axis.index][list].filter((code) => code >= 0).map((code) => {
      const name = view.space.entities[Math.floor(code / 3)];
      return el("li", { class: "clip", title: `${name}: ${LABEL_NAMES[code % 3]}` }, dot(LABEL_COLOURS[code % 3]), name);
    });
    return el("div", {}, el("h3", {}, title), el("ul", { class: "entities" }, items.length ? items : el("li", { class: "muted" }, "none")));
  });
}

// The sampled members' labels on an axis, and their positions along it from 0 to 1.
function column(view, axis) {
  const size = view.space.points.length;
  const cells = [...view.cells.subarray(axis.index * size, (axis.index + 1) * size)];
  // Positions are stored in coarse steps; an even spread within each step hides the grid.
  const within = (point) => (point * 0.618034 * (1 + axis.index / 7)) % 1;
  return {
    labels: cells.map((cell) => Math.floor(cell / DATA.levels)),
    positions: cells.map((cell, point) => ((cell % DATA.levels) + within(point)) / DATA.levels),
  };
}

function scatter(view, [xs, ys], colours, titles, zeros = []) {
  const [width, height, pad] = [540, 380, 26];
  const px = (x) => pad + x * (width - pad - 10), py = (y) => height - pad - y * (height - pad - 10);
  const points = xs.map((x, point) => el("circle",
    { cx: px(x).toFixed(1), cy: py(ys[point]).toFixed(1), r: 2.8, fill: `var(--${colours[point]})`, "fill-opacity": 0.65 },
    el("title", {}, view.space.entities[view.space.points[point]])));
  const guide = (d) => el("path", { d, stroke: "var(--muted)", "stroke-dasharray": "3 3" });
  return el("svg", { class: "scatter", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": titles.join(" against ") },
    points.filter((_, point) => colours[point] === "grey"), points.filter((_, point) => colours[point] !== "grey"),
    zeros.length > 0 && [guide(`M${px(zeros[0])} 8V${height - pad}`), guide(`M${pad} ${py(zeros[1])}H${width - 8}`)],
    el("text", { x: width / 2, y: height - 8, "text-anchor": "middle" }, titles[0]),
    el("text", { transform: `translate(15 ${height / 2}) rotate(-90)`, "text-anchor": "middle" }, titles[1]));
}

function showScatters(view, axis, partner) {
  const plane = (sides) => sides.map((side) => side.map((value) => value / 999));
  const components = ["first component", "second component"], own = column(view, axis);
  let colours = own.labels.map((label) => LABEL_COLOURS[label]);
  let entries = [["blue", axis.name], ["orange", "not so"], ["grey", "unknown"]];
  if (partner) {
    const other = column(view, partner), palette = ["orange", "green", "blue", "purple"];
    colours = own.labels.map((label, point) =>
      label && other.labels[point] ? palette[2 * (label - 1) + other.labels[point] - 1] : "grey");
    entries = [["purple", "both"], ["blue", `only ${axis.name}`], ["green", `only ${partner.name}`], ["orange", "neither"], ["grey", "unknown"]];
    show("aspect", scatter(view, [own.positions, other.positions], colours, [axis, partner].map(marked), [axis, partner].map(zeroAt)));
  } else {
    show("aspect", scatter(view, plane(view.space.aspect_plane), colours, components));
  }
  show("original", scatter(view, plane(view.space.original_plane), colours, components));
  show("scatter-legend", legend(entries));
}

function showAxis(view, axis) {
  const unseen = axis.kappa_unseen == null ? "" :
    ` On ${count(axis.tested_unseen)} members whose facts the vectors never saw, κ is ${score(axis.kappa_unseen)} (${interval(axis.kappa_unseen_interval)}).`;
  const untrained = axis.kappa_untrained == null ? "" : ` Untrained vectors get a κ of ${score(axis.kappa_untrained)}.`;
  const hidden = axis.auc_unseen == null ? "" :
    ` On ${count(axis.unseen_facts)} hidden facts, AUC is ${score(axis.auc_unseen)} (${interval(axis.auc_unseen_interval)}), ` +
    `and the bare graph's is ${score(axis.auc_graph)}${AGAINST_GRAPH[axis.against_graph] ?? ""}.`;
  show("axis-name", axis.name, " ", badge(axis), " ", el("span", { class: "badge" }, axis.reading));
  show("axis-figures", `${count(axis.positives)} members have it and ${count(axis.negatives)} do not. ` +
    `By the ${axis.probe} probe, κ is ${score(axis.kappa)} (${interval(axis.kappa_interval)}) and AUC ${score(axis.auc)}.${untrained}${unseen}${hidden}`);
  show("histogram", histogram(view, axis));
  show("extremes", extremes(view, axis));

  const select = document.getElementById("partner"), others = view.axes.filter((other) => other !== axis);
  show("partner", el("option", { value: ALL_AXES }, "all axes, by PCA"),
    others.map((other) => el("option", { value: other.index }, `against ${marked(other)}`)));
  select.value = view.space.telling.find((index) => index !== axis.index) ?? ALL_AXES;
  select.onchange = () => showScatters(view, axis, view.axes[select.value]);
  select.onchange();
}
