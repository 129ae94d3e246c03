// Selecting tiles by click, Shift-click and keyboard.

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

function show() {
  fold();
  const count = selectedTiles().length;
  document.body.classList.toggle("selecting", count > 0);
  document.getElementById("selection")?.toggleAttribute("hidden", count === 0);
  for (const counter of document.querySelectorAll("[data-count]")) counter.textContent = count;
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

on("click", "[data-select]", (button) => select(button.dataset.select));
document.addEventListener("selection-stale", show);
addEventListener("pageshow", show);
