// Hovering, picking, dragging, pinching and drawing a lasso.
import { byId, isolated } from "./controls.js";
import { update } from "./picture.js";
import { frame, pixelAt, scene, stage } from "./scene.js";
import { select } from "./selection.js";
import { asker } from "./server.js";
import { about } from "./space.js";
import { get, go, watch } from "./view.js";
import { transform } from "./zoom.js";

const REACH = 10; // pixels within which the pointer is on a point
const STEP = 5; // pixels that make a press a drag, and that lie between a lasso's corners
const MOST_CORNERS = 80; // keeps a link short
const tip = byId("tip");
let tool = "move", drag = null, pointed = null;
const fingers = new Map(); // the pixel of each pointer that is down

const apart = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

function rowAt(pixel, reach = REACH) {
  const { across, down, fromPixel, pixelOf } = frame(), { xs, ys } = scene.points, [x, y] = fromPixel(pixel);
  // Marked points lie on top, so they come first.
  const marked = scene.entity && [scene.entity, ...scene.neighbours].find(({ row }) => apart(pixelOf(row), pixel) <= STEP);
  if (marked) return marked.row;
  let nearest = null, least = reach ** 2;
  for (let row = 0; row < xs.length; row++) {
    const dx = (xs[row] - x) * across, dy = (ys[row] - y) * down, distance = dx * dx + dy * dy;
    if (distance < least) { nearest = row; least = distance; }
  }
  return nearest;
}

const describe = asker("member", (member) => {
  tip.hidden = member == null || !scene.points || member.row !== pointed;
  if (tip.hidden) return;
  const { row } = member, { xs, ys, titles, plane } = scene.points, { width, height, pixelOf } = frame();
  const entry = scene.colours?.legend[scene.colours.codes[row]];
  show("tip", el("div", {}, el("b", {}, isolated(member.label)),
    plane.plane === "axes" && [xs, ys].map((side, index) => el("div", {}, isolated(titles[index]), `: ${score(side[row])}`)),
    entry && el("div", {}, dot(entry.colour), isolated(scene.colours.title), ": ", isolated(entry.text))));
  const [x, y] = pixelOf(row);
  tip.style.left = `${Math.max(0, Math.min(width - tip.offsetWidth, x > width / 2 ? x - 14 - tip.offsetWidth : x + 14))}px`;
  tip.style.top = `${y > height / 2 ? y - 10 - tip.offsetHeight : y + 10}px`;
});

const choose = asker("member", (member) => go({ entity: member.id }));

function hover(row) {
  if (row === pointed) return;
  pointed = row;
  update({ hovered: row });
  stage.classList.toggle("on-point", row != null);
  describe(row == null ? null : about({ row }));
}

function pick(pixel, reach) {
  const row = rowAt(pixel, reach);
  if (row != null) choose(about({ row }));
}

const midway = ([x0, y0], [x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

function press(event) {
  if (event.button !== 0 || !scene.points) return;
  stage.setPointerCapture(event.pointerId);
  fingers.set(event.pointerId, pixelAt(event));
  const pinch = fingers.size > 1 && [...fingers.values()];
  drag = { path: [pixelAt(event)], from: frame(), lasso: event.shiftKey || tool === "lasso", pinch, gesture: drag?.gesture ?? {} };
}

function move(event) {
  if (!scene.points) return;
  const pixel = pixelAt(event);
  if (!drag) return hover(rowAt(pixel));
  fingers.set(event.pointerId, pixel);
  const { path, from, lasso, pinch, gesture } = drag;
  if (pinch) {
    const now = [...fingers.values()];
    return transform(from, midway(...pinch), midway(...now), apart(...now) / apart(...pinch), gesture);
  }
  if (apart(pixel, path.at(-1)) >= STEP) path.push(pixel);
  if (path.length === 1) return;
  hover(null);
  if (lasso) update({ drawing: path.map(from.fromPixel) });
  else transform(from, path[0], pixel, 1, gesture);
}

function release(event) {
  fingers.clear();
  if (!drag) return;
  const { path, from, lasso, pinch } = drag;
  drag = null;
  update({ drawing: null });
  if (event.type === "pointercancel" || pinch) return;
  if (path.length === 1) pick(path[0]);
  else if (lasso && path.length > 2) {
    const every = Math.ceil(path.length / MOST_CORNERS);
    select(path.filter((_, index) => index % every === 0).flatMap(from.fromPixel).map(from.rounded));
  }
}

// The keyboard's pointer is the cross in the middle, and it reaches any point in sight.
function keydown({ key }) {
  if (key !== "Enter" || !scene.points) return;
  const middle = [stage.clientWidth / 2, stage.clientHeight / 2];
  pick(middle, Math.hypot(...middle));
}

function toggleLasso({ target }) {
  tool = stage.dataset.tool = tool === "lasso" ? "move" : "lasso";
  target.ariaPressed = String(tool === "lasso");
}

export function startPointer() {
  byId("lasso").addEventListener("click", toggleLasso);
  watch(() => get("zoom"), () => hover(null));
  const handlers = { pointerdown: press, pointermove: move, pointerup: release, pointercancel: release, pointerleave: () => hover(null), keydown };
  for (const [type, handler] of Object.entries(handlers)) stage.addEventListener(type, handler);
}
