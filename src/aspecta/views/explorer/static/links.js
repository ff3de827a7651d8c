// The links that the model predicts for the chosen entity. Each opens to what it rests on.
import { isolated } from "./controls.js";
import { asker, follow } from "./server.js";
import { about, hasModel } from "./space.js";
import { get, go } from "./view.js";

// The menu outlives each answer, so that it keeps the focus.
const menu = el("select", { "aria-label": "Relation to predict", change: () => go({ predict: menu.value }) });

function fillMenu(relations, chosen) {
  const group = (title, backwards) => el("optgroup", { label: title },
    relations.filter(({ id }) => id.startsWith("^") === backwards).sort((a, b) => a.label.localeCompare(b.label))
      .map(({ id, label }) => el("option", { value: id }, backwards ? `? → ${label.slice(1)}` : `${label} → ?`)));
  menu.replaceChildren(group("From it", false), group("To it", true));
  menu.value = chosen;
}

// A row's last cell is its figure, and the others name a fact or an axis.
const reason = (cells) => el("div", { class: "row reason" },
  el("span", {}, cells.slice(0, -1).map((cell, index) => [index > 0 && " → ", isolated(cell)])), el("span", { class: "distance" }, cells.at(-1)));

const explanation = (sections) => sections.map(({ title, note, rows }) =>
  el("div", {}, rows.length > 0 && el("h3", {}, title), rows.map(reason), el("p", { class: "muted" }, note)));

function answer({ id, label, score: value, stated }, query) {
  const why = el("div", { class: "small" });
  const load = asker("why", (sections) => why.replaceChildren(...explanation(sections)), (message) => why.replaceChildren(message));
  return el("li", {}, el("details", { toggle: ({ target }) => target.open && !why.hasChildNodes() && load({ ...query, answer: id }) },
    el("summary", { title: "Show why" }, el("div", { class: "row" },
      el("span", {}, el("b", {}, isolated(label)), " ", stated && el("small", { class: "stated" }, "the graph states it")),
      el("span", { class: "distance", title: "score" }, score(value)))), why));
}

function record({ tested, first, first_by_frequency: usual }) {
  if (!tested) return "The members have no fact of this relation that the model was not trained on, so nothing tells how often it is right.";
  return `Of ${count(tested)} facts of this relation that it was not trained on, the model ranks ${count(first)} first; guessing the commonest answer gets ${count(usual)}.`;
}

function showLinks(found, query) {
  if (!found) return show("link-list");
  const { relation, relations, trained, all_trained: all, answers } = found;
  fillMenu(relations, relation);
  show("link-list", el("div", {},
    all > 0 && [el("h3", {}, "Trained on"), el("p", { class: "names small" }, trained.map(({ label }) => isolated(label)),
      all > trained.length && el("span", { class: "muted" }, `and ${count(all - trained.length)} more`))],
    el("h3", {}, all > 0 ? "The best other answers" : "The best answers"),
    el("p", { class: "muted small" }, "A score is no probability, and some answer comes first even where none is true. ", record(found)),
    el("ol", {}, answers.map((each) => answer(each, { ...query, relation })))));
}

export function startLinks() {
  if (!hasModel) return;
  show("link-controls", menu);
  const query = () => (get("entity") && get("tab") === "links" ? about({ entity: get("entity"), relation: get("predict", "") }) : null);
  follow("links", query, showLinks, (message) => show("link-list", el("p", { class: "muted" }, message)));
}
