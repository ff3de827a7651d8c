// Lays out a report's exhibits (results/exhibits.py), as results/pages/embedding.py stored them.
const DATA = JSON.parse(document.getElementById("exhibits").textContent);
const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;

function matrixRow(matrix, row) {
  matrix.unpacked ??= new { 1: Int8Array, 2: Int16Array, 4: Int32Array }[matrix.size](bytes(matrix.numbers));
  const [middle, step] = matrix.scales ? new Float32Array(bytes(matrix.scales), 8 * row, 2) : [0, 1];
  return Array.from(matrix.unpacked.subarray(row * matrix.width, (row + 1) * matrix.width), (number) => middle + step * number);
}

// A description with every `Each` replaced by its value for one option.
function chosen(part, option) {
  if (Array.isArray(part)) return part.map((item) => chosen(item, option));
  if (part?.constructor !== Object || part.kind === "choice") return part;
  if (typeof part.each !== "number") return Object.fromEntries(Object.entries(part).map(([key, value]) => [key, chosen(value, option)]));
  const values = DATA.shared[part.each], value = Array.isArray(values) ? values[option] : matrixRow(values, option);
  if (part.words != null) return value.filter((number) => number >= 0).map((number) => DATA.shared[part.words][number]);
  return part.template?.replace("{}", () => value) ?? value;
}

function choiceElement({ name, options, parts, table, featured }) {
  const picked = () => (options.includes(asked(name)) ? options.indexOf(asked(name)) : featured?.[0] ?? 0);
  const pick = (option) => ask(name, options[option]);
  const menu = () => el("label", {}, `${name[0].toUpperCase()}${name.slice(1)}: `,
    el("select", { "data-key": name, change: (event) => pick(event.target.selectedIndex) },
      options.map((text, option) => el("option", { selected: option === picked() }, text))));
  const figures = (row) => table.columns.slice(1).filter((column) => column.values[row] != null)
    .map((column) => el("span", {}, el("span", { class: "muted" }, column.title, " "), cellContent(column, row)));
  const heading = (row) => el("div", { class: "wide picked-row", id: `${name}-name` },
    el("h2", {}, el("bdi", {}, options[row])), el("p", { class: "small" }, figures(row)));
  return el("div", { id: name, class: table || parts.some((own) => own.length > 1 || own[0]?.kind !== "chart") ? "choice wide" : "choice" },
    el("div", { class: "chooser" }, table ? tableElement(table, { key: name, picked, pick }) : options.length > 1 && live({ class: "controls" }, picked, menu)),
    live({ class: "parts" }, picked, () =>
      [table && heading(picked()), chosen(parts[picked() % parts.length], picked()).map(exhibit)]));
}

const panelElement = ({ title, note, parts }) => el(title ? "section" : "div", { class: "wide" },
  title && el("h2", {}, title), note && el("p", { class: "muted small" }, note), el("div", { class: "parts" }, parts.map(exhibit)));

const exhibit = (part) =>
  ({ chart: chartElement, table: tableElement, panel: panelElement, choice: choiceElement })[part.kind](part);

show("drawn", DATA.parts.map(exhibit));
refresh();
