// The space on show, with its axes. Another space is another page load.
import { ask, notify } from "./server.js";
import { get, watch } from "./view.js";

export const spaces = await ask("spaces");
const wanted = () => spaces.find(({ id, name }) => [id, name].includes(get("space"))) ?? spaces[0];
export const space = wanted();
if (![null, space.id, space.name].includes(get("space"))) notify(`There is no space “${get("space")}” here, so this is ${space.name}.`);
watch(() => wanted().id, (id) => id !== space.id && location.reload());

export const about = (query) => ({ space: space.id, ...query });

const described = await ask("axes", about());
export const axes = described.axes;
export const axisNamed = new Map(axes.map((axis) => [axis.name, axis]));
export const telling = described.telling.map((index) => axes[index]);

const groups = new Map();
for (const axis of axes) {
  if (!groups.has(axis.relation)) groups.set(axis.relation, { id: axis.relation, label: axis.relation_label, axes: [] });
  groups.get(axis.relation).axes.push(axis);
}
export const relations = [...groups.values()];
