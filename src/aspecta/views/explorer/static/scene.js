// What the picture holds and where: shared by its drawing, the pointer, and the panels that mark it.
import { byId } from "./controls.js";
import { telling } from "./space.js";
import { get } from "./view.js";

export const scene = {
  points: null, // {xs, ys, titles, bounds, bulk, plane}
  colours: null, // {title, legend, codes}
  selection: null, // {inside, plane, corners}
  entity: null,
  neighbours: [],
  hovered: null,
  drawing: null, // the corners of a lasso under way
};

export const stage = byId("stage");

export function pixelAt({ clientX, clientY }) {
  const box = stage.getBoundingClientRect();
  return [clientX - box.left, clientY - box.top];
}

export function plane() {
  const kind = get("plane", "axes");
  return kind === "axes" ? { plane: kind, x: get("x", telling[0].name), y: get("y", telling.at(-1).name) } : { plane: kind };
}

// Left, right, bottom and top of what is in sight.
export function bounds() {
  const zoom = get("zoom", "").split(",").map(Number);
  if (zoom.length === 4 && zoom.every(Number.isFinite) && zoom[0] < zoom[1] && zoom[2] < zoom[3]) return zoom;
  const padded = (low, high) => [low - (0.04 * (high - low) || 1), high + (0.04 * (high - low) || 1)];
  // The open entity is in sight even if it is an outlier.
  const holding = (low, high, value = low) => padded(Math.min(low, value), Math.max(high, value));
  const { xs, ys } = scene.points, row = scene.entity?.row;
  const [left, right, bottom, top] = get("zoom") === "all" ? scene.points.bounds : scene.points.bulk;
  return [...holding(left, right, xs[row]), ...holding(bottom, top, ys[row])];
}

// Conversions between coordinates and the stage's pixels.
export function frame() {
  const [left, right, bottom, top] = bounds(), { clientWidth: width, clientHeight: height } = stage;
  const across = width / (right - left), down = height / (top - bottom);
  const toPixel = ([x, y]) => [(x - left) * across, (top - y) * down];
  return {
    left, right, bottom, top, width, height, across, down, toPixel,
    fromPixel: ([x, y]) => [left + x / across, top - y / down],
    pixelOf: (row) => toPixel([scene.points.xs[row], scene.points.ys[row]]),
    // Short enough for a link, and still finer than a pixel.
    rounded: (value) => +value.toFixed(Math.min(20, Math.max(0, Math.ceil(Math.log10(Math.max(across, down))) + 1))),
  };
}
