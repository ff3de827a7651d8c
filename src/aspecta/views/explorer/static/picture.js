// The scatter: its controls, its data, and when to draw it again.
import { axisName, byId, segments } from "./controls.js";
import { drawGrid, drawMarks } from "./overlay.js";
import { paint } from "./raster.js";
import { bounds, frame, plane, scene, stage } from "./scene.js";
import { busy, follow, notify } from "./server.js";
import { about, axes, relations, space, telling } from "./space.js";
import { get, go, watch } from "./view.js";

const PLANES = { axes: "Two axes", pca: "PCA of the axes", original: "PCA of the original" };
const WEIGHTS = { grey: 0.6, slate: 0.6 }; // so that the unknown do not wash out the known
const LEFT_OUT = [180, 188, 200, 0.25];
const canvas = byId("points");
let queued = false, stale = false;

function rgb(colour) {
  const hex = getComputedStyle(document.body).getPropertyValue(`--${colour}`).trim();
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

function drawPoints() {
  const { legend: entries, codes } = scene.colours ?? { legend: [{ colour: "blue" }], codes: new Uint8Array(space.members) };
  const palette = Float32Array.from([...entries.flatMap(({ colour }) => [...rgb(colour), WEIGHTS[colour] ?? 1]), ...LEFT_OUT]);
  const inside = scene.selection?.inside, shown = inside ? codes.slice() : codes;
  if (inside) for (let row = 0; row < shown.length; row++) if (!inside[row]) shown[row] = entries.length;
  const sharpness = Math.min(devicePixelRatio, 2);
  canvas.width = Math.max(1, stage.clientWidth * sharpness);
  canvas.height = Math.max(1, stage.clientHeight * sharpness);
  paint(canvas, scene.points, shown, palette, bounds());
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
    if (stale) drawPoints();
    stale = false;
    drawMarks(frame());
  });
}

const repaint = (changes) => update(changes, { points: true });

function picker(title, read, choose, prefix = "", ...first) {
  const groups = relations.map((relation) =>
    el("optgroup", { label: relation.label }, relation.axes.map((axis) => el("option", { value: prefix + axis.name }, axis.marked))));
  const select = el("select", { "aria-label": title, change: () => choose(select.value) }, first, groups);
  const label = el("label", {}, title, select);
  watch(read, (value) => { label.hidden = value == null; select.value = value; });
  return label;
}

// "none", "axis:NAME" or "relation:ID".
const colour = () => get("colour", `relation:${telling[0].relation}`);

function colourQuery() {
  const [, kind, name] = colour().match(/^(axis|relation):(.*)$/s) ?? [];
  return kind ? about({ [kind]: name }) : null;
}

function showColours(answer) {
  const entries = answer?.legend.filter((entry) => entry.members) ?? [];
  const key = legend(entries.map((entry) => [entry.colour, [entry.text, el("small", {}, count(entry.members))]]));
  if (answer?.note) key.append(el("small", {}, answer.note));
  show("legend", key);
  repaint({ colours: answer && { legend: answer.legend, codes: new Uint8Array(answer.buffer, answer.start) } });
}

function showPoints({ buffer, start, titles, bounds, bulk }, query) {
  const [xs, ys] = [0, 1].map((side) => new Float32Array(buffer, start + 4 * side * space.members, space.members));
  ["x", "y"].forEach((side, index) => {
    const axis = axes.find(({ marked }) => marked === titles[index]);
    show(`${side}-title`, axis ? axisName(axis) : el("span", { class: "axis" }, el("span", {}, titles[index])));
  });
  repaint({ points: { xs, ys, titles, bounds, bulk, plane: query } });
  offerAll();
}

// The first view leaves any outliers out of sight.
const wholeZoom = () => (String(scene.points?.bulk) === String(scene.points?.bounds) ? null : "all");

function offerAll() {
  byId("reset-zoom").hidden = ["all", wholeZoom()].includes(get("zoom"));
}

export function startPicture() {
  watch(() => plane().plane, (kind) => show("planes", segments(PLANES, kind, (chosen) => go({ plane: chosen, zoom: null }))));
  show("pickers",
    picker("Across", () => plane().x, (x) => go({ x, zoom: null })),
    picker("Up", () => plane().y, (y) => go({ y, zoom: null })),
    picker("Colour", colour, (value) => go({ colour: value }), "axis:",
      el("option", { value: "none" }, "none"),
      el("optgroup", { label: "By the values of a relation" },
        relations.map(({ id, label }) => el("option", { value: `relation:${id}` }, label)))));
  follow("points", () => about(plane()), showPoints);
  follow("colours", colourQuery, showColours, (message) => { notify(message); showColours(null); });
  watch(() => get("zoom"), () => { offerAll(); repaint(); });
  byId("reset-zoom").addEventListener("click", () => go({ zoom: wholeZoom() }));
  new ResizeObserver(() => repaint()).observe(stage);
}
