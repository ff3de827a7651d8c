import { byId, counted, isolated } from "./controls.js";
import { startEntity } from "./entity.js";
import { startLinks } from "./links.js";
import { startNeighbours } from "./neighbours.js";
import { startPicture } from "./picture.js";
import { startPointer } from "./pointer.js";
import { scene } from "./scene.js";
import { startSearch } from "./search.js";
import { startSelection } from "./selection.js";
import { notify } from "./server.js";
import { axes, linkInto, space, spaces } from "./space.js";
import { get, link } from "./view.js";
import { startWeights } from "./weights.js";
import { startZoom } from "./zoom.js";

const switchSpace = ({ target }) => location.assign(linkInto(target.value, scene.entity?.id ?? get("entity")));

async function copyLink({ target }) {
  try {
    await navigator.clipboard.writeText(link());
    target.textContent = "Copied";
    setTimeout(() => { target.textContent = "Copy link"; }, 1500);
  } catch {
    notify("The browser keeps its clipboard closed. Copy the link from the address bar.");
  }
}

show("space", spaces.length === 1 ? isolated(space.name) : el("select", { "aria-label": "Space", change: switchSpace },
  spaces.toSorted((a, b) => a.name.localeCompare(b.name)).map(({ id, name }) => el("option", { value: id, selected: id === space.id }, name))));
const sampled = space.members < space.of ? `a sample of ${count(space.members)} from ` : "";
show("size", `${sampled}${counted(space.of, "member")} · ${counted(axes.length, "axis", "axes")}`);
byId("copy-link").addEventListener("click", copyLink);

for (const start of [startPicture, startPointer, startZoom, startWeights, startSearch, startEntity, startNeighbours, startLinks, startSelection]) start();
