// Draws a table's description (results/tables.py), which the reader can sort, filter and page.
const PAGE_ROWS = 12, PRINTED_WIDTH = 660;
const isText = (column) => column.digits == null;
const cellText = (column, row) => column.cells?.[row] ?? column.values[row] ?? "–";

function cellContent(column, row) {
  const text = cellText(column, row);
  if (column.badges && column.values[row] != null) return el("span", { class: `badge ${column.badges[text] ?? ""}` }, text);
  if (isText(column)) return el("bdi", {}, text);
  const [figure, interval] = text.split(/(?= \()/);
  return [figure, interval && el("small", {}, interval)];
}

// The rows that hold every word of the filter, in the order asked for. A minus means descending.
function keptRows(table, sort, filter) {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain(filter).split(/\s+/), texts = table.columns.filter((column) => isText(column) && !column.extra);
  const rows = [...table.columns[0].values.keys()].filter((row) => {
    const text = plain(texts.map((column) => column.values[row]).join(" "));
    return words.every((word) => text.includes(word));
  });
  const column = table.columns.find(({ title }) => title === sort.slice(1));
  if (!column) return rows;
  const ranks = column.badges && Object.keys(column.badges), order = new Intl.Collator("en", { numeric: true });
  const keys = column.values.map((value) => (ranks && value != null ? -ranks.indexOf(value) : value));
  return rows.sort((first, second) => {
    const [a, b] = [keys[first], keys[second]];
    if (a == null || b == null) return (a == null) - (b == null);
    return (typeof a === "string" ? order.compare(a, b) : a - b) * (sort[0] === "-" ? -1 : 1);
  });
}

// With `picking`, which is {picked(), pick(row)}, each row can be picked.
function tableElement(table, picking) {
  const { name } = table, columns = table.columns.filter((column) => !column.extra), long = columns[0].values.length > PAGE_ROWS;
  const sort = () => asked(`${name}.sort`) ?? (table.sort ? `-${table.sort}` : ""), filter = () => asked(`${name}.filter`) ?? "";
  const rows = () => keptRows(table, sort(), filter());
  // A link to a row opens on that row's page.
  let page = asked(picking?.key) ? Math.floor(Math.max(0, rows().indexOf(picking.picked())) / PAGE_ROWS) : 0;
  let listed = [sort(), filter()].join(), typing = false;

  const search = el("input", {
    type: "search", placeholder: "Filter by words", "aria-label": "Filter by words", blur: () => (typing = false),
    input: () => { ask(`${name}.filter`, search.value, { amend: typing }); typing = true; },
  });
  addEventListener("popstate", () => (typing = false));

  function heading(column, at) {
    const order = sort().slice(1) === column.title && (sort()[0] === "-" ? "descending" : "ascending");
    const descend = order ? order === "ascending" : !isText(column) || column.badges;
    const click = () => ask(`${name}.sort`, (descend ? "-" : "_") + column.title);
    return el("th", { class: isText(column) && "text", "aria-sort": order },
      el("button", { click, "data-key": `${name} column ${at}` }, el("bdi", {}, column.title)));
  }

  function line(row) {
    const pick = picking && { ...pickable("", row === picking.picked(), () => picking.pick(row)), "data-key": `${name} row ${row}` };
    return el("tr", pick ?? {}, columns.map((column) => {
      const [colour, strength] = column.shades?.[row] ?? [];
      const style = colour ? `background:color-mix(in srgb, var(--${colour}) ${Math.round(55 * strength)}%, transparent)` : "";
      return el("td", { class: isText(column) && (!column.badges && cellText(column, row).length > 14 ? "text long" : "text"), style }, cellContent(column, row));
    }));
  }

  function draw() {
    if (listed !== (listed = [sort(), filter()].join())) page = 0;
    if (search.value !== filter()) search.value = filter();
    const kept = rows(), size = printing || columns.some((column) => column.shades) ? kept.length : PAGE_ROWS;
    const start = page * size * (size < kept.length), shown = kept.slice(start, start + size);
    const grid = el("table", {}, el("thead", {}, el("tr", {}, columns.map(heading))), el("tbody", {}, shown.map(line)));
    const turn = (step, text, disabled) =>
      el("button", { disabled, "data-key": `${name} ${text}`, click: () => { page += step; refresh(); } }, text);
    if (printing) shrink(grid);
    return [
      el("div", { class: "scroll" }, grid),
      (size < kept.length || filter() || !kept.length) && el("div", { class: "controls" },
        el("span", { class: "grow" }, kept.length ? `${count(start + 1)} to ${count(start + shown.length)} of ${count(kept.length)}` : "No rows",
          filter() && ` with “${filter()}”`),
        long && [turn(-1, "Previous", start === 0), turn(1, "Next", start + size >= kept.length)]),
    ];
  }

  return el("div", { id: name, class: columns.length > 4 ? "table wide" : "table" },
    el("div", { class: "controls" }, el("h3", { class: "grow" }, table.title), long && search),
    table.note && el("p", { class: "muted small" }, table.note),
    live({}, () => [sort(), filter(), page, printing, picking?.picked()], draw), tableActions(table, rows));
}

// Paper does not scroll, so a table that is too wide for it is scaled down.
function shrink(grid) {
  const trial = el("div", { class: "table", style: "width:min-content" }, grid);
  document.body.append(trial);
  grid.style.zoom = Math.min(0.8, PRINTED_WIDTH / grid.offsetWidth);
  trial.remove();
}
