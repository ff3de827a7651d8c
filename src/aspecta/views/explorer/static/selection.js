// The members inside a lasso. It remembers its own plane, so they stay selected on any other.
import { axisName, byId, memberLink, percent } from "./controls.js";
import { update } from "./picture.js";
import { scene } from "./scene.js";
import { address, follow, notify } from "./server.js";
import { about, axes, space } from "./space.js";
import { get, go } from "./view.js";

export function select(shape) {
  const on = shape ? scene.points.plane : {};
  go({ lasso: shape?.join(), "lasso-plane": on.plane, "lasso-x": on.x, "lasso-y": on.y });
}

function drawnOn() {
  const kind = get("lasso-plane", "axes");
  return kind === "axes" ? { plane: kind, x: get("lasso-x", ""), y: get("lasso-y", "") } : { plane: kind };
}

function difference({ axis, share, elsewhere }) {
  const bar = (value, colour) => el("i", { style: `width:${100 * value}%;background:var(--${colour})` });
  return el("div", { class: "bar pair" }, axisName(axes[axis]), el("span", {}, bar(share, "blue"), bar(elsewhere, "grey")),
    el("span", {}, el("b", {}, percent(share)), ` / ${percent(elsewhere)}`));
}

function showSelection(answer, query) {
  byId("selection").hidden = !answer;
  if (!answer) return update({ selection: null }, { points: true });
  const { members, some, apart } = answer, shape = query.lasso.split(",").map(Number);
  show("selection", el("div", {},
    el("div", { class: "row" }, el("h2", {}, `${count(members)} selected`),
      members > 0 && el("a", { class: "button", href: address("export", query), download: "" }, "Export CSV"),
      el("button", { class: "link", click: () => select(null) }, "Clear")),
    apart.length > 0 && [el("p", { class: "muted small" }, "What sets them apart: the share with each aspect, here / elsewhere."),
      el("div", { class: "bars" }, apart.map(difference))],
    el("p", { class: "names small" }, some.map(({ id, label }) => memberLink(id, label)),
      members > some.length && el("span", { class: "muted" }, `and ${count(members - some.length)} more`))));
  const corners = Array.from({ length: shape.length / 2 }, (_, index) => shape.slice(2 * index, 2 * index + 2));
  const inside = new Uint8Array(answer.buffer, answer.start, space.members);
  update({ selection: { inside, corners, plane: drawnOn() } }, { points: true });
}

export function startSelection() {
  const query = () => (get("lasso") ? about({ ...drawnOn(), lasso: get("lasso") }) : null);
  follow("selection", query, showSelection, (message) => { notify(message); showSelection(null); });
}
