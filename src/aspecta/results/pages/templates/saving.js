// Taking charts and tables out of the page. The text is that which `aspecta figures` writes.
const printable = (text) => String(text).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, " ");

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// On paper's colours and at one width, whatever the page looks like.
const standalone = (chart) => chartSvg(chart, 680, (colour) => DATA.colours[colour]);
const svgText = (svg) => new XMLSerializer().serializeToString(svg);
const saveSvg = (chart) => download(`${chart.name}.svg`, new Blob([svgText(standalone(chart))], { type: "image/svg+xml" }));

async function savePng(chart) {
  const image = el("img", { src: `data:image/svg+xml,${encodeURIComponent(svgText(standalone(chart)))}` });
  await image.decode();
  const zoom = Math.min(3, 16_000 / image.height); // browsers refuse a taller canvas
  const canvas = el("canvas", { width: zoom * image.width, height: zoom * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${chart.name}.png`, blob));
}

function csv(table, rows) {
  // The apostrophe stops a spreadsheet from running a name such as =1+1.
  const field = (value) => typeof value === "string"
    ? `"${value.replace(/^'*\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"` : value ?? "";
  const columns = table.columns.flatMap(({ title, values, intervals }) => [
    [title, ...rows.map((row) => values[row])],
    ...(intervals ? ["low", "high"] : []).map((end, side) => [`${title}, ${end}`, ...rows.map((row) => intervals[row]?.[side])]),
  ]);
  return columns[0].map((_, line) => `${columns.map((column) => field(column[line])).join(",")}\n`).join("");
}

function latex(table, rows) {
  const columns = table.columns.filter((column) => !column.extra);
  const escaped = (text) => [...printable(text)].map((character) => DATA.latex[character] ?? character).join("");
  const line = (cell) => `${columns.map(cell).map(escaped).join(" & ")} \\\\`;
  return [
    `\\begin{tabular}{${columns.map((column) => (isText(column) ? "l" : "r")).join("")}}`,
    "\\toprule", line((column) => column.title), "\\midrule",
    ...rows.map((row) => line((column) => cellText(column, row))), "\\bottomrule", "\\end{tabular}", "",
  ].join("\n");
}

// Buttons under a chart or table. Each says for a moment how its action went.
function actions(groups) {
  const status = el("span", { role: "status" });
  const run = async (action) => {
    status.textContent = await Promise.try(action).then((words) => words ?? "", (error) => `That failed: ${error.message}`);
    setTimeout(() => (status.textContent = ""), 4000);
  };
  return el("div", { class: "actions" }, status, Object.entries(groups).map(([verb, formats]) =>
    el("span", {}, verb, Object.entries(formats).map(([format, action]) =>
      el("button", { "aria-label": `${verb} ${format}`, click: () => run(action) }, format)))));
}

const chartActions = (chart) => actions({ Save: { SVG: () => saveSvg(chart), PNG: () => savePng(chart) } });

function tableActions(table, rows) {
  const copy = (write) => () => navigator.clipboard.writeText(write(table, rows())).then(() => "Copied.");
  const save = (write, suffix) => () => download(`${table.name}.${suffix}`, new Blob([write(table, rows())]));
  return actions({ Copy: { CSV: copy(csv), LaTeX: copy(latex) }, Save: { CSV: save(csv, "csv"), LaTeX: save(latex, "tex") } });
}
