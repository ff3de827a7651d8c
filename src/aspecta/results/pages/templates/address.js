// What the reader has chosen lives in the address, so that a link keeps it and Back undoes it.
const asked = (key) => new URLSearchParams(location.hash.slice(1)).get(key);
let printing = false;

function ask(key, value, { amend = false } = {}) {
  const state = new URLSearchParams(location.hash.slice(1));
  if (value === (state.get(key) ?? "")) return;
  if (value) state.set(key, value);
  else state.delete(key);
  history[amend ? "replaceState" : "pushState"](null, "", `#${state}`);
  refresh();
}

// An element that is drawn again whenever what `inputs` returns has changed.
function live(attributes, inputs, draw) {
  const node = el("div", { ...attributes, "data-live": "" });
  let drawn;
  node.refresh = () => {
    const now = JSON.stringify(inputs());
    if (now !== drawn) node.replaceChildren(...[draw()].flat(2).filter(Boolean));
    drawn = now;
  };
  node.refresh();
  return node;
}

function refresh() {
  const focused = document.activeElement?.dataset.key;
  for (const node of document.querySelectorAll("[data-live]")) if (node.isConnected) node.refresh();
  if (focused) document.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

addEventListener("popstate", refresh);
addEventListener("beforeprint", () => { printing = true; refresh(); });
addEventListener("afterprint", () => { printing = false; refresh(); });
