// Small pieces that several panels use.
import { go, link } from "./view.js";

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const chanceBadge = () => el("span", { class: "badge red", title: "It counts for neighbours only when no better axis is on" }, "no better than chance");

// The mark is outside the name, so that cutting a long name short never hides it.
export const axisName = (axis, text = axis.name) => el("span", { class: "axis" },
  el("span", { title: `${axis.marked}: κ ${score(axis.kappa)}` }, text), axis.at_chance && chanceBadge());

// Buttons of which one is pressed. `choices` maps values to their text.
export const segments = (choices, chosen, choose) => Object.entries(choices).map(([value, text]) =>
  el("button", { "aria-pressed": String(value === chosen), click: () => choose(value) }, text));

// A real link, so that it also opens in a new tab.
export function memberLink(id, label) {
  const refresh = () => { anchor.href = link({ entity: id }); };
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ entity: id });
  };
  const anchor = el("a", { href: link({ entity: id }), title: id, click, pointerdown: refresh }, label ?? id);
  return anchor;
}
