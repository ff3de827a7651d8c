// A slider for each relation, which opens to one for each of its axes. The two multiply.
import { axisName, byId, chanceBadge, isolated } from "./controls.js";
import { notify } from "./server.js";
import { axes, axisNamed, relations } from "./space.js";
import { adjust, get, getAll, go, watch } from "./view.js";

const STOPS = [0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16];
const STOP_NAMES = { 0: "off", 0.125: "×⅛", 0.25: "×¼", 0.5: "×½" };
const MOST_OPENED = 60; // a filter that finds more axes leaves their relations closed
const opened = new Set();
let refreshers = [];

// In the link: `relation=FACTOR:ID`, `axis=FACTOR:NAME`, and `rest=0` to turn off other relations.
function given(kind) {
  return new Map(getAll(kind).map((entry) => [entry.slice(entry.indexOf(":") + 1), parseFloat(entry)])
    .filter(([, factor]) => factor >= 0 && factor < 1e6));
}

const usual = (kind) => (kind === "relation" && get("rest") === "0" ? 0 : 1);
const factorsOf = (kind) => { const set = given(kind); return (name) => set.get(name) ?? usual(kind); };

export function factors() {
  const [ofRelation, ofAxis] = [factorsOf("relation"), factorsOf("axis")];
  return axes.map((axis) => ofRelation(axis.relation) * ofAxis(axis.name));
}

function setFactor(kind, name, factor, gesture) {
  const entries = [...given(kind).set(name, factor)].filter(([, value]) => value !== usual(kind));
  adjust({ [kind]: entries.map(([key, value]) => `${value}:${key}`) }, gesture);
}

function only(relation, axis) {
  const others = axis ? relation.axes.filter((other) => other !== axis) : [];
  go({ rest: 0, relation: `1:${relation.id}`, axis: others.map(({ name }) => `0:${name}`) });
}

function slider(kind, name, title, heading, alone) {
  let gesture = {};
  const input = el("input", {
    type: "range", min: 0, max: STOPS.length - 1, "aria-label": `Weight of ${title}`,
    input: () => setFactor(kind, name, STOPS[input.value], gesture), change: () => { gesture = {}; },
  });
  const text = el("span", { class: "factor" });
  const row = el("div", { class: `weight of-${kind}` }, heading,
    el("button", { class: "link only", "aria-label": `Only ${title}`, click: alone }, "only"), input, text);
  refreshers.push((current) => {
    const factor = current[kind](name);
    input.value = Math.max(0, STOPS.findLastIndex((stop) => stop <= factor));
    input.ariaValueText = text.textContent = STOP_NAMES[factor] ?? `×${factor}`;
    row.dataset.state = factor === 0 ? "off" : factor === 1 ? "usual" : "changed";
  });
  return row;
}

function group(relation, shown, open) {
  const toggle = () => {
    opened[open ? "delete" : "add"](relation.id);
    draw();
    document.querySelector(`[data-relation="${relations.indexOf(relation)}"]`).focus();
  };
  const heading = el("button", { class: "opener", "aria-expanded": String(open), "data-relation": relations.indexOf(relation), click: toggle },
    el("span", {}, isolated(relation.label), " ", el("small", {}, relation.axes.length), " ",
      relation.axes.every((axis) => axis.at_chance) && chanceBadge()));
  const node = el("div", { class: "group" }, slider("relation", relation.id, relation.label, heading, () => only(relation)),
    open && shown.map((axis) => slider("axis", axis.name, axis.marked, axisName(axis, axis.value_label), () => only(relation, axis))));
  refreshers.push((current) => {
    node.classList.toggle("off", current.relation(relation.id) === 0);
    node.classList.toggle("tuned", relation.axes.some((axis) => current.axis(axis.name) !== 1));
  });
  return node;
}

function matching() {
  const words = byId("filter-axes").value.toLowerCase().split(/\s+/);
  return relations.map((relation) => [relation, relation.axes.filter((axis) => words.every((word) => axis.name.toLowerCase().includes(word)))])
    .filter(([, shown]) => shown.length);
}

// Only the sliders of open relations exist, so hundreds of axes cost little.
function draw() {
  refreshers = [];
  const groups = matching().map(([relation, shown]) => group(relation, shown, opened.has(relation.id)));
  show("weights", groups.length ? groups : el("p", { class: "muted small" }, "No axis matches."));
  refresh();
}

function refresh() {
  const current = { relation: factorsOf("relation"), axis: factorsOf("axis") };
  refreshers.forEach((refresher) => refresher(current));
  byId("reset-weights").ariaDisabled = String(!["relation", "axis", "rest"].some((name) => get(name)));
}

function filter({ target }) {
  const found = matching();
  opened.clear();
  if (target.value.trim() && found.flatMap(([, shown]) => shown).length <= MOST_OPENED) found.forEach(([{ id }]) => opened.add(id));
  draw();
}

export function startWeights() {
  const strangers = [...given("relation").keys()].filter((id) => !relations.some((relation) => relation.id === id));
  for (const name of given("axis").keys()) {
    if (axisNamed.has(name)) opened.add(axisNamed.get(name).relation);
    else strangers.push(name);
  }
  if (strangers.length) notify(`The link gives weights to what this space lacks: ${strangers.join(", ")}.`);
  draw();
  watch(() => [getAll("relation"), getAll("axis"), get("rest")], refresh);
  byId("filter-axes").addEventListener("input", filter);
  byId("reset-weights").addEventListener("click", () => go({ relation: null, axis: null, rest: null }));
}
