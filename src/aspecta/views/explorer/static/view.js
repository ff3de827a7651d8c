// The whole view lives in the address, after "#", so every view is a link.
const PAUSE = 500; // milliseconds
const listeners = [];
const inAddress = () => new URLSearchParams(location.hash.slice(1));
let view = inAddress(), unwritten = null, underWay = null;

export const get = (name, otherwise = null) => view.get(name) ?? otherwise;
export const getAll = (name) => view.getAll(name);
export const link = (changes = {}, from = view) => `${location.origin}/#${changed(changes, from)}`;

function changed(changes, from = view) {
  const next = new URLSearchParams(from);
  for (const [name, values] of Object.entries(changes)) {
    next.delete(name);
    for (const value of [values ?? []].flat()) next.append(name, value);
  }
  return next;
}

function write() {
  clearTimeout(unwritten);
  unwritten = null;
  history.replaceState(null, "", link());
}

const announce = () => listeners.forEach((listener) => listener());

// A step that the Back button undoes. A null removes a setting.
export function go(changes) {
  if (unwritten) write();
  underWay = null;
  const next = changed(changes), sorted = (settings) => String([...settings].sort());
  if (sorted(next) === sorted(view)) return;
  view = next;
  history.pushState(null, "", link());
  announce();
}

// Part of a gesture, such as a drag: all parts with the same `gesture` make one step.
// Browsers limit how often an address may change, so it follows a little later.
export function adjust(changes, gesture) {
  if (gesture !== underWay) {
    const before = view;
    go(changes);
    if (view !== before) underWay = gesture;
    return;
  }
  view = changed(changes);
  unwritten ??= setTimeout(write, 350);
  announce();
}

// Makes one gesture of events that follow each other closely, as those of a wheel do.
export function bursts() {
  let gesture = null, last = -Infinity;
  return ({ timeStamp }) => {
    if (timeStamp - last > PAUSE) gesture = {};
    last = timeStamp;
    return gesture;
  };
}

// Call `act` with what `read` gives: now, and whenever that changes.
export function watch(read, act) {
  let last;
  const check = () => {
    const value = read(), key = JSON.stringify(value ?? null);
    if (key === last) return;
    last = key;
    act(value);
  };
  listeners.push(check);
  check();
}

addEventListener("hashchange", () => {
  clearTimeout(unwritten);
  unwritten = underWay = null;
  view = inAddress();
  announce();
});
