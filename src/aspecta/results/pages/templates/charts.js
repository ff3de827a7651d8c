// Draws a chart's description (results/charts.py) as one SVG, with its title, legend and note.
const FONT = "system-ui, 'Helvetica Neue', Arial, sans-serif", LINE = 16;
const ruler = el("canvas").getContext("2d");
const isolated = (text) => printable(text).replace(/[\p{sc=Hebrew}\p{sc=Arabic}]+(?: [\p{sc=Hebrew}\p{sc=Arabic}]+)*/gu, "\u2068$&\u2069");

function textWidth(text, font = "12px") {
  ruler.font = `${font} ${FONT}`;
  return ruler.measureText(text).width;
}

function wrapped(text, width, font) {
  const lines = [];
  for (const word of text.match(/\S{1,30}\s*/gu) ?? []) {
    if (lines.length && textWidth(lines.at(-1) + word.trimEnd(), font) <= width) lines[lines.length - 1] += word;
    else lines.push(word);
  }
  return lines;
}

// A scale's ticks, and the share of its length at which a value lies.
function measured(scale, values, room) {
  const warp = scale.log ? Math.log10 : Number;
  const known = values.filter((value) => value != null).map(warp);
  const least = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0), most = known.reduce((a, b) => Math.max(a, b), least);
  const margin = 0.04 * (most - least) || 0.5;
  // A stated end gives way to the data, so that no value is hidden.
  const low = scale.low != null && !(least < scale.low) ? scale.low : scale.log ? Math.floor(least) : least - margin;
  const high = scale.high != null && !(most > scale.high) ? scale.high : scale.log ? Math.max(low + 1, most + margin) : most + margin;
  const rough = Math.max((high - low) / Math.max(3, room), scale.log || scale.whole ? 1 : 0), unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= 0.999 * rough), first = Math.ceil(low / step - 1e-9);
  const ticks = Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step + 0);
  return { ticks: scale.log ? ticks.map((power) => 10 ** power) : ticks, share: (value) => (warp(value) - low) / (high - low) };
}

