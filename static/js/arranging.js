// Putting a grid in order by hand: dragging, and the keys [ and ].

import { attempt, call } from "./api.js";
import { isShortcut } from "./keys.js";

const grid = document.querySelector("[data-arranges]");
const idOf = (tile) => (tile?.matches(".tile") ? Number(tile.dataset.photo) : null);
let queue = Promise.resolve();

// One at a time, and each as the grid stood when it was moved.
function save(moved, undo) {
  let next = moved.at(-1).nextElementSibling;
  while (next?.matches(".dropped")) next = next.nextElementSibling;
  const body = { photos: moved.map(idOf), before: idOf(next) };
  // Past the last tile that is loaded there may be more, which must stay behind it.
  const isPastTheEnd = !body.before && grid.querySelector(".more");
  if (isPastTheEnd || moved.some((tile) => tile.matches(".dropped"))) return undo();
  queue = queue.then(() =>
    attempt(() => call("POST", grid.dataset.arranges, body).catch((error) => (undo(), Promise.reject(Object.assign(error, { status: 400 }))))),
  );
}

// A selected tile takes the other selected ones along.
function settle(tile, before) {
  const isSelected = (each) => each.querySelector?.(".pick:checked");
  const moved = isSelected(tile) ? before.filter(isSelected) : [tile];
  const place = moved.indexOf(tile);
  tile.before(...moved.slice(0, place));
  tile.after(...moved.slice(place + 1));
  save(moved, () => grid.prepend(...before.filter((each) => each.isConnected)));
}

let before;
window.Sortable.create(grid, {
  handle: ".grip",
  draggable: ".tile",
  animation: 120,
  forceFallback: true, // The same for a mouse and a finger.
  onStart: () => (before = [...grid.querySelectorAll(".tile:not(.sortable-fallback)")]),
  onUpdate: ({ item }) => settle(item, before),
});

document.addEventListener("keydown", (event) => {
  const tile = document.activeElement.closest(".tile");
  const other = { "[": tile?.previousElementSibling, "]": tile?.nextElementSibling }[event.key];
  if (!idOf(other) || !isShortcut(event)) return;
  const tiles = [...grid.querySelectorAll(".tile")];
  other[event.key === "[" ? "before" : "after"](tile);
  settle(tile, tiles);
  tile.querySelector(".open").focus();
});
