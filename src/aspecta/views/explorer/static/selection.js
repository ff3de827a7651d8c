// The members inside a lasso. It remembers its own plane, so they stay selected on any other.
import { axisName, byId, memberLink, percent } from "./controls.js";
import { update } from "./picture.js";
import { frame, scene, stage } from "./scene.js";
import { address, ask, busy, follow, notify } from "./server.js";
import { about, axes, space } from "./space.js";
import { get, go } from "./view.js";

export function select(shape) {
  const on = shape ? scene.points.plane : {};
  go({ lasso: shape?.join(), "lasso-plane": on.plane, "lasso-x": on.x, "lasso-y": on.y });
}

function selectInView() {
  if (!scene.points) return;
  const { left, right, bottom, top, rounded } = frame();
  select([left, bottom, right, bottom, right, top, left, top].map(rounded));
}

function clear() {
  select(null);
  stage.focus({ preventScroll: true });
}

function drawnOn() {
  const kind = get("lasso-plane", "axes");
  return kind === "axes" ? { plane: kind, x: get("lasso-x", ""), y: get("lasso-y", "") } : { plane: kind };
}

function unstated({ silent, judged, estimate }) {
  const guess = judged > 0 && el("em", {}, `Estimate: ${count(Math.round(estimate))} of ${judged < silent ? `the ${count(judged)} that can be judged` : "those"} may have it.`);
  return silent > 0 && el("small", {}, `The graph gives no value for ${count(silent)} here. `, guess);
}

function difference(found, selected) {
  const side = (name, having, all, colour) => el("div", { class: "share" }, el("span", {}, name),
    el("span", { class: "track" }, el("i", { style: `width:${(100 * having) / all}%;background:var(--${colour})` })),
    el("span", {}, `${count(having)} of ${count(all)}`), el("b", {}, percent(having / all)));
  return el("div", { class: "difference" }, axisName(axes[found.axis], axes[found.axis].stated_as),
    side("here", found.here, selected, "blue"), side("elsewhere", found.elsewhere, space.members - selected, "slate"), unstated(found));
}

const reporting = (work) => () => busy(work).catch((error) => notify(error.message));

// A few names, which give way to all, a page at a time.
function names({ members, some }, query) {
  const list = el("p", { class: "names small" }, some.map(({ id, label }) => memberLink(id, label)));
  let start = 0;
  const more = el("button", { class: "link", hidden: members <= some.length && "", click: reporting(async () => {
    const from = start, page = (await ask("selected", { ...query, start })).map(({ id, label }) => memberLink(id, label));
    if (from !== start) return; // a double click
    list[start ? "append" : "replaceChildren"](...page);
    start += page.length;
    page[0].focus();
    more.hidden = start >= members;
    more.textContent = `List more of the other ${count(members - start)}`;
  }) }, `List all ${count(members)}`);
  return [list, more];
}

// The browser saves the file itself, since it may be huge, but would keep a failure to itself.
async function save(query) {
  await ask("check", about());
  el("a", { href: address("export", query), download: "" }).click();
}

function showSelection(answer, query) {
  byId("selection").hidden = !answer;
  if (!answer) return update({ selection: null }, { points: true });
  const { members, apart } = answer, shape = query.lasso.split(",").map(Number);
  const lead = apart.length ? "What sets them apart, by the facts that the graph states." : "No stated aspect clearly sets them apart from the rest.";
  show("selection", el("div", {},
    el("div", { class: "row" }, el("h2", {}, `${count(members)} selected`),
      members > 0 && el("button", { class: "primary", click: reporting(() => save(query)) }, "Export CSV"),
      el("button", { class: "link", click: clear }, "Clear")),
    members > 0 && el("p", { class: "muted small" }, lead),
    apart.map((found) => difference(found, members)), names(answer, query)));
  const corners = Array.from({ length: shape.length / 2 }, (_, index) => shape.slice(2 * index, 2 * index + 2));
  const inside = new Uint8Array(answer.buffer, answer.start, space.members);
  update({ selection: { inside, corners, plane: drawnOn() } }, { points: true });
}

export function startSelection() {
  byId("select-in-view").addEventListener("click", selectInView);
  const query = () => (get("lasso") ? about({ ...drawnOn(), lasso: get("lasso") }) : null);
  follow("selection", query, showSelection, (message) => { notify(message); showSelection(null); });
}
