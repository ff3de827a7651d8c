// Every string becomes a text node or an attribute value, never markup.
const SVG_TAGS = new Set(["svg", "g", "rect", "line", "circle", "path", "text", "title"]);

function el(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") node.style.cssText = value; // a strict CSP refuses the attribute
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child != null && child !== false));
  return node;
}

const show = (id, ...children) => document.getElementById(id).replaceChildren(...children.flat());
const score = (value) => (value == null ? "–" : value.toFixed(2).replace("-0.00", "0.00"));
const count = (value) => value.toLocaleString("en");
const dot = (colour) => el("span", { class: "dot", style: `background:var(--${colour})` });
const legend = (entries) =>
  el("div", { class: "legend" }, entries.map(([colour, text]) => el("span", {}, dot(colour), text)));

// Attributes for a row that a click or Enter picks.
function pickable(kind, picked, pick) {
  const keydown = (event) => event.key === "Enter" && pick();
  return { class: `${kind} pickable${picked ? " picked" : ""}`, tabindex: 0, click: pick, keydown };
}

// Rows of {label, value, colour?, pick?, picked?}.
function bars(rows, format = count, most = Math.max(...rows.map((row) => row.value))) {
  return el("div", { class: "bars" }, rows.map((row) => {
    const width = (100 * Math.max(0, row.value)) / most;
    return el("div", row.pick ? pickable("bar", row.picked, row.pick) : { class: "bar" },
      el("span", { title: row.label }, row.label),
      el("span", {}, el("i", { style: `width:${width}%;background:var(--${row.colour ?? "blue"})` })),
      el("span", {}, format(row.value)));
  }));
}

// A table that sorts, filters and pages, so that only one page is ever in the document.
// Columns are {title, value(row), cell?(row), text?}; the first is the one searched.
function dataTable(rows, columns, { pageSize = 12, sortBy = null, picked = null, pick = null } = {}) {
  let descending = true, page = 0, query = "";
  const table = el("table"), position = el("span", { class: "grow" });
  const turn = (step, text) => el("button", { click: () => { page += step; draw(); } }, text);
  const back = turn(-1, "Previous"), forward = turn(1, "Next");
  const search = el("input", {
    type: "search", placeholder: "Filter by name", "aria-label": "Filter by name",
    input: () => { query = search.value.toLowerCase(); page = 0; draw(); },
  });

  function compare(first, second) {
    const [a, b] = [first, second].map(columns[sortBy].value);
    if (a == null || b == null) return (a == null) - (b == null);
    return (typeof a === "string" ? a.localeCompare(b) : a - b) * (descending ? -1 : 1);
  }

  function heading(column, index) {
    const click = () => {
      descending = index === sortBy ? !descending : !column.text;
      sortBy = index; page = 0; draw();
    };
    const order = index === sortBy && (descending ? "descending" : "ascending");
    return el("th", { class: column.text && "text", "aria-sort": order }, el("button", { click }, column.title));
  }

  function line(row) {
    const choose = () => { picked = row; draw(); pick(row); };
    return el("tr", pick ? pickable("", row === picked, choose) : {}, columns.map((column) =>
      el("td", { class: column.text && "text" }, (column.cell ?? column.value)(row))));
  }

  function draw() {
    const kept = rows.filter((row) => columns[0].value(row).toLowerCase().includes(query));
    if (sortBy != null) kept.sort(compare);
    const start = page * pageSize, shown = kept.slice(start, start + pageSize);
    table.replaceChildren(el("thead", {}, el("tr", {}, columns.map(heading))), el("tbody", {}, shown.map(line)));
    position.textContent = kept.length
      ? `${count(start + 1)} to ${count(start + shown.length)} of ${count(kept.length)}` : "No match";
    back.disabled = page === 0;
    forward.disabled = start + pageSize >= kept.length;
  }

  draw();
  const controls = rows.length > pageSize && el("div", { class: "controls" }, search, position, back, forward);
  return el("div", {}, controls, el("div", { class: "scroll" }, table));
}