function chartSvg(chart, width, paint) {
  const parts = [], rows = chart.y.labels, words = (x, y, text, more = {}) =>
    el("text", { x, y, fill: paint("muted"), ...more }, isolated(text));
  const stroke = (d, series, more = {}) => el("path",
    { d, fill: "none", stroke: paint(series.colour), "stroke-width": 1.5, "stroke-dasharray": series.open && "4 3", ...more });
  const ink = (series) => ({ fill: paint(series.open ? "card" : series.colour), stroke: paint(series.colour), "stroke-width": 1.3 });
  let cursor = 4;
  const paragraph = (text, x, room, more = {}, font = "12px") =>
    wrapped(text, room, font).forEach((line) => parts.push(words(x, (cursor += LINE), line, more)));

  paragraph(chart.title, 4, width - 8, { fill: paint("ink"), "font-size": 14, "font-weight": 700, class: "title" }, "bold 14px");

  // Where the rows' names would leave little room, each stands above its row.
  const widest = Math.max(0, ...(rows ?? []).map((name) => textWidth(name))), stacked = widest > 0.56 * width;
  const lanes = chart.marks.filter((mark) => mark.shape !== "rule").length;
  const rowHeight = Math.max(20, 9 * lanes + 4), gap = stacked ? LINE : 0;
  const height = rows ? Math.max(1, rows.length) * (rowHeight + gap) : Math.min(300, 0.7 * width);
  const upright = wrapped(chart.y.title, height);
  const left = rows ? (stacked ? 12 : widest + 14) : 44 + LINE * upright.length, right = width - 16;
  const top = cursor + 12, bottom = top + height;
  const along = (side) => chart.marks.flatMap((mark) =>
    [...(mark[side] ?? []), ...(side === (rows ? "x" : "y") ? (mark.intervals ?? []).flat() : [])]);
  const across = measured(chart.x, along("x"), (right - left) / 44), up = measured(chart.y, along("y"), height / 36);
  const round = (value) => Math.round(10 * value) / 10, x = (value) => round(left + (right - left) * across.share(value));
  const y = (value) => round(rows
    ? bottom - Math.round(value) * (rowHeight + gap) - (0.5 + value - Math.round(value)) * rowHeight : bottom - height * up.share(value));

  const grid = (d) => stroke(d, { colour: "line" }, { "stroke-width": 1 });
  const tick = (value) => value.toLocaleString("en", { notation: Math.abs(value) < 1e4 ? "standard" : "compact", useGrouping: false, maximumSignificantDigits: 4 });
  parts.push(across.ticks.map((at) => [grid(`M${x(at)} ${top}V${bottom}`), words(x(at), bottom + 15, tick(at), { "text-anchor": "middle" })]));
  parts.push(rows
    ? rows.map((name, row) => [
      lanes > 1 && grid(`M${left} ${y(row) + rowHeight / 2}H${right}`),
      words(stacked ? 4 : left - 8, y(row) + (stacked ? -rowHeight / 2 - 2 : 4), name, { fill: paint("ink"), "text-anchor": !stacked && "end" })])
    : up.ticks.map((at) => [grid(`M${left} ${y(at)}H${right}`), words(left - 6, y(at) + 4, tick(at), { "text-anchor": "end" })]));
  parts.push(upright.map((line, at) =>
    words(0, 0, line, { transform: `translate(${LINE * (at + 1)} ${top + height / 2}) rotate(-90)`, "text-anchor": "middle" })));

  // The points that have a value, the earlier series underneath.
  const points = (mark) => mark.x.map((_, at) => ({ at, number: mark.series[at] ?? mark.series }))
    .filter(({ at }) => mark.x[at] != null && mark.y[at] != null).sort((a, b) => a.number - b.number)
    .map(({ at, number }) => [x(mark.x[at]), y(mark.y[at]), chart.legend[number], mark.texts?.[at], mark.intervals?.[at]]);
  const shapes = {
    dots: (mark) => points(mark).map(([cx, cy, series, text, ends]) => [
      ends && stroke(rows ? `M${x(ends[0])} ${cy}H${x(ends[1])}` : `M${cx} ${y(ends[0])}V${y(ends[1])}`, { colour: series.colour }),
      el("circle", { cx, cy, r: 3, ...ink(series), ...(Array.isArray(mark.series) && { opacity: 0.75, "stroke-width": series.open ? 1 : 0 }) },
        text && el("title", {}, isolated(text)))]),
    bars: (mark) => points(mark).map(([end, middle, series, text]) => [
      el("rect", { x: x(0), y: middle - 6, width: Math.max(1, end - x(0)), height: 12, rx: 2, fill: paint(series.colour) }),
      words(end + 5, middle + 4, text)]),
    line: (mark, series) => stroke(`M${points(mark).map((point) => point.slice(0, 2)).join("L")}`, series),
    steps: ({ x: [from, to], y: heights }, series) => stroke(
      `M${x(from)} ${y(0)}${heights.map((value, bin) => `V${y(value)}H${x(from + ((to - from) * (bin + 1)) / heights.length)}`).join("")}V${y(0)}`,
      series, { fill: paint(series.colour), "fill-opacity": 0.3, "stroke-width": 1 }),
    rule: (mark, series) => stroke(mark.x ? `M${x(mark.x[0])} ${top}V${bottom}` : `M${left} ${y(mark.y[0])}H${right}`, series),
  };
  parts.push(...chart.marks.map((mark) => shapes[mark.shape](mark, chart.legend[mark.series])));

  cursor = bottom + 17;
  paragraph(chart.x.title, (left + right) / 2, right - left, { "text-anchor": "middle" });
  cursor += 4;
  let pen = width;
  chart.legend.forEach((series, number) => {
    const own = chart.marks.filter((mark) => [mark.series].flat().includes(number)), needs = textWidth(series.name) + 38;
    if (!series.name || !own.length) return;
    if (pen + needs > width) pen = 4;
    else cursor -= LINE;
    const middle = cursor + LINE - 4;
    parts.push(own.every((mark) => ["line", "rule"].includes(mark.shape))
      ? stroke(`M${pen} ${middle}h18`, series) : el("rect", { x: pen + 9, y: middle - 4, width: 8, height: 8, rx: 4, ...ink(series) }));
    paragraph(series.name, pen + 23, width - 30);
    pen += needs;
  });
  cursor += 2;
  paragraph(chart.note, 4, width - 8);
  return el("svg", { width, height: (cursor += 8), viewBox: `0 0 ${width} ${cursor}`, "font-family": FONT, "font-size": 12, role: "img", "aria-label": printable(chart.title) },
    el("rect", { width, height: cursor, fill: paint("card") }), parts.flat(3));
}

// A chart is drawn at the width that it has, so that its text keeps its size on a phone.
const resizing = new ResizeObserver(() => requestAnimationFrame(refresh));

function chartElement(chart) {
  let node;
  const width = () => (printing ? (chart.y.labels ? 640 : 440) : node?.clientWidth || 520);
  node = live({}, width, () => chartSvg(chart, width(), (colour) => `var(--${colour})`));
  resizing.observe(node);
  return el("figure", { id: chart.name, class: chart.y.labels && "rows" }, node, chartActions(chart));
}
