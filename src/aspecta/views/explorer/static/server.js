// Asking the server, and saying so when it cannot answer.
import { watch } from "./view.js";

let unfinished = 0;

// The page is marked busy until `work` is done.
export async function busy(work) {
  unfinished += 1;
  document.body.setAttribute("aria-busy", true);
  try {
    return await work();
  } finally {
    unfinished -= 1;
    document.body.setAttribute("aria-busy", unfinished > 0);
  }
}

export function notify(message) {
  const notices = document.getElementById("notices");
  if ([...notices.children].some((notice) => notice.firstChild.textContent === message)) return;
  const notice = el("div", {}, el("span", {}, message), el("button", { class: "link", click: () => notice.remove() }, "Dismiss"));
  notices.append(notice);
}

export const address = (question, query) => `api/${question}?${new URLSearchParams(query)}`;

// JSON; or, where the answer has a value for every member, JSON with those as `buffer` from `start`.
export async function ask(question, query = {}) {
  const response = await fetch(address(question, query)).catch(() => {
    throw new Error("The explorer has stopped. Start it again, then reload this page.");
  });
  if (response.status === 400) throw new Error((await response.json()).error);
  if (!response.ok) throw new Error("The explorer could not answer. Its terminal says why.");
  if (response.headers.get("content-type") === "application/json") return response.json();
  const buffer = await response.arrayBuffer(), length = new DataView(buffer).getUint32(0, true);
  return { ...JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length))), buffer, start: 4 + length };
}

// A function that asks one question at a time and skips to the newest, so that a dragged slider
// never builds a queue. A null query draws null.
export function asker(question, draw, fail = notify) {
  let waiting, running = false;
  return (query) => {
    waiting = query;
    if (running) return;
    running = true;
    busy(async () => {
      while (waiting !== undefined) {
        const asked = waiting;
        waiting = undefined;
        try {
          await draw(asked && (await ask(question, asked)), asked);
        } catch (error) {
          fail(error.message);
        }
      }
      running = false;
    });
  };
}

// Keep `draw` supplied with the answer to the query that `read` makes of the view.
export const follow = (question, read, draw, fail) => watch(read, asker(question, draw, fail));
