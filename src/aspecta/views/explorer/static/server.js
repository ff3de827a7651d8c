// Asking the server, and saying so when it cannot answer.
import { watch } from "./view.js";

const RETRY = 1000; // milliseconds
const OTHER_FIT = 409;
const STOPPED = "The explorer has stopped, so this page is out of date. It goes on when you start the explorer again.";
const CHANGED = "The fit has changed since this page was loaded, so the page is out of date.";
let unfinished = 0, outdated = false;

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

// Veil and lock the page, so that no control moves over a picture that cannot follow. Null frees it.
export function halt(message) {
  const dialog = document.getElementById("halted");
  if (!message) return dialog.close();
  dialog.querySelector("p").textContent = message;
  dialog.querySelector("button").hidden = message === STOPPED;
  if (!dialog.open) dialog.showModal();
}

// A question waits for a stopped server. One about an earlier fit is never answered.
async function fetched(url) {
  for (let waited = false; !outdated; waited = true) {
    const response = await fetch(url).catch(() => null);
    outdated ||= response?.status === OTHER_FIT;
    if (outdated) break;
    if (response) {
      if (waited) halt(null);
      return response;
    }
    halt(STOPPED);
    await new Promise((resolve) => setTimeout(resolve, RETRY));
  }
  halt(CHANGED);
  return new Promise(() => {});
}

export const address = (question, query) => `api/${question}?${new URLSearchParams(query)}`;

// JSON; or, where the answer has a value for every member, JSON with those as `buffer` from `start`.
export async function ask(question, query = {}) {
  const response = await fetched(address(question, query));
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
