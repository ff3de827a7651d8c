// Zooming and moving the picture by the wheel, the buttons and the keyboard.
import { byId } from "./controls.js";
import { frame, pixelAt, scene, stage } from "./scene.js";
import { adjust, bursts, go } from "./view.js";

const ZOOM = 1.5, MOVE = 0.1; // one press: a factor, and a part of the picture
const KEYS = {
  "+": [0, 0, ZOOM], "=": [0, 0, ZOOM], "-": [0, 0, 1 / ZOOM],
  ArrowLeft: [MOVE, 0, 1], ArrowRight: [-MOVE, 0, 1], ArrowUp: [0, MOVE, 1], ArrowDown: [0, -MOVE, 1],
};
const turning = bursts(), typing = bursts();

// Move what an earlier frame had at one pixel to another, and magnify it around that.
export function transform({ fromPixel, rounded, width, height }, [x0, y0], [x1, y1], scale, gesture) {
  const before = (x, y) => fromPixel([x0 + (x - x1) / scale, y0 + (y - y1) / scale]);
  const [[left, top], [right, bottom]] = [before(0, 0), before(width, height)];
  if (Math.min(right - left, top - bottom) > 1e-5 && right - left < 1e9) adjust({ zoom: [left, right, bottom, top].map(rounded).join() }, gesture);
}

function step([across, down, scale], gesture) {
  if (!scene.points) return;
  const from = frame(), { width, height } = from;
  transform(from, [width / 2, height / 2], [width * (0.5 + across), height * (0.5 + down)], scale, gesture);
}

function wheel(event) {
  if (!scene.points) return;
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1), at = pixelAt(event);
  transform(frame(), at, at, Math.exp(Math.max(-1, Math.min(1, -pixels / 400))), turning(event));
}

function keydown(event) {
  if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  step(KEYS[event.key], typing(event));
}

export function startZoom() {
  stage.addEventListener("wheel", wheel, { passive: false });
  stage.addEventListener("keydown", keydown);
  byId("zoom-in").addEventListener("click", () => step(KEYS["+"], {}));
  byId("zoom-out").addEventListener("click", () => step(KEYS["-"], {}));
  byId("show-all").addEventListener("click", () => go({ zoom: "all" }));
}
