// Selecting tiles by click, Shift-click, drag and keyboard.

import { on } from "./api.js";
import { fold, hiddenBy } from "./stacks.js";

const boxes = () => [...document.querySelectorAll(".tile .pick")];
let anchor;

export const selectedTiles = () => boxes().filter((box) => box.checked).map((box) => box.closest(".tile"));
export const selectedIds = () => selectedTiles().map((tile) => Number(tile.dataset.photo));

// On the workbench a photo can be there twice, with two suggestions.
export const selectorOf = ({ dataset: { photo, category } }) => `.tile[data-photo="${photo}"]${category ? `[data-category="${category}"]` : ""}`;
export const selection = () => selectedTiles().map(selectorOf).join() || "none";

export function select(selector) {
  for (const box of boxes()) box.checked = selector === "all" || box.closest(".tile").matches(selector);
  show();
}

export function show() {
  fold();
  const count = selectedTiles().length;
  document.body.classList.toggle("selecting", count > 0);
  document.getElementById("selection")?.toggleAttribute("hidden", count === 0);
  for (const counter of document.querySelectorAll("[data-count]")) counter.textContent = count;
  for (const control of document.querySelectorAll("[data-needs]")) {
    const [least, most = least] = control.dataset.needs.split("-").map(Number);
    control.hidden = count < least || count > most;
  }
}

function picked(box, extend) {
  const all = boxes();
  if (extend && all.includes(anchor)) {
    const [from, to] = [all.indexOf(anchor), all.indexOf(box)].sort((a, b) => a - b);
    for (const other of all.slice(from, to + 1)) other.checked = box.checked;
  }
  for (const tile of hiddenBy(box.closest(".tile"))) tile.querySelector(".pick").checked = box.checked;
  anchor = box;
  show();
}

on("click", ".pick", (box, event) => picked(box, event.shiftKey));

on("click", ".selecting .tile .open, [data-selects]", (link, event) => {
  const box = link.parentElement.querySelector(".pick");
  event.preventDefault();
  box.checked = !box.checked;
  picked(box, event.shiftKey);
});

// A mouse can start anywhere on a tile. A finger there scrolls, so it starts on the tick.
let drag;

on("pointerdown", ".tile :is(.pick, .open)", (target, { pointerType, button }) => {
  const box = target.closest(".tile").querySelector(".pick");
  drag = box && !button && (pointerType === "mouse" || target === box) && { box, before: new Map(boxes().map((each) => [each, each.checked])) };
});

document.addEventListener("pointermove", ({ clientX, clientY, buttons }) => {
  const box = drag && buttons && document.elementFromPoint(clientX, clientY)?.closest(".tile")?.querySelector(".pick");
  if (!box || (box === drag.box && !drag.hasMoved)) return;
  drag.hasMoved = true;
  const all = boxes();
  const [from, to] = [all.indexOf(drag.box), all.indexOf(box)].sort((a, b) => a - b);
  all.forEach((each, place) => (each.checked = place >= from && place <= to ? !drag.before.get(drag.box) : (drag.before.get(each) ?? false)));
  for (const tile of hiddenBy(all[to].closest(".tile"))) tile.querySelector(".pick").checked = all[to].checked;
  anchor = box;
  show();
  scrollBy(0, Math.max(clientY - innerHeight + 60, 0) + Math.min(clientY - 120, 0));
});

// The click that ends a drag is not one.
addEventListener("click", (event) => drag?.hasMoved && (event.preventDefault(), event.stopPropagation()), true);
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(() => (drag = null)));
on("dragstart", ".tile .open", (_, event) => event.preventDefault());

on("click", "[data-select]", (button) => select(button.dataset.select));
document.addEventListener("selection-stale", show);
addEventListener("pageshow", show);
