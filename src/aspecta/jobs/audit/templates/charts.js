const PALETTE = ["blue", "orange", "green", "purple", "red", "muted"];
const colourAt = (index) => PALETTE[index % PALETTE.length];
const paint = (colour) => `var(--${colour})`;
const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const tick = (value) => value.toLocaleString("en", { notation: "compact" });
const label = (x, y, text, anchor = "middle") => el("text", { x, y, "text-anchor": anchor }, text);
const rule = (x1, y1, x2, y2, colour = "line", width = 1) =>
  el("line", { x1, y1, x2, y2, stroke: paint(colour), "stroke-width": width });
const chart = (height, ...children) => el("svg", { class: "chart", viewBox: `0 0 540 ${height}` }, ...children);

// A background that darkens as a share goes from 0 to 1, with text that stays readable on it.
const shade = (share, colour = "blue") =>
  `background:color-mix(in srgb, ${paint(colour)} ${Math.round(100 * share)}%, var(--wash));` +
  (share > 0.62 ? "color:#fff" : "");

// Rows of {label, heading?, marks: [{value, low?, high?, colour, name, lane}]} on a scale of 0 to 1.
function dotPlot(rows, lanes) {
  const x = (value) => 170 + 355 * Math.max(0, value), step = Math.max(24, 7 * lanes + 10);
  const height = step * rows.length;
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((at) => [rule(x(at), 0, x(at), height), label(x(at), height + 14, `${at}`)]);
  const lines = rows.map((row, index) => {
    const middle = step * (index + 0.5);
    const marks = row.marks.filter((mark) => mark.value != null).map((mark) => {
      const y = middle + 7 * (mark.lane - (lanes - 1) / 2);
      return el("g", {}, el("title", {}, `${mark.name}: ${score(mark.value)}`),
        mark.low != null && rule(x(mark.low), y, x(mark.high), y, mark.colour, 1.5),
        mark.lane == null
          ? rule(x(mark.value), middle - step / 3, x(mark.value), middle + step / 3, mark.colour, 2)
          : el("circle", { cx: x(mark.value), cy: y, r: 3.5, fill: paint(mark.colour) }));
    });
    return el("g", {}, row.heading && [rule(0, step * index, 525, step * index, "grey"), label(0, middle + 4, row.heading, "start")],
      label(160, middle + 4, cut(row.label, 20), "end"), el("title", {}, row.label), marks);
  });
  return chart(height + 20, ticks, lines);
}

// Axes are {ticks, at(value) from 0 to 1, title}; `draw` gets the two scales.
function plane(across, up, draw) {
  const x = (value) => 56 + 470 * across.at(value), y = (value) => 210 - 200 * up.at(value);
  return chart(246,
    across.ticks.map((at) => [rule(x(at), 10, x(at), 210), label(x(at), 225, tick(at))]),
    up.ticks.map((at) => [rule(56, y(at), 526, y(at)), label(50, y(at) + 4, tick(at), "end")]),
    label(291, 242, across.title), draw(x, y));
}

const unitAxis = (title) => ({ title, ticks: [0, 0.25, 0.5, 0.75, 1], at: (value) => value });

function logAxis(title, most) {
  const top = Math.log10(Math.max(10, 1.2 * most));
  const ticks = Array.from({ length: Math.floor(top) + 1 }, (_, power) => 10 ** power);
  return { title, ticks, at: (value) => Math.log10(value) / top };
}

function plainTable(header, rows, kind = "") {
  const cell = (tag) => (content, index) =>
    content instanceof HTMLTableCellElement ? content : el(tag, { class: index === 0 && "text" }, content);
  return el("div", { class: "scroll" }, el("table", { class: kind },
    el("thead", {}, el("tr", {}, header.map(cell("th")))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map(cell("td")))))));
}

// A menu that calls `draw` with its choice, now and at each change.
function menu(id, name, choices, draw, text = (choice) => choice) {
  const select = el("select", { "aria-label": name, change: () => draw(choices[select.selectedIndex]) },
    choices.map((choice) => el("option", {}, text(choice))));
  show(id, select);
  if (choices.length) draw(choices[0]);
}
