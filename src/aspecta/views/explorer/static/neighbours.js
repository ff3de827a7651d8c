// The chosen entity's nearest members, which follow the sliders.
import { axisName, isolated, memberLink, segments } from "./controls.js";
import { update } from "./picture.js";
import { follow } from "./server.js";
import { about, axisNamed } from "./space.js";
import { get, go, watch } from "./view.js";
import { factors } from "./weights.js";

const AMONG = { axes: "On the axes", original: "In the original vectors" };
const COUNTS = ["5", "10", "25", "50", "100"];
const among = () => get("among", "axes"), wanted = () => get("k", "10");

function query() {
  if (!get("entity")) return null;
  const how = among() === "original" ? { among: among() } : { factors: factors().join() };
  return about({ entity: get("entity"), k: wanted(), ...how });
}

function reasons({ distance, reasons: largest }) {
  const whole = distance ** 2 || 1, rest = Math.max(0, largest.reduce((left, reason) => left - reason.contribution, distance ** 2));
  const part = (name, amount) => el("div", { class: "bar" }, name,
    el("span", {}, el("i", { style: `width:${(100 * amount) / whole}%` })), el("span", {}, amount.toFixed(3)));
  return el("div", { class: "bars" }, el("p", { class: "muted" }, "Parts of the squared distance"),
    largest.map(({ axis, contribution }) => part(axisName(axisNamed.get(axis)), contribution)),
    rest > 1e-6 * whole && part(el("span", { class: "muted" }, "all other axes"), rest));
}

// The library words a reason as "aspect (evidence)"; the evidence is set more quietly.
function phrases(title, texts) {
  const phrase = (text) => {
    const cut = text.lastIndexOf(" (");
    return el("div", {}, isolated(text.slice(0, cut)), el("small", {}, text.slice(cut)));
  };
  return texts.length > 0 && el("div", { class: `phrases ${title}` }, el("span", {}, title), el("div", {}, texts.map(phrase)));
}

function neighbour(member) {
  const { shares, differs } = member;
  const head = [memberLink(member.id, member.label), el("span", { class: "distance", title: "distance" }, score(member.distance))];
  const pointing = { pointerenter: () => update({ hovered: member.row }), pointerleave: () => update({ hovered: null }) };
  if (!member.reasons) return el("li", pointing, el("div", { class: "row" }, head));
  return el("li", pointing, el("details", {},
    el("summary", { title: "Show all the reasons" }, el("div", { class: "row" }, head),
      el("div", { class: "brief" }, phrases("shares", shares.slice(0, 2)), phrases("differs", differs.slice(0, 1)))),
    phrases("shares", shares), phrases("differs", differs), reasons(member)));
}

function showNeighbours(members, message) {
  update({ neighbours: members ?? [], hovered: null });
  show("neighbour-list", members ? el("ol", {}, members.map(neighbour)) : el("p", { class: "muted" }, message));
}

export function startNeighbours() {
  const counts = el("select", { "aria-label": "Number of neighbours", change: () => go({ k: counts.value }) },
    [...new Set([...COUNTS, wanted()])].map((k) => el("option", {}, k)));
  const choice = el("div", { class: "segments" }, segments(AMONG, among, (chosen) => go({ among: chosen })));
  show("neighbour-controls", choice, counts);
  watch(wanted, (k) => { counts.value = k; });
  follow("neighbours", query, (members) => showNeighbours(members, ""), (message) => showNeighbours(null, message));
}
