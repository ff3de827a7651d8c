// Hovering, picking, panning, zooming and drawing a lasso.
import { byId, segments } from "./controls.js";
import { update } from "./picture.js";
import { frame, scene, stage } from "./scene.js";
import { select } from "./selection.js";
import { asker } from "./server.js";
import { about } from "./space.js";
import { adjust, go } from "./view.js";

const REACH = 10; // pixels within which the pointer is on a point
const STEP = 5; // pixels that make a press a drag, and that lie between a lasso's corners
const MOST_CORNERS = 80; // keeps a link short
const tip = byId("tip");
let tool = "move", drag = null, pointed = null;

function pixelAt(event) {
  const box = stage.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

const apart = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

function rowAt(pixel) {
  const { across, down, fromPixel, pixelOf } = frame(), { xs, ys } = scene.points, [x, y] = fromPixel(pixel);
  // Marked points lie on top, so they come first.
  const marked = scene.entity && [scene.entity, ...scene.neighbours].find(({ row }) => apart(pixelOf(row), pixel) <= STEP);
  if (marked) return marked.row;
  let nearest = null, least = REACH ** 2;
  for (let row = 0; row < xs.length; row++) {
    const dx = (xs[row] - x) * across, dy = (ys[row] - y) * down, distance = dx * dx + dy * dy;
    if (distance < least) { nearest = row; least = distance; }
  }
  return nearest;
}

const describe = asker("member", (member) => {
  tip.hidden = member == null || member.row !== pointed;
  if (tip.hidden) return;
  const { row } = member, { xs, ys, titles, plane } = scene.points, { width, height, pixelOf } = frame();
  const entry = scene.colours?.legend[scene.colours.codes[row]];
  show("tip", el("div", {}, el("b", {}, member.label),
    plane.plane === "axes" && [xs, ys].map((side, index) => el("div", {}, `${titles[index]}: ${score(side[row])}`)),
    entry && el("div", {}, dot(entry.colour), entry.text)));
  const [x, y] = pixelOf(row);
  tip.style.left = `${stage.offsetLeft + (x > width / 2 ? x - 14 - tip.offsetWidth : x + 14)}px`;
  tip.style.top = `${stage.offsetTop + (y > height / 2 ? y - 10 - tip.offsetHeight : y + 10)}px`;
});

const choose = asker("member", (member) => go({ entity: member.id }));

function hover(row) {
  if (row === pointed) return;
  pointed = row;
  update({ hovered: row });
  stage.classList.toggle("on-point", row != null);
  describe(row == null ? null : about({ row }));
}

// Show what lies between these pixels of an earlier frame.
function zoomTo({ fromPixel, rounded }, [x0, y0], [x1, y1]) {
  const [[left, top], [right, bottom]] = [fromPixel([x0, y0]), fromPixel([x1, y1])];
  if (Math.min(right - left, top - bottom) < 1e-5 || right - left > 1e9) return;
  hover(null);
  adjust({ zoom: [left, right, bottom, top].map(rounded).join() });
}

function press(event) {
  if (event.button !== 0 || !scene.points) return;
  stage.setPointerCapture(event.pointerId);
  drag = { path: [pixelAt(event)], from: frame(), lasso: event.shiftKey || tool === "lasso" };
}

function move(event) {
  if (!scene.points) return;
  const pixel = pixelAt(event);
  if (!drag) return hover(rowAt(pixel));
  const { path, from, lasso } = drag;
  if (apart(pixel, path.at(-1)) >= STEP) path.push(pixel);
  if (path.length === 1) return;
  hover(null);
  if (lasso) return update({ drawing: path.map(from.fromPixel) });
  const [dx, dy] = [path[0][0] - pixel[0], path[0][1] - pixel[1]];
  zoomTo(from, [dx, dy], [from.width + dx, from.height + dy]);
}

function release(event) {
  if (!drag) return;
  const { path, from, lasso } = drag;
  drag = null;
  update({ drawing: null });
  if (event.type === "pointercancel") return;
  if (path.length === 1) {
    const row = rowAt(path[0]);
    if (row != null) choose(about({ row }));
  } else if (lasso && path.length > 2) {
    const every = Math.ceil(path.length / MOST_CORNERS);
    select(path.filter((_, index) => index % every === 0).flatMap(from.fromPixel).map(from.rounded));
  }
}

function wheel(event) {
  if (!scene.points) return;
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1), factor = Math.exp(Math.max(-1, Math.min(1, pixels / 400)));
  const [x, y] = pixelAt(event), from = frame();
  zoomTo(from, [x - x * factor, y - y * factor], [x + (from.width - x) * factor, y + (from.height - y) * factor]);
}

function useTool(name) {
  tool = stage.dataset.tool = name;
  show("tools", segments({ move: "Move", lasso: "Lasso" }, tool, useTool));
}

export function startPointer() {
  useTool(tool);
  const handlers = { pointerdown: press, pointermove: move, pointerup: release, pointercancel: release, pointerleave: () => hover(null), wheel };
  for (const [type, handler] of Object.entries(handlers)) stage.addEventListener(type, handler, { passive: false });
}
