// The whole view lives in the address, after "#", so every view is a link.
const listeners = [];
const inAddress = () => new URLSearchParams(location.hash.slice(1));
let view = inAddress(), unwritten = null;

export const get = (name, otherwise = null) => view.get(name) ?? otherwise;
export const getAll = (name) => view.getAll(name);
export const link = (changes = {}) => `${location.origin}/#${changed(changes)}`;

function changed(changes) {
  const next = new URLSearchParams(view);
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
  view = changed(changes);
  history.pushState(null, "", link());
  announce();
}

// Part of a drag. Browsers limit how often an address may change, so it follows a little later.
export function adjust(changes) {
  view = changed(changes);
  unwritten ??= setTimeout(write, 350);
  announce();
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
  unwritten = null;
  view = inAddress();
  announce();
});
