// Search as one types, by mouse or by keyboard alone.
import { byId, isolated } from "./controls.js";
import { asker } from "./server.js";
import { about, linkInto, space, spaceWith } from "./space.js";
import { go } from "./view.js";

const input = byId("search"), list = byId("matches");
let found = null, active = 0, entered = false;
const isHere = (member) => member.spaces.includes(space.id);

function draw() {
  list.hidden = !found;
  input.ariaExpanded = String(!list.hidden);
  input.setAttribute("aria-activedescendant", found?.best.length ? `match-${active}` : "");
  if (!found) return;
  const { best, matches } = found, more = matches - best.length;
  const option = (member, index) => el("div", {
    id: `match-${index}`, role: "option", "aria-selected": String(index === active), class: "row",
    mousedown: (event) => { event.preventDefault(); choose(member); },
  }, isolated(member.label), el("small", { class: "clip" }, isHere(member) ? isolated(member.id) : ["in ", isolated(spaceWith(member.spaces[0]).name)]));
  const note = matches === 0 ? "No member has that name." : more > 0 && `and ${count(more)} more`;
  show("matches", best.map(option), note ? el("p", { class: "muted small" }, note) : []);
}

function close() {
  [found, entered] = [null, false];
  draw();
}

function choose(member) {
  input.value = "";
  close();
  if (matchMedia("(hover: none)").matches) input.blur(); // a phone's keyboard would cover the entity
  if (isHere(member)) go({ entity: member.id });
  else location.assign(linkInto(member.spaces[0], member.id));
}

const search = asker("search", (answer, query) => {
  if (query && query.text !== input.value) return;
  [found, active] = [answer && { ...answer, text: query.text }, 0];
  if (entered && found?.best.length) return choose(found.best[0]);
  entered = false;
  draw();
});

function key(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], length = found?.best.length;
  if (event.key === "Escape") close();
  else if (event.key === "Enter" && !event.isComposing) {
    // A quick typist is ahead of the list, and means the best match of the whole text.
    if (found?.text !== input.value) { entered = true; ask(); }
    else if (length) choose(found.best[active]);
  } else if (step && length) {
    event.preventDefault();
    active = (active + step + length) % length;
    draw();
  }
}

const ask = () => search(input.value.trim() ? about({ text: input.value }) : null);

export function startSearch() {
  for (const [type, handler] of Object.entries({ input: ask, focus: ask, keydown: key, blur: close })) input.addEventListener(type, handler);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input[type=search], select")) return;
    event.preventDefault();
    input.focus();
  });
}
