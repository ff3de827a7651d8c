// Every string becomes a text node or an attribute value, never markup.
const SVG_TAGS = new Set(["svg", "g", "rect", "line", "circle", "path", "text", "title"]);

function el(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name === "style") node.style.cssText = value; // a strict CSP refuses the attribute
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child != null && child !== false));
  return node;
}

const show = (id, ...children) => document.getElementById(id).replaceChildren(...children.flat());
const score = (value) => (value == null ? "–" : value.toFixed(2).replace("-0.00", "0.00"));
const count = (value) => value.toLocaleString("en");
const dot = (colour) => el("span", { class: "dot", style: `background:var(--${colour})` });

// Attributes for a row that a click or Enter picks.
function pickable(kind, picked, pick) {
  const keydown = (event) => event.key === "Enter" && pick();
  return { class: `${kind} pickable${picked ? " picked" : ""}`, tabindex: 0, click: pick, keydown };
}
