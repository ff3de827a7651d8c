// The scatter: its controls, its data, and when to draw it again.
import { axisName, byId, figures, isolated, segments } from "./controls.js";
import { drawGrid, drawMarks } from "./overlay.js";
import { paint } from "./raster.js";
import { bounds, frame, plane, scene, stage } from "./scene.js";
import { busy, follow, notify } from "./server.js";
import { about, axes, relations, space, telling } from "./space.js";
import { get, go, watch } from "./view.js";

const PLANES = { axes: "Two axes", pca: "PCA of the axes", original: "PCA of the original" };
const WEIGHTS = { grey: 0.6, slate: 0.6 }; // so that the unknown do not wash out the known
const UNSELECTED = 0.25;
const dark = matchMedia("(prefers-color-scheme: dark)");
const canvas = byId("points");
let queued = false, stale = false;

function rgb(colour) {
  canvas.style.color = `var(--${colour})`;
  return getComputedStyle(canvas).color.match(/[\d.]+/g).slice(0, 3).map(Number);
}

function drawPoints() {
  const { legend: entries, codes } = scene.colours ?? { legend: [{ colour: "blue" }], codes: new Uint8Array(space.members) };
  const palette = Float32Array.from([...entries.flatMap(({ colour }) => [...rgb(colour), WEIGHTS[colour] ?? 1]), ...rgb("grey"), UNSELECTED]);
  const inside = scene.selection?.inside, shown = inside ? codes.slice() : codes;
  if (inside) for (let row = 0; row < shown.length; row++) if (!inside[row]) shown[row] = entries.length;
  const sharpness = Math.min(devicePixelRatio, 2);
  canvas.width = Math.max(1, stage.clientWidth * sharpness);
  canvas.height = Math.max(1, stage.clientHeight * sharpness);
  paint(canvas, scene.points, shown, palette, bounds(), dark.matches);
  drawGrid(frame());
}

// Change the scene. However many changes come, it is drawn once a frame.
export function update(changes, { points = false } = {}) {
  Object.assign(scene, changes);
  stale ||= points;
  if (queued || !scene.points) return;
  queued = true;
  busy(async () => {
    await new Promise(requestAnimationFrame);
    queued = false;
    if (!scene.points) return;
    if (stale) drawPoints();
    stale = false;
    drawMarks(frame());
  });
}

const repaint = (changes) => update(changes, { points: true });

// An option is `{value, text, short}`. The chosen one is shortened, since a closed menu is narrow.
function picker(title, read, choose, groups) {
  const entries = groups.flatMap(([, own]) => own), option = ({ value }) => el("option", { value });
  const select = el("select", { "aria-label": title, change: () => choose(select.value) },
    groups.map(([label, own]) => (label ? el("optgroup", { label }, own.map(option)) : own.map(option))));
  const label = el("label", {}, title, select);
  watch(read, (chosen) => {
    label.hidden = chosen == null;
    select.value = chosen;
    entries.forEach(({ value, text, short = text }, index) => { select.options[index].text = value === chosen ? short : text; });
  });
  return label;
}

const axisGroups = (prefix = "") => relations.map((relation) => [relation.label, relation.axes.map((axis) => {
  const mark = axis.marked.slice(axis.name.length);
  return { value: prefix + axis.name, text: axis.value_label + mark, short: axis.short + mark };
})]);

// "none", "axis:NAME" or "relation:ID".
const colour = () => get("colour", `relation:${telling[0].relation}`);

function colourQuery() {
  const [, kind, name] = colour().match(/^(axis|relation):(.*)$/s) ?? [];
  return kind ? about({ [kind]: name }) : null;
}

function showColours(answer) {
  const entries = answer?.legend.filter((entry) => entry.members) ?? [];
  show("legend", answer ? [el("b", {}, "Colour: ", isolated(answer.title)),
    ...entries.map(({ colour, text, members }) => el("span", {}, dot(colour), isolated(text), el("small", {}, count(members)))),
    el("small", {}, answer.note)] : []);
  repaint({ colours: answer && { ...answer, codes: new Uint8Array(answer.buffer, answer.start) } });
}

function showPoints({ buffer, start, titles, bounds, bulk }, query) {
  const [xs, ys] = [0, 1].map((side) => new Float32Array(buffer, start + 4 * side * space.members, space.members));
  const thresholds = ["x", "y"].map((side, index) => {
    const axis = axes.find(({ marked }) => marked === titles[index]);
    show(`${side}-title`, axis ? axisName(axis) : el("span", { class: "axis" }, titles[index]));
    show(`${side}-figures`, axis ? [el("small", {}, axis.reading), el("small", {}, figures(axis))] : []);
    return axis?.kind === "yes/no";
  });
  byId("dashes").hidden = !thresholds.includes(true);
  repaint({ points: { xs, ys, titles, bounds, bulk, thresholds, plane: query } });
}

// An old picture must not stay under controls that name another.
function showNoPoints(message) {
  notify(message);
  scene.points = null;
  canvas.width = 1;
  for (const id of ["grid", "marks", "x-title", "y-title", "x-figures", "y-figures"]) show(id);
}

export function startPicture() {
  show("planes", segments(PLANES, () => plane().plane, (chosen) => go({ plane: chosen, zoom: null })));
  show("pickers",
    picker("Across", () => plane().x, (x) => go({ x, zoom: null }), axisGroups()),
    picker("Up", () => plane().y, (y) => go({ y, zoom: null }), axisGroups()),
    picker("Colour", colour, (value) => go({ colour: value }), [
      [null, [{ value: "none", text: "none" }]],
      ["By the values of a relation", relations.map(({ id, label, short }) => ({ value: `relation:${id}`, text: label, short }))],
      ...axisGroups("axis:")]));
  follow("points", () => about(plane()), showPoints, showNoPoints);
  follow("colours", colourQuery, showColours, (message) => { notify(message); showColours(null); });
  watch(() => get("zoom"), () => repaint());
  dark.addEventListener("change", () => repaint());
  new ResizeObserver(() => repaint()).observe(stage);
}
