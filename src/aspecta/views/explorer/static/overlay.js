// What lies over the points: the scales, the lasso, and the chosen entity with its neighbours.
import { scene } from "./scene.js";

function ticks(low, high, pixels) {
  const rough = ((high - low) * 55) / pixels, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const first = Math.ceil(low / step), length = Math.max(0, Math.floor(high / step) - first + 1);
  return Array.from({ length }, (_, index) => +((first + index) * step).toPrecision(10));
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });
const tickText = (value) => (Math.abs(value) < 1e4 ? value : compact.format(value));

export function drawGrid({ left, right, bottom, top, width, height, toPixel }) {
  // On a yes/no axis, zero is the probe's threshold.
  const kind = (value, side) => (value === 0 && scene.points.thresholds[side] ? "threshold" : null);
  show("grid",
    ticks(left, right, width).flatMap((value) => {
      const [x] = toPixel([value, 0]);
      return [el("line", { x1: x, x2: x, y1: 0, y2: height, class: kind(value, 0) }),
        el("text", { x, y: height + 15, "text-anchor": "middle" }, tickText(value))];
    }),
    ticks(bottom, top, height).flatMap((value) => {
      const [, y] = toPixel([0, value]);
      return [el("line", { x1: 0, x2: width, y1: y, y2: y, class: kind(value, 1) }),
        el("text", { x: -6, y: y + 4, "text-anchor": "end" }, tickText(value))];
    }));
}

// Names beside their points, leaving out any that would cover an earlier name or a marked point.
function names(members, { width, pixelOf }) {
  const taken = members.map(({ row }) => pixelOf(row)).map(([x, y]) => [x - 4, x + 4, y]);
  return members.map(({ row, label }, rank) => {
    const [x, y] = pixelOf(row), length = 7 * label.length, gap = rank ? 9 : 12;
    const places = [[x + gap, y], [x - gap - length, y], [x - length / 2, y - 17], [x - length / 2, y + 17]]
      .filter(([start]) => start >= 0 && start + length <= width);
    const free = ([start, level]) => taken.every(([from, to, at]) => start > to || start + length < from || Math.abs(level - at) > 13);
    const place = places.find(free) ?? (rank === 0 && places[0]);
    if (!place) return null;
    const [start, level] = place, side = level === y ? Math.sign(start - x) : 0;
    taken.push([start, start + length, level]);
    return el("text", { x: x + side * gap, y: level + 4, "text-anchor": ["end", "middle", "start"][side + 1], class: rank ? null : "chosen" }, label);
  });
}

export function drawMarks(frame) {
  const { selection, drawing, entity, hovered } = scene, neighbours = entity ? scene.neighbours : [];
  const here = selection && ["plane", "x", "y"].every((part) => selection.plane[part] === scene.points.plane[part]);
  const corners = drawing ?? (here ? selection.corners : null);
  const ring = (row, r, kind) => {
    const [cx, cy] = frame.pixelOf(row);
    return el("circle", { cx, cy, r, class: kind });
  };
  show("marks", el("g", {},
    corners && el("path", { class: "lasso", d: `M${corners.map(frame.toPixel).join("L")}Z` }),
    neighbours.map(({ row }) => el("path", { class: "tie", d: `M${frame.pixelOf(entity.row)}L${frame.pixelOf(row)}` })),
    neighbours.map(({ row }) => ring(row, 4.5, "neighbour")),
    entity && [ring(entity.row, 7, "chosen"), ...names([entity, ...neighbours], frame)],
    hovered != null && ring(hovered, 9, "hovered")));
}
