// Draws points by adding them up in a grid of pixels. That needs no graphics card, takes time in
// proportion to the points, and shows density where drawing one over another would hide it.
const INK = 0.25; // the most of the picture that the discs may cover, until they are single pixels
const LONE = 0.62; // the opacity of a point with no other under it
let sums = new Float32Array(0), image = null;

// Offsets into `sums`, and the part of each of those pixels that a disc covers.
function disc(radius, width) {
  const reach = Math.ceil(radius - 0.5), offsets = [], covers = [];
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(dx, dy));
      if (cover > 0) { offsets.push(4 * (dy * width + dx)); covers.push(cover); }
    }
  }
  return [Int32Array.from(offsets), Float32Array.from(covers)];
}

// Each point's pixel, or -1 if it is out of sight; and how many are in sight.
function locate(xs, ys, [left, right, bottom, top], width, height) {
  const pixels = new Int32Array(xs.length), across = width / (right - left), down = height / (top - bottom);
  let visible = 0;
  for (let i = 0; i < xs.length; i++) {
    const x = (xs[i] - left) * across, y = (top - ys[i]) * down;
    if (x >= 0 && x < width && y >= 0 && y < height) { pixels[i] = (y | 0) * width + (x | 0); visible++; }
    else pixels[i] = -1;
  }
  return [pixels, visible];
}

function accumulate(pixels, codes, palette, [offsets, covers], width, edge) {
  const total = sums;
  for (let i = 0; i < pixels.length; i++) {
    const pixel = pixels[i];
    if (pixel < 0) continue;
    const code = 4 * codes[i], r = palette[code], g = palette[code + 1], b = palette[code + 2], weight = palette[code + 3];
    // A disc at the side would spill into the other side, so there it is only its centre.
    const x = edge && pixel % width, whole = x >= edge && x < width - edge;
    for (let j = whole ? 0 : offsets.length >> 1, end = whole ? offsets.length : j + 1; j < end; j++) {
      const at = 4 * pixel + offsets[j], amount = weight * covers[j];
      if (at < 0 || at >= total.length) continue;
      total[at] += r * amount; total[at + 1] += g * amount; total[at + 2] += b * amount; total[at + 3] += amount;
    }
  }
}

// A pixel has its points' mean colour, and grows opaque and then darker with their number.
// On a dark page it grows lighter instead.
function shade(onDark) {
  const total = sums, out = image.data;
  let most = 8;
  for (let at = 3; at < total.length; at += 4) if (total[at] > most) most = total[at];
  const perLog = 1 / Math.log(most);
  for (let at = 0; at < total.length; at += 4) {
    const amount = total[at + 3];
    if (amount === 0) { out[at + 3] = 0; continue; }
    const depth = amount > 1 ? Math.log(amount) * perLog : 0, crowding = 0.3 * depth * depth;
    const tone = (1 - crowding) / amount, white = onDark ? 255 * crowding : 0;
    out[at] = total[at] * tone + white; out[at + 1] = total[at + 1] * tone + white; out[at + 2] = total[at + 2] * tone + white;
    out[at + 3] = 255 * (amount > 1 ? LONE + (1 - LONE) * 1.5 * depth : LONE * amount);
  }
}

// `palette` holds red, green, blue and a weight for each code; `bounds` is left, right, bottom, top.
export function paint(canvas, { xs, ys }, codes, palette, bounds, onDark) {
  const { width, height } = canvas;
  if (image?.width === width && image.height === height) sums.fill(0);
  else [sums, image] = [new Float32Array(4 * width * height), new ImageData(width, height)];
  const [pixels, visible] = locate(xs, ys, bounds, width, height);
  const roomy = Math.sqrt((INK * width * height) / (Math.PI * Math.max(visible, 1)));
  const radius = Math.max(0.5, Math.min(roomy, (4 * width) / canvas.clientWidth));
  accumulate(pixels, codes, palette, disc(radius, width), width, Math.ceil(radius - 0.5));
  shade(onDark);
  canvas.getContext("2d").putImageData(image, 0, 0);
}
