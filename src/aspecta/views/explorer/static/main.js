import { byId, counted } from "./controls.js";
import { startEntity } from "./entity.js";
import { startNeighbours } from "./neighbours.js";
import { startPicture } from "./picture.js";
import { startPointer } from "./pointer.js";
import { startSearch } from "./search.js";
import { startSelection } from "./selection.js";
import { notify } from "./server.js";
import { axes, space, spaces } from "./space.js";
import { link } from "./view.js";
import { startWeights } from "./weights.js";

// Axes, weights and entities belong to one space, so another starts with a fresh view.
const switchSpace = ({ target }) => { location.hash = new URLSearchParams({ space: target.value }); };

async function copyLink({ target }) {
  try {
    await navigator.clipboard.writeText(link());
    target.textContent = "Copied";
    setTimeout(() => { target.textContent = "Copy link"; }, 1500);
  } catch {
    notify("The browser keeps its clipboard closed. Copy the link from the address bar.");
  }
}

show("space", spaces.length === 1 ? space.name : el("select", { "aria-label": "Space", change: switchSpace },
  spaces.map(({ id, name }) => el("option", { value: id, selected: id === space.id }, name))));
const sampled = space.members < space.of ? `a sample of ${count(space.members)} from ` : "";
show("size", `${sampled}${counted(space.of, "member")} · ${counted(axes.length, "axis", "axes")}`);
byId("copy-link").addEventListener("click", copyLink);

for (const start of [startPicture, startPointer, startWeights, startSearch, startEntity, startNeighbours, startSelection]) start();
