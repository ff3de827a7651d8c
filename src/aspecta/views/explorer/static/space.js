// The space on show, with its axes. Another space is another page load.
import { ask, halt, notify } from "./server.js";
import { get, link, watch } from "./view.js";

const dialog = document.getElementById("halted");
dialog.addEventListener("cancel", (event) => event.preventDefault());
dialog.querySelector("button").addEventListener("click", () => location.reload());

const needed = (question, query) => ask(question, query).catch((error) => new Promise(() => halt(error.message)));

export const { fit, spaces, hasModel } = await needed("spaces");
export const spaceWith = (id) => spaces.find((each) => each.id === id);
const wanted = () => spaces.find(({ id, name }) => [id, name].includes(get("space"))) ?? spaces[0];
export const space = wanted();
if (![null, space.id, space.name].includes(get("space"))) notify(`There is no space “${get("space")}” here, so this is ${space.name}.`);
watch(() => wanted().id, (id) => id !== space.id && location.reload());

export const about = (query) => ({ fit, space: space.id, ...query });

// Axes and weights belong to one space, so another starts with a fresh view of the same entity.
export const linkInto = (id, entity) => link({ space: id, entity, tab: get("tab") }, new URLSearchParams());

// Someone who comes back from a terminal may have fitted the folder again.
addEventListener("focus", () => ask("check", about()).catch((error) => notify(error.message)));

const described = await needed("axes", about());
export const axes = described.axes;
export const axisNamed = new Map(axes.map((axis) => [axis.name, axis]));
export const telling = described.telling.map((index) => axes[index]);

const groups = new Map();
for (const axis of axes) {
  if (!groups.has(axis.relation)) groups.set(axis.relation, { id: axis.relation, label: axis.relation_label, short: axis.relation_short, axes: [] });
  groups.get(axis.relation).axes.push(axis);
}
export const relations = [...groups.values()];
