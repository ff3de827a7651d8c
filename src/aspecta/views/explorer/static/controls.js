// Small pieces that several panels use.
import { go, link, watch } from "./view.js";

export const byId = (id) => document.getElementById(id);
// Rounding never turns a few into none, nor most into all.
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`);
// A right-to-left label would otherwise reorder the words and figures beside it.
export const isolated = (text) => el("bdi", {}, text);
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const chanceBadge = () => el("span", { class: "badge red", title: "It counts for neighbours only when no better axis is on" }, "no better than chance");

const AGAINST_GRAPH = { better: " (surely lower)", worse: " (surely higher)", "as well": " (no clear gap)" };

// An axis's figures, each beside its control.
export function figures(axis) {
  const given = (text, value) => (value == null ? "" : `${text} ${score(value)}`);
  if (axis.kind === "number") {
    return given("Spearman", axis.spearman) + given(", untrained", axis.spearman_untrained)
      + given(", bare graph", axis.spearman_graph) + (axis.error ? ` · median error ${axis.error}` : "");
  }
  return given("κ", axis.kappa) + given(", untrained", axis.kappa_untrained) + given(", unseen", axis.kappa_unseen)
    + given(" · hidden facts: AUC", axis.auc_unseen) + given(", bare graph", axis.auc_graph) + (AGAINST_GRAPH[axis.against_graph] ?? "");
}

// The mark is outside the name, so that cutting a long name short never hides it.
export const axisName = (axis, text = axis.name) => el("span", { class: "axis" },
  el("bdi", { title: `${axis.marked}: ${figures(axis)}` }, text), axis.at_chance && chanceBadge());

// Buttons of which the one that `read` gives is pressed. `choices` maps values to their text.
export function segments(choices, read, choose) {
  return Object.entries(choices).map(([value, text]) => {
    const button = el("button", { click: () => choose(value) }, text);
    watch(read, (chosen) => { button.ariaPressed = String(value === chosen); });
    return button;
  });
}

// The control that opens or closes an entity is about to be replaced, so the panel takes the focus.
export function openEntity(id) {
  go({ entity: id });
  byId("entity").focus({ preventScroll: true });
}

// A real link, so that it also opens in a new tab.
export function memberLink(id, label) {
  const refresh = () => { anchor.href = link({ entity: id }); };
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openEntity(id);
  };
  const anchor = el("a", { href: link({ entity: id }), title: id, click, pointerdown: refresh }, isolated(label ?? id));
  return anchor;
}
