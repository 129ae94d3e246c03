// Photos of one picture fold into the first of them. A closed stack is selected or judged as a whole.

import { on } from "./api.js";

const key = `stacks ${location.pathname}${location.search}`;
const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
const unfolded = new Set(isReturn ? JSON.parse(sessionStorage.getItem(key)) : []);
const watcher = new MutationObserver(fold);

const kinOf = (tile) => [...tile.parentElement.querySelectorAll(`[data-stack="${tile.dataset.stack}"]`)];

// Each grid folds by itself, so that no photo leaves its day.
function stacks(grid) {
  const found = new Map();
  for (const tile of grid.querySelectorAll(".tile[data-stack]")) found.set(tile.dataset.stack, [...(found.get(tile.dataset.stack) ?? []), tile]);
  return [...found].filter(([, tiles]) => tiles.length > 1 || tiles[0].hidden || tiles[0].lastElementChild.matches(".unfold"));
}

const isPicked = (tile) => tile.querySelector(".pick").checked;

// The tiles that a folded one stands for.
export const hiddenBy = (tile) => kinOf(tile).filter((each) => each.hidden);

export function fold() {
  for (const [stack, tiles] of [...document.querySelectorAll("ul.grid")].flatMap(stacks)) {
    if (tiles.some((tile) => tile.hidden && isPicked(tile) !== isPicked(tiles[0]))) unfolded.add(stack);
    const isOpen = unfolded.has(stack);
    tiles.forEach((tile, place) => {
      if (place && tile.previousElementSibling !== tiles[place - 1]) tiles[place - 1].after(tile);
      tile.hidden = place > 0 && !isOpen;
      tile.classList.toggle("unfolded", isOpen && tiles.length > 1);
      if (place || tiles.length === 1) tile.querySelector(".unfold")?.remove();
      else label(tile, tiles.length, isOpen);
    });
  }
  watcher.takeRecords(); // Those moves need no answer.
}

function label(tile, count, isOpen) {
  const button = tile.querySelector(".unfold") ?? tile.appendChild(Object.assign(document.createElement("button"), { className: "unfold", tabIndex: -1 }));
  Object.assign(button, { textContent: `× ${count}`, ariaExpanded: isOpen, ariaLabel: `A stack of ${count}`, title: "Open or close this stack (S)" });
  button.dataset.key = "s";
}

on("click", ".unfold", (button) => {
  const cover = button.closest(".tile");
  if (!unfolded.delete(cover.dataset.stack)) unfolded.add(cover.dataset.stack);
  else for (const tile of kinOf(cover)) tile.querySelector(".pick").checked = isPicked(cover);
  document.dispatchEvent(new Event("selection-stale"));
});

addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify([...unfolded])));
for (const grid of document.querySelectorAll("ul.grid")) watcher.observe(grid, { childList: true });
fold();
