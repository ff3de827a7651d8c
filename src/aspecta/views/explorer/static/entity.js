// The chosen entity: its name, its profile on the axes, and the graph's facts about it.
import { axisName, byId, isolated, memberLink, openEntity, percent, segments } from "./controls.js";
import { update } from "./picture.js";
import { scene } from "./scene.js";
import { follow } from "./server.js";
import { about, axisNamed, hasModel, linkInto, space, spaceWith } from "./space.js";
import { get, go, watch } from "./view.js";

const TABS = { neighbours: "Neighbours", profile: "Profile", facts: "Facts", ...(hasModel && { links: "Predictions" }) };
const GROUPS = [["Stated in the graph", "known", "blue"], ["Inferred: the graph does not state it", "inferred", "green"]];
const FOLDED = [["Inferred not to hold", "inferred not"], ["Not stated: the graph lists other values", "not stated"]];
const HINTS = [
  ["Search, or click a point", "to see its neighbours, its profile and its facts."],
  ["Move a slider", "to change what makes two members alike."],
  ["Shift-drag", "to select a region, learn what sets it apart, and export it."],
  ["Scroll, pinch and drag", "to zoom and move."],
];
const tab = () => (Object.hasOwn(TABS, get("tab")) ? get("tab") : "neighbours");
const tabs = el("div", { class: "tabs" }, segments(TABS, tab, (chosen) => go({ tab: chosen })));

function profile(entity) {
  const having = (status) => entity.profile.filter((row) => row.status === status);
  const bar = (probability, colour) => probability !== null && [
    el("span", { class: "track" }, el("i", { style: `width:${100 * probability}%;background:var(--${colour})` })),
    el("span", {}, percent(probability))];
  const rows = (chosen, colour) => el("div", { class: "bars" }, chosen.map(({ axis, probability, source, value }) =>
    el("div", pickable(probability === null ? "bar plain" : "bar", false, () => go({ colour: `axis:${axis}` })),
      el("span", {}, axisName(axisNamed.get(axis), value ? `${axis}: ${value}` : axis),
        probability === null ? colour === "blue" && el("small", {}, `axis: ${axisNamed.get(axis).reading}`) : source && el("small", {}, `from the ${source}`)),
      bar(probability, colour))));
  const folded = (title, chosen, content) =>
    chosen.length > 0 && el("details", {}, el("summary", {}, title, el("small", {}, count(chosen.length))), content);
  const untold = having("cannot tell"), reasons = [...new Set(untold.map((row) => row.reason))];
  return el("div", {},
    el("p", { class: "muted small" }, "A bar is the probability of a fact that the graph does not state. Click an axis to colour the picture by it."),
    GROUPS.map(([title, status, colour]) => having(status).length > 0 && [el("h3", {}, title), rows(having(status), colour)]),
    FOLDED.map(([title, status]) => folded(title, having(status), rows(having(status), "grey"))),
    folded("Cannot tell", untold, reasons.map((reason) =>
      [el("p", { class: "muted small" }, reason), rows(untold.filter((row) => row.reason === reason))])));
}

function facts({ facts: shown, all_facts: all, label }) {
  const groups = new Map();
  for (const fact of shown) {
    const title = fact.incoming ? `… \u2068${fact.relation}\u2069 → \u2068${label}\u2069` : fact.relation;
    if (!groups.has(title)) groups.set(title, []);
    groups.get(title).push(fact.link ? memberLink(fact.link, fact.other) : el("span", {}, isolated(fact.other)));
  }
  return el("div", {},
    all === 0 && el("p", { class: "muted" }, "The graph has no facts about it."),
    all > shown.length && el("p", { class: "muted small" }, `The first ${count(shown.length)} of ${count(all)} facts.`),
    [...groups].map(([title, values]) => [el("h3", {}, title), el("p", { class: "names small" }, values)]));
}

function showTab() {
  for (const name of Object.keys(TABS)) byId(name).hidden = !scene.entity || name !== tab();
}

function elsewhere({ id, spaces }, isMember) {
  const others = spaces.filter((other) => other !== space.id).map(spaceWith);
  return others.length > 0 && el("p", { id: "elsewhere", class: "small" },
    el("span", { class: "muted" }, isMember ? "Also in " : ["Not in ", isolated(space.name), ", but in "]),
    others.map((other, index) => [index > 0 && ", ", el("a", { href: linkInto(other.id, id) }, isolated(other.name))]));
}

// Another space's member comes without a row.
function showEntity(entity, problem) {
  const isMember = entity?.row != null;
  update({ entity: isMember ? entity : null }, { points: true }); // the frame may have to grow
  document.title = [entity?.label, space.name, "aspecta"].filter(Boolean).join(" · ");
  showTab();
  byId("entity").classList.toggle("open", Boolean(entity ?? problem));
  const close = el("button", { class: "link", click: () => openEntity(null) }, "Close");
  if (!entity) {
    return show("entity-head", problem ? el("p", { class: "problem" }, problem, close) : el("div", { class: "hints" },
      el("h2", {}, "Look around"), HINTS.map(([act, result]) => el("p", { class: "muted" }, el("b", {}, act), " ", result))));
  }
  show("entity-head", el("div", {},
    el("div", { class: "row" }, el("h2", {}, isolated(entity.label)), close),
    el("p", { class: "muted small clip" }, isolated(entity.id)), elsewhere(entity, isMember), isMember && tabs));
  if (isMember) {
    show("profile", profile(entity));
    show("facts", facts(entity));
  }
  byId("entity").parentNode.scrollTop = byId("entity").offsetTop; // past any selection
}

export function startEntity() {
  const query = () => (get("entity") ? about({ entity: get("entity") }) : null);
  follow("entity", query, (entity) => showEntity(entity), (message) => showEntity(null, message));
  watch(tab, showTab);
}
